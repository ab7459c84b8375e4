"""Reads plain text and CSV, and holds what the kinds without markup share."""

import csv
import io
from collections.abc import Iterable
from contextlib import suppress

from indexer.extract.document import ContentRules, Document, Section
from tse_common.kinds import file_name
from tse_common.kinds.decoding import plain_text_of
from tse_common.markup.marks import unwrapped
from tse_common.pages import DamagedPageError, Page

MAX_TITLE_LENGTH = 120  # A longer first line is a paragraph.


def read(page: Page, rules: ContentRules) -> Document:
    text = checked_text(page)
    return Document(guess_title(text, page), (Section("", "", unwrapped(text)),))


def checked_text(page: Page) -> str:
    """The body as text, with "\\n" at the ends of lines. Raises DamagedPageError if it is binary."""
    text = plain_text_of(page)
    if "\0" in text:
        raise DamagedPageError("it is binary data, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_csv(page: Page, rules: ContentRules) -> Document:
    """Each row becomes a line of its cells."""
    text = checked_text(page)
    delimiter = max(",;\t|", key=text.partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    with suppress(csv.Error):  # After a quote that is never closed, the file is kept as plain text.
        text = "\n".join(filter(None, (" ".join(" ".join(row).split()) for row in rows)))
    return Document(name_of(page) or guess_title(text, page), (Section("", "", text),))


def guess_title(text: str, page: Page) -> str:
    """The first line with a word in it, if that is short enough for a title, or else the file's name."""
    lines = (line for line in text[:4096].splitlines() if any(map(str.isalnum, line)))
    first = " ".join(next(lines, "").split())
    return first if 0 < len(first) <= MAX_TITLE_LENGTH else name_of(page)


def name_of(page: Page) -> str:
    """The name that a browser would save the file under."""
    return page.facts.file_name or file_name(page.url)


def sections_of(blocks: Iterable[tuple[int, str]]) -> tuple[Section, ...]:
    """Gathers (heading level, text) blocks into sections. Level 0 is no heading."""
    parts: list[tuple[str, list[str]]] = [("", [])]
    for level, text in blocks:
        if level and text:
            parts.append((text, []))
        elif text:
            parts[-1][1].append(text)
    return tuple(Section("", heading, "\n".join(lines)) for heading, lines in parts if heading or lines)
