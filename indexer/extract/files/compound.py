"""Reads the formats of Office 97 to 2003, each of which is a compound file of streams.

A library converts each, once its main stream has been edited so that it gives just what a reader sees.
"""

import io
from contextlib import suppress

from olefile import OleFileIO

from indexer.extract.dates import day_in
from indexer.extract.document import Document
from indexer.extract.files import converted, doc, excel, ppt
from indexer.extract.files.contents import Asides, file_document


def read_compound(body: bytes) -> Document:
    file = io.BytesIO(body)
    compound = OleFileIO(file)
    asides = Asides()
    if compound.exists(doc.STREAM):
        doc.edit(compound, asides)
        marked = converted.read_doc(file.getvalue(), asides)
    elif compound.exists(ppt.STREAM):
        footers = ppt.edit(compound)
        marked = converted.read_ppt(file.getvalue(), asides)
        asides.margins += footers
    else:
        sheets = excel.edit_xls(compound, asides) if compound.exists(excel.STREAM) else []  # Or Excel 95.
        marked = excel.read_sheets(file.getvalue(), sheets)
    summary = compound.get_metadata()
    title, authors, tags, subject = (
        _decoded(value, summary.codepage)
        for value in (summary.title, summary.author, summary.keywords, summary.subject)
    )
    day = day_in(str(summary.last_saved_time)) or day_in(str(summary.create_time))
    return file_document(asides.sections(marked), title, authors, tags, subject, day)


def _decoded(value: bytes | str | None, code_page: int | None) -> str:
    if isinstance(value, bytes):
        with suppress(LookupError):
            return value.decode(f"cp{(code_page or 1252) % 2**16}", "replace")
        return value.decode("latin-1")
    return value or ""
