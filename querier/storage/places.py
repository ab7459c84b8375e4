"""Converts between places, spans and documents.

The words of an index are numbered along one line: field after field, and within a field document after
document. A word's number is its *place*. A *span* is a run of places, such as a section, a heading or the
text of one link. A *slot* is one field of one document, and holds whole spans.
"""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from functools import cached_property

import numpy as np

from tse_common.arrays import Array
from tse_common.index.format import Field


class Places:
    def __init__(self, first_spans: Array, span_starts: Array, sections: Array) -> None:
        """Takes each slot's first span, each span's first place, and each section's SECTION.

        The first two have one more item, which ends the last.
        """
        self._first_spans = first_spans
        self._span_starts = span_starts
        self._slot_starts = span_starts[first_spans]
        # A memoryview gives plain numbers, which is several times quicker for one at a time.
        self._spans, self._starts, self._slots = first_spans.data, span_starts.data, self._slot_starts.data
        self._size = (len(first_spans) - 1) // len(Field)
        self._documents = np.arange(self._size)  # Those that the means are taken over.
        # Each section has a span in the field of headings, this many spans further on.
        self._heading_distance = int(first_spans[Field.HEADINGS * self._size])
        self.levels = sections["level"]  # [section]
        self.code = sections["code"]  # [section] -> the percentage of its text that is code
        self._tree = _Tree(self.levels, first_spans[: self._size + 1])

    def within(self, documents: Array) -> "Places":
        """The same places, with lengths relative to the means of these documents."""
        places = copy(self)
        places._documents = documents
        return places

    def of_slot(self, field: Field, document: int) -> range:
        slot = field * self._size + document
        return range(self._slots[slot], self._slots[slot + 1])

    def of_slots(self, fields: Sequence[Field], documents: Array) -> tuple[Array, Array]:
        """Where each of these fields of each of these documents starts, and where it ends."""
        slots = np.concatenate([documents + field * self._size for field in fields])
        return self._slot_starts.take(slots), self._slot_starts.take(slots + 1)

    def of_span(self, span: int) -> range:
        return range(self._starts[span], self._starts[span + 1])

    def of_spans(self, spans: range) -> range:
        return range(self._starts[spans.start], self._starts[spans.stop])

    def of_heading(self, section: int) -> range:
        """The places in the body with which a section starts."""
        start, heading = self._starts[section], section + self._heading_distance
        return range(start, start + self._starts[heading + 1] - self._starts[heading])

    def span_at(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

    def sections(self, document: int) -> range:
        return range(self._spans[document], self._spans[document + 1])

    def first_sections(self, documents: Array) -> Array:
        """Each document's first section, or -1 where it has none."""
        firsts = self._first_spans[documents]
        return np.where(firsts < self._first_spans[documents + 1], firsts, -1)

    @property
    def parents(self) -> Array:
        """[section] -> the section that it is a part of, or -1."""
        return self._tree.parents

    def heading_lengths(self, sections: Array) -> Array:
        return self.span_lengths(sections + self._heading_distance)

    def sections_under(self, headings: Array) -> Array:
        return headings - self._heading_distance

    def from_positions(self, positions: Array, fields: Array, documents: Array, counts: Array) -> Array:
        """The places of postings' positions. `counts` says how many positions each posting has."""
        return np.asarray(positions + self._slot_starts[fields * self._size + documents].repeat(counts))

    def positions(self, places: Array) -> Array:
        """How far each place is from the start of its slot."""
        return np.asarray(places - self._slot_starts[self._slots_at(places)])

    def locate(self, places: Array) -> tuple[Array, Array]:
        """The field and the document of each place."""
        return np.divmod(self._slots_at(places), max(self._size, 1))

    def locate_spans(self, spans: Array) -> tuple[Array, Array]:
        """The field and the document of each span."""
        return np.divmod(self._first_spans.searchsorted(spans, "right") - 1, max(self._size, 1))

    def documents_at(self, places: Array) -> Array:
        return self.locate(places)[1]

    def spans_at(self, places: Array) -> Array:
        return np.asarray(self._span_starts.searchsorted(places, "right") - 1)

    def in_one_slot(self, starts: Array, width: int) -> Array:
        """Whether each run of `width` places stays within one field of one document."""
        return np.asarray(self._slots_at(starts) == self._slots_at(starts + width - 1))

    def span_ends(self, spans: Array) -> Array:
        return np.asarray(self._span_starts[spans + 1])

    def span_lengths(self, spans: Array) -> Array:
        return np.asarray(self._span_starts[spans + 1] - self._span_starts[spans])

    def relative_lengths(self, field: Field, documents: Array) -> Array:
        """The length of each document's field, as a multiple of the mean."""
        return np.asarray(self._lengths(field, documents) * (len(self._documents) / self._total_words[field]))

    @cached_property
    def mean_section_length(self) -> float:
        sections = self._first_spans[self._documents + 1] - self._first_spans[self._documents]
        return self._total_words[Field.BODY] / max(int(sections.sum()), 1)

    @cached_property
    def _total_words(self) -> list[int]:
        """[field], and at least 1."""
        return [max(int(self._lengths(field, self._documents).sum()), 1) for field in Field]

    def _lengths(self, field: Field, documents: Array) -> Array:
        starts = self._slot_starts[field * self._size :]
        return np.asarray(starts[1:].take(documents) - starts.take(documents))

    def _slots_at(self, places: Array) -> Array:
        return np.asarray(self._slot_starts.searchsorted(places, "right") - 1)


class _Tree:
    """A section's parent is the last section of its document with a lower level. Level 0 is left out."""

    def __init__(self, levels: Array, first_sections: Array) -> None:
        self._levels = levels
        self._first_sections = first_sections

    @cached_property
    def parents(self) -> Array:
        levels = self._levels.copy()
        numbers = np.arange(len(levels), dtype=np.int32)
        parents = np.full(len(levels), -1, np.int32)
        for level in np.flatnonzero(np.bincount(levels)).tolist():
            last_above = np.maximum.accumulate(np.where((levels > 0) & (levels < level), numbers, -1))
            np.copyto(parents, last_above, where=levels == level)
        parents[parents < self._first_sections[:-1].repeat(np.diff(self._first_sections))] = -1
        return parents
