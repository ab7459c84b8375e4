"""Array operations that the indexer and the querier share."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


def bounds(sizes: ArrayLike) -> Array:
    """Where runs of these sizes start when laid end to end, and where the last one ends."""
    sizes = np.asarray(sizes).ravel()
    edges = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=edges[1:])
    return edges


def ranges(starts: Array, sizes: Array, dtype: DTypeLike = np.int64) -> Array:
    """`range(start, start + size)` for each pair, end to end."""
    ends = np.add.accumulate(sizes, dtype=dtype)
    found = (starts - ends + sizes).repeat(sizes)
    found += np.arange(len(found), dtype=dtype)
    return np.asarray(found)


def changes(first: Array, *others: Array) -> Array:
    """A mask of the rows of some columns that differ from the row before."""
    changed = np.empty(len(first), bool)
    changed[:1] = True
    np.not_equal(first[1:], first[:-1], out=changed[1:])
    for values in others:
        changed[1:] |= values[1:] != values[:-1]
    return changed


def run_starts(*columns: Array) -> Array:
    """Where each run of equal rows starts."""
    return changes(*columns).nonzero()[0]


def key_of(text: str) -> int:
    """A 64-bit hash of a text, the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def letter_sets(words: Sequence[str]) -> Array:
    """Each word's characters as bits. One typing mistake sets at most one bit and clears at most one."""
    codes = np.frombuffer("".join(words).encode("utf-32-le"), "<u4")
    return np.bitwise_or.reduceat(np.uint32(1) << codes % 32, bounds(list(map(len, words)))[:-1])


class Numbering(defaultdict[str, int]):
    """Numbers strings from 0, in the order in which they are first looked up."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, strings: Iterable[str]) -> Array:
        """The number of each string. Python's own array takes them quicker than `np.fromiter` does."""
        return np.frombuffer(array("I", map(self.__getitem__, strings)), np.int32)


def pack_lines(lines: Iterable[str]) -> Array:
    """Strings without line breaks, as the bytes that `Lines` reads."""
    return np.frombuffer("\n".join([*lines, ""]).encode(), np.uint8)


class Lines:
    """A long list of strings that opens at once, because each is decoded only when it is asked for."""

    def __init__(self, packed: Array) -> None:
        self._bytes = packed.data
        # [line] -> its first byte. One more ends the last.
        self.starts = np.concatenate([[0], np.flatnonzero(packed == ord("\n")) + 1])
        self._starts = self.starts.data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> str:
        return str(self._bytes[self._starts[index] : self._starts[index + 1] - 1], "utf-8")

    def as_list(self) -> list[str]:
        return str(self._bytes, "utf-8").split("\n")[:-1]
