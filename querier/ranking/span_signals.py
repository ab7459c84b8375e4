"""The signals that need positions: the best section and passage, the lead, the labels, and nearness.

A *label* is a short text that describes a page: a heading, a name that it defines, or the text of a link
to it. The *lead* is a page's title and opening. A section's *trail* is the title and the headings above it.
"""

from itertools import pairwise, starmap

import numpy as np

from querier.ranking.bm25 import saturated
from querier.ranking.keywords import Keyword, Keywords
from querier.ranking.page_signals import PageSignals
from querier.ranking.sections import prose_weights
from querier.retrieval.lookup import Occurrences
from querier.retrieval.matching import Matcher
from querier.storage.postings import Fields
from querier.storage.sets import contains, distinct
from tse_common.arrays import Array, changes
from tse_common.index.format import Field

LEAD_WORDS = 40  # An occurrence this far into the page counts half in its lead.
PASSAGE_WORDS = 24
FORM_POWER = 0.3  # In a label, a form's weight is raised to this: "Defining functions" is "define function".
NEGLIGIBLE = 0.05  # Of the value of the query's rarest word.
MAX_KEYWORDS = 64  # Of a longer query, the most valuable.
_FIELDS = (Field.BODY, Field.TITLE, Field.HEADINGS, Field.NAMES, Field.LINKS)


class SpanSignals:
    """Scores each span of the candidates that holds a keyword. There must be a keyword."""

    def __init__(self, matcher: Matcher, keywords: Keywords, pages: PageSignals, candidates: Array) -> None:
        places = self._places = matcher.view.places
        self._candidates, self._query_value = candidates, pages.query_value
        by_value = sorted(pages.values.items(), key=lambda pair: -pair[1])[:MAX_KEYWORDS]
        numbers = {keyword: number for number, (keyword, _) in enumerate(by_value)}
        self._row = [(position, numbers[each]) for position, each in keywords.row if each in numbers]
        # [keyword]
        self._values = np.array([value for _, value in by_value])
        self._extra_values = self._values * [each in keywords.extras for each in numbers]
        # A word that is on nearly every page has the most positions, and they would barely change a score.
        least = NEGLIGIBLE * by_value[0][1]
        found = [
            _occurrences(matcher, keyword, _FIELDS if value >= least else _FIELDS[1:], candidates)
            for keyword, value in by_value
        ]

        # [occurrence], in order of keyword and then of place.
        at, weights = map(np.concatenate, zip(*found, strict=True))
        keyword = np.arange(len(found)).repeat([len(each.places) for each in found])
        matcher.lookup.spend(4 * len(at))
        spans_at = places.spans_at(at)

        # [span], sorted. The first section is always there, for a page that has the words in its title alone.
        first_spans = places.first_spans[:-1].reshape(len(Field), -1).take(candidates, axis=1)
        openings = first_spans[0][first_spans[0] < places.first_spans.take(candidates + 1)]
        is_new = changes(spans_at)
        held = spans_at[is_new]
        spans = self._spans = distinct(np.concatenate([openings, held]))
        self._slots = first_spans.ravel().searchsorted(spans, "right") - 1  # Field × candidates + candidate.
        self._owners = self._slots % len(candidates)
        self._lengths = np.maximum(places.span_lengths(spans), 1)
        # Each field's spans are a run, and the body's come first.
        edges = [*spans.searchsorted(first_spans[:, 0]).tolist(), len(spans)]
        self._body, self._titles, self._headings, *_ = starmap(slice, pairwise(edges))
        self._prose = prose_weights(places, spans[self._body])

        span = spans.searchsorted(held).take(is_new.cumsum() - 1)
        counts = np.bincount(keyword * len(spans) + span, weights, len(found) * len(spans))
        self._counts = counts.reshape(len(found), -1)  # [keyword, span]
        self._in_title = np.zeros((len(found), len(candidates)), bool)  # [keyword, candidate]
        self._in_title[:, self._owners[self._titles]] = self._counts[:, self._titles] > 0
        # [occurrence in a body]
        in_body = (span < len(self._prose)).nonzero()[0]
        self._at, self._weights, self._keyword, self._section = (
            each.take(in_body) for each in (at, weights, keyword, span)
        )

    def signals(self) -> dict[str, Array]:
        """[candidate]"""
        body, headings, owners = self._body, self._headings, self._owners[self._body]
        headed = self._spans[headings] - self._places.heading_distance
        sections = np.concatenate([self._spans[body], headed])
        above = self._places.in_ancestors(sections, headed, self._counts[:, headings] > 0)

        # A section is scored as if each keyword of its trail occurred once in it.
        in_trail = self._in_title.take(owners, axis=1) | above[:, body]
        relative_lengths = self._lengths[body] / self._places.mean_section_length
        bm25 = self._values @ saturated(self._counts[:, body] * self._prose + in_trail, relative_lengths)
        section = self._best(bm25, body)
        share_of_best = bm25 / np.maximum(section.take(owners), 1e-9)
        return {
            "section": section,
            "further sections": section * np.log1p(np.bincount(owners, share_of_best**3, len(section))),
            "passage": self._best(self._passages() * self._prose, body),
            "lead": self._lead(),
            **self._labels(above[:, body.stop :]),
            "nearness": self._nearness(),
        }

    def _best(self, scores: Array, spans: slice) -> Array:
        """[candidate] -> the highest score of its spans, among these."""
        return _maxima(self._owners[spans], scores, len(self._candidates))

    def _labels(self, above_headings: Array) -> dict[str, Array]:
        """Label score = query value × coverage⁴ × precision.

        A trail is scored as a heading that also has the keywords above it, times √ of the title's precision.
        """
        labels = slice(self._body.stop, None)  # Titles, then headings, names and links.
        titles = slice(self._titles.stop - labels.start)
        headings = slice(titles.stop, self._headings.stop - labels.start)
        counts = self._counts[:, labels] ** FORM_POWER
        present = np.minimum(counts, 1)
        times = np.bincount([keyword for _, keyword in self._row], minlength=len(counts))
        precision = np.minimum(np.minimum(counts, times[:, None]).sum(axis=0) / self._lengths[labels], 1)
        shares = (self._values - self._extra_values) / self._query_value
        fit = (self._query_value + self._extra_values @ present) * (shares @ present) ** 4 * precision
        best = _maxima(self._slots[labels], fit, len(_FIELDS) * len(self._candidates))
        _, _, heading, name, link = best.reshape(len(_FIELDS), -1)

        in_title, in_heading = self._in_title.take(self._owners[self._headings], axis=1), present[:, headings]
        coverage = shares @ np.maximum(in_heading, in_title | above_headings)
        adds_to_title = shares @ (in_heading * ~in_title) > 0
        trail = self._best(coverage**4 * precision[headings] * adds_to_title, self._headings)
        trail *= self._query_value * np.sqrt(self._best(precision[titles], self._titles))
        return {"heading": heading, "name": name, "link label": link, "trail": trail}

    def _lead(self) -> Array:
        """BM25 of the title and the body, where an occurrence counts less the later it comes."""
        owners = self._owners.take(self._section)
        positions = self._at - self._places.slot_starts[0].take(self._candidates).take(owners)
        weights = self._weights * self._prose.take(self._section) / (1 + (positions / LEAD_WORDS) ** 2)
        counts = np.bincount(self._keyword * len(self._candidates) + owners, weights, self._in_title.size)
        return np.asarray(self._values @ saturated(counts.reshape(self._in_title.shape) + self._in_title, 1))

    def _passages(self) -> Array:
        """[section] -> the highest value of the distinct keywords in any run of PASSAGE_WORDS words."""
        if len(self._values) == 1:
            return np.asarray(self._values @ np.minimum(self._counts[:, self._body], 1))
        at, section, keyword = self._at, self._section, self._keyword
        # An occurrence counts from its place until the passage has moved on, or the same keyword comes again.
        ends = np.minimum(at + PASSAGE_WORDS, self._places.span_starts.take(self._spans + 1).take(section))
        np.minimum(ends[:-1], at[1:], out=ends[:-1], where=keyword[1:] == keyword[:-1])
        values = self._values.take(keyword) * np.sqrt(self._weights)
        order = np.concatenate([ends, at]).argsort(kind="stable")
        totals = np.concatenate([-values, values]).take(order).cumsum()
        starting = (order >= len(at)).nonzero()[0]
        return _maxima(section.take(order.take(starting) - len(at)), totals.take(starting), len(self._prose))

    def _nearness(self) -> Array:
        """BM25 of each two neighbouring keywords, where they are as far apart as in the query."""
        nearness = np.zeros(len(self._candidates))
        if len(self._row) < 2:
            return nearness
        lengths = self._places.relative_lengths(Field.BODY, self._candidates)
        edges = self._keyword.searchsorted(np.arange(len(self._values) + 1)).tolist()
        runs = list(starmap(slice, pairwise(edges)))  # [keyword] -> its occurrences
        for (position, left), (next_position, right) in pairwise(self._row):
            expected, at = self._at[runs[left]] + (next_position - position), self._at[runs[right]]
            sections = self._section[runs[right]].take(at.searchsorted(expected[contains(at, expected)]))
            counts = np.bincount(self._owners.take(sections), self._prose.take(sections), len(nearness))
            nearness += min(self._values[left], self._values[right]) * saturated(counts, lengths)
        return nearness


def _occurrences(matcher: Matcher, keyword: Keyword, fields: Fields, documents: Array) -> Occurrences:
    """Those of all a keyword's forms."""
    found = []
    for pattern, weight in keyword.forms:
        places, weights = matcher.occurrences(pattern, fields, documents)
        found.append(Occurrences(places, weight * weights))
    if len(found) == 1:
        return found[0]
    places, weights = map(np.concatenate, zip(*found, strict=True))
    order = places.argsort(kind="stable")
    return Occurrences(places[order], weights[order])


def _maxima(groups: Array, values: Array, count: int) -> Array:
    """[group] -> the highest of its values, or 0."""
    maxima = np.zeros(count)
    np.maximum.at(maxima, groups, values)
    return maxima
