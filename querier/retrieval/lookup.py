"""Reads postings for one query, within its budget of work."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from querier.query.parser import QueryError
from querier.storage.postings import Postings, Term
from querier.storage.sets import contains
from querier.storage.view import View
from tse_common.arrays import Array, ranges
from tse_common.index.format import Field

ENOUGH_OCCURRENCES = 10_000  # Of one word on one page, for ranking it and finding its snippet.

# A query's work is counted in numbers read from the index. Its budget grows with the index.
BASE_BUDGET = 10_000_000
BUDGET_PER_DOCUMENT = 500
_WORK_PER_STEP = 2_000  # What a step costs however little it reads.
_WORK_PER_SEEK = 10  # What it costs to find a posting's positions in its file.


class Occurrences(NamedTuple):
    places: Array  # Sorted.
    weights: Array


class Lookup:
    def __init__(self, view: View) -> None:
        self._reader = view.postings
        self._read: dict[Term, Postings] = {}
        self._places = view.places
        self._last_read: dict[tuple[Term, int | None], tuple[set[Field], Array, Occurrences]] = {}
        self._budget = BASE_BUDGET + BUDGET_PER_DOCUMENT * view.numbered

    def spend(self, work: int) -> None:
        """Takes a step's work from the budget. Call it before the step, so that a refusal is quick."""
        self._budget -= work + _WORK_PER_STEP
        if self._budget < 0:
            raise QueryError("The query needs too much work. Use fewer words, phrases or filters.")

    def postings(self, term: Term) -> Postings:
        if term not in self._read:
            self._read[term] = self._reader.of_term(term, self.spend)
        return self._read[term]

    def holders(self, term: Term, fields: Sequence[Field]) -> Array:
        """The set of documents that have the term in these fields."""
        postings = self.postings(term)
        self.spend(len(postings) // 4)
        return postings.holders(tuple(fields))

    def occurrences(
        self, term: Term, fields: Sequence[Field], documents: Array | None = None, most: int | None = None
    ) -> Occurrences:
        """In a set of documents or in all, and no more than `most` for each posting."""
        if documents is not None and (kept := self._from_last_read(term, fields, documents, most)):
            return kept
        postings = self.postings(term)
        rows = postings.rows(tuple(fields), documents)
        counts = postings.counts[rows] if most is None else np.minimum(postings.counts[rows], most)
        self.spend(int(counts.sum()) + _WORK_PER_SEEK * len(rows))
        places = self._reader.places(postings, rows, counts)
        order = places.argsort(kind="stable")  # Quick, as they are a few sorted runs.
        found = Occurrences(places[order], postings.weights[rows].repeat(counts)[order])
        if documents is not None and most:
            self._last_read[term, most] = set(fields), documents, found
        return found

    def _from_last_read(
        self, term: Term, fields: Sequence[Field], documents: Array, most: int | None
    ) -> Occurrences | None:
        """Snippets need a part of what ranking has just read."""
        if (term, most) not in self._last_read:
            return None
        read_fields, read_documents, (places, weights) = self._last_read[term, most]
        if not (read_fields.issuperset(fields) and contains(read_documents, documents).all()):
            return None
        starts, ends = map(places.searchsorted, self._places.of_slots(sorted(fields), documents))
        indexes = ranges(starts, ends - starts)
        return Occurrences(places.take(indexes), weights.take(indexes))
