"""Reads plain text and CSV, and holds what the kinds without markup share."""

import csv
import io
from contextlib import suppress

from indexer.extract.document import ContentRules, Document, Section
from tse_common.kinds import file_name
from tse_common.kinds.decoding import plain_text_of
from tse_common.markup.marks import literal, table, unmark, unwrapped
from tse_common.pages import DamagedPageError, Page

MAX_TITLE_LENGTH = 120  # A longer first line is a paragraph.


def read(page: Page, rules: ContentRules) -> Document:
    return document_of(_checked_text(page), page)


def document_of(text: str, page: Page) -> Document:
    return Document(guess_title(text, page), (Section("", "", unwrapped(text)),))


def _checked_text(page: Page) -> str:
    """Raises DamagedPageError if the body is binary."""
    text = plain_text_of(page)
    if "\0" in text:
        raise DamagedPageError("it is binary data, not text")
    return text


def read_csv(page: Page, rules: ContentRules) -> Document:
    """Each row becomes a line of its cells, and a row of a table."""
    text = _checked_text(page)
    delimiter = max(",;\t|", key=text.partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    markup = ""
    with suppress(csv.Error):  # After a quote that is never closed, the file is kept as plain text.
        ((text, markup),) = unmark([table([" ".join(literal(cell).split()) for cell in row] for row in rows)])
    return Document(name_of(page) or guess_title(text, page), (Section("", "", text, markup=markup),))


def guess_title(text: str, page: Page) -> str:
    """The first line with a word in it, if that is short enough for a title, or else the file's name."""
    lines = (line for line in text[:4096].splitlines() if any(map(str.isalnum, line)))
    first = " ".join(next(lines, "").split())
    return first if 0 < len(first) <= MAX_TITLE_LENGTH else name_of(page)


def name_of(page: Page) -> str:
    """The name that a browser would save the file under."""
    return page.facts.file_name or file_name(page.url)
