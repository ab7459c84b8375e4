"""Reads the text that an index keeps for snippets."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from tse_common.arrays import bounds
from tse_common.index.files import BlockError, Mapped, decompress
from tse_common.index.format import DamagedIndexError, Tables
from tse_common.text.words import WORD_START

_UNEVEN_SPACE = re.compile(rf"[^\S{WORD_START}]{{2,}}|[^\S {WORD_START}]")
_WORD_START = WORD_START.encode()
_KEPT_BLOCKS = 32  # A hit's headings and its snippet are often in one block.


def spaced_words(marked: str) -> list[str]:
    """Cuts a text at each WORD_START, and makes each run of white space one space."""
    return _UNEVEN_SPACE.sub(" ", marked).split(WORD_START)


class TextReader:
    def __init__(self, folder: Path, files: Sequence[Mapped], tables: Tables) -> None:
        self._folder = folder
        self._files = files
        self._file_offsets = bounds(list(map(len, files))).tolist()
        self._starts = tables.text_starts.data
        self._places = tables.text_places.data
        self._offsets = tables.text_offsets.data
        self._block = lru_cache(_KEPT_BLOCKS)(self._read_block)

    def words(self, document: int, positions: range) -> list[str]:
        """The words at these positions of a body, each with what follows it."""
        return spaced_words(_WORD_START.join(self._words(document, positions)).decode()) if positions else []

    def exact(self, document: int, positions: range) -> str:
        return b"".join(self._words(document, positions)).decode()

    def _words(self, document: int, positions: range) -> list[bytes]:
        start = self._starts[document] + positions.start
        number = bisect_right(self._places, start) - 1
        skipped = 1 + start - self._places[number]
        words: list[bytes] = []
        while len(words) < len(positions):
            stop = skipped + len(positions) - len(words)
            words += self._block(number).split(_WORD_START, stop)[skipped:stop]
            number, skipped = number + 1, 1
        return words

    def _read_block(self, number: int) -> bytes:
        try:
            start, end = self._offsets[number], self._offsets[number + 1]
            file = bisect_right(self._file_offsets, start) - 1
            return decompress(
                self._files[file][start - self._file_offsets[file] : end - self._file_offsets[file]]
            )
        except (BlockError, IndexError) as error:
            raise DamagedIndexError(self._folder, "its text cannot be read") from error
