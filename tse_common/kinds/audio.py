"""Audio files: reading their tags while downloading and storing little of them.

A large file is stored as its head, then TAGS_MARK, then its tags as JSON, as these may lie anywhere in it.
"""

import io
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import BinaryIO, NamedTuple, cast

from tse_common.kinds import kind_of
from tse_common.pages import Page

TAGS_MARK = b"\nTSE audio tags, version 1\n"
MAX_READ_THROUGH = 16 * 2**20  # How far to read for tags when a server cannot skip to them.
PIECE_SIZES = (2**18, 2**20, 2**22, 2**23)  # Of the requests that may follow the head, in turn.
MAX_TAG_LENGTH = 500
_ID3V1_BYTES = 128
_ENDLESS = 2**62

Fetch = Callable[[int, int], Awaitable[tuple[int, bytes] | None]]


class Track(NamedTuple):
    url: str  # The media file.
    title: str = ""
    artist: str = ""
    album: str = ""
    number: int = 0  # Its order in the album: 1000 times its disc, plus its number there. 0 if unknown.


class Tags(NamedTuple):
    title: str = ""
    artist: str = ""
    album: str = ""
    number: int = 0


def is_audio(url: str, content_type: str = "") -> bool:
    kind = kind_of(url, content_type)
    return kind is not None and kind.name == "audio"


def tags_of(page: Page) -> Tags:
    """The tags of a stored file, whole or abridged. Those that are absent or damaged are empty."""
    _, mark, stored = page.body.rpartition(TAGS_MARK)
    if mark:
        with suppress(ValueError, TypeError):
            title, artist, album, *number = json.loads(stored)
            return Tags(str(title), str(artist), str(album), *map(int, number))
    return _read_tags(io.BytesIO(page.body))


async def abridge(head: bytes, size: int, fetch: Fetch) -> bytes:
    """What to store of a file of `size` bytes (0: unknown) that starts with `head`.

    `fetch(start, stop)` gives an offset and the bytes from there up to `stop`, or None if it cannot.
    """
    file = _SparseFile(head, size or _ENDLESS)
    tags = _read_tags(file)
    for length in PIECE_SIZES:
        start = file.missing
        if start is None or all(tags[:3]):
            break
        # An ID3v1 tag, at the very end of an MP3 file, is fetched only if no other tag gave a title.
        if start == file.size - _ID3V1_BYTES and (tags.title or file.size == _ENDLESS):
            break
        stop = min(start + length, file.size)
        if not (piece := await fetch(start, stop)):
            break
        file.add(*piece, asked_up_to=stop)
        tags = Tags._make(new or old for new, old in zip(_read_tags(file), tags, strict=True))
    return head + TAGS_MARK + json.dumps(tags).encode()


def _read_tags(file: "io.BytesIO | _SparseFile") -> Tags:
    from tinytag import TinyTag, TinyTagException  # Most sites have no audio.

    try:
        file.seek(0)
        found = TinyTag.get(file_obj=cast(BinaryIO, file), duration=False)
    except TinyTagException:
        return Tags()
    values = (found.title, found.artist or found.albumartist, found.album)
    title, artist, album = ((value or "").partition("\0")[0].strip()[:MAX_TAG_LENGTH] for value in values)
    return Tags(title, artist, album, 1000 * (found.disc or 1) + found.track if found.track else 0)


class _SparseFile:
    """A partly downloaded file. The first read outside its pieces acts as the end of the file."""

    def __init__(self, head: bytes, size: int) -> None:
        self.size = size
        self.missing: int | None = None  # Where that read began.
        self._pieces = [(0, head)]
        self._position = 0

    def add(self, offset: int, data: bytes, asked_up_to: int) -> None:
        self._pieces.append((offset, data))
        self.missing = None
        if offset + len(data) < asked_up_to:
            self.size = offset + len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def tell(self) -> int:
        return self._position

    def read(self, length: int) -> bytes:
        start = self._position
        stop = min(start + length, self.size)
        if self.missing is not None or start >= stop:
            return b""
        for offset, data in self._pieces:
            if offset <= start and stop <= offset + len(data):
                self._position = stop
                return data[start - offset : stop - offset]
        self.missing = start
        return b""
