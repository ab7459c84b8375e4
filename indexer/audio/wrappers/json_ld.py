"""Tracks that a page describes as schema.org MusicRecording, in JSON-LD."""

import json
import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from indexer.extract.html.tree import base_url, parse
from tse_common.kinds.audio import Track, is_audio
from tse_common.pages import Page
from tse_common.urls import resolve

Node = dict[str, Any]


def tracks(page: Page) -> Iterator[Track]:
    if b"MusicRecording" not in page.body:
        return
    tree = parse(page)
    blocks, errors = [], []
    for script in tree.css('script[type^="application/ld+json" i]'):
        try:
            blocks.append(json.loads(script.text(), strict=False))
        except ValueError as error:
            errors.append(error)
    yield from _Graph(blocks, base_url(page, tree.tags("base"))).tracks()
    if errors:
        raise errors[0]  # Raised last, so that one broken block does not cost the others.


class _Graph:
    """The things that a page describes. Each is written inline, or referred to by its "@id"."""

    def __init__(self, blocks: list[Any], base: str) -> None:
        self._base = base
        self._nodes = list(_walk(blocks))
        self._by_id = {str(node["@id"]): node for node in self._nodes if "@id" in node and len(node) > 1}

    def tracks(self) -> Iterator[Track]:
        # Albums and artists come first, as they supply the fields that their recordings lack.
        for node in self._nodes:
            if _is(node, "MusicAlbum"):
                yield from self._listed(node, artist=self._artist(node), album=self._name(node))
            elif _is(node, "MusicGroup"):
                yield from self._listed(node, artist=self._name(node), album="")
        for node in self._nodes:
            yield from self._track(node, artist="", album="")

    def _listed(self, owner: Node, artist: str, album: str) -> Iterator[Track]:
        for node in _walk([owner.get("track"), owner.get("tracks")]):
            yield from self._track(self._follow(node), artist, album)

    def _track(self, node: Node, artist: str, album: str) -> Iterator[Track]:
        if _is(node, "MusicRecording") and (url := next(self._media_urls(node), None)):
            albums = self._values(node, "inAlbum")
            artist = self._artist(node) or artist or next(map(self._artist, albums), "")
            album = next(map(self._name, albums), "") or album
            position = self._name(node.get("position"))
            number = 1000 + int(position) if position.isdecimal() else 0  # On the first disc.
            yield Track(url, self._name(node), artist, album, number)

    def _media_urls(self, recording: Node) -> Iterator[str]:
        for media in self._values(recording, "audio", "associatedMedia", "encoding", "contentUrl"):
            yield from self._urls(self._values(media, "contentUrl", "url") or [media])
        yield from filter(is_audio, self._urls(self._values(recording, "url")))  # It is more often a page.

    def _urls(self, values: list[Any]) -> Iterator[str]:
        return filter(None, (resolve(self._base, value) for value in values if isinstance(value, str)))

    def _artist(self, node: Any) -> str:
        return ", ".join(filter(None, map(self._name, self._values(node, "byArtist"))))

    def _name(self, value: Any) -> str:
        if isinstance(value, dict):
            return self._name(value.get("name", value.get("@value")))
        return self._name(value[0]) if value and isinstance(value, list) else unescape(str(value or ""))

    def _values(self, node: Any, *keys: str) -> list[Any]:
        found = [node.get(key) for key in keys] if isinstance(node, dict) else []
        return [self._follow(value) for values in found for value in _as_list(values) if value]

    def _follow(self, value: Any) -> Any:
        is_reference = isinstance(value, dict) and "@id" in value
        return self._by_id.get(str(value["@id"]), {}) | value if is_reference else value


def _walk(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
        yield from _walk(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _walk(item)


def _is(node: Node, type_name: str) -> bool:
    """Whether a node has the type, spelled bare, with a prefix, or as a URL."""
    return any(re.split("[:/]", str(name))[-1] == type_name for name in _as_list(node.get("@type")))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
