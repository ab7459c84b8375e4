"""Reads the formats of Office 97 to 2003, each of which is a compound file of streams."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress

from olefile import OleFileIO

from indexer.extract.dates import day_in
from indexer.extract.files import converted, doc, excel
from indexer.extract.files.contents import Asides, Contents, Properties, text

# The start of a HeadersFootersContainer in a ppt file: its size, and its flags. Strings follow.
_MARGINS = re.compile(rb"\xd9\x0f(....)\0\0\xda\x0f\x04\0\0\0....", re.DOTALL)
# The start of a SlideContainer, with its size, and a SlideShowSlideInfoAtom, with the flags.
_SLIDE = re.compile(rb"\x0f\0\xee\x03(....)", re.DOTALL)
_SHOW_INFO = re.compile(rb"\xf9\x03\x10\0\0\0.{10}(.)", re.DOTALL)
_IS_HIDDEN = 0x04


def read(body: bytes) -> Contents:
    file = io.BytesIO(body)
    compound = OleFileIO(file)
    asides = Asides()
    if compound.exists("WordDocument"):
        doc.edit(compound, asides)
        marked = converted.with_oxide(file.getvalue(), "doc", asides).replace("Embedded OLE Object", "")
    elif compound.exists("PowerPoint Document"):
        marked = converted.with_oxide(body, "ppt", asides)
        asides.margins += _slide_margins(compound.openstream("PowerPoint Document").read())
    else:
        marked = excel.read_xls(body, asides)
    summary = compound.get_metadata()
    title, author, tags, subject = (
        _decoded(value, summary.codepage)
        for value in (summary.title, summary.author, summary.keywords, summary.subject)
    )
    day = day_in(str(summary.last_saved_time)) or day_in(str(summary.create_time))
    return Contents(asides.sections(marked), Properties(title, "", day, author.split(";"), tags, subject))


def _slide_margins(stream: bytes) -> Iterator[str]:
    """The text of each record of headers and footers, but for those of hidden slides."""
    hidden = []
    for slide in _SLIDE.finditer(stream):
        end = slide.end() + int.from_bytes(slide[1], "little")
        if (info := _SHOW_INFO.search(stream, slide.end(), end)) and info[1][0] & _IS_HIDDEN:
            hidden.append(range(slide.end(), end))
    for record in _MARGINS.finditer(stream):
        if any(record.start() in slide for slide in hidden):
            continue
        at, end = record.end(), record.end(1) + int.from_bytes(record[1], "little")
        while at < min(end, len(stream)):
            size = int.from_bytes(stream[at + 4 : at + 8], "little")
            yield text(stream[at + 8 : at + 8 + size].decode("utf-16-le", "replace"))
            at += 8 + size


def _decoded(value: bytes | str | None, code_page: int | None) -> str:
    if isinstance(value, bytes):
        with suppress(LookupError):
            return value.decode(f"cp{(code_page or 1252) % 2**16}", "replace")
        return value.decode("latin-1")
    return value or ""
