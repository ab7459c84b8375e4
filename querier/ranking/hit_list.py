"""A query's hits and their scores, in three steps: choosing, scoring and adjusting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from querier.filters.conditions import Condition
from querier.meaning.similarity import Meaning
from querier.query.options import Options
from querier.query.parser import Or
from querier.query.rewrite import Rewrite
from querier.ranking.adjusting import Curated, demoted
from querier.ranking.blending import Blend, Passage, suits_meaning
from querier.ranking.scores import Ranking, match_strengths, rank_by_relevance
from querier.retrieval.choosing import Chooser
from querier.retrieval.facets import count_facets
from querier.retrieval.matching import Matcher
from querier.storage.sets import contains
from tse_common.arrays import Array

LONGEST_TAG = 2  # Words. A list with so short a title is most often that of a tag or an author.


@dataclass(frozen=True)
class HitList:
    ranking: Ranking
    addresses: Array  # [hit] -> the address under which it is shown
    pins: Mapping[int, str] = field(default_factory=dict)  # The pinned addresses, and their fragments.
    passages: Mapping[int, Passage] = field(default_factory=dict)  # Of the hits by meaning, by document.

    def __len__(self) -> int:
        return len(self.addresses)


class HitFinder:
    """Finds the hits of one rewritten query."""

    def __init__(
        self,
        matcher: Matcher,
        rewrite: Rewrite,
        options: Options,
        curated: Curated | None = None,
        meaning: Meaning | None = None,
        typed: str = "",
    ) -> None:
        """`curated` brings the boosts, and the pins for the line as it was `typed`."""
        self._matcher = matcher
        self._addresses = matcher.view.addresses
        self._rewrite = rewrite
        self._options = options
        self._curated = curated
        self._pins = curated.pins(typed, rewrite) if curated and typed else {}
        self._meaning = meaning if suits_meaning(rewrite) else None
        self._blends: dict[bytes, Blend] = {}
        self._chooser = Chooser(
            matcher,
            rewrite,
            options,
            partial(match_strengths, matcher, rewrite),
            self._pins,
            (lambda documents: self._blend(documents).passages) if self._meaning else None,
        )

    def find(self, conditions: Sequence[Condition]) -> HitList:
        shown = self._chooser.choose(conditions)
        documents = self._addresses.documents[shown]
        if self._options.rank == "count":
            return HitList(self._scored_by_count(documents), shown)
        ranking = rank_by_relevance(self._matcher, self._rewrite, documents)
        passages = {}
        if self._meaning:
            blend = self._blend(self._addresses.to_documents(self._chooser.allowed(conditions)))
            ranking = blend.mixed(ranking, contains(self._chooser.matching, shown))
            passages = blend.passages
        return HitList(self._adjusted(ranking, shown), shown, self._pins, passages)

    def facets(self, conditions: Sequence[Condition]) -> dict[str, dict[str, int]]:
        return count_facets(self._addresses, self._chooser.matching, conditions, self._chooser.choose)

    def _scored_by_count(self, documents: Array) -> Ranking:
        rewrite = self._rewrite
        query = rewrite.required
        if query is None or any(word.optional for word in rewrite.words):
            query = Or(tuple(word.text for word in rewrite.words))
        return Ranking.of(documents, "count", self._matcher.count_scores(query, documents))

    def _adjusted(self, ranking: Ranking, shown: Array) -> Ranking:
        may_be_tag = self._options.match == "best" and len(self._rewrite.words) <= LONGEST_TAG
        lacking = self._chooser.lacking(ranking.documents)
        ranking = demoted(self._addresses, ranking, shown, lacking, ranking.named & (not may_be_tag))
        return self._curated.adjusted(ranking, shown, list(self._pins)) if self._curated else ranking

    def _blend(self, documents: Array) -> Blend:
        """The search by meaning among a set of documents. Many values of facets ask for the same set."""
        assert self._meaning
        if (key := documents.tobytes()) not in self._blends:
            self._blends[key] = Blend(self._meaning, self._rewrite, documents)
        return self._blends[key]
