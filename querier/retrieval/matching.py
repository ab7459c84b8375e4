"""Which documents match a query, and how often its words occur in them.

A set of documents or addresses is a sorted array.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from querier.filters.conditions import Condition
from querier.filters.passing import passing
from querier.query.parser import And, Filter, Not, Or, Query, Text
from querier.retrieval.lookup import Lookup, Occurrences
from querier.storage.postings import READABLE_FIELDS, Expansion, Fields, Term
from querier.storage.sets import EMPTY, contains, distinct, intersection, union
from querier.storage.view import View
from tse_common.arrays import Array
from tse_common.index.format import Field
from tse_common.text.words import fold, is_unspaced, words

_WORK_PER_URL = 10  # Of looking for text in it.
_ALL_FIELDS = tuple(Field)


class Pattern(NamedTuple):
    """A term or a phrase. Each term comes with its distance from the first word."""

    terms: tuple[tuple[int, Term], ...]
    width: int  # In words.

    @property
    def only_term(self) -> Term | None:
        return self.terms[0][1] if len(self.terms) == 1 else None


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


def fields_of(text: Text) -> Fields:
    return (Field[text.field.upper()],) if text.field else READABLE_FIELDS


class Matcher:
    """Matches the parts of one query, each once."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.lookup = Lookup(view)
        self._documents: dict[Query, Array] = {}
        self._phrases: dict[tuple[Pattern, Fields], tuple[Array, Array]] = {}

    def documents(self, query: Query) -> Array:
        """The documents that match the query under any of their addresses."""
        if (found := self._documents.get(query)) is None:
            if isinstance(query, Text):
                found = union([self._matching_text(each, query) for each in patterns(query)])
            else:
                found = self.view.addresses.to_documents(self.matches(query))
            self._documents[query] = found
        return found

    def has(self, query: Query, documents: Array) -> Array:
        """For each of these documents, whether it matches the query."""
        return contains(self.documents(query), documents)

    def matches(self, query: Query, within: Array | None = None) -> Array:
        """The addresses that match the query, of those `within` a set or of all."""
        addresses = self.view.addresses
        tested = addresses.all if within is None else within
        match query:
            case Text():
                found = addresses.of_documents(self.documents(query))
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
                    if len(tested) or not _has_words(part):  # A wrong filter is refused even then.
                        tested = within = self.matches(part, within)
                return tested
            case Or(parts):
                return union(self.matches(part, within) for part in dict.fromkeys(parts))

    def find(self, pattern: Pattern, fields: Fields, documents: Array | None = None) -> Array:
        """The places where a pattern starts, in these fields of a set of documents or of all."""
        lookup, places = self.lookup, self.view.places
        if term := pattern.only_term:
            return lookup.occurrences(term, fields, documents).places
        for _, term in pattern.terms:
            matching = lookup.matching(term, fields)
            documents = matching if documents is None else intersection(documents, matching)
            if not len(documents):
                return EMPTY
        # The rarest term goes first, and each term leaves fewer documents for the next to be read in.
        (distance, term), *others = sorted(pattern.terms, key=lambda pair: len(lookup.postings(pair[1])))
        starts = lookup.occurrences(term, fields, documents).places - distance
        for distance, term in others:
            documents = distinct(places.locate(starts[starts >= 0])[1])
            starts = starts[contains(lookup.occurrences(term, fields, documents).places - distance, starts)]
        return np.asarray(starts[places.slots_at(starts) == places.slots_at(starts + pattern.width - 1)])

    def occurrences(self, pattern: Pattern, fields: Fields, documents: Array) -> Occurrences:
        """Enough of them for ranking and snippets, in these fields of a set of documents."""
        if term := pattern.only_term:
            return self.lookup.first_occurrences(term, fields, documents)
        places = self.find(pattern, fields, documents)
        return Occurrences(places, np.ones(len(places)))

    def counts(self, forms: Forms, documents: Array) -> Array:
        """[field, document of the set] -> the occurrences of a word, each counted at its form's weight."""
        self.lookup.spend(len(documents))
        counts = []
        for pattern, weight in forms:
            if term := pattern.only_term:
                postings = self.lookup.postings(term)
                rows, indexes = postings.of_documents(documents)
                fields = postings.fields.take(rows).astype(int)
                weights = weight * postings.counts.take(rows) * postings.weights(rows)
            else:
                fields, owners = self._phrase(pattern, _ALL_FIELDS)
                found = contains(documents, owners)
                fields, indexes = fields[found], documents.searchsorted(owners[found])
                weights = np.full(len(fields), weight)
            counts.append((fields * len(documents) + indexes, weights))
        cells, weights = counts[0] if len(counts) == 1 else map(np.concatenate, zip(*counts, strict=True))
        return np.bincount(cells, weights, len(_ALL_FIELDS) * len(documents)).reshape(len(_ALL_FIELDS), -1)

    def frequency(self, forms: Forms) -> int:
        """How many documents have one of the forms in their title or body."""
        return len(union([self._matching(pattern, READABLE_FIELDS) for pattern, _ in forms]))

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
                owners = documents.searchsorted(self.view.places.locate(np.unique(starts))[1])
                return np.bincount(owners, minlength=len(documents)).astype(float)
            case And(parts):
                return reduce(np.minimum, (self._classic_counts(part, documents) for part in parts))
            case Or(parts) if _has_words(query):
                shares = (self.count_scores(part, documents) * self.has(part, documents) for part in parts)
                return reduce(np.add, shares)
            case _:
                return np.full(len(documents), np.inf)

    def _phrase(self, pattern: Pattern, fields: Fields) -> tuple[Array, Array]:
        """The field and the document of each occurrence."""
        if (pattern, fields) not in self._phrases:
            self._phrases[pattern, fields] = self.view.places.locate(self.find(pattern, fields))
        return self._phrases[pattern, fields]

    def _matching(self, pattern: Pattern, fields: Fields) -> Array:
        """The set of documents that have the pattern in these fields."""
        term = pattern.only_term
        return self.lookup.matching(term, fields) if term else distinct(self._phrase(pattern, fields)[1])

    def _matching_text(self, pattern: Pattern, text: Text) -> Array:
        # One letter, as in a list of artists from A to Z, matches only the start of the whole name.
        if text.prefix and text.field == "artist" and len(fold(text.tokens[0])) == 1:
            starts = self.find(pattern, fields_of(text))
            fields, documents = self.view.places.locate(starts)
            return distinct(documents[starts == self.view.places.slot_starts[fields, documents]])
        return self._matching(pattern, fields_of(text))


def _has_words(query: Query) -> bool:
    return any(map(_has_words, query.parts)) if isinstance(query, And | Or) else isinstance(query, Text)
