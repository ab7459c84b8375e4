"""The audio that a page plays, and the feeds that it names."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tse_common.pages import Page
from tse_common.urls import resolve

_AUDIO_TAG = re.compile(rb"<(?i:audio)")
_FEED_LINKS = 'link[rel~="alternate" i][href]:is([type*="rss" i], [type*="atom" i])'


def has_player(page: Page) -> bool:
    """Whether the page may have an <audio> element, told without parsing it."""
    return bool(_AUDIO_TAG.search(page.body))


def players(tree: LexborHTMLParser, base: str) -> Iterator[tuple[LexborNode, str]]:
    """Each <audio> element with its first source. The others are the same track in other formats."""
    for player in tree.css("audio"):
        sources = (node.attributes.get("src") for node in (player, *player.css("source")))
        if (source := next(filter(None, sources), None)) and (url := resolve(base, source)):
            yield player, url


def media_links(tree: LexborHTMLParser, base: str) -> list[str]:
    """What a crawl for audio follows besides the page's links."""
    feeds = (resolve(base, link.attributes["href"] or "") for link in tree.css(_FEED_LINKS))
    return [url for _, url in players(tree, base)] + [url for url in feeds if url]
