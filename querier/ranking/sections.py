"""Which sections of a hit to show: the one that it opens at, and the others that match well.

A section is read with its *trail*: the page's title and the headings above it. So a query can name the page
in some words, and a part of it in the others.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from querier.query.parser import Text
from querier.query.query_words import Word
from querier.query.rewrite import Rewrite
from querier.query.vocabulary import Vocabulary
from querier.ranking.bm25 import idf, saturated
from querier.retrieval.matching import Pattern, patterns
from querier.storage.places import Places
from querier.storage.sets import union
from tse_common.arrays import Array, ranges
from tse_common.index.format import Field
from tse_common.text.words import is_unspaced

TOP = -1  # In place of a section: the top of the page.
MOST_SECTIONS = 4

SECTION_WEIGHTS = {"text": 1.0, "coverage": 1.0, "pairs": 1.0, "heading": 1.0, "fit": 4.0, "verbatim": 2.0}
IN_TITLE = 0.2  # What is left of a word's value where the title has it: it tells no section from another.
FILLER_VALUE = 0.05  # Relative to the rarest word. A filler counts only in headings.
IN_CODE = 0.5  # What is left of the score of a section's text, if all of it is code.
FURTHER_COVERAGE = 0.75  # Of the first section's, for a further one to match well.
NEAR = 6  # Words.
VERBATIM_WORDS = range(4, 17)  # A query this long may have been copied from a page.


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
        sizes = np.array([len(own) for own in sections], np.int64)
        spans = ranges(np.array([own.start for own in sections], np.int64), sizes)
        if not len(spans) or not self._values.any():
            return [[TOP] for _ in documents]
        owners = np.arange(len(documents)).repeat(sizes)
        found = [self._starts(word) for word in self._words]
        titles = [self._places.of_slot(Field.TITLE, document) for document in documents]
        title_counts = _counts(found, *np.array([(title.start, title.stop) for title in titles]).T)
        in_title = title_counts >= self._times[:, None]  # [word, document]
        scores, coverage, is_headed = self._scores(found, spans, in_title[:, owners])

        is_named = in_title[self._is_content].all(axis=0)
        verbatim = self._verbatim()
        chosen = []
        for number, stop in enumerate(sizes.cumsum().tolist()):
            own = np.arange(stop - sizes[number], stop)
            own = own[scores[own] > 0]
            own = own[np.argsort(-scores[own], kind="stable")]
            is_quoted = any(at in self._places.of_spans(sections[number]) for at in verbatim)
            if is_named[number] and (not is_quoted or any(at in titles[number] for at in verbatim)):
                below_title = own[is_headed[own] & (self._places.parents[spans[own]] >= 0)]
                chosen.append([TOP, *spans[below_title].tolist()][:MOST_SECTIONS])
            else:
                good = own[coverage[own] >= FURTHER_COVERAGE * coverage[own[:1]].sum()]
                chosen.append(spans[good[:MOST_SECTIONS]].tolist() or [TOP])
        return chosen

    def _scores(self, found: Sequence[Array], spans: Array, in_title: Array) -> tuple[Array, Array, Array]:
        """[section] -> its score, its coverage of the query, and whether its heading has every word."""
        places = self._places
        ends = places.span_ends(spans)
        starts = ends - places.span_lengths(spans)
        heading_lengths = places.heading_lengths(spans)
        # [word, section]
        counts = _counts(found, starts, ends) * self._is_content[:, None]
        heading_counts = _counts(found, starts, starts + heading_lengths)
        in_heading = heading_counts > 0
        above = _inherited(in_heading, spans, places.parents[spans])
        values = self._values[:, None] * np.where(in_title, IN_TITLE, 1)

        total = values.sum(axis=0)
        relative_lengths = np.maximum(ends - starts, 1) / places.mean_section_length
        coverage = (values * ((counts > 0) | above | in_title)).sum(axis=0) / total
        trail_coverage = (values * (in_heading | above | in_title)).sum(axis=0) / total
        precision = np.minimum(heading_counts, self._times[:, None]).sum(axis=0) / np.maximum(
            heading_lengths, 1
        )
        headed = (values * in_heading).sum(axis=0)
        adds_to_title = (in_heading & ~in_title)[self._is_content].any(axis=0)
        signals = {
            "text": (values * saturated(counts, relative_lengths)).sum(axis=0)
            * (1 - (1 - IN_CODE) * places.code[spans] / 100),
            "coverage": total * coverage,
            "pairs": self._pairs(found, values, starts, ends),
            "heading": headed,
            "fit": total * trail_coverage**4 * np.minimum(precision, 1) * adds_to_title,
            "verbatim": total * (_counts([self._verbatim()], starts, ends)[0] > 0),
        }
        scores = sum(SECTION_WEIGHTS[name] * signal for name, signal in signals.items())
        return scores * counts.any(axis=0), coverage, in_heading[self._is_content].all(axis=0)

    def _pairs(self, found: Sequence[Array], values: Array, starts: Array, ends: Array) -> Array:
        """[section] -> the value of the query's neighbouring content words that stand near each other."""
        total = np.zeros(len(starts))
        for left, right in pairwise(np.flatnonzero(self._is_content).tolist()):
            at, others = found[left], found[right]
            together = at[others.searchsorted(at - NEAR) < others.searchsorted(at + NEAR)]
            total += np.minimum(values[left], values[right]) * (_counts([together], starts, ends)[0] > 0)
        return total

    def _starts(self, word: Word) -> Array:
        """Sorted."""
        return union(self._find(each) for text in word.texts for each in patterns(text))

    def _verbatim(self) -> Array:
        """Where the whole query stands word for word, fillers and all."""
        tokens = tuple(token for word in self._asked for token in word.text.tokens)
        if len(tokens) not in VERBATIM_WORDS or any(map(is_unspaced, tokens)):
            return np.zeros(0, np.int64)
        return self._find(patterns(Text(tokens, quoted=True))[0])


def _counts(found: Sequence[Array], starts: Array, ends: Array) -> Array:
    """[array, range] -> how many of the sorted places lie in the range."""
    return np.array([places.searchsorted(ends) - places.searchsorted(starts) for places in found])


def _inherited(has: Array, spans: Array, parents: Array) -> Array:
    """[word, section] -> whether an ancestor of the section has the word. A page's sections are in a row."""
    above = np.zeros_like(has)
    parent_of = np.where(parents >= 0, np.arange(len(spans)) + parents - spans, -1)
    ancestors = parent_of
    while (known := ancestors >= 0).any():
        above[:, known] |= has[:, ancestors[known]]
        ancestors = np.where(known, parent_of[ancestors], -1)
    return above
