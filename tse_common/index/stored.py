"""Reads what the segments store of each document, without Whoosh, which would unpickle whatever it found."""

import pickle
import zlib
from bisect import bisect_right
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tse_common.arrays import Array, bounds
from tse_common.index.files import OpenFile, decompress, load_plain
from tse_common.index.format import DETAILS_SUFFIX, DamagedIndexError, Field, SegmentInfo, Tables
from tse_common.index.sections import Details, Section


class StoredReader:
    def __init__(
        self,
        folder: Path,
        segments: Sequence[SegmentInfo],
        tables: Tables,
        open_file: Callable[[str], OpenFile],
    ) -> None:
        self._folder = folder
        self._tables = tables
        self._first_documents = bounds([segment.documents for segment in segments]).tolist()
        if self._first_documents[-1] != len(tables.from_whoosh):
            raise ValueError("the segments do not fit the tables")
        self._columns = [open_file(f"{segment.name}._stored.col") for segment in segments]
        self._bounds = list(map(_value_bounds, self._columns, (segment.documents for segment in segments)))
        self._details = {
            number: open_file(segment.name + DETAILS_SUFFIX)
            for number, segment in enumerate(segments)
            if segment.has_details
        }

    def fields(self, document: int) -> dict[str, Any]:
        """Whoosh's stored fields."""
        segment, own = self._locate(document)
        start, end = self._bounds[segment][own : own + 2].tolist()
        return dict(self._load(_framed_pickle, self._columns[segment], start, end))

    def sections(self, document: int, words: Sequence[Sequence[str]]) -> list[Section]:
        """`words` has, for each section, its words from the index's text, each with what follows it."""
        texts = list(map("".join, words))
        stored = self.fields(document)
        first = int(self._tables.first_spans[document])
        levels = self._tables.sections["level"][first : first + len(texts)].tolist()
        if "details" in stored:
            details = self._load(decompress, self._details[self._locate(document)[0]], *stored["details"])
        else:
            details = self._plain_details(document, words)
        quotable = [number < stored.get("quotable", len(texts)) for number in range(len(texts))]
        return list(map(Section.restored, stored["fragments"], texts, quotable, levels, details))

    def _plain_details(self, document: int, words: Sequence[Sequence[str]]) -> list[Details]:
        """Without details, a section's heading is known by its number of words."""
        first = int(self._tables.first_spans[Field.HEADINGS * len(self._tables.documents) + document])
        counts = np.diff(self._tables.span_places[first : first + len(words) + 1]).tolist()
        headings = (
            "".join(own[:count]).partition("\n")[0].rstrip() for own, count in zip(words, counts, strict=True)
        )
        return [(len(heading), (), "", {}) for heading in headings]

    def _locate(self, document: int) -> tuple[int, int]:
        """A document's segment, and its number there."""
        number = self._tables.to_whoosh.item(document)
        segment = bisect_right(self._first_documents, number) - 1
        return segment, number - self._first_documents[segment]

    def _load(self, expand: Callable[[bytes], bytes], file: OpenFile, start: int, end: int) -> Any:
        try:
            return load_plain(expand(file.read(start, end - start)))
        except Exception as error:  # Damaged bytes can raise anything.
            raise DamagedIndexError(self._folder, "its stored fields cannot be read") from error


def _framed_pickle(value: bytes) -> bytes:
    """Whoosh's pickles have no frames, and without one the unpickler reads from its file at each opcode."""
    data = zlib.decompress(value)
    return pickle.PROTO + b"\x04" + pickle.FRAME + len(data).to_bytes(8, "little") + data


def _value_bounds(column: OpenFile, documents: int) -> Array:
    """Where each value of Whoosh's `VarBytesColumn` starts. Their lengths follow them, then a type code."""
    lengths = np.dtype(">" + column.read(column.size - 1, 1).decode())
    size = documents * lengths.itemsize
    return bounds(np.frombuffer(column.read(column.size - 1 - size, size), lengths))
