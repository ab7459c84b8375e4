"""Reads the text that an index keeps for snippets."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from querier.storage.places import Places
from tse_common.arrays import bounds
from tse_common.index.files import BlockError, OpenFile, decompress_block
from tse_common.index.format import DamagedIndexError, Field, Tables
from tse_common.text.words import WORD_START

_CACHED_BLOCKS = 2048  # Of about 8 KB each. A hit's headings and snippets often share one.
_CACHED_HEADINGS = 2**13  # Those above a section are in other blocks, and in many trails.
_MARK = WORD_START.encode()


class TextReader:
    def __init__(self, folder: Path, files: Sequence[OpenFile], tables: Tables, places: Places) -> None:
        self.places = places
        self._folder = folder
        self._files = files
        self._file_offsets = bounds([file.size for file in files]).tolist()
        # [document] -> what to add to a place of its body, to get that word's number in the text files
        self._shifts = (tables.text_starts - places.slot_starts[Field.BODY]).data
        self._first_words = tables.text_places.data
        self._offsets = tables.text_offsets.data
        self.heading = lru_cache(_CACHED_HEADINGS)(self._heading)
        self._block = lru_cache(_CACHED_BLOCKS)(self._read_block)

    def words(self, document: int, places: range) -> list[str]:
        """The words at these places of a body, each with what follows it. White space is one space."""
        # WORD_START is white space itself, so it is replaced by a NUL, which no text holds.
        marked = self.marked(document, places).replace(WORD_START, "\0")
        return " ".join(f"{marked}\0".split()).split("\0")[1:-1]

    def exact(self, document: int, places: range) -> str:
        """The same words joined, with their white space as it was."""
        return self.marked(document, places).replace(WORD_START, "")

    def marked(self, document: int, places: range) -> str:
        """The same text with WORD_START before each word."""
        start = self._shifts[document] + places.start
        stop = start + len(places)
        number = bisect_right(self._first_words, start) - 1
        parts = []
        try:
            while start < stop:
                text, offsets = self._block(number)
                first, end = self._first_words[number], min(stop, self._first_words[number + 1])
                parts.append(text[offsets[start - first] : offsets[end - first]])
                start, number = end, number + 1
        except (BlockError, IndexError) as error:
            raise DamagedIndexError(self._folder, "its text cannot be read") from error
        return b"".join(parts).decode()

    def _heading(self, document: int, places: range) -> str:
        return " ".join(self.exact(document, places).split())

    def _read_block(self, number: int) -> tuple[bytes, Sequence[int]]:
        """A block's text, and the byte at which each of its words starts. One more ends the last."""
        start, end = self._offsets[number], self._offsets[number + 1]
        file = bisect_right(self._file_offsets, start) - 1
        text = decompress_block(self._files[file].read(start - self._file_offsets[file], end - start)) + _MARK
        return text, (np.frombuffer(text, np.uint8) == _MARK[0]).nonzero()[0].data
