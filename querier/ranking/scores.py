"""The order of the hits: a weighted sum of signals. `docs/ranking.md` says what each one adds."""

from functools import reduce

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
MIN_CANDIDATES = 50
MAX_CANDIDATES = 500
CHEAP_OCCURRENCES = 2_000
ESTIMATE_FROM_PAGE = 0.75
ESTIMATE_FROM_LABELS = 0.5
DECIMALS = 4  # Scores are rounded, so that those that print the same are tied.


class Ranking:
    """Each array has an item for each hit."""

    def __init__(self, documents: Array, total: Array, shares: dict[str, Array]) -> None:
        self.documents = documents  # In the index's order, which settles ties.
        self.shares = shares  # What each signal adds to the score.
        self.named = np.zeros(len(documents), bool)  # Whether the query is the page's title.
        self._set_total(total)

    def explain(self, hit: int) -> dict[str, float]:
        """Each signal's share of one hit's score."""
        return {name: round(float(share[hit]), DECIMALS) for name, share in self.shares.items()}

    def rescore(self, signal: str, scores: Array) -> None:
        """Sets new scores, and adds the change to the share of `signal`."""
        if (change := scores - self.scores).any():
            self.shares[signal] = self.shares.get(signal, 0) + change
            self._set_total(self._total + change)

    def _set_total(self, total: Array) -> None:
        self._total = total
        self.scores = np.rint(total * 10**DECIMALS) / 10**DECIMALS


def rank_by_relevance(matcher: Matcher, rewrite: Rewrite, hits: Array, explain: bool) -> Ranking:
    """`hits` are sorted documents. The signals' shares are kept only to `explain`."""
    if not len(hits):
        return Ranking(hits, np.zeros(0), {})
    wanted = keywords(rewrite)
    pages = page_signals(matcher, wanted, hits)
    total = _weighted_sum(pages.signals)
    shares: dict[str, Array] = {
        name: WEIGHTS[name] * values for name, values in pages.signals.items() if explain
    }
    title_gains = title_matches(matcher, rewrite, hits, pages.signals["title"])
    power = _coverage_power(rewrite)
    factor = pages.coverage**power if power else 1
    if wanted.weights:
        candidates = _rerank_candidates(
            np.where(title_gains, np.inf, (total + _estimated_rerank(pages)) * factor), pages
        )
        signals = SpanSignals(matcher, wanted, pages, hits.take(candidates)).signals()
        if len(rewrite.words) >= QUESTION_WORDS:
            popularity = pages.signals["inlinks"][candidates] + pages.signals["pagerank"][candidates]
            signals["lead"] *= LEAD_IN_QUESTION / pages.query_value * popularity
        total[candidates] += _weighted_sum(signals)
        for name in signals if explain else ():
            shares[name] = np.bincount(candidates, WEIGHTS[name] * signals[name], len(hits))
    ranking = Ranking(hits, total, shares)
    if power:
        ranking.rescore("missing words", ranking.scores * factor)
    if title_gains.any():
        # One word is also the short title of a tag's page, which only lists the pages that are wanted.
        ranking.named = title_gains >= (COMPLETED_TITLE if len(rewrite.words) > 1 else WHOLE_TITLE)
        ranking.rescore("whole title", ranking.scores + title_gains * ranking.scores.max())
    return ranking


def match_strengths(matcher: Matcher, rewrite: Rewrite, documents: Array) -> Array:
    """The first pass's scores, less PageRank. They decide which partial matches are hits."""
    pages = page_signals(matcher, keywords(rewrite), documents)
    del pages.signals["pagerank"]
    scores = _weighted_sum(pages.signals) + _estimated_rerank(pages)
    return np.asarray(scores * pages.coverage ** _coverage_power(rewrite))


def _weighted_sum(signals: dict[str, Array]) -> Array:
    return np.asarray(reduce(np.add, [WEIGHTS[name] * values for name, values in signals.items()]))


def _estimated_rerank(pages: PageSignals) -> Array:
    """An estimate, from counts, of what the signals that need positions will add."""
    return ESTIMATE_FROM_PAGE * pages.signals["page"] + ESTIMATE_FROM_LABELS * pages.in_labels


def _coverage_power(rewrite: Rewrite) -> float:
    """How much a page loses for lacking words: much if it has one of two, and little in a question.

    The n-grams of a script without spaces are not counted, since one word makes several.
    """
    if not any(word.optional for word in rewrite.content_words):
        return 0
    count = sum(not is_unspaced(word.label) for word in rewrite.content_words)
    return 1 / max(count - 1, 1) ** 2


def _rerank_candidates(first_pass: Array, pages: PageSignals) -> Array:
    """The sorted indexes of the best hits, as many as the cost of reading their positions allows."""
    ranked = best(first_pass, MAX_CANDIDATES)
    cheap = int(pages.occurrences.take(ranked).cumsum().searchsorted(CHEAP_OCCURRENCES))
    return np.sort(ranked[: max(MIN_CANDIDATES, cheap)])


def best(scores: Array, count: int) -> Array:
    """The indexes of the highest scores, highest first. Of equal ones, the earlier goes first."""
    if not 0 < count < len(scores):
        return (-scores).argsort(kind="stable")[:count]
    indexes: Array = (scores >= np.partition(scores, -count)[-count]).nonzero()[0]
    return indexes.take((-scores.take(indexes)).argsort(kind="stable")[:count])
