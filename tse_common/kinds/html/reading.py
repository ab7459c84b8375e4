"""An HTML page as a document."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tse_common.document import ContentRules, Document, Link
from tse_common.kinds.html.content import main_content
from tse_common.kinds.html.sections import sections
from tse_common.kinds.html.tree import base_url, parse, robots_meta
from tse_common.pages import Page
from tse_common.robots import forbids
from tse_common.urls import resolve


def read(page: Page, rules: ContentRules) -> Document:
    tree = parse(page)
    base = base_url(page, tree)
    title = tree.css_first("title:not(svg title)")
    canonical = tree.css_first('link[rel~="canonical" i][href]')
    named, language = title.text() if title else "", _language(tree)
    noindex = forbids("noindex", robots_meta(tree))
    same_as = canonical and resolve(base, canonical.attributes["href"] or "")
    roots = main_content(tree, rules)
    links = _links(roots, base)
    return Document(named, sections(roots), links, language, same_as or "", noindex)


def _language(tree: LexborHTMLParser) -> str:
    attributes = tree.root.attributes if tree.root else {}
    if declared := attributes.get("lang") or attributes.get("xml:lang"):
        return declared
    meta = tree.css_first('meta[http-equiv="content-language" i]')
    return (meta and meta.attributes.get("content")) or ""


def _links(roots: list[LexborNode], base: str) -> tuple[Link, ...]:
    written = {
        ((node.attrs["href"] or "").partition("#")[0], node.text()): None
        for root in roots
        for node in root.css("a[href]")
    }
    urls = {href: resolve(base, href) for href in {href for href, _ in written} if href}
    return tuple(Link(url, text) for href, text in written if (url := urls.get(href)))
