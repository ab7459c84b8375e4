"""The `Vocabulary` of a local index."""

import numpy as np

from querier.filters.conditions import DATE_FILTERS, query_filter
from querier.query.parser import And, Query, Text
from querier.query.rewrite import Rewrite
from querier.query.vocabulary import SiteWord
from querier.retrieval.matching import Matcher, patterns
from querier.storage.postings import Expansion, Term
from querier.storage.sets import contains
from tse_common.index.format import Field

MAX_SIMILAR = 400  # Words to offer for one misspelling. The commonest are kept.
_COMPLETION_WEIGHTS = np.array(
    [{Field.BODY: 1, Field.TITLE: 10, Field.HEADINGS: 2}.get(field, 0) for field in Field], np.uint8
)


class SiteWords:
    """Reads through one query's matcher, and so within that query's budget."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._view = matcher.view
        self.languages = matcher.view.languages

    def is_filter(self, name: str, value: str) -> bool:
        addresses = self._view.addresses
        wanted = query_filter(name, value, addresses.field_names)
        if wanted is None:
            return False
        return addresses.has_dates if wanted.name in DATE_FILTERS else bool(addresses.codes(*wanted))

    def has(self, word: str) -> bool:
        return self._view.has_word(word)

    def count(self, query: Query) -> int:
        return len(self._matcher.documents(query))

    def prominence(self, text: Text) -> int:
        postings = self._matcher.lookup.postings(patterns(text)[0].terms[0][1])
        return int(postings.counts @ np.where(postings.fields == Field.BODY, 1, 2))

    def similar(self, word: str, edits: int, unfinished: bool) -> list[SiteWord]:
        return [SiteWord(*each) for each in self._view.similar_words(word, edits, unfinished, MAX_SIMILAR)]

    def containing(self, part: str, limit: int) -> list[SiteWord]:
        return [SiteWord(*each) for each in self._view.words_containing(part, limit)]

    def completions(self, earlier: Rewrite, start: str, limit: int) -> list[str]:
        """The words that begin with `start`, by how many of the pages that match `earlier` have them."""
        parts = [word.query for word in earlier.content_words]
        parts += [earlier.required] if earlier.required else []
        postings = self._matcher.lookup.postings(Term(start, Expansion.COMPLETIONS))
        weights = _COMPLETION_WEIGHTS[postings.fields]
        if parts:
            weights = weights * contains(self._matcher.documents(And(tuple(parts))), postings.documents)
        first = postings.terms.min() if len(postings) else 0  # A prefix's terms are numbered in a row.
        scores = np.bincount(postings.terms - first, weights)
        likeliest = np.argsort(-scores, kind="stable")[: min(limit, np.count_nonzero(scores))]
        return list(map(self._view.spelling, (first + likeliest).tolist()))
