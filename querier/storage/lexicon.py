"""The words of one view: those that the title or text of one of its documents has."""

import numpy as np

from querier.storage.postings import PostingsReader
from querier.storage.terms import Terms
from tse_common.arrays import Array
from tse_common.index.format import Field

READABLE_FIELDS = (Field.BODY, Field.TITLE)  # Where a plain word is looked for.


class Lexicon:
    def __init__(self, terms: Terms, postings: PostingsReader, readable: frozenset[int]) -> None:
        self._terms = terms
        self._postings = postings
        self._readable = readable
        self._counted = np.zeros(len(terms), np.int32)  # [term] -> 1 + its frequency, or 0 until it is known

    def has(self, word: str) -> bool:
        number = self._terms.number(word)
        return number is not None and bool(self.frequencies(np.array([number]))[0])

    def similar(self, word: str, edits: int, unfinished: bool, limit: int) -> list[tuple[str, int]]:
        """The other words within so many edits. For an unfinished word, those whose start is."""
        return self._commonest(self._terms.similar(word, edits, unfinished), limit)

    def containing(self, part: str, limit: int) -> list[tuple[str, int]]:
        return self._commonest(self._terms.containing(part), limit)

    def spelling(self, number: int) -> str:
        """How the view's pages write a term."""
        return self._terms.tables.spelling(number, self._readable) or self._terms[number]

    def frequencies(self, numbers: Array) -> Array:
        """For each term of a set, how many bodies and how many titles have it, together."""
        if self._postings.is_complete:
            return np.asarray(self._terms.tables.words["documents"][numbers])
        if len(new := numbers[self._counted[numbers] == 0]):
            postings = self._postings.of_numbers(new)
            found = new.searchsorted(postings.terms[postings.rows(READABLE_FIELDS)])
            self._counted[new] = 1 + np.bincount(found, minlength=len(new))
        return np.asarray(self._counted[numbers] - 1)

    def _commonest(self, numbers: Array, limit: int) -> list[tuple[str, int]]:
        """Each term's spelling and frequency, the commonest first."""
        frequencies = self.frequencies(numbers)
        order = np.argsort(-frequencies, kind="stable")[: min(limit, np.count_nonzero(frequencies))]
        return list(
            zip(map(self.spelling, numbers[order].tolist()), frequencies[order].tolist(), strict=True)
        )
