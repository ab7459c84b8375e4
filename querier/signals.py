"""What speaks for a page, each measured by itself. `querier/ranking.py` weighs them."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from math import log

import numpy as np

from querier.keywords import Keywords
from querier.postings import ENOUGH_OCCURRENCES, Lookup, Term
from tse_common.index_format import Field
from tse_common.tables import Array, run_starts

K1 = 1.2  # BM25: how soon more occurrences stop adding,
B = 0.5  # and how much length counts against a text.
OTHER_FORM = 0.6  # What "runs" counts for in a search for "run".
TITLE_IN_PAGE = 2  # How many times a word of the title counts as a word of the page.

_LABELS = {"heading": Field.HEADINGS, "name": Field.NAMES, "link label": Field.LINKS}


def idf(holding: int, documents: int) -> float:
    """How rare a word is."""
    return log(1 + (documents - holding + 0.5) / (holding + 0.5)) if holding else 0


def saturated(count: Array, relative_length: Array) -> Array:
    """BM25's worth of so many occurrences: 1 for one in a text of average length, and never K1 + 1."""
    return np.asarray(count * (K1 + 1) / (count + K1 * (1 - B + B * relative_length)))


@dataclass(frozen=True)
class _Reading:
    """A keyword in the candidates' text."""

    places: Array  # Sorted, so the body's come first.
    counts: Array  # What each occurrence counts for.


class Signals:
    """The signals of one query for its hits. They are in units of IDF, so they keep their proportions."""

    def __init__(self, lookup: Lookup, keywords: Keywords, hits: Array) -> None:
        self._lookup, self._index, self._keywords = lookup, lookup.index, keywords
        self._worth: dict[Term, float] = {}
        self._in_title: dict[Term, Array] = {}
        self.occurrences = np.zeros(len(hits))  # What it takes to read each hit's positions.

        index = self._index
        lengths = index.relative_lengths[:, hits]
        page, title, links = np.zeros((3, len(hits)))
        for term, weight in keywords.weights.items():
            counts = self._counts(term)
            holding = int(np.count_nonzero(counts[Field.BODY] + counts[Field.TITLE]))
            worth = self._worth[term] = weight * idf(holding, index.size)
            self._in_title[term] = np.flatnonzero(counts[Field.TITLE])
            in_body, in_title, in_links = (
                counts[field][hits] for field in (Field.BODY, Field.TITLE, Field.LINKS)
            )
            page += worth * saturated(in_body + TITLE_IN_PAGE * in_title, lengths[Field.BODY])
            title += worth * saturated(in_title, lengths[Field.TITLE])
            links += worth * saturated(in_links, np.ones(1))
            self.occurrences += in_body + in_links
        self._query_worth = sum(self._worth.values()) or 1
        rank = index.pagerank[hits]
        self.from_counts = {
            "page": page,
            "title": title,
            "links": links,
            "pagerank": self._query_worth * rank / (rank + 1),
        }

    def labels_holding(self, hits: Array) -> Array:
        """A guess at the label signals without reading positions, good enough to choose the candidates."""
        guess = np.zeros(self._index.size)
        for term, worth in self._worth.items():
            postings = self._lookup.postings(term)
            guess[postings.blocks.documents[postings.chosen([Field.HEADINGS, Field.NAMES])]] += worth
        return np.asarray(guess[hits])

    def from_positions(self, candidates: Array) -> tuple[dict[str, Array], Array]:
        """The signals that need positions, and each candidate's best section as a span."""
        index = self._index
        readings = {term: self._read(term, candidates) for term in self._worth}
        spans_of = {
            term: index.span_places.searchsorted(each.places, "right") - 1 for term, each in readings.items()
        }
        # Only the spans that hold a keyword, and each candidate's first section, in order.
        spans = np.sort(np.concatenate([index.first_spans[candidates], *spans_of.values()]))
        spans = spans[run_starts(spans)]
        fields, documents = np.divmod(index.first_spans.searchsorted(spans, "right") - 1, index.size)
        lengths = np.maximum(index.span_places.take(spans + 1, mode="clip") - index.span_places[spans], 1)

        times_asked = Counter(term for _, term in self._keywords.row)
        as_section, query_covered, span_covered = np.zeros((3, len(spans)))
        for term, worth in self._worth.items():
            counts = np.bincount(spans.searchsorted(spans_of[term]), readings[term].counts, len(spans))
            in_title = index.mask(self._in_title[term])[documents]
            as_section += worth * saturated(counts + in_title, lengths / index.section_length)
            query_covered += worth * np.minimum(counts, 1)
            span_covered += np.minimum(counts, times_asked[term])
        # A label fits as far as it holds the query and nothing else. Squaring leaves little for half a fit.
        fit = (
            self._query_worth
            * (query_covered / self._query_worth * np.minimum(span_covered / lengths, 1)) ** 2
        )

        owners = candidates.searchsorted(documents).clip(max=len(candidates) - 1)
        is_section = (fields == Field.BODY) & (documents == candidates[owners])
        best = np.zeros((len(Field), len(candidates)))
        np.maximum.at(best, (fields, owners), np.where(fields == Field.BODY, as_section * is_section, fit))
        signals = {"section": best[Field.BODY], "nearness": self._nearness(readings, candidates)}
        signals |= {name: best[field] for name, field in _LABELS.items()}

        # To choose the section to show, one whose heading holds the query's words gets more.
        is_heading = fields == Field.HEADINGS
        headed = spans.searchsorted(spans[is_heading] - index.first_spans[Field.HEADINGS * index.size])
        as_section[headed] += (query_covered + fit)[is_heading]
        order = np.flatnonzero(is_section)
        order = order[np.lexsort((-as_section[order], owners[order]))]
        order = order[run_starts(owners[order])]
        sections = index.first_spans[candidates]
        sections[owners[order]] = spans[order]
        return signals, sections

    def _counts(self, term: Term) -> Array:
        """[field, document]"""
        postings, size = self._lookup.postings(term), self._index.size
        counts = postings.blocks.counts * np.where(postings.exact, 1, OTHER_FORM) * postings.valid
        slots = postings.fields * size + postings.blocks.documents
        return np.bincount(slots, counts, len(Field) * size).reshape(len(Field), size)

    def _read(self, term: Term, candidates: Array) -> _Reading:
        found = self._lookup.occurrences(
            term, [Field.BODY, *_LABELS.values()], self._index.mask(candidates), ENOUGH_OCCURRENCES
        )
        order = found.places.argsort()
        return _Reading(
            found.places[order],
            np.where(self._lookup.postings(term).exact[found.postings[order]], 1, OTHER_FORM),
        )

    def _nearness(self, readings: dict[Term, _Reading], candidates: Array) -> Array:
        """BM25 of the query's neighbouring words where they stand as they do in the query."""
        index = self._index
        edges = index.slot_places[candidates], index.slot_places[candidates + 1]
        nearness = np.zeros(len(candidates))
        for (position, term), (next_position, next_term) in pairwise(self._keywords.row):
            expected, places = readings[term].places + next_position - position, readings[next_term].places
            if len(places):
                pairs = expected[places.take(places.searchsorted(expected), mode="clip") == expected]
                counts = pairs.searchsorted(edges[1]) - pairs.searchsorted(edges[0])
                worth = min(self._worth[term], self._worth[next_term])
                nearness += worth * saturated(counts, index.relative_lengths[Field.BODY, candidates])
        return nearness
