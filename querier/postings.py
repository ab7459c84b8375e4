"""Where the words of one query occur."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from querier.index import Index
from querier.whoosh_reader import Blocks
from tse_common.index_format import Field
from tse_common.tables import Array, ranges

ENOUGH_OCCURRENCES = 10_000  # Of one word on one page, for ranking it and finding its snippet.


class Reach(Enum):
    """Which terms of the index a word stands for."""

    EXACT = "exact"
    FORMS = "forms"
    PREFIX = "prefix"


class Term(NamedTuple):
    word: str
    reach: Reach


@dataclass(frozen=True)
class Postings:
    """A term's postings in all fields. A document is there once for each field and form that it has."""

    blocks: Blocks
    fields: Array
    exact: Array  # False where it is another form of the word.
    valid: Array  # False where it is a form only in a language that the document is not in.

    def chosen(self, fields: Sequence[Field], documents: Array | None = None) -> Array:
        """The numbers of the postings in these fields and, if there is a mask, in its documents."""
        wanted = np.zeros(len(Field), bool)
        wanted[list(fields)] = True
        kept = wanted[self.fields] & self.valid
        return np.flatnonzero(kept if documents is None else kept & documents[self.blocks.documents])


class Occurrences(NamedTuple):
    places: Array
    postings: Array  # The number of the posting that each belongs to.


class Lookup:
    """Reads each term once, however many steps of the answer ask for it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._read: dict[Term, Postings] = {}

    def postings(self, term: Term) -> Postings:
        if term not in self._read:
            self._read[term] = self._postings(term)
        return self._read[term]

    def occurrences(
        self, term: Term, fields: Sequence[Field], documents: Array, most: int | None = None
    ) -> Occurrences:
        """In the documents of the mask, and no more than `most` for each posting."""
        postings = self.postings(term)
        chosen, blocks = postings.chosen(fields, documents), postings.blocks
        counts = blocks.counts[chosen] if most is None else np.minimum(blocks.counts[chosen], most)
        positions = self.index.segments.positions(blocks.segments[chosen], blocks.offsets[chosen], counts)
        starts = self.index.slot_places[postings.fields[chosen] * self.index.size + blocks.documents[chosen]]
        return Occurrences(positions + starts.repeat(counts), chosen.repeat(counts))

    def _postings(self, term: Term) -> Postings:
        numbers, exact, languages = self._terms(term)
        first_blocks = self.index.tables.words["first_block"]
        block_counts = first_blocks[numbers + 1] - first_blocks[numbers]
        rows = self.index.tables.blocks[ranges(first_blocks[numbers], block_counts)]
        blocks = self.index.segments.postings(rows)
        which = np.arange(len(numbers)).repeat(block_counts).repeat(rows["documents"])
        valid = (
            np.ones(len(which), bool)
            if languages.all()
            else languages[which, self.index.languages[blocks.documents]]
        )
        return Postings(blocks, rows["field"].astype(np.intp).repeat(rows["documents"]), exact[which], valid)

    def _terms(self, term: Term) -> tuple[Array, Array, Array]:
        """The terms' numbers, whether each is the very word, and the languages in which it counts."""
        lexicon, language_count = self.index.lexicon, len(self.index.manifest.languages)
        if term.reach is Reach.PREFIX:
            numbers = lexicon.starting_with(term.word)
            return numbers, np.ones(len(numbers), bool), np.ones((len(numbers), language_count), bool)
        languages: dict[int, list[bool]] = {}
        for number, language in lexicon.other_forms(term.word) if term.reach is Reach.FORMS else ():
            languages.setdefault(number, [False] * language_count)[language] = True
        if (own := lexicon.number(term.word)) is not None:
            languages[own] = [True] * language_count
        numbers = np.array(list(languages), np.int64)
        return numbers, numbers == own, np.array(list(languages.values()), bool)
