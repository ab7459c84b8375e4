"""Adjusts scores by each page's version and role, and by the owner's boosts and pins."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from querier.filters.links import targets
from querier.query.alternatives import Synonyms
from querier.query.rewrite import Rewrite
from querier.ranking.scores import Ranking
from querier.storage.addresses import Addresses
from querier.storage.view import View
from tse_common.arrays import Array
from tse_common.index.addresses import Role
from tse_common.index.recipe import Curation
from tse_common.text.words import text_key

OLD_VERSION = 0.8  # The factor for the score of a page that is not in the current version.
ROLE_FACTORS = {
    Role.ORIGINAL: 1,
    Role.CONTENTS: 0.9,
    Role.REPEAT: 0.5,
    Role.UNTRANSLATED: 0.9,
    Role.CHANGES: 0.6,
}
_FACTORS = np.array([ROLE_FACTORS[role] for role in Role])
JUST_BELOW = 0.99


def demote(addresses: Addresses, ranking: Ranking, shown: Array, lacking: Array, named: Array) -> None:
    """Lowers the scores of old versions and of repeats. Each array has an item for each hit.

    A repeat goes below every original that is `lacking` no more of the query's words. A hit that is `named`,
    whose title is the query, counts as an original, unless an original has that title too.
    """
    roles, ranks = addresses.columns.roles.take(shown), addresses.columns.version_ranks.take(shown)
    if not (roles.any() or ranks.any()):
        return
    if Role.ORIGINAL not in roles[named].tolist():
        roles[named] = Role.ORIGINAL.value
    scores = ranking.scores * _FACTORS.take(roles)
    if ranks.any():  # Older versions lose a little more, which puts equal ones in order.
        scores *= np.where(ranks > 0, OLD_VERSION - 0.001 * np.log1p(ranks), 1)

    repeats = roles == Role.REPEAT.value
    for level in set(lacking[repeats].tolist()):
        lowered = repeats & (lacking == level)
        ceiling = JUST_BELOW * scores[~repeats & (lacking <= level)].min(initial=np.inf)
        highest = scores[lowered].max()
        if highest > ceiling > 0:
            scores[lowered] *= ceiling / highest
    ranking.rescore("demotion", scores)


def pins_by_key(curation: Curation) -> dict[str, list[str]]:
    return {text_key(query): links for query, links in curation.pins.items()}


def pinned_links(pins: Mapping[str, list[str]], typed: str, rewrite: Rewrite) -> list[str]:
    """A pin applies to the query as typed, as corrected, or without its stop words and filters."""
    if not pins:
        return []
    bare = [" ".join(word.label for word in words) for words in (rewrite.words, rewrite.content_words)]
    return next((pins[key] for key in map(text_key, [typed, rewrite.line, *bare]) if key in pins), [])


class Curated:
    """The owner's synonyms, pins and boosts, for one view."""

    def __init__(self, view: View) -> None:
        self.synonyms = Synonyms(view.curation.synonyms, view.languages)
        self.pins_by_key = pins_by_key(view.curation)
        self._boosts = view.curation.boosts
        self._addresses = view.addresses

    def pins(self, typed: str, rewrite: Rewrite) -> dict[int, str]:
        return self.resolve(pinned_links(self.pins_by_key, typed, rewrite))

    def resolve(self, links: Sequence[str]) -> dict[int, str]:
        """The addresses that pinned links lead to, in order, each with the fragment that its link names."""
        pinned: dict[int, str] = {}
        for link in links:
            for url, fragment in targets(link):
                if (address := self._addresses.find(url, by_owner=True)) is not None:
                    pinned.setdefault(address, fragment)
                    break
        return pinned

    def adjust(self, ranking: Ranking, shown: Array, pins: Sequence[int]) -> None:
        """Applies the boosts, and puts the pinned addresses first."""
        if self._boosts:
            ranking.rescore("boost", ranking.scores * self.boosts[shown])
        if pins and len(shown):
            scores = ranking.scores.copy()
            for address in reversed(pins):
                scores[shown == address] = scores.max() + 1
            ranking.rescore("pin", scores)

    @cached_property
    def boosts(self) -> Array:
        """[address] -> the factor for its score"""
        urls = self._addresses.indexed_urls()
        factors = np.ones(len(urls))
        for pattern, factor in self._boosts.items():
            factors[[bool(match) for match in map(re.compile(pattern).search, urls)]] *= factor
        return factors
