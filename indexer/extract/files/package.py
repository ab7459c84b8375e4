"""The ZIP archive of XML parts that an Office Open XML, OpenDocument or EPUB file is."""

import io
import posixpath
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from indexer.extract.dates import day_in
from indexer.extract.files.contents import Properties, UnreadableFileError

MAX_UNPACKED_BYTES = 2**28


class Relation(NamedTuple):
    kind: str  # The last word of its type, such as "header".
    target: str  # A part's name, or a URL.


class Package:
    def __init__(self, body: bytes) -> None:
        """Raises UnreadableFileError if the file would unpack to too much."""
        self._archive = ZipFile(io.BytesIO(body))
        parts = self._archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise UnreadableFileError(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
        self.names = {part.filename for part in parts}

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

    def relations(self, name: str) -> dict[str, Relation]:
        """What a part of Office Open XML refers to, by id. The name "" stands for the package."""
        folder, file = posixpath.split(name)
        relations = {}
        for each in self.xml(posixpath.join(folder, "_rels", f"{file}.rels")):
            target = each.get("Target", "")
            target = target if each.get("TargetMode") == "External" else part_name(name, target)
            relations[each.get("Id", "")] = Relation(each.get("Type", "").rpartition("/")[2], target)
        return relations

    def edited(self, parts: Mapping[str, bytes]) -> bytes:
        """The file with these parts replaced."""
        file = io.BytesIO()
        with ZipFile(file, "w") as archive:
            for name in self.names:
                archive.writestr(name, parts.get(name) or self.read(name))
        return file.getvalue()

    def properties(self) -> Properties:
        root = self.xml("meta.xml" if "meta.xml" in self.names else "docProps/core.xml")
        tags = [each.text or "" for each in root.iter() if each.tag in ("keyword", "keywords", "category")]
        if first_text(self.xml("docProps/app.xml"), "Application").startswith("LibreOffice"):
            tags = [
                each if "," in each else each.replace(" ", ",") for each in tags
            ]  # It joins them by spaces.
        return Properties(
            title=first_text(root, "title"),
            language=first_text(root, "language"),
            # A file's date of creation is often that of the template it was started from.
            date=day_in(first_text(root, "modified", "date", "created", "creation-date")),
            authors=first_text(root, "initial-creator", "creator").split(";"),
            tags=",".join(tags),
            subject=first_text(root, "subject"),
        )


def part_name(referrer: str, href: str | None) -> str:
    path = unquote((href or "").partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(referrer), path)).lstrip("/")


def targets(relations: Mapping[str, Relation], *kinds: str) -> list[str]:
    return [relation.target for relation in relations.values() if relation.kind in kinds]


def first_text(root: Element, *names: str) -> str:
    """The text of the first of these elements that has any."""
    return next(filter(None, ((root.findtext(f".//{name}") or "").strip() for name in names)), "")


def _attribute_name(qualified: str) -> str:
    """An element may have an id of its own beside that of a relation, which so keeps a prefix."""
    namespace, _, name = qualified.rpartition("}")
    return f"r:{name}" if namespace.endswith("/relationships") else name
