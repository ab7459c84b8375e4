"""The ZIP archive of XML parts that an Office Open XML, OpenDocument or EPUB file is."""

import io
import posixpath
from collections.abc import Container, Iterator, Mapping
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from indexer.extract.dates import day_in
from indexer.extract.document import Document, Section
from indexer.extract.files.contents import UnreadableFileError, file_document

MAX_UNPACKED_BYTES = 2**28


class Package:
    def __init__(self, body: bytes) -> None:
        """Raises UnreadableFileError if the file would unpack to too much."""
        self._archive = ZipFile(io.BytesIO(body))
        if sum(part.file_size for part in self._archive.infolist()) > MAX_UNPACKED_BYTES:
            raise UnreadableFileError(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
        self.names = set(self._archive.namelist())

    def read(self, name: str) -> bytes:
        return self._archive.read(name)

    def xml(self, name: str) -> Element:
        """A part with no namespaces in its names, or an empty element if there is no such part."""
        root = fromstring(self.read(name)) if name in self.names else Element("")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            if element.attrib:
                element.attrib = {_attribute_name(key): value for key, value in element.items()}
        return root

    def relations(self, name: str, *kinds: str) -> dict[str, str]:
        """The parts and URLs that a part of Office Open XML refers to, by id. The name "" is the package's.

        A kind is the last word of a relationship's type, such as "header". With none, all are given.
        """
        folder, file = posixpath.split(name)
        relations = {}
        for each in self.xml(posixpath.join(folder, "_rels", f"{file}.rels")):
            if not kinds or each.get("Type", "").rpartition("/")[2] in kinds:
                target = each.get("Target", "")
                is_url = each.get("TargetMode") == "External"
                relations[each.get("Id", "")] = target if is_url else part_name(name, target)
        return relations

    def targets(self, name: str, *kinds: str) -> list[str]:
        return list(self.relations(name, *kinds).values())

    def edited(self, parts: Mapping[str, bytes]) -> bytes:
        """The file with these parts replaced."""
        file = io.BytesIO()
        with ZipFile(file, "w") as archive:
            for name in self.names:
                archive.writestr(name, parts.get(name) or self.read(name))
        return file.getvalue()

    def document(self, sections: list[Section]) -> Document:
        """The sections, with the properties of an Office Open XML or OpenDocument file."""
        root = self.xml("meta.xml" if "meta.xml" in self.names else "docProps/core.xml")
        tags = [each.text or "" for each in root.iter() if each.tag in ("keyword", "keywords", "category")]
        if first_text(self.xml("docProps/app.xml"), "Application").startswith("LibreOffice"):
            # It separates keywords by spaces.
            tags = [each if "," in each else each.replace(" ", ",") for each in tags]
        return file_document(
            sections,
            title=first_text(root, "title"),
            authors=first_text(root, "initial-creator", "creator"),
            tags=",".join(tags),
            subject=first_text(root, "subject"),
            # A file's date of creation is often that of the template it was started from.
            date=day_in(first_text(root, "modified", "date", "created", "creation-date")),
            language=first_text(root, "language"),
        )


def part_name(referrer: str, href: str | None) -> str:
    path = unquote((href or "").partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(referrer), path)).lstrip("/")


def find_nested(parent: Element, tag: str, skipped: Container[str]) -> Iterator[Element]:
    """The outermost elements with a tag, as a table's rows are, however they are grouped."""
    for child in parent:
        if child.tag == tag:
            yield child
        elif child.tag not in skipped:
            yield from find_nested(child, tag, skipped)


def first_text(root: Element, *names: str) -> str:
    """The text of the first of these elements that has any."""
    return next(filter(None, ((root.findtext(f".//{name}") or "").strip() for name in names)), "")


def _attribute_name(qualified: str) -> str:
    """A relationship's id keeps the prefix "r:", since its element may also have a plain id."""
    namespace, _, name = qualified.rpartition("}")
    return f"r:{name}" if namespace.endswith("/relationships") else name
