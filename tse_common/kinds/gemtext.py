"""Gemtext, the line-by-line format of Gemini capsules."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tse_common.document import ContentRules, Document, Link
from tse_common.kinds.text import decode, outline
from tse_common.pages import Page
from tse_common.urls import resolve

_LINK = re.compile(r"=>\s*(\S*)(.*)")
_HEADING = re.compile(r"(#{1,3})#*(.*)")
_BULLET_OR_QUOTE = re.compile(r"^(\* |>)")
_LANGUAGE = re.compile(r';\s*lang\s*=\s*"?([\w-]+)', re.IGNORECASE)


class _Line(NamedTuple):
    text: str
    level: int = 0  # Of a heading.
    url: str | None = None  # Of a link.


def outlinks(page: Page) -> list[str]:
    return [line.url for line in _lines(page) if line.url]


def read(page: Page, rules: ContentRules) -> Document:
    lines = list(_lines(page))
    title, sections = outline(((line.level, line.text) for line in lines), page.url)
    links = tuple(Link(line.url, line.text) for line in lines if line.url)
    language = _LANGUAGE.search(page.facts.content_type)
    return Document(title, sections, links, language[1] if language else "")


def _lines(page: Page) -> Iterator[_Line]:
    preformatted = False
    for match in re.finditer(r"[^\r\n]+", decode(page)):
        line = match[0]
        if line.startswith("```"):
            preformatted = not preformatted
        elif preformatted:
            yield _Line(line)
        elif link := _LINK.match(line):
            target, label = link.groups()
            yield _Line(label.strip(), url=resolve(page.url, target) if target else None)
        elif heading := _HEADING.match(line):
            yield _Line(heading[2].strip(), level=len(heading[1]))
        else:
            yield _Line(_BULLET_OR_QUOTE.sub("", line).strip())
