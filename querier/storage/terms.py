"""The term dictionary of a whole index. It gives term numbers, which a view then filters."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import numpy as np

from tse_common.arrays import Array, Lines, letter_sets, ranges
from tse_common.index.format import Tables
from tse_common.text.stems import stem_keys
from tse_common.text.symbols import is_symbol
from tse_common.text.words import ACCENTED, fold

_LAST_CHARACTER = "\U0010ffff"


def within_edits(term: str, others: Sequence[str], edits: int, unfinished: bool) -> list[int]:
    """The indexes of the other words within so many edits of a term. If it is unfinished, whose start is."""
    from rapidfuzz import process  # Few queries have a typo, so the others do not wait for it.
    from rapidfuzz.distance import OSA

    found: set[int] = set()
    for length in range(len(term) - 1, len(term) + 2) if unfinished else [None]:
        starts = [other[:length] for other in others]
        near = process.extract(term, starts, scorer=OSA.distance, score_cutoff=edits, limit=None)
        found.update(index for _, _, index in near)
    return [index for index in sorted(found) if others[index] != term]


class Terms:
    def __init__(self, tables: Tables, languages: Sequence[str]) -> None:
        self._tables = tables
        self._languages = languages
        self._terms = Lines(tables.vocabulary)

    def __len__(self) -> int:
        return len(self._terms)

    def __getitem__(self, number: int) -> str:
        return self._terms[number]

    def number(self, word: str) -> int | None:
        term = fold(word)
        number = bisect_left(self._terms, term)
        return number if number < len(self._terms) and self._terms[number] == term else None

    def other_forms(self, word: str, audience: Collection[int]) -> Iterator[tuple[int, int]]:
        """The terms that share a stem with the word as an audience's pages spell them, with the language."""
        keys, entries = self._tables.stem_keys, self._tables.stem_terms
        for number, language in enumerate(self._languages):
            for key in stem_keys(word, language):
                for entry in entries[keys.searchsorted(key) : keys.searchsorted(key, "right")].tolist():
                    access, term = divmod(entry, len(self._terms))
                    if access in audience:
                        yield term, number

    def starting_with(self, prefix: str) -> Array:
        term = fold(prefix)
        return np.arange(bisect_left(self._terms, term), bisect_left(self._terms, term + _LAST_CHARACTER))

    def words_starting_with(self, prefix: str) -> Array:
        """The same without compounds, which match nothing more: `java.util` is always indexed with `java`."""
        numbers = self.starting_with(prefix)
        if not prefix.isalnum() or not len(numbers):
            return numbers
        return numbers[~self._is_compound[numbers[0] : numbers[-1] + 1]]

    def containing(self, part: str) -> Array:
        """The single words that have these letters in a row."""
        found = re.finditer(re.escape(fold(part).encode()), self._tables.vocabulary.data)
        numbers = np.unique(self._terms.starts.searchsorted([match.start() for match in found], "right") - 1)
        return numbers[~self._is_compound[numbers]]

    def similar(self, word: str, edits: int, unfinished: bool) -> Array:
        """The other terms within so many edits of the word. If it is unfinished, those whose start is."""
        term = fold(word)
        numbers = self._roughly_similar(term, edits, unfinished)
        starts = self._terms.starts[numbers]
        others = Lines(
            self._tables.vocabulary[ranges(starts, self._terms.starts[numbers + 1] - starts)]
        ).as_list()
        near = within_edits(term, others, edits, unfinished)
        return numbers[[n for n in near if not others[n].startswith(ACCENTED) and not is_symbol(others[n])]]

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
        is_joiner = np.zeros(256, bool)
        is_joiner[list(b"-_.:'")] = True
        compound = np.zeros(len(self._terms), bool)
        joiners = np.flatnonzero(is_joiner[self._tables.vocabulary])
        compound[self._terms.starts.searchsorted(joiners, "right") - 1] = True
        return compound

    @cached_property
    def _lengths(self) -> Array:
        """A copy of the column, which is many times quicker to scan than the table."""
        return self._tables.words["length"][:-1].copy()

    @cached_property
    def _letters(self) -> Array:
        return self._tables.words["letters"].copy()
