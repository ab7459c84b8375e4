"""OpenSearch's answers to what rewriting asks."""

from collections.abc import Sequence
from functools import lru_cache

from querier.cluster.clauses import matching, passing, term_pattern
from querier.cluster.live_records import LiveRecords
from querier.filters.conditions import DATE_FILTERS, query_filter
from querier.query.parser import Query, Text
from querier.query.vocabulary import SiteWord
from querier.storage.terms import within_edits
from tse_common.cluster.connection import Json
from tse_common.cluster.terms import exact_term

_REMEMBERED = 2**14  # Answers. They hold until a build goes live.
_MOST_EDITS = 2  # That OpenSearch can look for.
_MOST_COMPARED = 400
_SAMPLED = 200  # Records of each shard, to take completions from.


class ClusterWords:
    """A `Vocabulary` of the live records."""

    def __init__(self, records: LiveRecords) -> None:
        self._records = records
        self.languages: Sequence[str] = records.languages
        self.has = lru_cache(_REMEMBERED)(self._has)
        self.count = lru_cache(_REMEMBERED)(self._count)

    def prominence(self, text: Text) -> int:
        """OpenSearch counts records, not occurrences, so a word that is on a page at all is trusted."""
        return 2 * self.count(text)

    def similar(self, word: str, edits: int, unfinished: bool) -> list[SiteWord]:
        term = exact_term(word)
        if unfinished:
            found = self.commonest([], term_pattern(term[:2]) + ".*", _MOST_COMPARED)
        else:
            options = {
                "field": "words",
                "max_edits": min(edits, _MOST_EDITS),
                "prefix_length": 0,
                "min_word_length": 3,
            }
            options |= {"size": 30, "suggest_mode": "always", "accuracy": 0.3, "max_term_freq": 1000}
            reply = self._records.search(suggest={"similar": {"text": term, "term": options}})
            # The suggester ignores filters, so its words are counted again in the records that may be seen.
            suggested = [each["text"] for entry in reply["suggest"]["similar"] for each in entry["options"]]
            found = self._counted(suggested) if suggested else []
        return [
            found[index] for index in within_edits(term, [each.spelling for each in found], edits, unfinished)
        ]

    def containing(self, part: str, limit: int) -> list[SiteWord]:
        return self.commonest([], f"[^-_.:']*{term_pattern(part)}[^-_.:']*", limit)

    def commonest(self, filters: Sequence[Json], pattern: str, limit: int) -> list[SiteWord]:
        """The words that match a regular expression, by how many records that pass the filters have them."""
        words = {"terms": {"field": "words", "include": pattern, "size": limit}}
        sample = {"sampler": {"shard_size": _SAMPLED}, "aggs": {"words": words}}
        reply = self._records.search([*filters, {"regexp": {"words": pattern}}], aggs={"sample": sample})
        return _site_words(reply["aggregations"]["sample"])

    def _has(self, word: str) -> bool:
        return self._exists({"term": {"words": exact_term(word)}})

    def _count(self, query: Query) -> int:
        return self._records.count([matching(query, self.languages)])

    def is_filter(self, name: str, value: str) -> bool:
        wanted = query_filter(name, value, self._records.field_names)
        if wanted is None:
            return False
        return self._exists({"exists": {"field": "date"}} if wanted.name in DATE_FILTERS else passing(wanted))

    def _counted(self, terms: list[str]) -> list[SiteWord]:
        words = {"terms": {"field": "words", "include": terms, "size": len(terms)}}
        reply = self._records.search([{"terms": {"words": terms}}], aggs={"words": words})
        return _site_words(reply["aggregations"])

    def _exists(self, clause: Json) -> bool:
        return bool(self._records.search([clause], track_total_hits=1)["hits"]["total"]["value"])


def _site_words(aggregations: Json) -> list[SiteWord]:
    return [SiteWord(each["key"], each["doc_count"]) for each in aggregations["words"]["buckets"]]
