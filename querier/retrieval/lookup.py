"""Reads postings for one query, within its budget of work."""

from typing import NamedTuple

import numpy as np

from querier.query.parser import QueryError
from querier.storage.postings import Fields, Postings, Term
from querier.storage.sets import contains
from querier.storage.view import View
from tse_common.arrays import Array, ranges

ENOUGH_OCCURRENCES = 10_000  # Of one word on one page, for ranking it and finding its snippet.

# A query's work is counted in numbers read from the index. Its budget grows with the index.
BASE_BUDGET = 15_000_000
BUDGET_PER_DOCUMENT = 700
_WORK_PER_STEP = 2_000  # What a step costs however little it reads.
_WORK_PER_SEEK = 10  # What it costs to find a posting's positions in its file.


class Occurrences(NamedTuple):
    places: Array  # Sorted.
    weights: Array


class Lookup:
    def __init__(self, view: View) -> None:
        self._view = view
        self._postings: dict[Term, Postings] = {}
        self._last_read: dict[Term, tuple[Fields, Array, Occurrences]] = {}
        self._budget = BASE_BUDGET + BUDGET_PER_DOCUMENT * view.numbered

    def spend(self, work: int) -> None:
        """Takes a step's work from the budget. Call it before the step, so that a refusal is quick."""
        self._budget -= work + _WORK_PER_STEP
        if self._budget < 0:
            raise QueryError("The query needs too much work. Use fewer words, phrases or filters.")

    def postings(self, term: Term) -> Postings:
        if term not in self._postings:
            self._postings[term] = self._view.postings.of_term(term, self.spend)
        return self._postings[term]

    def matching(self, term: Term, fields: Fields) -> Array:
        """The set of documents that have the term in these fields."""
        postings = self.postings(term)
        self.spend(len(postings) // 4)
        return postings.matching(fields)

    def occurrences(
        self, term: Term, fields: Fields, documents: Array | None = None, limit: int | None = None
    ) -> Occurrences:
        """In a set of documents or in all, and no more than `limit` for each posting."""
        postings = self.postings(term)
        rows = postings.rows(fields, documents)
        counts = postings.counts.take(rows).astype(int)
        if limit:
            counts = np.minimum(counts, limit)
        self.spend(int(counts.sum()) + _WORK_PER_SEEK * len(rows))
        places = self._view.postings.places(postings, rows, counts)
        order = places.argsort(kind="stable")  # Quick, as they are a few sorted runs.
        return Occurrences(places.take(order), postings.weights(rows).repeat(counts).take(order))

    def first_occurrences(self, term: Term, fields: Fields, documents: Array) -> Occurrences:
        """Up to ENOUGH_OCCURRENCES for each posting. Snippets reuse a part of what ranking has read."""
        if term in self._last_read:
            read_fields, read_documents, (places, weights) = self._last_read[term]
            if set(fields).issubset(read_fields) and contains(read_documents, documents).all():
                starts, ends = map(places.searchsorted, self._view.places.of_slots(fields, documents))
                indexes = ranges(starts, ends - starts)
                return Occurrences(places.take(indexes), weights.take(indexes))
        found = self.occurrences(term, fields, documents, ENOUGH_OCCURRENCES)
        self._last_read[term] = fields, documents, found
        return found
