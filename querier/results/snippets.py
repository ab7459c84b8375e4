"""The part of a page that shows why it is a hit, and the words to mark in it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from querier.query.query_words import Word
from querier.ranking.sections import verbatim_starts
from querier.results.answer import Marks
from querier.results.excerpts import (
    SNIPPET_WORDS,
    WORDS_BEFORE_MATCH,
    Excerpt,
    Found,
    ending_heading,
    marked,
    shortened,
    window,
)
from querier.retrieval.matching import Pattern, patterns
from querier.storage.places import Places
from querier.storage.sets import EMPTY
from tse_common.arrays import Array
from tse_common.index.format import Field
from tse_common.text.symbols import is_symbol
from tse_common.text.words import WORD_START, analyse

HEADING_WORDS = 24
SECTIONS_WITH_TITLE = 3  # A heading that serves as the page's title is among the first few.
_WORDS_AFTER_FOCUS = SNIPPET_WORDS - 2 * WORDS_BEFORE_MATCH  # A snippet shows at least so many.


class IndexedText(Protocol):
    """The text of some documents, as an engine holds it."""

    @property
    def places(self) -> Places: ...

    def words(self, document: int, places: range) -> list[str]:
        """The words at these places of a body, each with what follows it."""

    def heading(self, document: int, places: range) -> str:
        """The same words joined."""


class Snippets:
    """Knows where the query's words and phrases occur in some documents."""

    def __init__(self, text: IndexedText, words: Sequence[Word], find: Callable[[Pattern], Array]) -> None:
        """`find` gives the places where a pattern starts, in the bodies and titles of those documents."""
        self._text = text
        self.places = text.places
        content = {word.query: word for word in words if not word.stopword}.values()
        found = [
            (find(pattern), number, (pattern.width, word.label if is_symbol(word.label) else ""))
            for number, word in enumerate(content)
            for text in word.texts
            for pattern in patterns(text)
        ]
        self._shapes = [shape for _, _, shape in found]  # [pattern] -> its width and its symbol
        starts = np.concatenate([EMPTY, *(each for each, _, _ in found)])
        order = starts.argsort(kind="stable")
        kinds = np.arange(len(found)).repeat([len(each) for each, _, _ in found]).take(order)
        # [match], in order of place. A memoryview gives plain ints, which is quick for so few lookups.
        self._starts, self._kinds = starts.take(order).data, kinds.data
        self._words = np.array([number for _, number, _ in found], int).take(kinds).data
        self._verbatim: list[int] = verbatim_starts(words, find).tolist()

    def title_marks(self, document: int, title: str) -> Marks:
        return self._marks_in(title, self.places.of_slot(Field.TITLE, document))

    def heading(self, document: int, section: int) -> str:
        return self._text.heading(document, self.places.of_heading(section)[:HEADING_WORDS])

    def heading_marks(self, document: int, sections: range, text: str) -> Marks:
        """The marks for a text that is the heading of one of the first sections, if it is."""
        for places in map(self.places.of_heading, sections[:SECTIONS_WITH_TITLE]):
            if self._text.heading(document, places) == text:
                return self._marks_in(text, places)
        return []

    def opening(self, document: int, sections: range) -> Excerpt:
        """From the first section that has more than a heading and a line of links, or else the very first."""
        for section in sections[:SECTIONS_WITH_TITLE]:
            if len(self.places.of_span(section)) - len(self.places.of_heading(section)) > WORDS_BEFORE_MATCH:
                return self.snippet(document, sections, section)
        return self.snippet(document, sections, sections[0]) if sections else Excerpt("", [])

    def snippet(self, document: int, sections: range, section: int, offset: int = 0) -> Excerpt:
        """From one of a page's sections. Where it has no match, from its word number `offset`."""
        places = self.places.of_span(section)
        text = places[len(self.places.of_heading(section)) :]
        focus = self._focus(places, max(text.start, places.start + offset))
        # The heading is shown beside the snippet, so it is repeated only if the match needs it.
        if focus in text:
            places = text
        elif focus not in places:
            focus = places.start
        if len(text) <= WORDS_BEFORE_MATCH // 2:  # So short a section is shown with what follows it.
            places = range(places.start, self.places.of_spans(sections).stop)

        offset = focus - places.start
        nearby = places[max(offset - 2 * WORDS_BEFORE_MATCH, 0) : offset + SNIPPET_WORDS]
        words = self._text.words(document, nearby)
        if text.start in nearby[1:]:
            last_of_heading = nearby.index(text.start) - 1
            words[last_of_heading] = ending_heading(words[last_of_heading])
        kept = window(words, focus - nearby.start, from_start=nearby.start == places.start)
        shown = range(nearby.start, places.stop)[kept]
        if shown.stop > nearby.stop:  # A snippet in a script without spaces has more words.
            words += self._text.words(document, range(nearby.stop, shown.stop))
        opening = "… " if shown.start > places.start else ""
        excerpt = marked(words[kept], self._matches_in(shown), opening)
        return shortened(excerpt, continues=shown.stop < places.stop)

    def _matches_in(self, places: range) -> list[Found]:
        """The matches that start at these places, as word numbers counted from the first."""
        matches = _within(self._starts, places)
        return [
            (start - places.start, *self._shapes[kind])
            for start, kind in zip(self._starts[matches], self._kinds[matches], strict=True)
        ]

    def _marks_in(self, text: str, places: range) -> Marks:
        """For a text whose words are at these places."""
        matches = self._matches_in(places)
        if not matches:
            return []
        opening, *words = _words_of(text)
        return marked(words, [match for match in matches if match[0] < len(words)], opening).marks

    def _focus(self, places: range, preferred: int) -> int:
        """Where a snippet shows the most words of the query: the first such place from `preferred` on."""
        if self._verbatim and (verbatim := self._verbatim[_within(self._verbatim, places)]):
            return verbatim[0]
        matches = _within(self._starts, places)
        starts = self._starts[matches].tolist()
        words = self._words[matches].tolist()
        first_preferred, all_words = bisect_left(starts, preferred), len(set(words))
        focus, most = preferred, 0
        for start in starts[first_preferred:] + starts[:first_preferred]:
            shown = len(set(words[_within(starts, range(start, start + _WORDS_AFTER_FOCUS))]))
            if shown > most:
                focus, most = start, shown
            if most == all_words:
                break
        return focus


def _within(ordered: Sequence[int], places: range) -> slice:
    return slice(bisect_left(ordered, places.start), bisect_left(ordered, places.stop))


@lru_cache(2**12)
def _words_of(title: str) -> list[str]:
    """What comes before the first word, and then each word."""
    return analyse(title)[0].split(WORD_START)
