"""Reads postings from Whoosh's segments without Whoosh, which would unpickle whatever the files hold.

`tse_common/index/blocks.py` shows the layout of a block. Its numbers have a fixed width, so NumPy decodes
them, and one document's positions are read without the others'. An *offset* here is a segment's number
times 2**32, plus a byte of that segment's file.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tse_common.arrays import Array, bounds
from tse_common.index.blocks import NARROW, NEXT_TUPLE, POSITIONS_HEAD, POSITIONS_TAIL, WIDE
from tse_common.index.files import OpenFile
from tse_common.index.format import DamagedIndexError, SegmentInfo

_MERGED_GAP = 4096  # Ranges that are fewer bytes apart are read in one system call.
_PADDING = bytes(8)  # Each number is loaded as eight bytes: its opcode, its value, and what follows.
_VALUE_MASKS = np.zeros(256, np.int64)  # [opcode] -> the bits of its value, or 0 if it is no number's
_VALUE_MASKS[[NARROW.opcode, WIDE.opcode]] = 2**16 - 1, 2**32 - 1


def block_offsets(blocks: Array) -> Array:
    return np.asarray(blocks["segment"].astype(np.int64) << 32 | blocks["offset"])


class SegmentReader:
    def __init__(self, folder: Path, segments: Sequence[SegmentInfo], files: Sequence[OpenFile]) -> None:
        self._folder = folder
        self._files = files
        self._first_documents = bounds([segment.documents for segment in segments])
        self._widths = np.array([(WIDE if each.wide else NARROW).number.itemsize for each in segments], int)

    def postings(self, blocks: Array) -> tuple[Array, Array, Array]:
        """Each posting's Whoosh document number, count, and offset of positions. Blocks go by offset."""
        offsets, sizes = block_offsets(blocks), blocks["written"].astype(np.int64)
        segments, edges = offsets >> 32, bounds(sizes)
        firsts, widths = edges[:-1], self._widths.take(segments)
        tuple_bytes = sizes * widths + len(NEXT_TUPLE)
        content, starts = self._read(offsets, 2 * tuple_bytes)
        steps = widths.repeat(sizes)
        at = np.arange(len(steps)) * steps + (starts - firsts * widths).repeat(sizes)
        totals = bounds(self._decoded(content[at]))
        counts = self._decoded(content[at + tuple_bytes.repeat(sizes)])

        numbers = totals[1:] + (self._first_documents.take(segments) - totals.take(firsts)).repeat(sizes)
        if numbers.max(initial=-1) >= self._first_documents[-1]:
            raise self._damaged()
        values = bounds(counts * steps + (POSITIONS_HEAD.itemsize + len(POSITIONS_TAIL)))
        offsets += 2 * tuple_bytes + POSITIONS_HEAD.itemsize - values.take(firsts)
        return numbers, counts, values[:-1] + offsets.repeat(sizes)

    def positions(self, offsets: Array, counts: Array, bases: Array) -> Array:
        """The first `counts` positions of each posting, plus its base, end to end. Offsets must ascend."""
        widths, edges = self._widths.take(offsets >> 32), bounds(counts)
        content, starts = self._read(offsets, counts * widths)
        at = np.arange(edges[-1]) * widths.repeat(counts) + (starts - edges[:-1] * widths).repeat(counts)
        totals = bounds(self._decoded(content[at]))
        return np.asarray(totals[1:] + (bases - totals.take(edges[:-1])).repeat(counts))

    def _read(self, offsets: Array, lengths: Array) -> tuple[Array, Array]:
        """Reads sorted byte ranges into one buffer. Gives [byte] -> int64, and where each range starts."""
        ends = offsets + lengths
        is_break = np.ones(len(offsets) + 1, bool)
        is_break[1:-1] = offsets[1:] - ends[:-1] > _MERGED_GAP
        breaks = is_break.nonzero()[0]
        starts = offsets.take(breaks[:-1])
        sizes = ends.take(breaks[1:] - 1) - starts
        reads = zip(starts.tolist(), sizes.tolist(), strict=True)
        parts = [self._files[start >> 32].read(start & 0xFFFFFFFF, size) for start, size in reads]
        content, edges = b"".join([*parts, _PADDING]), bounds(sizes)
        if len(content) != edges[-1] + len(_PADDING):
            raise self._damaged()
        shifts = (edges[:-1] - starts).repeat(breaks[1:] - breaks[:-1])
        return np.ndarray(edges[-1], "<i8", content, strides=(1,)), offsets + shifts

    def _decoded(self, loaded: Array) -> Array:
        masks = _VALUE_MASKS.take(loaded & 0xFF)
        if np.count_nonzero(masks) < len(masks):
            raise self._damaged()
        return np.asarray(loaded >> 8 & masks)

    def _damaged(self) -> DamagedIndexError:
        return DamagedIndexError(self._folder, "its postings cannot be read")
