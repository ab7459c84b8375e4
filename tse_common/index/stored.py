"""Reads what the segments store of each document, without Whoosh, which would unpickle whatever it found."""

import pickle
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tse_common.arrays import Array, bounds
from tse_common.index.files import Mapped, decompress, load_plain
from tse_common.index.format import DETAILS_SUFFIX, DamagedIndexError, Field, SegmentInfo, Tables
from tse_common.index.sections import Details, Section


class StoredReader:
    def __init__(
        self,
        folder: Path,
        segments: Sequence[SegmentInfo],
        tables: Tables,
        map_file: Callable[[Path], Mapped],
    ) -> None:
        self._folder = folder
        self._tables = tables
        self._first_documents = bounds([segment.documents for segment in segments])
        self._columns = [map_file(folder / f"{segment.name}._stored.col") for segment in segments]
        self._bounds = list(map(_value_bounds, self._columns, (segment.documents for segment in segments)))
        self._details = [
            map_file(folder / (segment.name + DETAILS_SUFFIX)) if segment.has_details else b""
            for segment in segments
        ]

    def fields(self, document: int) -> dict[str, Any]:
        """Whoosh's stored fields."""
        segment, own = self._locate(document)
        start, end = self._bounds[segment][own : own + 2].tolist()
        return dict(self._load(_framed_pickle, self._columns[segment][start:end]))

    def sections(self, document: int, words: Sequence[Sequence[str]]) -> list[Section]:
        """`words` has, for each section, its words from the index's text, each with what follows it."""
        texts = list(map("".join, words))
        stored = self.fields(document)
        first = int(self._tables.first_spans[document])
        levels = self._tables.sections["level"][first : first + len(texts)].tolist()
        if "details" in stored:
            start, end = stored["details"]
            details = self._load(decompress, self._details[self._locate(document)[0]][start:end])
        else:
            details = self._plain_details(document, words)
        quotable = [number < stored.get("quotable", len(texts)) for number in range(len(texts))]
        return list(map(Section.restored, stored["fragments"], texts, quotable, levels, details))

    def close(self) -> None:
        self._columns.clear()
        self._details.clear()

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
        number = self._tables.to_whoosh[document]
        segment = self._first_documents.searchsorted(number, "right") - 1
        return int(segment), int(number - self._first_documents[segment])

    def _load(self, expand: Callable[[bytes], bytes], value: bytes) -> Any:
        try:
            return load_plain(expand(value))
        except Exception as error:  # Damaged bytes can raise anything.
            raise DamagedIndexError(self._folder, "its stored fields cannot be read") from error


def _framed_pickle(value: bytes) -> bytes:
    """Whoosh's pickles have no frames, and without one the unpickler reads from its file at each opcode."""
    data = zlib.decompress(value)
    return pickle.PROTO + b"\x04" + pickle.FRAME + len(data).to_bytes(8, "little") + data


def _value_bounds(column: Mapped, documents: int) -> Array:
    """Where each value of Whoosh's `VarBytesColumn` starts. Their lengths follow them, then a type code."""
    lengths = np.dtype(f">{chr(column[-1])}")
    return bounds(np.frombuffer(column[-1 - documents * lengths.itemsize : -1], lengths))
