"""Hybrid ranking: adds semantic similarity to the lexical score."""

from typing import NamedTuple

import numpy as np

from querier.meaning.similarity import Meaning
from querier.query.rewrite import Rewrite
from querier.ranking.scores import Ranking, best
from tse_common.arrays import Array
from tse_common.text.parts import with_parts

COMPARED = 50  # So many of the nearest pages, and as many of the best by words, get a score for meaning.
SEMANTIC_HITS = 10  # The most pages that meaning makes hits, whatever words they have.
# The share of meaning in the score of a page that is best by both, for each kind of query.
SHARE_FOR_IDENTIFIER = 0.05
SHARE_FOR_KEYWORDS = 0.2
SHARE_FOR_SENTENCE = 0.45
SENTENCE_WORDS = 4  # A sentence has at least so many, and a stop word among them.
MIN_SPREAD = 0.15  # Of cosines. Pages that are all about equally near gain little.


class Passage(NamedTuple):
    section: int  # Counted from the document's first.
    offset: int  # How many of the section's words come before it.


class Blend:
    """One query's search by meaning."""

    def __init__(self, meaning: Meaning, rewrite: Rewrite, allowed: Array) -> None:
        """`allowed` is the set of the documents that match the required clauses."""
        self._meaning = meaning
        self._share = _share_of_meaning(rewrite)
        text = " ".join(word.label for word in rewrite.words) if rewrite.required else rewrite.line
        self._query = meaning.embed(text)
        self._near = meaning.compare(self._query, meaning.nearest(self._query, allowed, COMPARED))
        semantic_hits = best(self._near.scores, SEMANTIC_HITS)
        semantic_hits = semantic_hits[self._near.beyond_chance[semantic_hits]]
        if not meaning.reads([word.label for word in rewrite.content_words]):
            semantic_hits = semantic_hits[:0]
        # The documents that are hits by meaning, each with its best passage.
        found = zip(
            self._near.documents[semantic_hits].tolist(), self._near.passages[semantic_hits], strict=True
        )
        self.passages = {document: Passage(int(at["section"]), int(at["offset"])) for document, at in found}

    def mix(self, ranking: Ranking, has_content_word: Array) -> None:
        """Adds to each score, so that the nearest page gains its share of the best score by words.

        A hit with no content word gets nothing for the stop words that it has.
        """
        if not len(self._near.documents) or not len(ranking.documents):
            return
        ranking.rescore("missing words", ranking.scores * has_content_word)
        by_words = ranking.scores - ranking.shares.get("whole title", 0)
        wanted = np.union1d(ranking.documents[best(by_words, COMPARED)], self._near.documents)
        similar = self._meaning.compare(self._query, np.intersect1d(wanted, ranking.documents))
        lowest = self._near.scores.min()
        spread = max(self._near.scores.max() - lowest, MIN_SPREAD)
        gains = np.zeros(len(by_words))
        gains[ranking.documents.searchsorted(similar.documents)] = (
            np.maximum(similar.scores - lowest, 0) / spread
        )
        gains *= (by_words.max() or 1) * self._share / (1 - self._share)
        ranking.rescore("meaning", ranking.scores + gains)


def suits_meaning(rewrite: Rewrite) -> bool:
    """Whether the query has plain words. A few words of which the last is half typed mean too little."""
    return any(word.optional for word in rewrite.content_words) and not (
        rewrite.unfinished and len(rewrite.words) < SENTENCE_WORDS
    )


def _share_of_meaning(rewrite: Rewrite) -> float:
    if len(rewrite.words) >= SENTENCE_WORDS and any(word.stopword for word in rewrite.words):
        return SHARE_FOR_SENTENCE
    has_identifier = any(word.width > 1 or len(with_parts(word.label)) > 1 for word in rewrite.words)
    return SHARE_FOR_IDENTIFIER if has_identifier else SHARE_FOR_KEYWORDS
