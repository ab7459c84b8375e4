"""Which sections of a hit to show: the one that it opens at, and the others that match well.

A section is read with its *trail*: the page's title and the headings above it. So a query can name the page
in some words, and a part of it in the others.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from querier.query.parser import Text
from querier.query.query_words import Word
from querier.query.rewrite import Rewrite
from querier.query.vocabulary import Vocabulary
from querier.ranking.bm25 import idf, saturated
from querier.retrieval.matching import Pattern, patterns
from querier.storage.places import Places
from querier.storage.sets import EMPTY, contains, distinct, union
from tse_common.arrays import Array
from tse_common.index.format import Field
from tse_common.text.words import is_unspaced

TOP = -1  # In place of a section: the top of the page.
MOST_SECTIONS = 4

SECTION_WEIGHTS = {"text": 1.0, "coverage": 3.0, "pairs": 1.0, "heading": 1.0, "fit": 10.0, "verbatim": 2.0}
IN_TITLE = 0.2  # What is left of a word's value where the title has it: it tells no section from another.
FILLER_VALUE = 0.05  # Relative to the rarest word. A filler counts only in headings.
IN_CODE = 0.15  # The weight of a match in a section that is all code.
FURTHER_COVERAGE = 0.75  # Of the first section's, for a further one to match well.
DEFINED_TERM = 0.75  # The fit of a term, such as a function's name, relative to that of a heading.
NEAR = 6  # Words.
VERBATIM_WORDS = range(4, 17)  # A query this long may have been copied from a page.
DEEPEST_HEADING = 6  # Deeper levels are those of defined terms.


class _Scores(NamedTuple):
    """Each array has an element for each section."""

    scores: Array
    coverage: Array  # The share of the query in it and its trail.
    is_headed: Array  # Its heading, below the main one, has every content word.
    is_asked_for: Array  # Its heading and its trail have every word, and the title alone has not.


class SectionRanker:
    def __init__(
        self,
        places: Places,
        rewrite: Rewrite,
        vocabulary: Vocabulary,
        size: int,
        find: Callable[[Pattern], Array],
    ) -> None:
        """`size` is the number of documents. `find` gives where a pattern starts, in bodies and titles."""
        self._places = places
        self._asked = rewrite.words
        self._find = find
        self._words = list({word.query: word for word in rewrite.words}.values())
        times = Counter(word.query for word in rewrite.words)
        # [word]
        self._times = np.array([times[word.query] for word in self._words])
        self._is_content = np.array([not word.filler for word in self._words], bool)
        rarities = np.array(
            [0 if word.filler else idf(vocabulary.count(word.query), size) for word in self._words]
        )
        self._values = np.where(self._is_content, rarities, FILLER_VALUE * rarities.max(initial=0))

    def best(self, documents: Sequence[int], sections: Sequence[range]) -> list[list[int]]:
        """For each document, some of its `sections`, best first. That is TOP if the title has every word."""
        if not documents or not self._values.any():
            return [[TOP] for _ in documents]
        places = self._places
        found = [  # For each word, its sorted places.
            union(self._find(each) for text in word.texts for each in patterns(text)) for word in self._words
        ]
        verbatim = verbatim_starts(self._asked, self._find)
        titles = _bounds(places.of_slot(Field.TITLE, document) for document in documents)
        in_title = _counts(found, *titles) >= self._times[:, None]  # [word, document]
        is_named = in_title[self._is_content].all(axis=0)
        if len(verbatim):  # A sentence copied from the text asks for that place.
            bodies = _bounds(map(places.of_spans, sections))
            is_named &= (_counts([verbatim], *bodies) == 0)[0] | (_counts([verbatim], *titles) > 0)[0]

        # The sections that hold a word, and the index of each one's document.
        spans = distinct(places.spans_at(np.concatenate(found)))
        is_own = (spans >= [[own.start] for own in sections]) & (spans < [[own.stop] for own in sections])
        spans, owners = spans[is_own.any(axis=0)], is_own.argmax(axis=0)[is_own.any(axis=0)]
        scores, coverage, is_headed, is_asked_for = self._scores(found, verbatim, spans, in_title[:, owners])
        is_named[owners[is_asked_for]] = False

        chosen = [[TOP] if named else [] for named in is_named.tolist()]
        least = [np.inf if named else 0.0 for named in is_named.tolist()]
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        for span, owner, covered, headed in zip(
            *(each[order].tolist() for each in (spans, owners, coverage, is_headed)), strict=True
        ):
            if len(chosen[owner]) < MOST_SECTIONS and (headed or covered >= least[owner]):
                least[owner] = least[owner] or FURTHER_COVERAGE * covered
                chosen[owner].append(span)
        return [own or [TOP] for own in chosen]

    def _scores(self, found: Sequence[Array], verbatim: Array, spans: Array, in_title: Array) -> _Scores:
        places = self._places
        ends = places.span_ends(spans)
        starts = ends - places.span_lengths(spans)
        heading_lengths = places.heading_lengths(spans)
        # [word, section]
        counts = _counts(found, starts, ends) * self._is_content[:, None]
        heading_counts = np.minimum(_counts(found, starts, starts + heading_lengths), self._times[:, None])
        in_heading = heading_counts > 0
        in_trail = in_title | in_ancestors(places.parents, spans, spans, in_heading)
        values = self._values[:, None] * np.where(in_title, IN_TITLE, 1)

        total = values.sum(axis=0)
        relative_lengths = np.maximum(ends - starts, 1) / places.mean_section_length
        covered = (values * ((counts > 0) | in_trail)).sum(axis=0)
        trail_coverage = (values * (in_heading | in_trail)).sum(axis=0) / total
        # The parts of a name share one place, so they match one word of the heading.
        matched = _counts([union(found)], starts, starts + heading_lengths)[0]
        precision = np.minimum(heading_counts.sum(axis=0), matched) / np.maximum(heading_lengths, 1)
        precision[places.levels[spans] > DEEPEST_HEADING] *= DEFINED_TERM
        added = in_heading & ~in_title
        adds_to_title = added[self._is_content].any(axis=0) | (added.sum(axis=0) > 1)  # As "How to use it".
        prose = prose_weights(places, spans)
        signals = {
            "text": prose * (values * saturated(counts, relative_lengths)).sum(axis=0),
            "coverage": covered**2 / total,
            "pairs": prose * self._pairs(found, values, starts, ends),
            "heading": (values * in_heading).sum(axis=0),
            "fit": total * trail_coverage**4 * precision * adds_to_title,
            "verbatim": total * (_counts([verbatim], starts, ends)[0] > 0),
        }
        scores = sum(SECTION_WEIGHTS[name] * signal for name, signal in signals.items())
        is_asked_for = adds_to_title & (in_heading | in_trail).all(axis=0)
        is_headed = in_heading[self._is_content].all(axis=0) & (places.parents[spans] >= 0)
        return _Scores(scores * (counts.any(axis=0) | is_asked_for), covered / total, is_headed, is_asked_for)

    def _pairs(self, found: Sequence[Array], values: Array, starts: Array, ends: Array) -> Array:
        """[section] -> the value of the query's neighbouring content words that stand near each other."""
        total = np.zeros(len(starts))
        for left, right in pairwise(np.flatnonzero(self._is_content).tolist()):
            at, others = found[left], found[right]
            together = at[others.searchsorted(at - NEAR) < others.searchsorted(at + NEAR)]
            total += np.minimum(values[left], values[right]) * (_counts([together], starts, ends)[0] > 0)
        return total


def verbatim_starts(asked: Sequence[Word], find: Callable[[Pattern], Array]) -> Array:
    """Where the whole query stands word for word, fillers and all."""
    tokens = tuple(token for word in asked for token in word.text.tokens)
    if len(tokens) not in VERBATIM_WORDS or any(map(is_unspaced, tokens)):
        return EMPTY
    return find(patterns(Text(tokens, quoted=True))[0])


def _bounds(runs: Iterable[range]) -> Array:
    """Their starts, and their stops."""
    return np.array([(run.start, run.stop) for run in runs]).T


def _counts(found: Sequence[Array], starts: Array, ends: Array) -> Array:
    """[array, range] -> how many of the sorted places lie in the range."""
    return np.array([places.searchsorted(ends) - places.searchsorted(starts) for places in found])


def prose_weights(places: Places, sections: Array) -> Array:
    """What a match in each section counts for: nearly 1 beside an example, and little in a listing."""
    return np.asarray(1 - (1 - IN_CODE) * (places.code[sections] / 100) ** 2)


def in_ancestors(parents: Array, sections: Array, headed: Array, in_heading: Array) -> Array:
    """[word, section] -> whether a heading above it has the word.

    `headed` is a set of sections, and `in_heading` is [word, section of that set].
    """
    above = np.zeros((len(in_heading), len(sections)), bool)
    indexes, ancestors = np.arange(len(sections)), sections
    while len(indexes) and len(headed):
        ancestors = parents[ancestors]
        indexes, ancestors = indexes[ancestors >= 0], ancestors[ancestors >= 0]
        known = contains(headed, ancestors)
        above[:, indexes[known]] |= in_heading[:, headed.searchsorted(ancestors[known])]
    return above
