"""Gemtext, the line-by-line format of Gemini capsules."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tse_common.kinds.decoding import gemtext_of
from tse_common.pages import Page
from tse_common.urls import resolve

MAX_MARKED_LINES = 250_000  # Links, headings and fences. What follows so many is kept as plain text.
_MARKED_LINE = re.compile(r"^(=>|#{1,3}|```)(.*)", re.MULTILINE)


class Block(NamedTuple):
    text: str
    level: int = 0  # Of a heading.
    url: str | None = None  # Of a link.
    alt: str | None = None  # Of preformatted text: what follows its fence, such as its language.


def blocks_of(page: Page) -> Iterator[Block]:
    """The headings, links and runs of plain lines, in order."""
    text = gemtext_of(page)
    alt = None
    position = 0
    for line in islice(_MARKED_LINE.finditer(text), MAX_MARKED_LINES):
        mark, rest = line.groups()
        if alt is not None and mark != "```":
            continue
        yield _plain(text[position : line.start()], alt)
        position = line.end()
        if mark == "```":
            alt = rest.strip() if alt is None else None
        elif mark != "=>":
            yield Block(rest.lstrip("#").strip(), level=len(mark))
        elif parts := rest.split(maxsplit=1):
            yield Block("".join(parts[1:]).strip(), url=resolve(page.url, parts[0]))
    yield _plain(text[position:], alt)


def _plain(text: str, alt: str | None) -> Block:
    return Block(text.strip() if alt is None else text.strip("\n"), alt=alt)
