"""Merges all that the pages say about audio into one track for each media URL."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from indexer.audio.wrappers import BUILT_IN, Wrapper
from indexer.extract.readers import kind_name
from tse_common.kinds import audio, file_name
from tse_common.kinds.audio import Track
from tse_common.pages import Page
from tse_common.urls import identity

_PLAYABLE = ("http://", "https://", "gemini://")
# Link texts that say what to do with a track, or repeat its address, and so do not name it.
_NO_NAME = re.compile(
    r"(\W|download|listen|play|stream|click|here|mp3|ogg|flac|m4a)*|\w+://\S+", re.IGNORECASE
)


class Mention(NamedTuple):
    """What one source says about a track. Mentions sort with the most trusted first."""

    rank: int  # The file's own tags, then the user's wrappers, then the built-in ones.
    page_number: int
    position: int
    track: Track


def find_tracks(page: Page, wrappers: Sequence[Wrapper]) -> tuple[list[Mention], list[str]]:
    """The page's mentions of tracks, and a warning for each wrapper that failed on it."""
    mentions: list[Mention] = []
    warnings = []
    for rank, wrapper in enumerate((Wrapper("tags", _own_tags), *wrappers, *BUILT_IN)):
        try:
            for track in wrapper.tracks(page):
                if not rank or track.url.startswith(_PLAYABLE):  # A stored file may be on disk.
                    mentions.append(Mention(rank, page.number, len(mentions), track))
        except Exception as error:  # A wrapper that fails must not cost the page or the other wrappers.
            warnings.append(f"The {wrapper.name} wrapper failed on {page.url}: {error}")
    return mentions, warnings


def merge_tracks(mentions: Iterable[Mention], link_texts: Mapping[str, str]) -> list[tuple[int, Track]]:
    """Gives each track with the number of its source page. A field comes from the best source."""
    by_url = defaultdict(list)
    for mention in sorted(mentions):
        by_url[identity(mention.track.url)].append(mention)
    merged = []
    for key, group in by_url.items():
        urls, *fields, numbers = zip(*(mention.track for mention in group), strict=True)
        title, artist, album = (next(filter(None, map(_tidy, values)), "") for values in fields)
        url = urls[0]
        title = title or _untagged_title(url, _tidy(link_texts.get(key, "")))
        listed = (1 + mention.position for mention in group if mention.rank)
        number = next(filter(None, numbers), 0) or next(listed, 0)
        merged.append((group[0].page_number, Track(url, title, artist, album, number)))
    return sorted(merged)


def _own_tags(page: Page) -> list[Track]:
    return [Track(page.url, *audio.tags_of(page))] if kind_name(page) == "audio" and page.body else []


def _untagged_title(url: str, link_text: str) -> str:
    name = file_name(url)
    if link_text != name and not _NO_NAME.fullmatch(link_text):
        return link_text
    return _tidy((name.rpartition(".")[0] or name).replace("_", " ")) or url


def _tidy(text: str) -> str:
    """Puts a field on one line, and replaces lone surrogates, which JSON allows and no index can store."""
    return " ".join(text.encode(errors="replace").decode().split())[: audio.MAX_TAG_LENGTH]
