"""Which sections of a hit to show: the one that it opens at, and the others that match well.

A section is read with its *trail*: the page's title and the headings above it. So a query can name the page
in some words, and a part of it in the others.
"""

from collections import Counter
from collections.abc import Callable, Sequence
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
from querier.storage.sets import EMPTY, union
from tse_common.arrays import Array, changes
from tse_common.index.format import Field
from tse_common.text.words import is_unspaced

TOP = -1  # In place of a section: the top of the page.
MAX_SECTIONS = 4

SECTION_WEIGHTS = {"text": 1.0, "coverage": 3.0, "pairs": 1.0, "heading": 1.0, "fit": 10.0, "verbatim": 2.0}
IN_TITLE = 0.2  # The factor for a word that the title has, since every section's trail has it.
STOPWORD_VALUE = 0.05  # Relative to the rarest word. A stop word counts only in headings.
IN_CODE = 0.15  # The weight of a match in a section that is all code.
FURTHER_COVERAGE = 0.75  # Of the first section's, for a further one to match well.
DEFINED_TERM = 0.75  # The fit of a term, such as a function's name, relative to that of a heading.
NEAR = 6  # Words.
VERBATIM_WORDS = range(4, 17)  # A query this long may have been copied from a page.
DEEPEST_HEADING = 6  # Deeper levels are those of defined terms.
_PROSE_WEIGHTS = 1 - (1 - IN_CODE) * (np.arange(101) / 100) ** 2  # By the percentage of code.


class _Scores(NamedTuple):
    """Each array has an item for each section."""

    scores: Array
    coverage: Array  # The share of the query in it and its trail.
    is_headed: Array  # Its heading, below the main one, has every content word.
    is_named: Array  # Its heading and its trail have every word, and the title alone has not.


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
        words = {word.query: word for word in rewrite.words}.values()
        idfs = [0 if word.stopword else idf(vocabulary.count(word.query), size) for word in words]
        self._has_value = any(idfs)
        self._content = [number for number, word in enumerate(words) if not word.stopword]
        # [word, 1]
        self._times = np.array([[count] for count in Counter(word.query for word in rewrite.words).values()])
        self._is_content = np.array([[not word.stopword] for word in words])
        self._values = np.where(
            self._is_content, np.array(idfs)[:, None], STOPWORD_VALUE * max(idfs, default=0)
        )
        # [word] -> its sorted places
        self._found = [
            union([find(each) for text in word.texts for each in patterns(text)]) for word in words
        ]
        self._verbatim = verbatim_starts(rewrite.words, find)

    def best(self, documents: Sequence[int], sections: Sequence[range]) -> list[list[int]]:
        """For each document, some of its `sections`, best first. That is TOP if the title has every word."""
        if not (documents and self._has_value):
            return [[TOP] for _ in documents]
        places, found = self._places, self._found
        titles = places.of_slots([Field.TITLE], np.array(documents))
        in_title = _counts(found, *titles) >= self._times  # [word, document]
        opens_at_top = np.all(in_title >= self._is_content, axis=0)
        firsts, stops = np.array([(each.start, each.stop) for each in sections]).T
        if len(self._verbatim):  # A sentence copied from the body opens there.
            in_body = _counts([self._verbatim], places.span_starts[firsts], places.span_starts[stops])[0]
            opens_at_top &= (in_body == 0) | (_counts([self._verbatim], *titles)[0] > 0)

        # The sections that hold a word, and the index of each one's document.
        any_word = union(found)
        spans = places.spans_at(any_word)
        spans = spans[changes(spans)]
        kept, owners = ((spans[:, None] >= firsts) & (spans[:, None] < stops)).nonzero()
        spans = spans.take(kept)
        scores, coverage, is_headed, is_named = self._scores(any_word, spans, in_title.take(owners, axis=1))
        opens_at_top[owners[is_named]] = False
        scores *= is_headed | ~opens_at_top.take(owners)  # Only headed sections follow the top.

        chosen = [[TOP] if at_top else [] for at_top in opens_at_top.tolist()]
        least = [0.0] * len(chosen)  # The coverage that a further section needs.
        order = (-scores).argsort(kind="stable")[: np.count_nonzero(scores)]
        for span, owner, covered, headed in zip(
            *(each.take(order).tolist() for each in (spans, owners, coverage, is_headed)), strict=True
        ):
            if len(chosen[owner]) < MAX_SECTIONS and (headed or covered >= least[owner]):
                least[owner] = least[owner] or FURTHER_COVERAGE * covered
                chosen[owner].append(span)
        return [own or [TOP] for own in chosen]

    def _scores(self, any_word: Array, spans: Array, in_title: Array) -> _Scores:
        places, found = self._places, self._found
        starts, ends = places.span_starts.take(spans), places.span_starts[1:].take(spans)
        heading_lengths = places.heading_lengths(spans)
        # [word, section]
        counts = _counts(found, starts, ends) * self._is_content
        in_headings = _counts([*found, any_word], starts, starts + heading_lengths)
        heading_counts, matched = np.minimum(in_headings[:-1], self._times), in_headings[-1]
        in_heading = heading_counts > 0
        in_trail = in_title | places.in_ancestors(spans, spans, in_heading)
        in_heading_or_trail = in_heading | in_trail
        values = self._values * np.where(in_title, IN_TITLE, 1)

        # [section]
        total = values.sum(axis=0)
        relative_lengths = np.maximum(ends - starts, 1) / places.mean_section_length
        covered = (values * ((counts > 0) | in_trail)).sum(axis=0)
        prose = prose_weights(places, spans)
        signals = {
            "text": prose * (values * saturated(counts, relative_lengths)).sum(axis=0),
            "coverage": covered**2 / total,
        }
        if len(self._content) > 1:
            signals["pairs"] = prose * self._pairs(values, starts, ends)
        is_named = is_headed = np.zeros(len(spans), bool)
        if matched.any():
            # The parts of a name share one place, so they match one word of the heading.
            precision = np.minimum(heading_counts.sum(axis=0), matched) / np.maximum(heading_lengths, 1)
            precision[places.levels.take(spans) > DEEPEST_HEADING] *= DEFINED_TERM
            # It takes one content word that the title lacks, or two stop words, as in "How to use it".
            adds_to_title = ((in_heading > in_title) * (1 + self._is_content)).sum(axis=0) > 1
            trail_coverage = (values * in_heading_or_trail).sum(axis=0) / total
            signals["heading"] = (values * in_heading).sum(axis=0)
            signals["fit"] = total * trail_coverage**4 * precision * adds_to_title
            is_named = adds_to_title & in_heading_or_trail.all(axis=0)
            is_headed = (in_heading >= self._is_content).all(axis=0) & (places.parents.take(spans) >= 0)
        if len(self._verbatim):
            signals["verbatim"] = total * (_counts([self._verbatim], starts, ends)[0] > 0)
        scores = sum(SECTION_WEIGHTS[name] * signal for name, signal in signals.items())
        return _Scores(scores * (counts.any(axis=0) | is_named), covered / total, is_headed, is_named)

    def _pairs(self, values: Array, starts: Array, ends: Array) -> Array:
        """[section] -> the value of the query's neighbouring content words that occur near each other."""
        total = np.zeros(len(starts))
        for left, right in pairwise(self._content):
            at, others = self._found[left], self._found[right]
            together = at[others.searchsorted(at - NEAR) < others.searchsorted(at + NEAR)]
            is_near = together.searchsorted(starts) < together.searchsorted(ends)
            total += np.minimum(values[left], values[right]) * is_near
        return total


def verbatim_starts(words: Sequence[Word], find: Callable[[Pattern], Array]) -> Array:
    """Where the whole query occurs word for word, stop words and all."""
    tokens = tuple(token for word in words for token in word.text.tokens)
    if len(tokens) not in VERBATIM_WORDS or any(map(is_unspaced, tokens)):
        return EMPTY
    return find(patterns(Text(tokens, quoted=True))[0])


def _counts(found: Sequence[Array], starts: Array, ends: Array) -> Array:
    """[array, range] -> how many of the sorted places lie in the range."""
    return np.array([places.searchsorted(ends) - places.searchsorted(starts) for places in found])


def prose_weights(places: Places, sections: Array) -> Array:
    """The weight of a match in each section: nearly 1 beside an example, and little in a listing."""
    return _PROSE_WEIGHTS.take(places.code.take(sections))
