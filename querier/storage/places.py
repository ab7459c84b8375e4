"""Converts between places, spans and documents.

The words of an index are numbered in one sequence: field after field, and within a field document after
document. A word's number is its *place*. A *span* is a run of places, such as a section, a heading or the
text of one link. A *slot* is one field of one document, and holds whole spans.
"""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy

import numpy as np

from tse_common.arrays import Array
from tse_common.index.format import Field


class Places:
    def __init__(self, first_spans: Array, span_starts: Array, sections: Array) -> None:
        """Takes each slot's first span, each span's first place, and each section's SECTION.

        The first two have one more item, which ends the last.
        """
        self._size = size = (len(first_spans) - 1) // len(Field)
        self.first_spans = first_spans
        self.span_starts = span_starts
        self._slot_edges = edges = span_starts[first_spans]
        self.slot_starts = edges[:-1].reshape(len(Field), size)  # [field, document]
        self.lengths = np.diff(edges).reshape(len(Field), size)  # [field, document]
        # A memoryview gives plain ints, which is several times quicker for one at a time.
        self._spans, self._starts, self._slots = first_spans.data, span_starts.data, edges.data
        # A section's heading is the span that is this many spans further on, in the field of headings.
        self.heading_distance = int(first_spans[Field.HEADINGS * size])
        self.levels = sections["level"].copy()  # [section]
        self.code = sections["code"].copy()  # [section] -> the percentage of its text that is code
        # [section] -> the section that it is a part of or -1, and its last descendant or itself
        self.parents, self._last_descendants = _tree(self.levels, first_spans[: size + 1])
        self._take_means(np.arange(size))

    def within(self, documents: Array) -> "Places":
        """The same places, with mean lengths taken over these documents."""
        places = copy(self)
        places._take_means(documents)
        return places

    def of_slot(self, field: Field, document: int) -> range:
        slot = field * self._size + document
        return range(self._slots[slot], self._slots[slot + 1])

    def of_slots(self, fields: Sequence[Field], documents: Array) -> tuple[Array, Array]:
        """Where each of these fields of each of these documents starts, and where it ends."""
        slots = np.concatenate([documents + field * self._size for field in fields])
        return self._slot_edges.take(slots), self._slot_edges.take(slots + 1)

    def of_span(self, span: int) -> range:
        return range(self._starts[span], self._starts[span + 1])

    def of_spans(self, spans: range) -> range:
        return range(self._starts[spans.start], self._starts[spans.stop])

    def of_heading(self, section: int) -> range:
        """The places of a section's heading, in the body."""
        start, heading = self._starts[section], section + self.heading_distance
        return range(start, start + self._starts[heading + 1] - self._starts[heading])

    def sections(self, document: int) -> range:
        return range(self._spans[document], self._spans[document + 1])

    def span_at(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

    def spans_at(self, places: Array) -> Array:
        return self.span_starts.searchsorted(places, "right") - 1

    def slots_at(self, places: Array) -> Array:
        return np.asarray(self._slot_edges.searchsorted(places, "right") - 1)

    def locate(self, places: Array) -> tuple[Array, Array]:
        """The field and the document of each place."""
        return np.divmod(self.slots_at(places), max(self._size, 1))

    def span_lengths(self, spans: Array) -> Array:
        return np.asarray(self.span_starts[1:].take(spans) - self.span_starts.take(spans))

    def heading_lengths(self, sections: Array) -> Array:
        return self.span_lengths(sections + self.heading_distance)

    def relative_lengths(self, field: Field, documents: Array) -> Array:
        """The length of each document's field, as a multiple of the mean."""
        return np.asarray(self.lengths[field].take(documents) * self._inverse_means[field])

    def in_ancestors(self, sections: Array, headed: Array, in_heading: Array) -> Array:
        """[word, section] -> whether a heading above the section has the word.

        `headed` is a set of sections, and `in_heading` is [word, section of that set].
        """
        reach = np.zeros((len(in_heading), len(headed) + 1), np.int32)
        np.maximum.accumulate(in_heading * self._last_descendants.take(headed), axis=1, out=reach[:, 1:])
        return (reach.take(headed.searchsorted(sections), axis=1) >= sections) & (
            self.parents.take(sections) >= 0
        )

    def _take_means(self, documents: Array) -> None:
        totals = np.maximum(self.lengths[:, documents].sum(axis=1), 1)
        sections = self.first_spans[documents + 1] - self.first_spans[documents]
        self._inverse_means = len(documents) / totals
        self.mean_section_length = float(totals[Field.BODY] / max(sections.sum(), 1))


def _tree(levels: Array, first_sections: Array) -> tuple[Array, Array]:
    """A section's parent is the last section of its document with a lower level. Level 0 is left out."""
    numbers = np.arange(len(levels), dtype=np.int32)
    firsts = first_sections[:-1].repeat(np.diff(first_sections))
    parents, last_descendants = np.full_like(numbers, -1), numbers.copy()
    for level in reversed(np.flatnonzero(np.bincount(levels)).tolist()):
        last_above = np.maximum.accumulate(np.where((levels > 0) & (levels < level), numbers, -1))
        children = np.flatnonzero((levels == level) & (last_above >= firsts))
        parents[children] = last_above[children]
        np.maximum.at(last_descendants, parents[children], last_descendants[children])
    return parents, last_descendants
