"""What the reader of each format returns, and the marked text that they all write."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

from indexer.extract.document import Section
from indexer.extract.sections import heading, sections_of
from tse_common.markup import marks
from tse_common.markup.marks import LINE_BREAK

PART_LEVEL = 2  # Of the heading of a sheet or a slide.
# A code in a spreadsheet's header or footer: for a font, a colour, a size, a place or a page number.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[\w+-]{6}|\d+|([A-Z&]))')
_PAGE_NUMBER = re.compile(r"page[\s\d]*+((of|/)[\s\d]*+)?|\d+", re.IGNORECASE)


class UnreadableFileError(Exception):
    """The message ends a sentence that starts with the file's kind, as "is damaged" does."""


class LockedFileError(UnreadableFileError):
    def __init__(self, lock: str = "a password") -> None:
        super().__init__(f"is locked with {lock}")


class Properties(NamedTuple):
    title: str = ""
    language: str = ""
    date: str = ""  # As in "2024-06-02".
    authors: Sequence[str] = ()
    tags: str = ""  # A list, as the author typed it.
    subject: str = ""


class Contents(NamedTuple):
    sections: list[Section]
    properties: Properties


@dataclass
class Asides:
    """The marked text that a file shows outside its flow."""

    margins: list[str] = field(default_factory=list)  # Headers, footers, and a sheet's text boxes.
    readings: list[str] = field(default_factory=list)  # Ruby, which would break up the words below it.

    def sections(self, body: str) -> list[Section]:
        """The body's sections, and then these. Margins come last, so that a letterhead is no title."""
        lines = dict.fromkeys(map(str.strip, LINE_BREAK.join(self.margins).split(LINE_BREAK), repeat(" ")))
        margins = LINE_BREAK.join(line for line in lines if not _PAGE_NUMBER.fullmatch(line))
        sections = sections_of(f"{body}{heading(0, '')}{margins}")
        readings = marks.plain(" ".join(self.readings))
        return [*sections, Section("", "", readings, quotable=False)] if readings else sections


def text(written: str | None) -> str:
    """A file's text as marked text. A hyphen that does not break is a hyphen, and a soft one is none."""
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


def sheet_margin(coded: str) -> str:
    """A header or a footer in Excel's notation, in which "&L&BPrices" is bold and on the left."""
    return text(
        _MARGIN_CODE.sub(lambda code: {"&": "&", "L": " ", "C": " ", "R": " "}.get(code[1], ""), coded)
    )
