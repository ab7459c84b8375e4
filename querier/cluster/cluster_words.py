"""The words of an index on OpenSearch, for spelling, completion and the rewriting of queries."""

from collections.abc import Sequence
from functools import lru_cache

from querier.cluster.clauses import escaped, passing, term
from querier.cluster.live_records import LiveRecords
from querier.filters.conditions import DATE_FILTERS, query_filter
from querier.query.parser import Text
from querier.query.vocabulary import SiteWord
from querier.storage.terms import within_edits
from tse_common.cluster.connection import Json
from tse_common.cluster.terms import exact_term

_CACHE_SIZE = 2**14  # The caches last until a build goes live.
_MAX_EDITS = 2  # That OpenSearch can look for.
_MAX_COMPARED = 400
_SAMPLED = 200  # Records of each shard, to take completions from.
_SUGGESTER = {
    "field": "words", "size": 30, "suggest_mode": "always", "accuracy": 0.3,
    "prefix_length": 0, "min_word_length": 3, "max_term_freq": 1000,
}  # fmt: skip


class ClusterWords:
    """A `Vocabulary` of the live records."""

    def __init__(self, records: LiveRecords) -> None:
        self._records = records
        self.languages: Sequence[str] = records.languages
        self.has = lru_cache(_CACHE_SIZE)(lambda word: self._exists(term("words", exact_term(word))))
        self.count = lru_cache(_CACHE_SIZE)(lambda query: records.count([records.matching(query)]))

    def prominence(self, text: Text) -> int:
        """OpenSearch counts records, not occurrences, so a word that is on a page at all is trusted."""
        return 2 * self.count(text)

    def similar(self, word: str, edits: int, unfinished: bool) -> list[SiteWord]:
        typed = exact_term(word)
        if unfinished:
            found = self.starting_with(typed[:2], _MAX_COMPARED)
        else:
            suggester = {"text": typed, "term": _SUGGESTER | {"max_edits": min(edits, _MAX_EDITS)}}
            entries = self._records.search(suggest={"similar": suggester})["suggest"]["similar"]
            # The suggester ignores filters, so its words are counted again in the records that may be seen.
            words = [each["text"] for entry in entries for each in entry["options"]]
            counts = {"terms": {"field": "words", "include": words, "size": len(words)}}
            found = (
                _site_words(self._records.aggregate(counts, [{"terms": {"words": words}}])) if words else []
            )
        spellings = [each.spelling for each in found]
        return [found[index] for index in within_edits(typed, spellings, edits, unfinished)]

    def containing(self, part: str, limit: int) -> list[SiteWord]:
        return self._commonest(f"[^-_.:']*{escaped(exact_term(part))}[^-_.:']*", limit)

    def starting_with(self, start: str, limit: int, filters: Sequence[Json] = ()) -> list[SiteWord]:
        return self._commonest(f"{escaped(exact_term(start))}.*", limit, filters)

    def is_filter(self, name: str, value: str) -> bool:
        wanted = query_filter(name, value, self._records.field_names)
        if wanted is None:
            return False
        return self._exists({"exists": {"field": "date"}} if wanted.name in DATE_FILTERS else passing(wanted))

    def _commonest(self, pattern: str, limit: int, filters: Sequence[Json] = ()) -> list[SiteWord]:
        """The words that match a regular expression, by how many records that pass the filters have them."""
        words = {"terms": {"field": "words", "include": pattern, "size": limit}}
        sample = {"sampler": {"shard_size": _SAMPLED}, "aggs": {"words": words}}
        return _site_words(
            self._records.aggregate(sample, [*filters, {"regexp": {"words": pattern}}])["words"]
        )

    def _exists(self, clause: Json) -> bool:
        return bool(self._records.search([clause], track_total_hits=1)["hits"]["total"]["value"])


def _site_words(aggregation: Json) -> list[SiteWord]:
    return [SiteWord(each["key"], each["doc_count"]) for each in aggregation["buckets"]]
