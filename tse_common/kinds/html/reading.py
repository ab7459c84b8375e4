"""An HTML page as a document."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tse_common.document import ContentRules, Document, Link
from tse_common.kinds.html.content import main_content
from tse_common.kinds.html.sections import sections
from tse_common.kinds.html.tree import base_url, parse, robots_meta
from tse_common.pages import Page
from tse_common.robots import forbids
from tse_common.urls import resolve

_LONGEST_TERM = 80
_TERM = ":is(code, tt, b, strong, em, i, var):first-child"
_TARGET = ":is(a[id], a[name], span[id]):empty"
_TERM_TAGS = {"code", "tt", "b", "strong", "em", "i", "var"}
_ID_WORD = re.compile(r"[^\W\d_]{2,}")  # Generated ids are mostly digits.


def read(page: Page, rules: ContentRules) -> Document:
    tree = parse(page)
    base = base_url(page, tree)
    title = tree.css_first("title:not(svg title)")
    canonical = tree.css_first('link[rel~="canonical" i][href]')
    named, language = title.text() if title else "", _language(tree)
    noindex = forbids("noindex", robots_meta(tree))
    same_as = canonical and resolve(base, canonical.attributes["href"] or "")
    roots = main_content(tree, rules)
    links, defined, targets = _links(roots, base), _defined_terms(roots), _targets(roots)
    parts = sections(roots)
    ids = (" ".join(_ID_WORD.findall(name)) for name in (*targets, *(part.anchor for part in parts)))
    names = tuple(filter(None, dict.fromkeys([*defined, *ids])))
    return Document(named, parts, links, language, same_as or "", noindex, names)


def _language(tree: LexborHTMLParser) -> str:
    attributes = tree.root.attributes if tree.root else {}
    if declared := attributes.get("lang") or attributes.get("xml:lang"):
        return declared
    meta = tree.css_first('meta[http-equiv="content-language" i]')
    return (meta and meta.attributes.get("content")) or ""


def _defined_terms(roots: list[LexborNode]) -> list[str]:
    """What stands out at the start of a list item or table row, or right after a place that links can aim at."""
    item = ":is(li, dt, td:first-child)"
    leading = f"dfn, {item} > {_TERM}, {item} > :is(p, span):first-child > {_TERM}, {_TARGET} + :is(code, tt, b, strong, em, i, var)"
    return [text for root in roots for node in root.css(leading) if len(text := node.text()) <= _LONGEST_TERM]


def _targets(roots: list[LexborNode]) -> list[str]:
    return [node.id or node.attributes.get("name") or "" for root in roots for node in root.css(_TARGET)]


def _links(roots: list[LexborNode], base: str) -> tuple[Link, ...]:
    written = {
        ((node.attrs["href"] or "").partition("#")[0], node.text()): None
        for root in roots
        for node in root.css("a[href]")
    }
    urls = {href: resolve(base, href) for href in {href for href, _ in written} if href}
    return tuple(Link(url, text) for href, text in written if (url := urls.get(href)))
