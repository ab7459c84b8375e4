"""The links that a crawler follows."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser

from tse_common.kinds.html.media import media_links
from tse_common.kinds.html.tree import base_url, parse, robots_meta
from tse_common.pages import Page
from tse_common.robots import forbids
from tse_common.urls import resolve

_LINKS = "a[href], area[href], frame[src], iframe[src]"
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
# Starts with a path, and is short enough to remember. Any other link may depend on the page's own name.
_FROM_FOLDER = re.compile(r"(?![^/]*:(?!//))[\w./][^\t\r\n]{0,200}")


def outlinks(page: Page) -> list[str]:
    tree = parse(page)
    if forbids("nofollow", robots_meta(tree)):
        return []
    base = base_url(page, tree)
    folder = resolve(base, ".") or base
    references = [reference.partition("#")[0] for reference in _references(tree)]
    urls = {
        reference: _resolve_in_folder(folder, reference) or resolve(base, reference)
        for reference in set(references)
    }
    return [url for reference in references if (url := urls[reference])]


def media_outlinks(page: Page) -> list[str]:
    """What a crawl for audio follows as well."""
    tree = parse(page)
    return [] if forbids("nofollow", robots_meta(tree)) else media_links(tree, base_url(page, tree))


def _references(tree: LexborHTMLParser) -> Iterator[str]:
    for tag in tree.css('meta[http-equiv="refresh" i]'):
        if refresh := _REFRESH.match(tag.attrs.sget("content")):
            yield "".join(refresh.groups(""))
    for node in tree.css(_LINKS):
        attributes = node.attrs
        yield attributes.sget("href") or attributes.sget("src")


@lru_cache(2**14)
def _resolve_in_folder(folder: str, reference: str) -> str | None:
    """The pages of a folder share most of their links, and resolving them is most of a crawl's work."""
    return resolve(folder, reference) if _FROM_FOLDER.fullmatch(reference) else None
