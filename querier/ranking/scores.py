"""The order of the hits: a weighted sum of signals. `docs/ranking.md` says what each one adds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from querier.query.rewrite import Rewrite
from querier.ranking.keywords import keywords
from querier.ranking.page_signals import (
    COMPLETED_TITLE,
    WHOLE_TITLE,
    PageSignals,
    page_signals,
    title_matches,
)
from querier.ranking.span_signals import SpanSignals
from querier.retrieval.matching import Matcher
from tse_common.arrays import Array
from tse_common.text.words import is_unspaced

# One set for every site.
WEIGHTS = {
    "page": 0.25,
    "section": 0.75,
    "further sections": 0.25,
    "passage": 0.25,
    "nearness": 0.75,
    "lead": 0.75,
    "title": 0.5,
    "heading": 1.5,
    "trail": 3.5,
    "name": 3.5,
    "link label": 6.0,
    "links": 0.25,
    "inlinks": 0.5,
    "pagerank": 0.5,
}
# No label fits a question. Its answer is most often on a page that the site points to, and that opens with
# its words. So from this many words, the lead is multiplied by the page's popularity and by this factor.
QUESTION_WORDS = 3
LEAD_IN_QUESTION = 2.7

# Positions are read for the best hits only: at least this many, and more while they are cheap.
LEAST_CANDIDATES = 50
MOST_CANDIDATES = 500
CHEAP_OCCURRENCES = 2_000
FORESEEN_BY_PAGE = 0.75
FORESEEN_BY_LABELS = 0.5
DECIMALS = 4  # Scores that look the same are the same.


@dataclass(frozen=True)
class Ranking:
    """Each array has an element for each hit."""

    documents: Array  # In the index's order, which settles ties.
    shares: dict[str, Array]  # What each signal adds to the score.
    named: Array  # Whether the query is the page's title.

    @classmethod
    def of(cls, documents: Array, signal: str, scores: Array) -> "Ranking":
        """A ranking by one signal."""
        return cls(documents, {signal: scores}, np.zeros(len(documents), bool))

    @cached_property
    def scores(self) -> Array:
        return np.asarray(np.rint(sum(self.shares.values()) * 10**DECIMALS) / 10**DECIMALS)

    def explain(self, hit: int) -> dict[str, float]:
        """Each signal's share of one hit's score."""
        return {name: round(float(share[hit]), DECIMALS) for name, share in self.shares.items()}

    def rescored(self, signal: str, scores: Array) -> "Ranking":
        """With new scores. The change is added to the share of `signal`."""
        change = scores - self.scores
        if not change.any():
            return self
        return replace(self, shares=self.shares | {signal: self.shares.get(signal, 0) + change})


def rank_by_relevance(matcher: Matcher, rewrite: Rewrite, hits: Array) -> Ranking:
    """`hits` are sorted documents."""
    asked = keywords(rewrite)
    if not len(hits):
        return Ranking.of(hits, "page", np.zeros(0))
    pages = page_signals(matcher, asked, hits)
    shares = {name: WEIGHTS[name] * values for name, values in pages.signals.items()}
    is_title = title_matches(matcher, rewrite, hits, pages.signals["title"])
    power = _coverage_power(rewrite)
    factor = pages.coverage**power
    if asked.weights:
        first_pass = np.where(is_title, np.inf, (sum(shares.values()) + _foreseen(pages)) * factor)
        candidates = _rerank_candidates(best(first_pass, MOST_CANDIDATES), pages.occurrences)
        signals = SpanSignals(matcher, asked, pages, hits[candidates]).signals()
        if len(rewrite.words) >= QUESTION_WORDS:
            popularity = (pages.signals["inlinks"] + pages.signals["pagerank"]) / pages.query_value
            signals["lead"] *= LEAD_IN_QUESTION * popularity[candidates]
        for name, values in signals.items():
            shares[name] = np.zeros(len(hits))
            shares[name][candidates] = WEIGHTS[name] * values
    # One word is also the short title of a tag's page, which only lists the pages that are wanted.
    named = is_title >= (COMPLETED_TITLE if len(rewrite.words) > 1 else WHOLE_TITLE)
    ranking = Ranking(hits, shares, named)
    if power:
        ranking = ranking.rescored("missing words", ranking.scores * factor)
    if not is_title.any():
        return ranking
    return ranking.rescored("whole title", ranking.scores + is_title * ranking.scores.max())


def match_strengths(matcher: Matcher, rewrite: Rewrite, documents: Array) -> Array:
    """The first pass's scores, less PageRank. They decide which partial matches are hits."""
    pages = page_signals(matcher, keywords(rewrite), documents)
    score = sum(WEIGHTS[name] * values for name, values in pages.signals.items() if name != "pagerank")
    return np.asarray((score + _foreseen(pages)) * pages.coverage ** _coverage_power(rewrite))


def _foreseen(pages: PageSignals) -> Array:
    """An estimate, from counts, of what the signals that need positions will add."""
    return FORESEEN_BY_PAGE * pages.signals["page"] + FORESEEN_BY_LABELS * pages.in_labels


def _coverage_power(rewrite: Rewrite) -> float:
    """How much a page loses for lacking words: much if it has one of two, and little in a question.

    The n-grams of a script without spaces are not counted, since one word makes several.
    """
    if not any(word.optional for word in rewrite.content_words):
        return 0
    count = sum(not is_unspaced(word.label) for word in rewrite.content_words)
    return 1 / max(count - 1, 1) ** 2


def _rerank_candidates(ranked: Array, occurrences: Array) -> Array:
    """The first of the ranked hits, as many as the cost of reading their positions allows."""
    cheap = int(occurrences[ranked].cumsum().searchsorted(CHEAP_OCCURRENCES))
    return np.sort(ranked[: max(LEAST_CANDIDATES, cheap)])


def best(scores: Array, count: int) -> Array:
    """The indexes of the highest scores, highest first. Of equal ones, the earlier goes first."""
    indexes = np.arange(len(scores))
    if 0 < count < len(scores):
        indexes = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return indexes[np.argsort(-scores[indexes], kind="stable")[:count]]
