"""Tracks that a page plays with <audio>."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from tse_common.document import Track
from tse_common.kinds.html.media import has_player, players
from tse_common.kinds.html.tree import base_url, parse
from tse_common.pages import Page


def tracks(page: Page) -> Iterator[Track]:
    if has_player(page):
        tree = parse(page)
        for player, url in players(tree, base_url(page, tree)):
            yield Track(url, _label(player))


def _label(player: LexborNode) -> str:
    if label := player.attributes.get("title") or player.attributes.get("aria-label"):
        return label
    figure = player.parent
    caption = figure.css_first("figcaption") if figure and figure.tag == "figure" else None
    return caption.text() if caption else ""
