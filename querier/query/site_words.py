"""The local index's answers to what rewriting asks."""

from collections.abc import Sequence

import numpy as np

from querier.filters.masks import known_filter
from querier.query.matching import Matcher, patterns
from querier.query.parser import Dialect, Query, Text
from querier.query.vocabulary import SiteWord
from tse_common.index.format import Field


class SiteWords:
    """A `Vocabulary` that reads through one query's matcher, and so within that query's budget."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._lexicon = matcher.index.lexicon

    @property
    def languages(self) -> Sequence[str]:
        return self._matcher.index.languages_by_use

    @property
    def dialect(self) -> Dialect:
        return Dialect(is_filter=self.is_filter)

    def is_filter(self, name: str, value: str) -> bool:
        return bool(known_filter(self._matcher.addresses, name, value))

    def containing(self, part: str, limit: int) -> list[SiteWord]:
        lexicon = self._lexicon
        numbers = lexicon.commonest(lexicon.containing(part), limit)
        return [SiteWord(lexicon.spelling(number), lexicon.documents(number)) for number in numbers]

    def has(self, word: str) -> bool:
        return self._lexicon.number(word) is not None

    def count(self, query: Query) -> int:
        return int(np.count_nonzero(self._matcher.documents(query)))

    def prominence(self, text: Text) -> int:
        postings = self._matcher.lookup.postings(patterns(text)[0].terms[0][1])
        weights = np.where(postings.fields == Field.BODY, 1, 2)
        return int((postings.blocks.counts * weights)[postings.weights > 0].sum())

    def similar(self, word: str, edits: int, unfinished: bool) -> list[SiteWord]:
        lexicon = self._lexicon
        numbers = lexicon.similar(word, edits, unfinished)
        return [SiteWord(lexicon.spelling(number), lexicon.documents(number)) for number in numbers]
