"""A query's hits and their scores: choosing, then scoring, then demoting."""

from collections.abc import Mapping, Sequence
from functools import partial

from querier.filters.conditions import Condition
from querier.meaning.similarity import Meaning
from querier.query.options import Options
from querier.query.parser import Or, Query
from querier.query.rewrite import Rewrite
from querier.ranking.adjusting import demote
from querier.ranking.blending import Blend, Passage, suits_meaning
from querier.ranking.scores import Ranking, match_strengths, rank_by_relevance
from querier.retrieval.choosing import Chooser
from querier.retrieval.matching import Matcher
from querier.storage.sets import contains
from tse_common.arrays import Array

LONGEST_TAG = 2  # Words. A list with so short a title is most often that of a tag or an author.


class HitList:
    """The hits of one rewritten query, in order of document."""

    def __init__(
        self,
        matcher: Matcher,
        rewrite: Rewrite,
        options: Options,
        conditions: Sequence[Condition],
        pins: Mapping[int, str],
        meaning: Meaning | None,
    ) -> None:
        self._rewrite = rewrite
        self._meaning = meaning if meaning and suits_meaning(rewrite) else None
        self._blends: dict[bytes, Blend] = {}
        semantic = (lambda documents: self._blend(documents).passages) if self._meaning else None
        strength = partial(match_strengths, matcher, rewrite)
        self.chooser = chooser = Chooser(matcher, rewrite, options, strength, pins, semantic)
        self.addresses = shown = chooser.choose(conditions)  # [hit] -> the address under which it is shown
        self.passages: Mapping[int, Passage] = {}  # Of the hits by meaning, by document.

        addresses = matcher.view.addresses
        documents = addresses.documents.take(shown)
        if options.rank == "count":
            counts = matcher.count_scores(_counted_query(rewrite), documents)
            self.ranking = Ranking(documents, counts, {"count": counts})
            return
        self.ranking = ranking = rank_by_relevance(matcher, rewrite, documents, options.explain)
        if self._meaning:
            blend = self._blend(addresses.to_documents(chooser.allowed(conditions)))
            blend.mix(ranking, contains(chooser.matching, shown))
            self.passages = blend.passages
        may_be_tag = options.match == "best" and len(rewrite.words) <= LONGEST_TAG
        demote(addresses, ranking, shown, chooser.lacking(documents), ranking.named & (not may_be_tag))

    def _blend(self, documents: Array) -> Blend:
        """The search by meaning among a set of documents. Many values of facets ask for the same set."""
        assert self._meaning
        if (key := documents.tobytes()) not in self._blends:
            self._blends[key] = Blend(self._meaning, self._rewrite, documents)
        return self._blends[key]


def _counted_query(rewrite: Rewrite) -> Query:
    if rewrite.required is None or any(word.optional for word in rewrite.words):
        return Or(tuple(word.text for word in rewrite.words))
    return rewrite.required
