"""Gemtext, the line-by-line format of Gemini capsules."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tse_common.document import ContentRules, Document
from tse_common.kinds.text import decode, outline
from tse_common.pages import Page
from tse_common.urls import resolve

MAX_MARKED_LINES = 250_000  # Links, headings and fences. What follows so many is kept as plain text.
_MARKED_LINE = re.compile(r"^(=>|#{1,3}|```)(.*)", re.MULTILINE)
_BULLET_OR_QUOTE = re.compile(r"^(?:\* |>)", re.MULTILINE)
_LANGUAGE = re.compile(r';\s*lang\s*=\s*"?([\w-]+)', re.IGNORECASE)


class _Block(NamedTuple):
    text: str
    level: int = 0  # Of a heading.
    url: str | None = None  # Of a link.


def outlinks(page: Page) -> list[str]:
    return [block.url for block in _blocks(page) if block.url]


def read(page: Page, rules: ContentRules) -> Document:
    blocks = list(_blocks(page))
    title, sections = outline(((block.level, block.text) for block in blocks), page.url)
    links = tuple((block.url, block.text) for block in blocks if block.url)
    language = _LANGUAGE.search(page.facts.content_type)
    return Document(title, sections, links, language[1] if language else "")


def _blocks(page: Page) -> Iterator[_Block]:
    text = decode(page).replace("\r\n", "\n").replace("\r", "\n")
    preformatted, position = False, 0
    for line in islice(_MARKED_LINE.finditer(text), MAX_MARKED_LINES):
        mark, rest = line.groups()
        if preformatted and mark != "```":
            continue
        yield _plain(text[position : line.start()], preformatted)
        position = line.end()
        if mark == "```":
            preformatted = not preformatted
        elif mark != "=>":
            yield _Block(rest.lstrip("#").strip(), level=len(mark))
        elif parts := rest.split(maxsplit=1):
            yield _Block("".join(parts[1:]).strip(), url=resolve(page.url, parts[0]))
    yield _plain(text[position:], preformatted)


def _plain(text: str, preformatted: bool) -> _Block:
    return _Block((text if preformatted else _BULLET_OR_QUOTE.sub("", text)).strip())
