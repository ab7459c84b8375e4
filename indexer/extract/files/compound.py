"""Reads the formats of Office 97 to 2003, each of which is a compound file of streams."""

import io
import re
from contextlib import suppress

from olefile import OleFileIO

from indexer.extract.dates import day_in
from indexer.extract.files import converted, excel
from indexer.extract.files.contents import Asides, Contents, Properties, text
from indexer.extract.files.doc_styles import blank_hidden

# The field by which a doc file lays a reading over its base text.
_RUBY = re.compile(r"\x13 ?EQ [^\x13\x15]{0,200}?\\up ?\d+\(([^()]*)\)[,;]([^()]*)\)")


def read(body: bytes) -> Contents:
    file = io.BytesIO(body)
    compound = OleFileIO(file)
    asides = Asides()
    if compound.exists("WordDocument"):
        blank_hidden(compound)
        marked = converted.with_oxide(file.getvalue(), "doc", asides)
        stream = compound.openstream("WordDocument").read().decode("utf-16-le", "replace")
        asides.readings += [text(f"{base} {reading}") for reading, base in _RUBY.findall(stream)]
    elif compound.exists("PowerPoint Document"):
        marked = converted.with_oxide(body, "ppt", asides)
    else:
        marked = excel.read_xls(body, asides)
    summary = compound.get_metadata()
    title, author, tags, subject = (
        _decoded(value, summary.codepage)
        for value in (summary.title, summary.author, summary.keywords, summary.subject)
    )
    day = day_in(str(summary.last_saved_time)) or day_in(str(summary.create_time))
    return Contents(asides.sections(marked), Properties(title, "", day, author.split(";"), tags, subject))


def _decoded(value: bytes | str | None, code_page: int | None) -> str:
    if isinstance(value, bytes):
        with suppress(LookupError):
            return value.decode(f"cp{(code_page or 1252) % 2**16}", "replace")
        return value.decode("latin-1")
    return value or ""
