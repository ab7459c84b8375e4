"""Searches an index on OpenSearch, and makes hits of its records."""

from collections.abc import Sequence
from functools import cache

from querier.cluster.clauses import all_of, any_of, passing_all, term
from querier.cluster.cluster_words import ClusterWords
from querier.cluster.facets import count_facets
from querier.cluster.live_records import ADDRESS_FIELDS, LiveRecords, address_of, count_of
from querier.cluster.record_text import DOCUMENT, RecordText, stored_page
from querier.cluster.scoring import constant, scoring
from querier.engine import Request
from querier.query.options import Options
from querier.query.parser import QueryError
from querier.query.query_words import lacking
from querier.query.rewrite import Rewrite
from querier.ranking.adjusting import pinned_links
from querier.ranking.bm25 import idf
from querier.ranking.ordering import lists_an_album
from querier.ranking.scores import DECIMALS
from querier.ranking.sections import SectionRanker
from querier.results.answer import Findings, Hit, Variant
from querier.results.hits import Match, make_hit, quotable_sections, variant_of
from querier.results.snippets import Snippets
from querier.retrieval.choosing import FIRST_FEW, MAX_PARTIAL_MATCHES, TAIL, TAIL_OF_FIRST_FEW
from querier.storage.addresses import Address
from tse_common.cluster.connection import Json
from tse_common.cluster.schema import MAX_RESULTS
from tse_common.urls import without_anchor

_PINNED = 10_000  # A score that no page reaches by its words.
_MAX_VARIANTS = 1000  # Of one page of hits.


class ClusterSearch:
    """A `Search` of the live records."""

    def __init__(self, records: LiveRecords) -> None:
        self.vocabulary = ClusterWords(records)
        self.synonyms = records.synonyms
        self.field_names = records.field_names
        self.records = records

    def find(self, request: Request) -> Findings:
        typed, rewrite, options, conditions, ranks, _ = request
        _check(options, ranks)
        records, is_best = self.records, options.match == "best"
        group = "family" if is_best else "document"
        links = pinned_links(records.pins, typed, rewrite) if is_best and typed else []
        pins = {without_anchor(link): link.partition("#")[2] for link in links}
        required = [records.matching(rewrite.required)] if rewrite.required else []
        pinned = [constant(term("url", url), _PINNED * rank) for rank, url in enumerate(reversed(pins), 1)]
        counts = ((word.weight, self.vocabulary.count(word.query)) for word in rewrite.content_words)
        value = sum(weight * idf(count, records.size) for weight, count in counts)
        score = scoring(rewrite, options, records.languages, value or 1)

        def hit_filters(filters: Sequence[Json]) -> list[Json]:
            """Selects the hits. Its partial matches are the best of those that pass `filters`."""
            chosen = self._chosen(rewrite, options, filters, score)
            return [*required, any_of([chosen, {"terms": {"url": list(pins)}}])]

        def search(filters: Sequence[Json]) -> Json:
            return records.search(
                [*filters, passing_all(conditions)],
                any_of([score, *pinned]),
                aggs={
                    "hits": {"filter": {"match_all": {}}, "aggs": records.counting(group)},
                    "dated": {"filter": {"exists": {"field": "date"}}},
                },
                **self._page_of(ranks, options, group, lists_an_album(rewrite, conditions)),
            )

        # Partial matches are chosen without the filters, so that a facet's count is what a click gives.
        unfiltered = hit_filters(required)
        reply = search(unfiltered)
        if conditions and is_best and not count_of(reply["aggregations"]["hits"]):
            reply = search(hit_filters([*required, passing_all(conditions)]))

        found = reply["hits"]["hits"]
        members = []  # Of the families of the hits.
        if is_best and records.needs_collapsing and found:
            families = {"terms": {"family": [hit["_source"]["family"] for hit in found]}}
            members = records.fetch([families], _MAX_VARIANTS, ADDRESS_FIELDS)
        return Findings(
            [self._hit(each, request, pins, members) for each in found],
            count_of(reply["aggregations"]["hits"]),
            count_facets(records, unfiltered, conditions, group) if options.facets else None,
            reply["aggregations"]["dated"]["doc_count"] > 0,
        )

    def complete_word(self, earlier: Rewrite, start: str, limit: int) -> list[str]:
        parts = [*(word.query for word in earlier.content_words), earlier.required]
        filters = [self.records.matching(part) for part in parts if part]
        return [word.spelling for word in self.vocabulary.starting_with(start, limit, filters)]

    def _hit(self, found: Json, request: Request, pins: dict[str, str], members: list[Json]) -> Hit:
        _, rewrite, options, _, _, wanted = request
        page = stored_page(found["_source"])
        text = RecordText(page)
        find = cache(text.find)
        sections = quotable_sections(text.places.sections(DOCUMENT), page.stored)
        ranker = SectionRanker(text.places, rewrite, self.vocabulary, self.records.size, find)
        family = [address_of(each) for each in members if each["family"] == found["_source"]["family"]]
        (best,) = ranker.best([DOCUMENT], [sections])
        return make_hit(
            Snippets(text, rewrite.words, find),
            Match(DOCUMENT, page.stored, page.address, best, pin=pins.get(page.address.url)),
            options.match == "best",
            score=round(found["_score"], DECIMALS),
            lacks=lacking(wanted, set(filter(text.has, wanted))),
            others=_others(page.address, family),
        )

    def _chosen(self, rewrite: Rewrite, options: Options, filters: Sequence[Json], score: Json) -> Json:
        """A filter for the pages with every content word, and for those with some that score well enough."""
        if not any(word.optional for word in rewrite.content_words):
            return {"match_all" if rewrite.required or options.filters else "match_none": {}}
        words = [self.records.matching(word.query) for word in rewrite.content_words]
        has_any = any_of(self.records.matching(word.query) for word in rewrite.decisive_words)
        if len(words) == 1 or options.match != "best":
            return has_any
        reply = self.records.search([*filters, has_any], score, size=MAX_PARTIAL_MATCHES, _source=False)
        best = reply["hits"]["hits"]
        above_tail = [
            hit["_id"]
            for rank, hit in enumerate(best)
            if hit["_score"] >= (TAIL_OF_FIRST_FEW if rank < FIRST_FEW else TAIL) * best[0]["_score"]
        ]
        return any_of([all_of(words), {"ids": {"values": above_tail}}])

    def _page_of(self, ranks: range, options: Options, group: str, is_album: bool) -> Json:
        order: list[object] = ["_score", "url"]
        if options.sort == "date":
            order = [{"date": "desc"}, *order]
        elif is_album:
            order = ["labels.album", {"track_number": {"unmapped_type": "integer"}}, *order]
        body = {"from": ranks.start, "size": len(ranks), "sort": order, "track_scores": True}
        return body | ({"collapse": {"field": group}} if self.records.needs_collapsing else {})


def _others(shown: Address, family: Sequence[Address]) -> list[Variant]:
    """As `querier.filters.families.others`. The family is in order of version."""
    versions: dict[str, Address] = {}
    languages: dict[str, Address] = {}
    for member in family:
        if member.language == shown.language and member.version != shown.version:
            versions.setdefault(member.version, member)
    for member in sorted(family, key=lambda member: member.version != shown.version):
        if member.language != shown.language:
            languages.setdefault(member.language, member)
    return list(map(variant_of, [*versions.values(), *languages.values()]))


def _check(options: Options, ranks: range) -> None:
    if options.rank == "count" or options.explain:
        raise QueryError("Only a local index can rank by count or explain a score. Leave that option out.")
    if ranks.stop > MAX_RESULTS:
        raise QueryError(f"OpenSearch gives only the first {MAX_RESULTS:,} hits. Narrow the query.")
