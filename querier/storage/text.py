"""Reads the text that an index keeps for snippets."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from tse_common.arrays import bounds
from tse_common.index.files import BlockError, Mapped, decompress
from tse_common.index.format import DamagedIndexError, Tables
from tse_common.text.words import WORD_START

_KEPT_BLOCKS = 512  # Of about 8 KB each. A hit's headings and snippets often share one.
_KEPT_HEADINGS = 2**13  # Those above a section are in blocks of their own, and in many trails.


class TextReader:
    def __init__(self, folder: Path, files: Sequence[Mapped], tables: Tables) -> None:
        self._folder = folder
        self._files = files
        self._file_offsets = bounds(list(map(len, files))).tolist()
        self._starts = tables.text_starts.data
        self._places = tables.text_places.data
        self._offsets = tables.text_offsets.data
        self.heading = lru_cache(_KEPT_HEADINGS)(self._heading)
        self._block = lru_cache(_KEPT_BLOCKS)(self._read_block)

    def words(self, document: int, positions: range) -> list[str]:
        """The words at these positions of a body, each with what follows it. White space is one space."""
        # WORD_START is white space itself, so a NUL, which no text holds, stands in for it.
        marked = self._marked(document, positions).replace(WORD_START, "\0")
        return " ".join(f"{marked}\0".split()).split("\0")[1:-1]

    def exact_words(self, document: int, positions: range) -> list[str]:
        return self._marked(document, positions).split(WORD_START)[1:]

    def exact(self, document: int, positions: range) -> str:
        return self._marked(document, positions).replace(WORD_START, "")

    def _heading(self, document: int, positions: range) -> str:
        return " ".join(self.exact(document, positions).split())

    def _marked(self, document: int, positions: range) -> str:
        """The text with WORD_START before each word."""
        start = self._starts[document] + positions.start
        stop = start + len(positions)
        number = bisect_right(self._places, start) - 1
        parts = []
        try:
            while start < stop:
                text, offsets = self._block(number)
                first, end = self._places[number], min(stop, self._places[number + 1])
                parts.append(text[offsets[start - first] : offsets[end - first]])
                start, number = end, number + 1
        except (BlockError, IndexError) as error:
            raise DamagedIndexError(self._folder, "its text cannot be read") from error
        return b"".join(parts).decode()

    def _read_block(self, number: int) -> tuple[bytes, Sequence[int]]:
        """A block's text, and the byte at which each of its words starts. One more ends the last."""
        start, end = self._offsets[number], self._offsets[number + 1]
        file = bisect_right(self._file_offsets, start) - 1
        before = self._file_offsets[file]
        text = decompress(self._files[file][start - before : end - before]) + WORD_START.encode()
        return text, (np.frombuffer(text, np.uint8) == ord(WORD_START)).nonzero()[0].data
