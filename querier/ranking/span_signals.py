"""The signals that need positions: the best section and passage, the lead, the labels, and nearness.

A *label* is a short text that stands for a page: a heading, a name that it defines, or the text of a link
to it. The *lead* is a page's title and opening. A section's *trail* is the title and the headings above it.
"""

from collections import Counter
from itertools import pairwise

import numpy as np

from querier.ranking.bm25 import saturated
from querier.ranking.keywords import Keywords, occurrences
from querier.ranking.page_signals import PageSignals
from querier.ranking.sections import in_ancestors, prose_weights
from querier.retrieval.matching import Matcher
from querier.storage.sets import contains, distinct
from tse_common.arrays import Array, run_starts
from tse_common.index.format import Field

LEAD_WORDS = 40  # An occurrence this far into the page counts half in its lead.
PASSAGE_WORDS = 24
FORM_POWER = 0.3  # In a label, a form's weight is raised to this: "Defining functions" is "define function".
NEGLIGIBLE = 0.05  # Of the value of the query's rarest word.
MOST_KEYWORDS = 64  # Of a longer query, the most valuable.
_LABELS = {"heading": Field.HEADINGS, "name": Field.NAMES, "link label": Field.LINKS}


class SpanSignals:
    """Scores each span of the candidates that holds a keyword. There must be a keyword."""

    def __init__(self, matcher: Matcher, keywords: Keywords, pages: PageSignals, candidates: Array) -> None:
        places = self._places = matcher.view.places
        self._candidates, self._pages = candidates, pages
        by_value = sorted(
            zip(keywords.weights, pages.values.tolist(), strict=True), key=lambda pair: -pair[1]
        )
        self._value_of = dict(by_value[:MOST_KEYWORDS])
        self._values = np.array(list(self._value_of.values()))
        self._row = [(position, each) for position, each in keywords.row if each in self._value_of]
        self._is_extra = np.array([each in keywords.extras for each in self._value_of])
        short_fields = [Field.TITLE, *_LABELS.values()]
        # A word that is on nearly every page has the most positions, and they would change next to nothing.
        least = NEGLIGIBLE * by_value[0][1]
        self._found = {
            keyword: occurrences(matcher, keyword, [Field.BODY] * (value >= least) + short_fields, candidates)
            for keyword, value in self._value_of.items()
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
        spans = self._spans = distinct(np.concatenate([openings[openings >= 0], spans_at[entries]]))
        self._fields, documents = places.locate_spans(spans)
        self._owners = candidates.searchsorted(documents)
        self._lengths = np.maximum(places.span_lengths(spans), 1)
        # Each field's spans are a run, and the body's come first.
        bounds = self._fields.searchsorted(np.arange(len(Field) + 1)).tolist()
        self._of_field = [slice(start, stop) for start, stop in pairwise(bounds)]
        self._prose = prose_weights(places, spans[self._of_field[Field.BODY]])

        self._span = spans.searchsorted(spans_at)  # [occurrence]
        self._in_body = np.flatnonzero(self._span < len(self._prose))  # Indexes of occurrences.
        cells = self._keyword * len(spans) + self._span
        # [keyword, span]
        self._counts = np.bincount(cells, self._weights, len(self._found) * len(spans)).reshape(
            len(self._found), -1
        )
        # [keyword, candidate]
        titles = self._of_field[Field.TITLE]
        self._in_title = np.zeros((len(self._found), len(candidates)), bool)
        self._in_title[:, self._owners[titles]] = self._counts[:, titles] > 0

    def signals(self) -> dict[str, Array]:
        """[candidate]"""
        body, headings = self._of_field[Field.BODY], self._of_field[Field.HEADINGS]
        headed = self._places.sections_under(self._spans[headings])
        sections = np.concatenate([self._spans[body], headed])
        above = in_ancestors(self._places.parents, sections, headed, self._counts[:, headings] > 0)

        # A section is scored as if each keyword of its trail stood once in it.
        in_trail = self._in_title[:, self._owners[body]] | above[:, body]
        relative_lengths = self._lengths[body] / self._places.mean_section_length
        bm25 = self._values @ saturated(self._counts[:, body] * self._prose + in_trail, relative_lengths)
        section = self._best(bm25, body)
        nearness_to_best = bm25 / np.maximum(section[self._owners[body]], 1e-9)
        return {
            "section": section,
            "further sections": section
            * np.log1p(np.bincount(self._owners[body], nearness_to_best**3, len(section))),
            "passage": self._best(self._passages() * self._prose, body),
            "lead": self._lead(),
            **self._labels(above[:, body.stop :]),
            "nearness": self._nearness(),
        }

    def _best(self, scores: Array, spans: slice) -> Array:
        """[candidate] -> the highest score of its spans, among these."""
        best = np.zeros(len(self._candidates))
        np.maximum.at(best, self._owners[spans], scores)
        return best

    def _labels(self, above_headings: Array) -> dict[str, Array]:
        """Label score = query value × coverage⁴ × precision.

        A trail is scored as a heading that also has the keywords above it, times √ of the title's precision.
        """
        query_value = self._pages.query_value
        times = Counter(each for _, each in self._row)
        counts = self._counts**FORM_POWER
        present = np.minimum(counts, 1)
        times_asked = np.array([[times[each]] for each in self._found])
        precision = np.minimum(np.minimum(counts, times_asked).sum(axis=0) / self._lengths, 1)
        shares = self._values * ~self._is_extra / query_value
        fit = (query_value + (self._values * self._is_extra) @ present) * (shares @ present) ** 4 * precision
        labels = {
            name: self._best(fit[self._of_field[field]], self._of_field[field])
            for name, field in _LABELS.items()
        }

        titles, headings = self._of_field[Field.TITLE], self._of_field[Field.HEADINGS]
        in_title, in_heading = self._in_title[:, self._owners[headings]], present[:, headings]
        coverage = shares @ np.maximum(in_heading, in_title | above_headings)
        adds_to_title = shares @ (in_heading * ~in_title) > 0
        trails = self._best(coverage**4 * precision[headings] * adds_to_title, headings)
        return labels | {"trail": query_value * trails * np.sqrt(self._best(precision[titles], titles))}

    def _lead(self) -> Array:
        """BM25 of the title and the text, where an occurrence counts less the later it comes."""
        body = self._in_body
        span = self._span[body]
        earliness = 1 / (1 + (self._places.positions(self._at[body]) / LEAD_WORDS) ** 2)
        cells = self._keyword[body] * len(self._candidates) + self._owners[span]
        counts = np.bincount(cells, self._weights[body] * self._prose[span] * earliness, self._in_title.size)
        return np.asarray(self._values @ saturated(counts.reshape(self._in_title.shape) + self._in_title, 1))

    def _passages(self) -> Array:
        """[section] -> the highest value of the distinct keywords in any run of PASSAGE_WORDS words."""
        if len(self._found) == 1:
            return np.asarray(self._values @ np.minimum(self._counts[:, : len(self._prose)], 1))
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
        best = np.zeros(len(self._prose))
        np.maximum.at(best, span[order[starting] - len(at)], totals[starting])
        return best

    def _nearness(self) -> Array:
        """BM25 of each two neighbouring keywords, where they stand as they do in the query."""
        nearness = np.zeros(len(self._candidates))
        for (position, left), (next_position, right) in pairwise(self._row):
            at = self._found[left].places + next_position - position
            spans = self._spans.searchsorted(
                self._places.spans_at(at[contains(self._found[right].places, at)])
            )
            spans = spans[spans < len(self._prose)]
            counts = np.bincount(self._owners[spans], self._prose[spans], len(nearness))
            lengths = self._places.relative_lengths(Field.BODY, self._candidates)
            nearness += min(self._value_of[left], self._value_of[right]) * saturated(counts, lengths)
        return nearness
