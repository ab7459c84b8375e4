"""The signals that need positions: the best section and passage, the lead, the labels, and nearness.

A *label* is a short text that stands for a page: a heading, a name that it defines, or the text
of a link to it. The *lead* is a page's title and opening.
"""

from collections import Counter
from functools import cached_property
from itertools import pairwise

import numpy as np

from querier.ranking.bm25 import saturated
from querier.ranking.keywords import Keywords, occurrences
from querier.ranking.page_signals import PageSignals
from querier.retrieval.matching import Matcher
from tse_common.arrays import Array, among, run_starts
from tse_common.index.format import Field

LEAD_WORDS = 40  # An occurrence this far into the page counts half in its lead.
PASSAGE_WORDS = 24
_NEGLIGIBLE = 0.05  # Of the value of the query's rarest word.
_LABELS = {"heading": Field.HEADINGS, "name": Field.NAMES, "link label": Field.LINKS}


class SpanSignals:
    """Scores each span of the candidates that holds a keyword. There must be a keyword."""

    def __init__(self, matcher: Matcher, keywords: Keywords, pages: PageSignals, candidates: Array) -> None:
        places = self._places = matcher.view.places
        self._candidates, self._keywords, self._values = candidates, keywords, pages.values
        short_fields = [Field.TITLE, *_LABELS.values()]
        # A word that is on nearly every page has the most positions, and they would change next to nothing.
        matters = pages.values >= _NEGLIGIBLE * pages.values.max()
        self._found = {
            keyword: occurrences(
                matcher, keyword, [Field.BODY, *short_fields] if in_body else short_fields, candidates
            )
            for keyword, in_body in zip(keywords.weights, matters.tolist(), strict=True)
        }

        # [occurrence], in order of keyword and then of place.
        self._at = np.concatenate([found.places for found in self._found.values()])
        self._weights = np.concatenate([found.weights for found in self._found.values()])
        self._keyword = np.arange(len(self._found)).repeat(
            [len(each.places) for each in self._found.values()]
        )
        matcher.lookup.spend(4 * len(self._at))
        spans_at = places.spans_at(self._at)

        # [span], sorted. The first section is always there, for a page that has the words in its title alone.
        openings = places.first_sections(candidates)
        entries = run_starts(self._keyword, spans_at)  # An entry is a keyword in a span.
        spans = np.sort(np.concatenate([openings[openings >= 0], spans_at[entries]]))
        spans = self._spans = spans[run_starts(spans)]
        self._fields, documents = places.locate_spans(spans)
        self._owners = candidates.searchsorted(documents)
        lengths = np.maximum(places.span_lengths(spans), 1)

        # [entry]
        span = spans.searchsorted(spans_at[entries])
        keyword = self._keyword[entries]
        counts = np.add.reduceat(self._weights, entries) if len(entries) else np.zeros(0)
        values = self._values[keyword]
        self._span = span.repeat(np.diff(entries, append=len(self._at)))  # [occurrence]
        self._in_body = np.flatnonzero(self._fields[self._span] == Field.BODY)  # Numbers of occurrences.

        # [keyword, candidate]
        self._in_title = np.zeros((len(self._found), len(candidates)))
        titles = self._fields[span] == Field.TITLE
        self._in_title[keyword[titles], self._owners[span[titles]]] = 1

        # A section is scored with its page's title, as if each keyword there stood once in the section.
        relative = lengths / places.mean_section_length
        in_title = self._in_title[keyword, self._owners[span]]
        gains = saturated(counts + in_title, relative[span]) - saturated(in_title, relative[span])
        from_title = (self._values @ self._in_title)[self._owners] * saturated(np.ones(1), relative)
        self._bm25 = from_title + np.bincount(span, values * gains, len(spans))

        times = Counter(each for _, each in keywords.row)
        times_asked = np.array([times[each] for each in keywords.weights])
        is_extra = np.array([each in keywords.extras for each in keywords.weights])
        present = values * np.minimum(counts, 1)
        self._held = np.bincount(span, present * ~is_extra[keyword], len(spans))
        extras_held = np.bincount(span, present * is_extra[keyword], len(spans))
        words_asked = np.bincount(span, np.minimum(counts, times_asked[keyword]), len(spans))
        # Label score = query value × coverage⁴ × precision.
        precision = np.minimum(words_asked / lengths, 1)
        self._fit = (pages.query_value + extras_held) * (self._held / pages.query_value) ** 4 * precision

    def signals(self) -> dict[str, Array]:
        """[candidate]"""
        best = self._best(np.where(self._fields == Field.BODY, self._bm25, self._fit))
        labels = {name: best[field] for name, field in _LABELS.items()}
        return {
            "section": best[Field.BODY],
            "further sections": self._many_sections(best[Field.BODY]),
            "passage": self._best(self._passages)[Field.BODY],
            "lead": self._lead(),
            **labels,
            "nearness": self._nearness(),
        }

    def _best(self, scores: Array) -> Array:
        """[field, candidate] -> the highest of its spans' scores."""
        best = np.zeros((len(Field), len(self._candidates)))
        np.maximum.at(best.ravel(), self._fields * len(self._candidates) + self._owners, scores)
        return best

    def _many_sections(self, best: Array) -> Array:
        """The best section's score, times the log of how many sections come near it."""
        sections = self._fields == Field.BODY
        owners = self._owners[sections]
        nearness_to_best = self._bm25[sections] / np.maximum(best[owners], 1e-9)
        return np.asarray(best * np.log1p(np.bincount(owners, nearness_to_best**3, len(best))))

    def _lead(self) -> Array:
        """BM25 of the title and the text, where an occurrence counts less the later it comes."""
        body = self._in_body
        earliness = 1 / (1 + (self._places.positions(self._at[body]) / LEAD_WORDS) ** 2)
        cells = self._keyword[body] * len(self._candidates) + self._owners[self._span[body]]
        counts = np.bincount(cells, self._weights[body] * earliness, self._in_title.size)
        return np.asarray(self._values @ saturated(counts.reshape(self._in_title.shape) + self._in_title, 1))

    @cached_property
    def _passages(self) -> Array:
        """[span] -> the highest value of the distinct keywords in any run of PASSAGE_WORDS words."""
        if len(self._found) == 1:
            return self._held
        body = self._in_body
        at, span, keyword = self._at[body], self._span[body], self._keyword[body]
        # An occurrence counts from its place until the passage has moved on, or the same keyword comes again.
        ends = np.minimum(at + PASSAGE_WORDS, self._places.span_ends(self._spans)[span])
        repeated = np.flatnonzero(keyword[1:] == keyword[:-1])
        ends[repeated] = np.minimum(ends[repeated], at[repeated + 1])
        values = self._values[keyword] * np.sqrt(self._weights[body])
        order = np.concatenate([ends, at]).argsort(kind="stable")
        totals = np.concatenate([-values, values])[order].cumsum()
        starting = order >= len(at)
        best = np.zeros(len(self._spans))
        np.maximum.at(best, span[order[starting] - len(at)], totals[starting])
        return best.round(6)

    @cached_property
    def _pairs(self) -> list[tuple[float, Array]]:
        """For each two neighbouring keywords, their value, and where they stand as they do in the query."""
        values = dict(zip(self._keywords.weights, self._values.tolist(), strict=True))
        pairs = []
        for (position, left), (next_position, right) in pairwise(self._keywords.row):
            at = among(self._found[left].places + next_position - position, self._found[right].places)
            pairs.append(
                (min(values[left], values[right]), self._spans.searchsorted(self._places.spans_at(at)))
            )
        return pairs

    def _nearness(self) -> Array:
        """BM25 of the pairs."""
        lengths = self._places.relative_lengths(Field.BODY, self._candidates)
        nearness = np.zeros(len(self._candidates))
        for value, spans in self._pairs:
            owners = self._owners[spans[self._fields[spans] == Field.BODY]]
            nearness += value * saturated(np.bincount(owners, minlength=len(lengths)), lengths)
        return nearness
