"""Reads an EPUB book. Its chapters are XHTML, and each starts a section."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from indexer.extract.dates import day_in
from indexer.extract.document import ContentRules, Document, Section
from indexer.extract.files.contents import LockedFileError, file_document
from indexer.extract.files.package import Package, first_text, part_name
from indexer.extract.html.reader import read_converted
from indexer.extract.html.tree import parse
from indexer.extract.sections import with_made_ids
from tse_common.pages import Facts, Page

_YEAR_OR_MONTH = re.compile(r"([12]\d{3})(?:-(0[1-9]|1[0-2]))?")


def read(package: Package) -> Document:
    root_name = package.xml("META-INF/container.xml").findall(".//rootfile")[0].attrib["full-path"]
    root = package.xml(root_name)
    items = root.findall("manifest/item")
    names = {item.get("id"): part_name(root_name, item.get("href")) for item in items}
    chapters = [names.get(entry.get("idref")) for entry in root.iterfind("spine/itemref")]
    encrypted = package.xml("META-INF/encryption.xml").iter("CipherReference")
    if any(part_name("", each.get("URI")) in chapters for each in encrypted):
        raise LockedFileError("DRM")

    labels = dict(reversed(list(_contents_entries(package, root_name, items))))
    sections: list[Section] = []
    for name in dict.fromkeys(chapters):
        if name and name in package.names:
            sections += _chapter(_as_page(package, name), labels.get(name, ""))
    modified = root.findtext(".//meta[@property='dcterms:modified']") or ""
    return file_document(
        with_made_ids(sections),
        title=first_text(root, "title"),
        authors=";".join(each.text or "" for each in root.iter("creator")),
        tags=",".join(each.text or "" for each in root.iter("subject")),
        date=_day(first_text(root, "date")) or _day(modified),
        language=first_text(root, "language"),
    )


def _day(written: str) -> str:
    """A book may give only its year or its month, and then takes the first day of that."""
    partial = _YEAR_OR_MONTH.fullmatch(written)
    return f"{partial[1]}-{partial[2] or '01'}-01" if partial else day_in(written)


def _chapter(page: Page, label: str) -> list[Section]:
    """A chapter's sections. If it opens without a heading, it takes its label in the table of contents."""
    document = read_converted(page, ContentRules(), base=page.url)  # No link leads into a book.
    sections = [section._replace(anchor="", ids=()) for section in document.sections]
    if sections and label and not sections[0].heading:
        text = sections[0].text.removeprefix(f"{label}\n")
        markup = sections[0].markup if text == sections[0].text else ""
        sections[0] = sections[0]._replace(heading=label, text=text, level=1, markup=markup)
    return sections


def _contents_entries(package: Package, root_name: str, items: list[Element]) -> Iterator[tuple[str, str]]:
    """The part and the label of each entry in the table of contents, in the forms of EPUB 3 and EPUB 2."""
    for item in items:
        name = part_name(root_name, item.get("href"))
        if name not in package.names:
            continue
        if "nav" in item.get("properties", "").split():
            for link in parse(_as_page(package, name)).css("nav a[href]"):
                yield part_name(name, link.attrs["href"]), " ".join(link.text().split())
        elif item.get("media-type") == "application/x-dtbncx+xml":
            for point in package.xml(name).iterfind(".//navPoint"):
                for target in point.iterfind("content"):
                    yield part_name(name, target.get("src")), first_text(point, "text")


def _as_page(package: Package, name: str) -> Page:
    return Page("epub:chapter", package.read(name), Facts("application/xhtml+xml"))
