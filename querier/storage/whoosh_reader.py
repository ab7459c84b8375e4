"""Reads Whoosh's segments without Whoosh, which would unpickle whatever the files hold.

`tse_common/index/blocks.py` shows how a posting block is laid out. Since its numbers have a fixed width, a
word's documents, or its positions in chosen documents, are gathered from the mapped file.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from querier.storage.mapping import MappedFiles
from tse_common.arrays import Array, bounds, run_starts
from tse_common.index.blocks import NARROW, NEXT_TUPLE, POSITIONS_HEAD, POSITIONS_TAIL, WIDE, Width
from tse_common.index.files import Mapped
from tse_common.index.format import DamagedIndexError, SegmentInfo, Tables


class _Numbers(NamedTuple):
    """A file of postings, read as if a number started at each of its bytes."""

    opcode: int  # What stands before a true number.
    opcodes: Array
    values: Array

    @classmethod
    def over(cls, file: Mapped, width: Width) -> "_Numbers":
        count = max(len(file) - width.number.itemsize + 1, 0)
        numbers = np.ndarray(count, width.number, file, strides=(1,))
        return cls(width.opcode, numbers["opcode"], numbers["value"])


class SegmentReader:
    def __init__(
        self, folder: Path, segments: Sequence[SegmentInfo], tables: Tables, files: MappedFiles
    ) -> None:
        self._folder = folder
        self._files = files
        self._first_documents = bounds([segment.documents for segment in segments])
        if self._first_documents[-1] != len(tables.from_whoosh):
            raise ValueError("the segments do not fit the tables")
        widths = [WIDE if segment.wide else NARROW for segment in segments]
        self._number_bytes = np.array([width.number.itemsize for width in widths], np.int64)
        contents = [files.map(folder / f"{segment.name}.pst") for segment in segments]
        self._postings = list(map(_Numbers.over, contents, widths))

    def close(self) -> None:
        self._postings.clear()

    def postings(self, blocks: Array) -> tuple[Array, Array, Array]:
        """Of each written posting of some blocks: Whoosh's number, the count, and its positions' offset."""
        segments = blocks["segment"]
        sizes = blocks["written"].astype(np.int64)
        number_bytes = self._number_bytes[segments]
        tuple_bytes = sizes * number_bytes + len(NEXT_TUPLE)
        counts_at = blocks["offset"] + tuple_bytes
        gaps = self._numbers(segments, blocks["offset"], sizes)
        counts = self._numbers(segments, counts_at, sizes)
        self._files.release_memory()

        firsts = bounds(sizes)[:-1]
        totals = bounds(gaps)
        numbers = totals[1:] + (self._first_documents[segments] - totals[firsts]).repeat(sizes)
        if len(numbers) and numbers.max() >= self._first_documents[-1]:
            raise self._damaged()
        values = bounds(counts * number_bytes.repeat(sizes) + (POSITIONS_HEAD.itemsize + len(POSITIONS_TAIL)))
        starts = counts_at + tuple_bytes + POSITIONS_HEAD.itemsize - values[firsts]
        return numbers, counts, values[:-1] + starts.repeat(sizes)

    def positions(self, segments: Array, offsets: Array, counts: Array) -> Array:
        """The positions of some postings, end to end."""
        totals = bounds(self._numbers(segments, offsets, counts))
        self._files.release_memory()  # Scattered reads map far more than they use.
        return totals[1:] - totals[bounds(counts)[:-1]].repeat(counts)

    def _numbers(self, segments: Array, offsets: Array, counts: Array) -> Array:
        """Runs of numbers, end to end. It is quickest if the runs of each segment come together."""
        edges = bounds(counts)
        steps = self._number_bytes[segments]
        places = np.arange(edges[-1]) * steps.repeat(counts) + (offsets - edges[:-1] * steps).repeat(counts)
        numbers = np.empty(len(places), np.int64)
        firsts = run_starts(segments)
        cuts = [*edges[firsts].tolist(), len(places)]
        for segment, (start, end) in zip(segments[firsts].tolist(), pairwise(cuts), strict=True):
            opcode, opcodes, values = self._postings[segment]
            own = places[start:end]
            try:
                numbers[start:end] = values[own]
            except IndexError:
                raise self._damaged() from None
            if opcodes[own].tobytes().count(opcode) != len(own):
                raise self._damaged()
        return numbers

    def _damaged(self) -> DamagedIndexError:
        return DamagedIndexError(self._folder, "its postings cannot be read")
