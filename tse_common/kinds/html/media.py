"""The audio that a page plays."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tse_common.pages import Page
from tse_common.urls import resolve

_AUDIO_TAG = re.compile(rb"<(?i:audio)")


def has_player(page: Page) -> bool:
    """Whether the page may have an <audio> element, told without parsing it."""
    return bool(_AUDIO_TAG.search(page.body))


def players(tree: LexborHTMLParser, base: str) -> Iterator[tuple[LexborNode, str]]:
    """Each <audio> element with its first source. The others are the same track in other formats."""
    for player in tree.css("audio"):
        sources = (node.attributes.get("src") for node in (player, *player.css("source")))
        if (source := next(filter(None, sources), None)) and (url := resolve(base, source)):
            yield player, url
