"""Reads a PDF, an EPUB or an office file as a document. Its first bytes tell its format, not its name.

A reader is imported when it is needed, since its library is slow to load or belongs to an extra.
"""

import re

from indexer.extract import plain_text
from indexer.extract.document import ContentRules, Document
from indexer.extract.files import epub, ooxml, opendocument
from indexer.extract.files.contents import Asides, LockedFileError, UnreadableFileError
from indexer.extract.files.package import Package
from indexer.extract.html.reader import read_converted
from tse_common.errors import TseError, needs_extra
from tse_common.pages import DamagedPageError, Facts, Page

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # Office 2003, and any locked file of Microsoft Office.
_RTF = re.compile(rb"(\xef\xbb\xbf)?\s*(?=\{\\rtf)")
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|table|meta|head)", re.IGNORECASE)
_SPREADSHEETS = ("xlsx", "xls", "ods")
_SLIDE_NUMBER = re.compile(r"^Slide \d+(: )?")
_LOCKED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def read(kind: str, page: Page, rules: ContentRules) -> Document:
    """May raise DamagedPageError, or TseError if a library for this kind is not installed."""
    subject = "the PDF" if kind == "pdf" else f"the {kind} file"
    try:
        with needs_extra("office", f"Reading {page.url}"):
            document = _read(kind, page.body, page.url)
    except LockedFileError as error:
        return Document(unread=f"{subject} {error}")
    except UnreadableFileError as error:
        raise DamagedPageError(f"{subject} {error}") from error
    except (MemoryError, TseError, KeyboardInterrupt):
        raise
    except BaseException as error:  # ZIP, XML and the libraries each fail in their own ways. Rust panics.
        raise DamagedPageError(f"{subject} is damaged") from error
    if not document.sections:
        return document._replace(unread=f"{subject} has no text{', only images' * (kind == 'pdf')}")
    first = document.sections[0]
    name = plain_text.name_of(page) if kind in _SPREADSHEETS else ""
    opening = _SLIDE_NUMBER.sub("", first.heading) or plain_text.guess_title(first.text, page)
    return document._replace(title=document.title or name or opening)


def _read(kind: str, body: bytes, url: str) -> Document:
    if body.startswith(b"PK"):
        return _read_package(Package(body))
    if body.startswith(_COMPOUND_FILE):
        if _LOCKED_PACKAGE in body:
            raise LockedFileError
        from indexer.extract.files.compound import read_compound

        return read_compound(body)
    if start := _RTF.match(body):
        from indexer.extract.files.rtf import read_rtf

        return read_rtf(body[start.end() :])
    if kind in ("doc", "xls") and _HTML.match(body):  # As web applications export them.
        return Document(sections=read_converted(Page(url, body, Facts("text/html")), ContentRules()).sections)
    from indexer.extract.files.pdf import read_pdf

    return read_pdf(body)


def _read_package(package: Package) -> Document:
    if "META-INF/container.xml" in package.names:
        return epub.read(package)
    asides = Asides()
    main = "".join(package.targets("", "officeDocument"))
    if not main:
        marked = opendocument.read(package, asides)
    elif main.startswith("ppt/"):
        marked = ooxml.read_presentation(package, main, asides)
    elif main.startswith("xl/"):
        from indexer.extract.files.excel import read_xlsx

        marked = read_xlsx(package, main, asides)
    else:
        marked = ooxml.read_document(package, main, asides)
    return package.document(asides.sections(marked))
