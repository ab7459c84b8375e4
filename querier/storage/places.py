"""Converts between places, spans and documents.

The words of an index are numbered along one line: field after field, and within a field document after
document. A word's number is its *place*. A *span* is a run of places, such as a section, a heading or the
text of one link. A *slot* is one field of one document, and holds whole spans.
"""

from functools import cached_property

import numpy as np

from tse_common.arrays import Array
from tse_common.index.format import Field


class Places:
    def __init__(self, first_spans: Array, span_starts: Array) -> None:
        """Takes each slot's first span and each span's first place. Both have one more that ends the last."""
        self._first_spans = first_spans
        self._span_starts = span_starts
        self._slot_starts = span_starts[first_spans]
        self._size = (len(first_spans) - 1) // len(Field)
        # Each section has a span in the field of headings, this many spans further on.
        self._heading_distance = int(first_spans[Field.HEADINGS * self._size])

    def of_slot(self, field: Field, document: int) -> range:
        slot = field * self._size + document
        return range(*self._slot_starts[slot : slot + 2].tolist())

    def of_span(self, span: int) -> range:
        return range(*self._span_starts[span : span + 2].tolist())

    def of_spans(self, spans: range) -> range:
        return range(int(self._span_starts[spans.start]), int(self._span_starts[spans.stop]))

    def of_heading(self, section: int) -> range:
        """The places in the body with which a section starts."""
        start = self.of_span(section).start
        return range(start, start + len(self.of_span(section + self._heading_distance)))

    def sections(self, document: int) -> range:
        return range(*self._first_spans[document : document + 2].tolist())

    def first_sections(self, documents: Array) -> Array:
        """Each document's first section, or -1 where it has none."""
        firsts = self._first_spans[documents]
        return np.where(firsts < self._first_spans[documents + 1], firsts, -1)

    @cached_property
    def parents(self) -> Array:
        """[section] -> the section that it is a part of, or -1."""
        return np.full(self._first_spans[self._size], -1)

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
        starts = self._slot_starts[field * self._size :]
        lengths = starts[1:].take(documents) - starts.take(documents)
        return np.asarray(lengths * (self._size / max(self._words_in(field), 1)))

    @cached_property
    def mean_section_length(self) -> float:
        return max(self._words_in(Field.BODY), 1) / max(int(self._first_spans[self._size]), 1)

    def _words_in(self, field: Field) -> int:
        return int(self._slot_starts[(field + 1) * self._size] - self._slot_starts[field * self._size])

    def _slots_at(self, places: Array) -> Array:
        return np.asarray(self._slot_starts.searchsorted(places, "right") - 1)
