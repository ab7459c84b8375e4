"""One query's search on OpenSearch."""

from collections.abc import Sequence
from dataclasses import replace

from querier.cluster.clauses import all_of, any_of, matching, passing_all, term_pattern
from querier.cluster.cluster_words import ClusterWords
from querier.cluster.live_records import ADDRESS_FIELDS, LiveRecords, address_of, count_of
from querier.cluster.record_text import DOCUMENT, RecordText
from querier.cluster.scoring import scoring
from querier.filters.conditions import FACETS, Condition
from querier.filters.facets import MOST_VALUES
from querier.query.options import Options
from querier.query.parser import And, Not, Or, QueryError
from querier.query.query_words import Word, lacking
from querier.query.rewrite import Rewrite
from querier.ranking.bm25 import idf
from querier.ranking.curated import pinned_links
from querier.ranking.hit_list import FIRST_FEW, TAIL, TAIL_OF_FIRST_FEW
from querier.ranking.scores import DECIMALS, LEAST_CANDIDATES
from querier.results.answer import Findings, Hit, Variant
from querier.results.completions import continued
from querier.results.full_text import link_to
from querier.results.hits import present, variant_of
from querier.results.snippets import Snippets
from tse_common.cluster.connection import Json
from tse_common.cluster.schema import MAX_RESULTS
from tse_common.urls import without_anchor

_PINNED = 10_000  # A score that no page reaches by its words.
_MOST_VARIANTS = 1000  # Of one page of hits.


class ClusterSearch:
    """A `Search` of the live records."""

    def __init__(self, records: LiveRecords, vocabulary: ClusterWords) -> None:
        self.vocabulary = vocabulary
        self.synonyms = records.synonyms
        self._records = records

    def find(
        self, typed: str, rewrite: Rewrite, options: Options, conditions: Sequence[Condition], places: range
    ) -> Findings:
        _check(options, places)
        is_best = options.match == "best"
        group = "family" if is_best else "document"
        links = pinned_links(self._records.pins, typed, rewrite) if is_best else []
        pins = {without_anchor(link): link.partition("#")[2] for link in links}
        allowed = self._allowed(rewrite, options)
        score = self._scoring(rewrite, options)
        wanted = self._wanted(rewrite, options, [*allowed, passing_all(conditions)], score)
        filters = [*allowed, any_of([wanted, {"terms": {"url": list(pins)}}])]
        aggregations = {"hits": self._counted(passing_all(conditions), group)}
        if options.facets:
            aggregations |= {name: self._facet(name, conditions, group) for name in FACETS}
        reply = self._records.search(
            filters,
            any_of([score, *(_pin(url, len(pins) - number) for number, url in enumerate(pins))]),
            post_filter=passing_all(conditions),
            aggs=aggregations,
            **self._page_of(places, options, group),
        )

        found = reply["hits"]["hits"]
        variants = self._variants([hit["_source"] for hit in found]) if is_best else {}
        optional = [word for word in rewrite.words if word.optional]
        hits = []
        for hit in (_hit(each, rewrite, optional) for each in found):
            if hit.url in pins:
                hit = replace(hit, pinned=True, link=link_to(hit.url, pins[hit.url]))
            hits.append(replace(hit, others=variants.get(hit.url, [])))
        facets = (
            {name: facet_counts(reply["aggregations"][name]) for name in FACETS} if options.facets else None
        )
        return Findings(hits, count_of(reply["aggregations"]["hits"]), facets)

    def closest(
        self, literal: Rewrite, loose: Rewrite, options: Options, conditions: Sequence[Condition], limit: int
    ) -> list[Hit]:
        assert literal.required
        query = And((Or(tuple(word.query for word in loose.content_words)), Not(literal.required)))
        filters = [
            *self._allowed(loose, options),
            passing_all(conditions),
            matching(query, self._records.languages),
        ]
        reply = self._records.search(
            filters, self._scoring(loose, options), **self._page_of(range(limit), options, "document")
        )
        every_word = [replace(word, filler=False) for word in literal.words]
        return [_hit(each, loose, every_word) for each in reply["hits"]["hits"]]

    def complete_word(self, earlier: Rewrite, start: str, limit: int) -> list[str]:
        parts = [word.query for word in earlier.content_words] + (
            [earlier.required] if earlier.required else []
        )
        filters = [matching(part, self._records.languages) for part in parts]
        return [
            continued(start, word.spelling)
            for word in self.vocabulary.commonest(filters, term_pattern(start) + ".*", limit)
        ]

    def _allowed(self, rewrite: Rewrite, options: Options) -> list[Json]:
        """The filters for what binds."""
        visible = {"bool": {"must_not": {"terms": {"url": list(options.hidden)}}}}
        return [visible, *([matching(rewrite.required, self._records.languages)] if rewrite.required else [])]

    def _scoring(self, rewrite: Rewrite, options: Options) -> Json:
        size = self._records.size
        value = sum(
            word.weight * idf(self.vocabulary.count(word.query), size) for word in rewrite.content_words
        )
        return scoring(rewrite, options, self._records.languages, value or 1)

    def _wanted(self, rewrite: Rewrite, options: Options, filters: Sequence[Json], score: Json) -> Json:
        """A filter for the pages with every content word, and for those with some that score well enough."""
        if not any(word.optional for word in rewrite.content_words):
            return {"match_all" if rewrite.required or options.filters else "match_none": {}}
        words = [matching(word.query, self._records.languages) for word in rewrite.content_words]
        if len(words) == 1:
            return words[0]
        has_any = any_of(matching(word.query, self._records.languages) for word in rewrite.decisive_words)
        reply = self._records.search([*filters, has_any], score, size=LEAST_CANDIDATES, _source=False)
        best = reply["hits"]["hits"]
        above_tail = [
            hit["_id"]
            for number, hit in enumerate(best)
            if hit["_score"] >= (TAIL_OF_FIRST_FEW if number < FIRST_FEW else TAIL) * best[0]["_score"]
        ]
        return any_of([all_of(words), {"ids": {"values": above_tail}}])

    def _page_of(self, places: range, options: Options, group: str) -> Json:
        order: list[object] = ["_score", "url"]
        if options.sort == "date":
            order.insert(0, {"date": "desc"})
        body = {"from": places.start, "size": len(places), "sort": order, "track_scores": True}
        return body | ({"collapse": {"field": group}} if self._records.has_twins else {})

    def _counted(self, clause: Json, group: str) -> Json:
        return {"filter": clause, "aggs": self._records.counting(group)}

    def _facet(self, name: str, conditions: Sequence[Condition], group: str) -> Json:
        """Counts the hits that each value would give in place of the facet's present filter."""
        other_filters = passing_all(each for each in conditions if each.name != name)
        return {"filter": other_filters, "aggs": {"values": label_values(self._records, name, group)}}

    def _variants(self, shown: Sequence[Json]) -> dict[str, list[Variant]]:
        """By URL: a hit's other versions in its language, and its translations in its version."""
        if not self._records.has_twins or not shown:
            return {}
        families = {"terms": {"family": [record["family"] for record in shown]}}
        members = self._records.fetch([families], _MOST_VARIANTS, ADDRESS_FIELDS)
        variants = {}
        for record in shown:
            own = address_of(record)
            others = {
                (other.language, other.version): variant_of(other)
                for other in (address_of(each) for each in members if each["family"] == record["family"])
                if (other.language == own.language) != (other.version == own.version)
            }
            variants[own.url] = list(others.values())
        return variants


def label_values(records: LiveRecords, name: str, group: str, most: int = MOST_VALUES) -> Json:
    """The aggregation that `facet_counts` reads under the name "values"."""
    return {"terms": {"field": f"labels.{name}", "size": most}, "aggs": records.counting(group)}


def facet_counts(aggregation: Json) -> dict[str, int]:
    return {bucket["key"]: count_of(bucket) for bucket in aggregation["values"]["buckets"]}


def _check(options: Options, places: range) -> None:
    if options.rank == "count" or options.explain:
        raise QueryError("Only a local index can rank by count or explain a score. Leave that option out.")
    if places.stop > MAX_RESULTS:
        raise QueryError(f"OpenSearch gives only the first {MAX_RESULTS:,} hits. Narrow the query.")


def _pin(url: str, precedence: int) -> Json:
    return {"constant_score": {"filter": {"term": {"url": url}}, "boost": _PINNED * precedence}}


def _hit(found: Json, rewrite: Rewrite, wanted: Sequence[Word]) -> Hit:
    """The hit says which of the `wanted` words it lacks."""
    text = RecordText(found["_source"])
    snippets = Snippets(text, rewrite.words, text.find)
    section = text.best_section(rewrite.content_words)
    hit = present(text, snippets, DOCUMENT, text.stored, address_of(found["_source"]), section)
    return replace(
        hit, score=round(found["_score"], DECIMALS), lacks=lacking(wanted, set(filter(text.has, wanted)))
    )
