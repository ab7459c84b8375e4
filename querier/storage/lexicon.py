"""The site's words: which stand for a word of a query, begin with some letters, or are spelt alike."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tse_common.arrays import Array, Lines, letter_sets
from tse_common.index.format import Tables
from tse_common.text.stems import stem_keys
from tse_common.text.symbols import is_symbol
from tse_common.text.words import ACCENTED, fold

_LAST_CHARACTER = "\U0010ffff"
_MOST_COMPARED = 400  # Words whose distance from a misspelling is worked out.


def is_within_edits(term: str, other: str, edits: int, unfinished: bool) -> bool:
    """Whether so many edits turn a term into another or, if it is unfinished, into the other's start."""
    from rapidfuzz.distance import OSA  # Few queries have a typo, so the others do not wait for it.

    starts = [other[: len(term) + more] for more in (-1, 0, 1)] if unfinished else [other]
    return any(OSA.distance(term, start) <= edits for start in starts)


class Lexicon:
    def __init__(self, tables: Tables, languages: Sequence[str]) -> None:
        self._tables = tables
        self._languages = languages
        self._terms = Lines(tables.vocabulary)
        self._spellings = Lines(tables.spellings)
        self._documents = tables.words["documents"]

    def number(self, word: str) -> int | None:
        term = fold(word)
        number = bisect_left(self._terms, term)
        return number if number < len(self._terms) and self._terms[number] == term else None

    def other_forms(self, word: str) -> list[tuple[int, int]]:
        """The terms that share a stem with the word, each with the language in which it does."""
        keys, terms = self._tables.stem_keys, self._tables.stem_terms
        return [
            (term, number)
            for number, language in enumerate(self._languages)
            for key in stem_keys(word, language)
            for term in terms[keys.searchsorted(key) : keys.searchsorted(key, "right")].tolist()
        ]

    def starting_with(self, prefix: str) -> Array:
        term = fold(prefix)
        return np.arange(bisect_left(self._terms, term), bisect_left(self._terms, term + _LAST_CHARACTER))

    def words_starting_with(self, prefix: str) -> Array:
        """The terms that find all that `starting_with` does: `java.util` adds no place to `java`."""
        numbers = self.starting_with(prefix)
        if not prefix.isalnum() or not len(numbers):
            return numbers
        return numbers[~self._is_compound[numbers[0] : numbers[-1] + 1]]

    def containing(self, part: str) -> Array:
        """The single words that have these letters in a row."""
        found = re.finditer(re.escape(fold(part).encode()), self._tables.vocabulary.data)
        ends = np.flatnonzero(self._tables.vocabulary == ord("\n"))
        numbers = np.unique(ends.searchsorted([match.start() for match in found]))
        return numbers[~self._is_compound[numbers]]

    def commonest(self, numbers: Array, limit: int) -> list[int]:
        """Terms that only links and fragments have are left out, since no query finds them."""
        numbers = numbers[self._documents[numbers] > 0]
        return list(numbers[np.argsort(-self._documents[numbers], kind="stable")[:limit]].tolist())

    def similar(self, word: str, edits: int, unfinished: bool = False) -> list[int]:
        """The other terms within so many edits of the word. If it is unfinished, those whose start is."""
        term = fold(word)
        found = []
        for number in self.commonest(self._roughly_similar(term, edits, unfinished), _MOST_COMPARED):
            other = self._terms[number]
            is_other_word = other != term and not other.startswith(ACCENTED) and not is_symbol(other)
            if is_other_word and is_within_edits(term, other, edits, unfinished):
                found.append(number)
        return found

    def spelling(self, number: int) -> str:
        """How the site writes a term."""
        return self._spellings[number] or self._terms[number]

    def documents(self, number: int) -> int:
        return int(self._documents[number])

    def _roughly_similar(self, term: str, edits: int, unfinished: bool) -> Array:
        """The terms that their lengths and sets of letters do not rule out."""
        letters = letter_sets([term])[0]
        if unfinished:  # Only the first letter can narrow these down, so it is taken to be right.
            numbers = self.starting_with(term[0])
        else:
            numbers = np.flatnonzero(self._lengths - np.uint8(max(len(term) - edits, 0)) <= 2 * edits)
        theirs = self._letters[numbers]
        longer = self._lengths[numbers].astype(np.int16) - len(term)
        dropped = np.bitwise_count(letters & ~theirs)
        if unfinished:
            return np.extract((dropped <= edits) & (longer >= -edits), numbers)
        added = np.bitwise_count(theirs & ~letters)
        least_edits = np.maximum(added + np.maximum(-longer, 0), dropped + np.maximum(longer, 0))
        return np.extract(least_edits <= edits, numbers)

    @cached_property
    def _is_compound(self) -> Array:
        """[term] -> whether it is several words, such as an identifier."""
        packed = self._tables.vocabulary
        is_joiner = np.zeros(256, bool)
        is_joiner[list(b"-_.:'")] = True
        compound = np.zeros(len(self._terms), bool)
        compound[np.flatnonzero(packed == ord("\n")).searchsorted(np.flatnonzero(is_joiner[packed]))] = True
        return compound

    @cached_property
    def _lengths(self) -> Array:
        """A copy of the column, which is many times quicker to scan than the table."""
        return self._tables.words["length"].copy()

    @cached_property
    def _letters(self) -> Array:
        return self._tables.words["letters"].copy()
