"""Wrappers find tracks in a site's own format. A new one is a function and a line in BUILT_IN."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from indexer.audio.wrappers import json_ld
from indexer.extract.html.tree import base_url, parse
from indexer.extract.readers import is_feed
from tse_common.kinds.audio import Track
from tse_common.pages import Page
from tse_common.urls import resolve

_AUDIO_TAG = re.compile(rb"<(?i:audio)")


class Wrapper(NamedTuple):
    name: str
    tracks: Callable[[Page], Iterable[Track]]  # Gets every page, so it must reject most of them quickly.


def _enclosed(page: Page) -> Iterable[Track]:
    if not is_feed(page):
        return ()
    from tse_common.kinds.feed import enclosures  # Its parser is slow to import, and most sites have no feed.

    return enclosures(page)


def _played(page: Page) -> Iterator[Track]:
    """Tracks that a page plays with <audio>."""
    if not _AUDIO_TAG.search(page.body):
        return
    tree = parse(page)
    base = base_url(page, tree.tags("base"))
    for player in tree.css("audio"):
        # The sources after the first are the same track in other formats.
        sources = (node.attributes.get("src") for node in (player, *player.css("source")))
        if (source := next(filter(None, sources), None)) and (url := resolve(base, source)):
            yield Track(url, _label(player))


def _label(player: LexborNode) -> str:
    if label := player.attributes.get("title") or player.attributes.get("aria-label"):
        return label
    figure = player.parent
    caption = figure.css_first("figcaption") if figure and figure.tag == "figure" else None
    return caption.text() if caption else ""


# Where two disagree about a track, the earlier one wins.
BUILT_IN = (Wrapper("JSON-LD", json_ld.tracks), Wrapper("feed", _enclosed), Wrapper("<audio>", _played))


def parse_wrapper(toml_text: str, name: str) -> Wrapper:
    """A user's wrapper, from the text of its file. Raises TseError if the file is wrong."""
    from indexer.audio.wrappers.selectors import SelectorWrapper  # Most builds have none.

    return Wrapper(name, SelectorWrapper(toml_text, name).tracks)
