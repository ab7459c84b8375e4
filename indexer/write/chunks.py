"""Cuts text at white space into *chunks*, and analyses each distinct chunk once.

A segment has a million chunks, of which a few in a hundred are distinct. Only those become Python objects.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from tse_common.arrays import Array, Numbering, bounds, changes, ranges
from tse_common.text.words import WORD_START, analyse_all

_BATCH = 2**15  # Chunks. The arrays for so many stay in the processor's cache.
_ANALYSIS_BATCH = 2**12
_KEY_BYTES = 8
_KEY_MASKS = np.array([2 ** (8 * length) - 1 for length in range(_KEY_BYTES + 1)], np.uint64)
_LONG = np.uint64(0xFF << 56)  # Set in the key of a longer chunk. UTF-8 has no such byte.
_TABLE_BITS = 19
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # The multiplier of Fibonacci hashing.


class Chunks:
    """Some spans of text as chunk numbers, and what each number stands for.

    A *spelling* is a term as the text has it, before folding. An *entry* is one term of a distinct chunk.
    """

    def __init__(self, spans: Sequence[str], spellings: Numbering) -> None:
        encoded = [span.replace("\xa0", " ").encode() for span in spans]
        span_starts = bounds(np.fromiter(map(len, encoded), np.int64) + 1)
        text = np.frombuffer(b" ".join([*encoded, bytes(_KEY_BYTES)]), np.uint8)
        del encoded
        ends = np.flatnonzero((text == ord(" ")) | (text - np.uint8(ord("\t")) < 2))  # Or a line feed.
        self.span_bounds = ends.searchsorted(span_starts)  # [span] -> its first chunk
        self._separators = text[ends]  # [chunk] -> the white space after it
        self.numbers, distinct = _numbered(text, ends)  # [chunk] -> its number
        del text, ends

        starts = range(0, len(distinct), _ANALYSIS_BATCH)
        parts = [_analysed(distinct[start : start + _ANALYSIS_BATCH], spellings) for start in starts]
        marked, widths, sizes, offsets, spelled = map(np.concatenate, zip(*parts, strict=True))
        self._marked = marked  # Each distinct chunk with WORD_START before its words, and then a space.
        self.widths = widths  # [number] -> its words
        self.sizes = sizes  # [number] -> its entries
        self.firsts = bounds(sizes)[:-1].astype(np.int32)  # [number] -> its first entry
        self.offsets = offsets  # [entry] -> its position in the chunk
        self.spelled = spelled  # [entry] -> its number in `spellings`

    def marked_spans(self, count: int) -> Iterator[bytes]:
        """The first spans, with WORD_START before each word. A span without words has no text."""
        edges = self.span_bounds[: count + 1]
        numbers, separators = self.numbers[: edges[-1]], self._separators[: edges[-1]]
        starts = np.append(0, np.flatnonzero(self._marked == ord(" ")) + 1)
        sizes = np.diff(starts)
        text = bytearray()
        for first in range(0, len(numbers), _BATCH):
            batch = numbers[first : first + _BATCH]
            part = self._marked.take(ranges(starts[batch], sizes[batch]))
            part[sizes[batch].cumsum() - 1] = separators[first : first + _BATCH]
            text += part.data
        for start, end in pairwise(bounds(sizes[numbers])[edges].tolist()):
            # What a span has before its first word, such as a prompt's "$", belongs to that word.
            opening, mark, rest = bytes(text[start : end - 1]).partition(WORD_START.encode())
            yield mark + opening + rest if mark else b""


def _numbered(text: Array, ends: Array) -> tuple[Array, list[str]]:
    """The number of each chunk of UTF-8, and the distinct chunks.

    A short chunk's bytes are its key. Only the longer ones, about a fifth, go through a dictionary.
    """
    windows = np.ndarray(len(text) - _KEY_BYTES + 1, "<u8", text, strides=1)
    long_chunks = Numbering()
    keys = np.empty(len(ends), "<u8")
    for first in range(0, len(ends), _BATCH):
        own_ends = ends[first : first + _BATCH]
        starts = np.append(ends[first - 1] + 1 if first else 0, own_ends[:-1] + 1)
        lengths = own_ends - starts
        own = windows[starts] & _KEY_MASKS.take(lengths, mode="clip")
        is_long = lengths > _KEY_BYTES
        long_text = text[starts[0] : own_ends[-1] + 1][is_long.repeat(lengths + 1)]
        long_text[(lengths[is_long] + 1).cumsum() - 1] = ord(" ")
        own[is_long] = _LONG | long_chunks.of(str(long_text, "utf-8").split(" ")[:-1]).astype(np.uint64)
        keys[first : first + _BATCH] = own
    distinct, numbers = _unique(keys)
    short_chunks = distinct[distinct < _LONG].view(f"S{_KEY_BYTES}").tolist()
    return numbers, [*map(bytes.decode, short_chunks), *long_chunks]


def _unique(keys: Array) -> tuple[Array, Array]:
    """As `np.unique` with `return_inverse`, in half the time. A hash table spares most keys a search."""
    distinct = np.sort(keys)
    distinct = distinct[changes(distinct)]
    table = np.zeros(2**_TABLE_BITS, np.int32)
    table[_slots(distinct)] = np.arange(len(distinct))
    inverse = table.take(_slots(keys))
    collided = np.flatnonzero(distinct.take(inverse) != keys)
    inverse[collided] = distinct.searchsorted(keys[collided])
    return distinct, inverse


def _slots(keys: Array) -> Array:
    return (keys * _GOLDEN_RATIO >> np.uint64(64 - _TABLE_BITS)).view(np.int64)


def _analysed(chunks: list[str], spellings: Numbering) -> tuple[Array, ...]:
    """The chunks' marked text, each one's words and entries, and each entry's position and spelling."""
    marked, widths, positions, terms = zip(*analyse_all(chunks), strict=True)
    return (
        np.frombuffer(" ".join([*marked, ""]).encode(), np.uint8),
        np.array(widths, np.int32),
        np.fromiter(map(len, terms), np.int32),
        np.fromiter(chain.from_iterable(positions), np.int32),
        spellings.of(chain.from_iterable(terms)),
    )
