"""Reads a PDF, an EPUB or an office file as a document. Its first bytes tell its format, not its name."""

import re
from dataclasses import replace
from importlib import import_module

from indexer.extract import plain_text
from indexer.extract.display_titles import is_placeholder
from indexer.extract.document import ContentRules, Document
from indexer.extract.fields import grouped, named, split_list
from indexer.extract.files import epub, ooxml, opendocument
from indexer.extract.files.contents import (
    Asides,
    Contents,
    LockedFileError,
    Properties,
    UnreadableFileError,
)
from indexer.extract.files.package import Package, targets
from indexer.extract.html.reader import read_converted
from tse_common.errors import TseError, needs_extra
from tse_common.pages import DamagedPageError, Facts, Page

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # Office 2003, and any locked file of Microsoft Office.
_RTF = re.compile(rb"(\xef\xbb\xbf)?\s*(?=\{\\rtf)")
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|table|meta|head)", re.IGNORECASE)
_SPREADSHEETS = ("xlsx", "xls", "ods")
_NO_AUTHOR = ("Unknown", "Unknown Author")  # What calibre and LibreOffice write.
_SLIDE_NUMBER = re.compile(r"^Slide \d+(: )?")
_LOCKED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def read(kind: str, page: Page, rules: ContentRules) -> Document:
    """May raise DamagedPageError, or TseError if a library for this kind is not installed."""
    subject = "the PDF" if kind == "pdf" else f"the {kind} file"
    try:
        sections, properties = _contents(kind, page)
    except LockedFileError as error:
        return Document(unread=f"{subject} {error}")
    except UnreadableFileError as error:
        raise DamagedPageError(f"{subject} {error}") from error
    except (MemoryError, TseError, KeyboardInterrupt):
        raise
    except BaseException as error:  # ZIP, XML and the libraries each fail in their own ways. Rust panics.
        raise DamagedPageError(f"{subject} is damaged") from error
    authors = [name for name in properties.authors if name not in _NO_AUTHOR]
    document = Document(
        title="" if is_placeholder(title := " ".join(properties.title.split())) else title,
        sections=tuple(sections),
        language=properties.language,
        date=properties.date,
        fields=grouped(named("tag", split_list(properties.tags)) + named("author", authors)),
        keywords=tuple(filter(None, [properties.subject])),
    )
    if not sections:
        return replace(document, unread=f"{subject} has no text{', only images' * (kind == 'pdf')}")
    name = plain_text.name_of(page) if kind in _SPREADSHEETS else ""
    opening = _SLIDE_NUMBER.sub("", sections[0].heading) or plain_text.guess_title(sections[0].text, page)
    return replace(document, title=document.title or name or opening)


def _contents(kind: str, page: Page) -> Contents:
    body = page.body
    if body.startswith(b"PK"):
        return _from_package(Package(body), page)
    if body.startswith(_COMPOUND_FILE):
        if _LOCKED_PACKAGE in body:
            raise LockedFileError
        _require_extra(page)
        from indexer.extract.files import compound

        return compound.read(body)
    if start := _RTF.match(body):
        _require_extra(page)
        from indexer.extract.files import rtf

        asides = Asides()
        marked, properties = rtf.read(body[start.end() :], asides)
        return Contents(asides.sections(marked), properties)
    if kind in ("doc", "xls") and _HTML.match(body):  # As web applications export them.
        document = read_converted(Page(page.url, body, Facts("text/html")), ContentRules())
        return Contents(list(document.sections), Properties())
    from indexer.extract.files import pdf  # PDFium is slow to load.

    return pdf.read(body)


def _from_package(package: Package, page: Page) -> Contents:
    if "META-INF/container.xml" in package.names:
        return epub.read(package)
    asides = Asides()
    main = "".join(targets(package.relations(""), "officeDocument"))
    if not main:
        marked = opendocument.read(package, asides)
    elif main.startswith("ppt/"):
        marked = ooxml.read_presentation(package, main, asides)
    elif main.startswith("xl/"):
        _require_extra(page)
        from indexer.extract.files import excel

        marked = excel.read_xlsx(package, main, asides)
    else:
        marked = ooxml.read_document(package, main, asides)
    return Contents(asides.sections(marked), package.properties())


def _require_extra(page: Page) -> None:
    with needs_extra("office", f"Reading {page.url}"):
        for library in ("anydoc", "office_oxide", "olefile"):
            import_module(library)
