"""Markdown."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborNode

from tse_common.document import ContentRules, Document
from tse_common.kinds import text
from tse_common.kinds.html import links as html_links
from tse_common.kinds.html.tree import parse
from tse_common.pages import Facts, Page
from tse_common.urls import resolve

MAX_MARKDOWN_BYTES = 2**18  # The parser is slow, so a larger file is read as plain text.
_PARSER = MarkdownIt("commonmark").enable(["strikethrough", "table"])
_FRONT_MATTER = re.compile(r"---\r?\n(\w[\w-]*:.*?)\n---\r?\n", re.DOTALL)
_TITLE_FIELD = re.compile(r"^title:(.*)", re.MULTILINE)
_LEVELS = {f"h{level}": level for level in range(1, 7)}


def outlinks(page: Page) -> Sequence[str]:
    return html_links.outlinks(_render(page)[0]) if len(page.body) <= MAX_MARKDOWN_BYTES else []


def read(page: Page, rules: ContentRules) -> Document:
    if len(page.body) > MAX_MARKDOWN_BYTES:
        return text.read(page, rules)
    rendered, declared_title = _render(page)
    tree = parse(rendered)
    tree.strip_tags(["script", "style"], recursive=True)
    title, sections = text.outline(_blocks(tree.body), page.url)
    links = tuple(
        (url, anchor.text().strip())
        for anchor in tree.css("a[href]")
        if (url := resolve(page.url, anchor.attributes["href"] or ""))
    )
    return Document(declared_title or title, sections, links)


def _render(page: Page) -> tuple[Page, str]:
    """The page as HTML, which Markdown may also hold, and the title in its front matter."""
    source, title = text.decode(page), ""
    if front_matter := _FRONT_MATTER.match(source):
        source = source[front_matter.end() :]
        if field := _TITLE_FIELD.search(front_matter[1]):
            title = field[1].strip().strip("\"'")
    return Page(page.url, _PARSER.render(source).encode(), Facts("text/html; charset=utf-8")), title


def _blocks(body: LexborNode | None) -> Iterator[tuple[int, str]]:
    for node in body.iter(include_text=True) if body else ():
        if not node.is_comment_node:
            yield _LEVELS.get(node.tag or "", 0), node.text().strip()
