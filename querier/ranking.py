"""The order of the hits: a weighted sum of signals. `docs/ranking.md` says what each is worth."""

from dataclasses import dataclass

import numpy as np

from querier.keywords import keywords
from querier.parser import Query
from querier.postings import Lookup
from querier.signals import Signals
from tse_common.tables import Array, key_of
from tse_common.words import text_key

# One set for every site.
WEIGHTS = {
    "page": 0.5,
    "section": 1.0,
    "title": 0.5,
    "heading": 1.0,
    "name": 1.5,
    "link label": 2.0,
    "links": 0.25,
    "nearness": 0.25,
    "pagerank": 1.0,
}

# Positions are read for the best hits only: at least this many, and more while they are cheap.
LEAST_CANDIDATES = 50
MOST_CANDIDATES = 500
CHEAP_OCCURRENCES = 2_000
DECIMALS = 4  # Scores that look the same are the same.


@dataclass(frozen=True)
class Ranking:
    """Each array has a place for each hit."""

    documents: Array  # In the index's order, which settles ties.
    shares: dict[str, Array]  # What each signal adds to the score.
    sections: Array  # The span to show.

    @property
    def scores(self) -> Array:
        return np.round(sum(self.shares.values()), DECIMALS)


def rank_by_relevance(lookup: Lookup, query: Query, line: str, found: Array) -> Ranking:
    index, hits = lookup.index, np.flatnonzero(found)
    sections = index.first_spans[hits]
    if not len(hits):
        return Ranking(hits, {"page": np.zeros(0)}, sections)
    signals = Signals(lookup, keywords(query), hits)
    shares = {name: WEIGHTS[name] * values for name, values in signals.from_counts.items()}
    # 2 where the query is the whole title, and 1 where it is the title less its number and the site's name.
    is_title = np.max((index.title_keys[:, hits] == key_of(text_key(line))) * [[2], [1]], axis=0)

    promising = best(
        sum(shares.values()) + signals.labels_holding(hits) / 2 + np.where(is_title, np.inf, 0),
        MOST_CANDIDATES,
    )
    affordable = int(signals.occurrences[promising].cumsum().searchsorted(CHEAP_OCCURRENCES))
    candidates = np.sort(promising[: max(LEAST_CANDIDATES, affordable)])
    from_positions, sections[candidates] = signals.from_positions(hits[candidates])
    for name, values in from_positions.items():
        shares[name] = np.zeros(len(hits))
        shares[name][candidates] = WEIGHTS[name] * values
    if is_title.any():
        shares["whole title"] = is_title * np.max(sum(shares.values()))
    return Ranking(hits, shares, sections)


def best(scores: Array, count: int) -> Array:
    """The places of the highest scores, highest first. Of equal ones, the earlier goes first."""
    places = np.arange(len(scores))
    if 0 < count < len(scores):
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.argsort(-scores[places], kind="stable")[:count]]
