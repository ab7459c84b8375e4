"""Reads an EPUB book. Its chapters are XHTML, and each starts a section."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from indexer.extract.document import ContentRules, Section
from indexer.extract.files.extracted import Extracted, UnreadableFileError
from indexer.extract.files.package import Package, first_text
from indexer.extract.html.reader import read_converted
from indexer.extract.html.tree import parse
from tse_common.pages import Facts, Page


def read(kind: str, body: bytes) -> Extracted:
    package = Package(body)
    root_name = package.xml("META-INF/container.xml").findall(".//{*}rootfile")[0].attrib["full-path"]
    root = package.xml(root_name)
    items = root.findall("{*}manifest/{*}item")
    names = {item.get("id"): _part_name(root_name, item.get("href")) for item in items}
    chapters = [names.get(entry.get("idref")) for entry in root.iterfind("{*}spine/{*}itemref")]
    if _encrypted_parts(package).intersection(chapters):
        raise UnreadableFileError("is locked with DRM")

    labels = dict(reversed(list(_contents_entries(package, root_name, items))))
    sections: list[Section] = []
    for name in dict.fromkeys(chapters):
        if name and name in package.names:
            sections += _chapter(_as_page(package, name), labels.get(name, ""))
    modified = root.findtext(".//{*}meta[@property='dcterms:modified']") or ""
    date = first_text(root, "date") or modified
    return Extracted(sections, first_text(root, "title"), first_text(root, "language"), date)


def _chapter(page: Page, label: str) -> list[Section]:
    """A chapter's sections. If it opens without a heading, its label in the table of contents serves."""
    sections = [section._replace(anchor="") for section in read_converted(page, ContentRules()).sections]
    if sections and not sections[0].heading:
        sections[0] = Section("", label, sections[0].text.removeprefix(f"{label}\n"))
    return sections


def _contents_entries(package: Package, root_name: str, items: list[Element]) -> Iterator[tuple[str, str]]:
    """The part and the label of each entry in the table of contents, in the forms of EPUB 3 and EPUB 2."""
    for item in items:
        name = _part_name(root_name, item.get("href"))
        if name not in package.names:
            continue
        if "nav" in item.get("properties", "").split():
            for link in parse(_as_page(package, name)).css("nav a[href]"):
                yield _part_name(name, link.attrs["href"]), " ".join(link.text().split())
        elif item.get("media-type") == "application/x-dtbncx+xml":
            for point in package.xml(name).iterfind(".//{*}navPoint"):
                for target in point.iterfind("{*}content"):
                    yield _part_name(name, target.get("src")), first_text(point, "text")


def _encrypted_parts(package: Package) -> set[str | None]:
    name = "META-INF/encryption.xml"
    references = package.xml(name).findall(".//{*}CipherReference") if name in package.names else []
    return {_part_name("", reference.get("URI")) for reference in references}


def _part_name(referrer: str, href: str | None) -> str:
    path = unquote((href or "").partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(referrer), path))


def _as_page(package: Package, name: str) -> Page:
    return Page("epub:chapter", package.read(name), Facts("application/xhtml+xml"))
