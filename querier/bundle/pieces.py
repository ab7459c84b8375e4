"""The files of a bundle, and the two kinds of table that are cut into them.

A *piece* is one zlib-compressed file, named by a hash of its content: a line of JSON, then varints. A table's
*directory* lists its pieces. Where a table is cut depends on its keys, not on offsets, so an edit changes
only the pieces that hold what it changed. `browser/pieces.js` reads them.
"""

import hashlib
import json
import zlib
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from math import ceil, log2
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from querier.bundle.jobs import Jobs, Result
from tse_common.arrays import Array, bounds

NAME_DIGITS = 12
MAX_BUCKETS = 2048
HASH_BASE = 0x01000193
HASH_MIXER = 0x9E3779B1
_LEVEL = 4
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_COMPARED = 8  # Characters of a key that decide how good a cut before it is.


class Pieces:
    """Writes pieces into a folder. One that is there already is kept."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before = {path.name for path in folder.glob("*.bin")}
        self.sizes: dict[str, int] = {}  # By file name.

    def add(self, head: object, numbers: bytes = b"") -> str:
        """Returns the piece's name."""
        text = as_json(head).encode()
        content = b"%b\n%b" % (text, numbers)
        name = content_name(content)
        path = self._folder / (file := f"{name}.bin")
        with suppress(zlib.error):
            if file in self._before and zlib.decompress(stored := path.read_bytes()) == content:
                self.sizes[file] = len(stored)
                return name
        # Hashes do not repeat, so it does not pay to look for repeats among them.
        packer = zlib.compressobj(
            _LEVEL, strategy=zlib.Z_HUFFMAN_ONLY if head == 0 else zlib.Z_DEFAULT_STRATEGY
        )
        self.sizes[file] = path.write_bytes(packer.compress(content) + packer.flush())
        return name

    def write_in(self, jobs: Jobs, job: Callable[[], Result]) -> Callable[[], Result]:
        """Starts a job that adds pieces. Its copy of `sizes` comes back with its result."""
        wait = jobs.start(lambda: (job(), self.sizes))

        def result() -> Result:
            value, sizes = wait()
            self.sizes |= sizes
            return value

        return result


class Varints:
    """Numbers below 2**32 in LEB128, of which any run can be taken."""

    def __init__(self, numbers: ArrayLike) -> None:
        rest: Array = np.asarray(numbers, np.uint32)
        sizes = np.ones(len(rest), np.uint8)
        for bits in range(7, int(rest.max(initial=0)).bit_length(), 7):
            sizes += rest >= 1 << bits
        self.offsets = bounds(sizes)
        self._bytes = np.empty(self.offsets[-1], np.uint8)
        offsets = self.offsets[:-1]
        while len(rest):
            continues = rest > 0x7F
            self._bytes[offsets] = rest.astype(np.uint8) | continues.view(np.uint8) << 7
            offsets, rest = offsets[continues] + 1, rest[continues] >> 7

    def run(self, start: int = 0, stop: int = -1) -> bytes:
        return self._bytes[self.offsets[start] : self.offsets[stop]].tobytes()


def as_json(value: object) -> str:
    return _ENCODER.encode(value)


def content_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:NAME_DIGITS]


def gaps(values: Array, restarts: Array) -> Array:
    """Each value less the one before it, or the value itself where the mask `restarts` is set."""
    return np.where(restarts, values, np.diff(values, prepend=values.dtype.type(0)))


def interleaved(*columns: tuple[Array, Array | bool]) -> tuple[Varints, Array]:
    """Row after row, each column's number where its mask is set. Also gives where each row starts."""
    values = np.empty((len(columns[0][0]), len(columns)), np.uint32)
    present = np.empty(values.shape, bool)
    sizes = np.zeros(len(values), np.uint8)
    for number, (column, mask) in enumerate(columns):
        values[:, number], present[:, number] = column, mask
        sizes += mask
    return Varints(values[present]), bounds(sizes)


def hashes(words: Sequence[str]) -> Array:
    """A polynomial hash of each word's code points, so that two words' hashes give that of both in a row."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    edges = bounds(lengths)
    codes = np.frombuffer("".join(words).encode("utf-32-le"), "<u4")
    terms = codes * powers(edges[1:].repeat(lengths) - np.arange(1, len(codes) + 1))
    totals = np.concatenate([np.zeros(1, np.uint32), terms.cumsum(dtype=np.uint32)])
    return np.diff(totals[edges])


def powers(exponents: Array) -> Array:
    return np.power(np.uint32(HASH_BASE), np.arange(exponents.max(initial=0) + 1, dtype=np.uint32))[exponents]


def mixed(values: Array) -> Array:
    """Spreads hashes, so that their high bits can be used alone."""
    return values.astype(np.uint32) * np.uint32(HASH_MIXER)


def cut(sizes: ArrayLike, priorities: Array, limit: int, most_pieces: int) -> list[int]:
    """The first row of each piece, and the number of rows.

    A run of over `limit` bytes is cut before the row of the lowest priority that is not near an end. That
    limit doubles until the table has no more than `most_pieces`.
    """
    offsets = bounds(sizes).tolist()
    edges: list[int] = []
    waiting = [(0, len(priorities))] if len(priorities) else []
    while waiting and len(edges) <= most_pieces:
        start, stop = waiting.pop()
        if stop - start == 1 or offsets[stop] - offsets[start] <= limit:
            edges.append(start)
        else:
            first = min(bisect_left(offsets, offsets[start] + limit // 4, start + 1, stop), stop - 1)
            last = max(bisect_left(offsets, offsets[stop] - limit // 4, start + 1, stop), first + 1)
            middle = first + int(priorities[first:last].argmin())
            waiting += [(middle, stop), (start, middle)]
    if len(edges) > most_pieces:
        return cut(sizes, priorities, 2 * limit, most_pieces)
    return [*edges, len(priorities)]


def cut_sorted(keys: Sequence[str], sizes: ArrayLike, limit: int, most_pieces: int) -> list[int]:
    """Cuts where two keys have the least in common, which keeps a word's forms and completions together."""
    letters = np.array(keys, f"U{_COMPARED}").view(np.uint32).reshape(len(keys), _COMPARED)
    shared = np.logical_and.accumulate(letters == np.roll(letters, 1, axis=0), axis=1).sum(axis=1)
    return cut(sizes, shared << 32 | mixed(mixed(hashes(keys)) >> 8), limit, most_pieces)


def sorted_directory(keys: Sequence[str], edges: Sequence[int], names: Sequence[str]) -> dict[str, Any]:
    """Each piece's name, and the shortest string that sorts between it and the piece before."""
    firsts = [_separator(keys[edge - 1], keys[edge]) if edge else "" for edge in edges[:-1]]
    return {"firsts": firsts, "names": "".join(names)}


def sorted_table(pieces: Pieces, rows: dict[str, str], limit: int, most_pieces: int) -> dict[str, Any]:
    """Writes strings by their keys, and gives the directory."""
    keys = sorted(rows)
    edges = cut_sorted(keys, [len(key) + len(rows[key]) for key in keys], limit, most_pieces)
    names = [pieces.add([[key, rows[key]] for key in keys[start:stop]]) for start, stop in pairwise(edges)]
    return sorted_directory(keys, edges, names)


def buckets(keys: Array, size: int, least: int = 1) -> list[int]:
    """Cuts a table of `size` bytes by the high bits of its sorted 32-bit keys, as `cut` does by priorities.

    There are as many buckets as make the directory about as large as one of them.
    """
    count = min(max(2 ** ceil(log2(size / NAME_DIGITS / 2 + 1) / 2), least), MAX_BUCKETS)
    return [*keys.searchsorted((np.arange(count) * (2**32 // count)).astype(np.uint32)).tolist(), len(keys)]


def _separator(before: str, key: str) -> str:
    return next(key[:end] for end in range(1, len(key) + 1) if key[:end] > before)
