"""What the readers of all formats share: their errors, a file's properties, and pieces of marked text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from indexer.extract.display_titles import is_placeholder
from indexer.extract.document import Document, Section
from indexer.extract.fields import grouped, named, split_list
from indexer.extract.sections import heading, sections_of
from tse_common.markup import marks
from tse_common.markup.marks import LINE_BREAK

PART_LEVEL = 2  # Of the heading of a sheet or a slide.
_MAX_STYLE_DEPTH = 100
_NO_AUTHOR = ("Unknown", "Unknown Author")  # What calibre and LibreOffice write.
_PAGE_NUMBER = re.compile(r"page[\s\d]*+((of|/)[\s\d]*+)?|\d+", re.IGNORECASE)

Key = TypeVar("Key")


class UnreadableFileError(Exception):
    """The message ends a sentence that starts with the file's kind, as "is damaged" does."""


class LockedFileError(UnreadableFileError):
    def __init__(self, lock: str = "a password") -> None:
        super().__init__(f"is locked with {lock}")


def file_document(
    sections: Iterable[Section],
    title: str = "",
    authors: str = "",
    tags: str = "",
    subject: str = "",
    date: str = "",
    language: str = "",
) -> Document:
    """A document with a file's properties. Semicolons separate the `authors`, and commas too the `tags`."""
    title = " ".join(title.split())
    names = [name for name in authors.split(";") if name not in _NO_AUTHOR]
    return Document(
        title="" if is_placeholder(title) else title,
        sections=tuple(sections),
        language=language,
        date=date,
        fields=grouped(named("tag", split_list(tags)) + named("author", names)),
        keywords=(subject,) if subject else (),
    )


@dataclass
class Asides:
    """Collects the marked text that a file shows outside its main flow."""

    margins: list[str] = field(default_factory=list)  # Headers, footers, and a sheet's text boxes.
    readings: list[str] = field(default_factory=list)  # Ruby, which would break up the words below it.

    def sections(self, body: str) -> list[Section]:
        """The body's sections, and then these. Margins come last, so that a letterhead is no title."""
        lines = dict.fromkeys(line.strip(" ") for each in self.margins for line in each.split(LINE_BREAK))
        margins = LINE_BREAK.join(line for line in lines if not _PAGE_NUMBER.fullmatch(line))
        sections = sections_of(f"{body}{heading(0, '')}{margins}")
        readings = marks.plain(" ".join(self.readings))
        return [*sections, Section("", "", readings, quotable=False)] if readings else sections


def lineage(style: Key, parents: Mapping[Key, Key]) -> list[Key]:
    """A style, then the style that it is based on, and so on. Every style is a key of `parents`."""
    chain: list[Key] = []
    while style in parents and style not in chain and len(chain) < _MAX_STYLE_DEPTH:
        chain.append(style)
        style = parents[style]
    return chain


def hiding_styles(parents: Mapping[Key, Key], hides: Mapping[Key, bool]) -> set[Key]:
    """The styles that hide text. Of a style's lineage, the first that is in `hides` decides."""
    return {
        style
        for style in parents
        if next((hides[each] for each in lineage(style, parents) if each in hides), False)
    }


def text(written: str | None) -> str:
    """A file's text as marked text. Non-breaking hyphens become plain ones, and soft hyphens are dropped."""
    return marks.literal(written.replace("\u2011", "-").replace("\xad", "")) if written else ""


def paragraph(marked: str, level: int = 0) -> str:
    """A paragraph, or a heading if it has a level."""
    return heading(min(level, 6), marked) if level and marked.strip() else LINE_BREAK + marked + LINE_BREAK


def slide(number: int, title: str, marked: str) -> str:
    """`title` is marked text. A slide without text has no section."""
    title = " ".join(marks.plain(title).split())
    if not title and not marks.plain(marked):
        return ""
    return heading(PART_LEVEL, f"Slide {number}: {title}" if title else f"Slide {number}") + marked
