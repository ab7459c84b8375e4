"""The links of an HTML page that a crawler follows.

They are read in one scan, without a tree: building one takes minutes or gigabytes for some pages, and
the whole crawl would wait for it.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tse_common.directives import AGENT
from tse_common.kinds.html import base_url, link_targets, markup_of
from tse_common.pages import Page

if TYPE_CHECKING:
    import frostwork

_LINKS = (
    "a::attr(href), area::attr(href), frame::attr(src), iframe::attr(src), "
    'link[rel~="alternate" i][hreflang]::attr(href)'
)
# A player's other sources are the same track in other formats.
_PLAYERS = "audio::attr(src), audio:not([src]) > source:first-of-type::attr(src)"
_FEEDS = ", ".join(f'link[rel~="alternate" i][type*="{kind}" i]::attr(href)' for kind in ("rss", "atom"))
_MANY_TAGS = 100_000
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)

_TEMPLATE = re.compile(rb"<template", re.IGNORECASE)
# A comment, an element of raw text, or a tag. Unclosed, each runs to the end of the page.
_TOKEN = re.compile(
    rb"""
    <!--.*?(?:-->|\Z)
    | <(?P<raw>script|style|textarea|title|xmp)(?=[\s/>]).*?(?:</(?P=raw)(?=[\s/>])|\Z)
    | <(?P<name>/?[a-z][^\s/>]*+)(?:=\s*+"[^"]*+|=\s*+'[^']*+|[^>])*+>?
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class Scan(NamedTuple):
    links: list[str]  # Absolute, without anchors, in the page's order.
    robots: Sequence[str] = ()  # The contents of the meta tags for all robots or for ours.


def scan(page: Page, with_media: bool = False, routes: bool = False) -> Scan:
    """Reads a page's links. `with_media` adds its players and feeds, and `routes` keeps "#/guide"."""
    html = _quick_to_scan(_without_templates(markup_of(page).encode()))
    found = _scanner(with_media).extract(html, "utf-8").to_dict()
    hrefs = [href for content in found["refreshes"] if (href := refresh_href(content))] + found["links"]
    targets = link_targets(page, base_url(page, found["base"]), hrefs, routes)
    return Scan([url for href in hrefs if (url := targets[href])], found["robots"])


def refresh_href(content: str) -> str:
    """Where a Refresh header or meta tag sends the reader, or "" if it names no URL."""
    refresh = _REFRESH.match(content)
    return "".join(refresh.groups("")) if refresh else ""


@cache
def _scanner(with_media: bool) -> "frostwork.Page":
    import frostwork  # An import of new pages never needs it.

    return (
        frostwork.Page()
        .field_all("links", f"{_LINKS}, {_PLAYERS}, {_FEEDS}" if with_media else _LINKS)
        .field_all("refreshes", 'meta[http-equiv="refresh" i]::attr(content)')
        .field_all("robots", f'meta[name="robots" i]::attr(content), meta[name="{AGENT}" i]::attr(content)')
        .field("base", "base::attr(href)")
    )


def _without_templates(html: bytes) -> bytes:
    """Cuts out each inert <template>. One that declares a shadow root is shown, and stays."""
    if not _TEMPLATE.search(html):
        return html
    kept = []
    start = 0  # Of the markup that follows the last inert template.
    depth = 0
    for token in _TOKEN.finditer(html):
        name = (token["name"] or b"").lower()
        if name == b"template" and (depth or b"shadowrootmode" not in token[0].lower()):
            if not depth:
                kept.append(html[start : token.start()])
            depth += 1
        elif name == b"/template" and depth:
            depth -= 1
            start = token.end()
    return b"".join(kept if depth else [*kept, html[start:]])


def _quick_to_scan(html: bytes) -> bytes:
    """Turns the end tags of a huge page into comments, since a stray one costs a look at every open element.

    Links need only the end tags of raw text, such as a script's. There `<?` is more text, and the tag
    still counts.
    """
    return html.replace(b"</", b"<?</") if html.count(b"<") > _MANY_TAGS else html
