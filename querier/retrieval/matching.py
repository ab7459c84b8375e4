"""Which documents satisfy a query, and how often its words occur in them.

A set of documents or addresses is a sorted array.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from querier.filters.conditions import Condition
from querier.filters.passing import passing
from querier.query.parser import And, Filter, Not, Or, Query, Text
from querier.retrieval.lookup import Lookup
from querier.storage.lexicon import READABLE_FIELDS
from querier.storage.postings import Expansion, Term
from querier.storage.sets import EMPTY, contains, distinct, intersection, union
from querier.storage.view import View
from tse_common.arrays import Array
from tse_common.index.format import Field
from tse_common.text.words import fold, is_unspaced, words

_WORK_PER_URL = 10  # Of looking for text in it.
_COUNTED_AT_ONCE = 2**14  # Documents. A short prefix has dozens of postings in each.
_ALL_FIELDS = tuple(Field)


class Pattern(NamedTuple):
    """Terms that stand in a row: each with its distance from the first word."""

    terms: tuple[tuple[int, Term], ...]
    width: int  # In words.


Forms = Sequence[tuple[Pattern, float]]  # The patterns that count as one word, each with its weight.


@lru_cache(2**10)  # Each step of a query asks again.
def patterns(text: Text) -> Sequence[Pattern]:
    """The ways in which a text can occur. An identifier is found whole, or as its words in a row."""
    row = [word for token in text.tokens for word in words(token)]
    token = text.tokens[0]
    last = Expansion.PREFIX if text.prefix else Expansion.EXACT
    in_a_row = [(n, Term(word, last if n == len(row) - 1 else Expansion.EXACT)) for n, word in enumerate(row)]
    if len(text.tokens) == 1 and is_unspaced(token):
        # Every other pair of characters is enough, and pairs are far rarer than single ones.
        starts = sorted({*range(0, len(token) - 1, 2), max(len(token) - 2, 0)})
        return [Pattern(tuple((n, Term(token[n : n + 2], Expansion.EXACT)) for n in starts), len(row))]
    if text.quoted:
        alone = [(0, Term(token, last))] if len(row) == 1 else in_a_row
        return [Pattern(tuple(alone), len(row))]
    whole = Pattern(((0, Term(token, Expansion.PREFIX if text.prefix else Expansion.FORMS)),), len(row))
    return [whole] if row == [token] else [whole, Pattern(tuple(in_a_row), len(row))]


def fields_of(text: Text) -> tuple[Field, ...]:
    return (Field[text.field.upper()],) if text.field else READABLE_FIELDS


class Matcher:
    """Matches the parts of one query, each once."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.lookup = Lookup(view)
        self._holding: dict[Query, Array] = {}
        self._phrases: dict[Pattern, tuple[Array, Array]] = {}

    def holding(self, query: Query) -> Array:
        """The documents that satisfy the query under any of their addresses."""
        if query not in self._holding:
            if isinstance(query, Text):
                self._holding[query] = union(self._with_pattern(each, query) for each in patterns(query))
            else:
                self._holding[query] = self.view.addresses.to_documents(self.matches(query))
        return self._holding[query]

    def has(self, query: Query, documents: Array) -> Array:
        """For each of these documents, whether it satisfies the query."""
        return contains(self.holding(query), documents)

    def matches(self, query: Query, within: Array | None = None) -> Array:
        """The addresses that satisfy the query, of those `within` a set or of all."""
        addresses = self.view.addresses
        tested = addresses.all if within is None else within
        match query:
            case Text():
                found = addresses.of_documents(self.holding(query))
                self.lookup.spend(len(found) // 8)
                return found if within is None else intersection(found, within)
            case Filter(name, value):
                self.lookup.spend(len(addresses.all) * _WORK_PER_URL if name == "url" else len(tested))
                return np.asarray(tested[passing(addresses, Condition.of(name, value), tested)])
            case Not(part):
                self.lookup.spend(len(tested) // 8)
                return np.asarray(tested[~contains(self.matches(part, tested), tested)])
            case And(parts):
                for part in sorted(dict.fromkeys(parts), key=lambda part: not _has_words(part)):
                    tested = within = self.matches(part, within)
                return tested
            case Or(parts):
                return union(self.matches(part, within) for part in dict.fromkeys(parts))

    def find(
        self,
        pattern: Pattern,
        fields: Sequence[Field],
        documents: Array | None = None,
        most: int | None = None,
    ) -> Array:
        """The places where a pattern starts, in these fields of a set of documents or of all.

        Of a single term, the first `most` in each document are enough.
        """
        lookup, places = self.lookup, self.view.places
        if len(pattern.terms) == 1:
            return lookup.occurrences(pattern.terms[0][1], fields, documents, most).places
        for _, term in pattern.terms:
            holders = lookup.holders(term, fields)
            documents = holders if documents is None else intersection(documents, holders)
            if not len(documents):
                return EMPTY
        # The rarest term goes first, and each term leaves fewer documents for the next to be read in.
        (distance, term), *others = sorted(pattern.terms, key=lambda pair: len(lookup.postings(pair[1])))
        starts = lookup.occurrences(term, fields, documents).places - distance
        for distance, term in others:
            documents = distinct(places.documents_at(starts[starts >= 0]))
            starts = starts[contains(lookup.occurrences(term, fields, documents).places - distance, starts)]
        return np.asarray(starts[places.in_one_slot(starts, pattern.width)])

    def counts(self, forms: Forms, documents: Array) -> Array:
        """[field, document of the set] -> the occurrences of a word, each counted at its form's weight."""
        self.lookup.spend(len(documents))
        if len(documents) <= _COUNTED_AT_ONCE:
            return self._counts(forms, documents)
        batches = np.split(documents, range(_COUNTED_AT_ONCE, len(documents), _COUNTED_AT_ONCE))
        return np.hstack([self._counts(forms, batch) for batch in batches])

    def _counts(self, forms: Forms, documents: Array) -> Array:
        cells, weights = [], []
        for pattern, weight in forms:
            if len(pattern.terms) == 1:
                postings = self.lookup.postings(pattern.terms[0][1])
                rows, indexes = postings.of_documents(documents)
                cells.append(postings.fields.take(rows).astype(int) * len(documents) + indexes)
                weights.append(weight * postings.counts.take(rows) * postings.weights.take(rows))
            else:
                fields, holders = self._phrase(pattern)
                found = contains(documents, holders)
                cells.append(fields[found] * len(documents) + documents.searchsorted(holders[found]))
                weights.append(np.full(len(cells[-1]), weight))
        counts = np.bincount(np.concatenate(cells), np.concatenate(weights), len(Field) * len(documents))
        return counts.reshape(len(Field), len(documents))

    def frequency(self, forms: Forms) -> int:
        """How many documents have one of the forms in their title or text."""
        sets = []
        for pattern, _ in forms:
            if len(pattern.terms) == 1:
                sets.append(self.lookup.holders(pattern.terms[0][1], READABLE_FIELDS))
            else:
                fields, holders = self._phrase(pattern)
                sets.append(distinct(holders[np.isin(fields, READABLE_FIELDS)]))
        return len(union(sets))

    def count_scores(self, query: Query, documents: Array) -> Array:
        """The classic score of each document of a set: the minimum for `and`, and the sum for `or`."""
        return np.nan_to_num(self._classic_counts(query, documents), posinf=0)

    def _classic_counts(self, query: Query, documents: Array) -> Array:
        """Infinite where a query has no word to count."""
        match query:
            case Text():
                pattern = patterns(query)[-1]
                exact = tuple(
                    (n, Term(term.word, Expansion.EXACT) if term.expansion is Expansion.FORMS else term)
                    for n, term in pattern.terms
                )
                starts = self.find(Pattern(exact, pattern.width), fields_of(query)[:1], documents)
                holders = documents.searchsorted(self.view.places.documents_at(np.unique(starts)))
                return np.bincount(holders, minlength=len(documents)).astype(float)
            case And(parts):
                return reduce(np.minimum, (self._classic_counts(part, documents) for part in parts))
            case Or(parts) if _has_words(query):
                shares = (self.count_scores(part, documents) * self.has(part, documents) for part in parts)
                return reduce(np.add, shares)
            case _:
                return np.full(len(documents), np.inf)

    def _phrase(self, pattern: Pattern) -> tuple[Array, Array]:
        """The field and the document of each occurrence."""
        if pattern not in self._phrases:
            self._phrases[pattern] = self.view.places.locate(self.find(pattern, _ALL_FIELDS))
        return self._phrases[pattern]

    def _with_pattern(self, pattern: Pattern, text: Text) -> Array:
        fields, places = fields_of(text), self.view.places
        # An initial, as in a list of artists from A to Z, is that of the whole name.
        is_initial = text.prefix and text.field == "artist" and len(fold(text.tokens[0])) == 1
        if len(pattern.terms) == 1 and not is_initial:
            return self.lookup.holders(pattern.terms[0][1], fields)
        starts = self.find(pattern, fields)
        if is_initial:
            starts = starts[places.positions(starts) == 0]
        return distinct(places.documents_at(starts))


def _has_words(query: Query) -> bool:
    return any(map(_has_words, query.parts)) if isinstance(query, And | Or) else isinstance(query, Text)
