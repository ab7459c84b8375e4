"""The engine for an index on OpenSearch."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from querier.cluster.clauses import passing, term
from querier.cluster.facets import count_facets
from querier.cluster.live_records import ADDRESS_FIELDS, ORIGINAL, LiveRecords, address_of
from querier.cluster.record_text import stored_page
from querier.cluster.searching import ClusterSearch
from querier.engine import Engine, Indexed, Origin, Search
from querier.filters.conditions import Condition
from querier.results.full_text import StoredPage
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import Connection
from tse_common.cluster.schema import MAX_RESULTS, Feed, foreign_index, read_feeds
from tse_common.index.addresses import Role
from tse_common.readers import ANONYMOUS, OWNER, Reader

TIMEOUT_SECONDS = 10
_MAX_VIEWS = 8  # That are cached, each with its counts of words.


class _OpenIndex:
    """What the engines of one index's readers share."""

    def __init__(self, index: ClusterIndex) -> None:
        self.connection = Connection(index, TIMEOUT_SECONDS)
        self.first_feeds = self.feeds = read_feeds(self.connection)
        if not self.feeds:
            raise foreign_index(index)
        self._views = lru_cache(_MAX_VIEWS)(self._view)

    def search_for(self, reader: Reader, hidden: frozenset[str]) -> ClusterSearch:
        """From the builds that are live now. A reader has all of an index, or none of it."""
        feeds = read_feeds(self.connection)
        if feeds != self.feeds:
            self.feeds = feeds
            self._views.cache_clear()
        return self._views(_admits(feeds, reader), hidden)

    def _view(self, is_admitted: bool, hidden: frozenset[str]) -> ClusterSearch:
        return ClusterSearch(LiveRecords(self.connection, self.feeds if is_admitted else [], hidden))


class ClusterEngine(Engine):
    """Each call answers from the builds that are live when it begins."""

    def __init__(
        self, source: ClusterIndex | _OpenIndex, reader: Reader = OWNER, hidden: Collection[str] = ()
    ) -> None:
        self._open = source if isinstance(source, _OpenIndex) else _OpenIndex(source)
        self._reader = reader
        self._hidden = frozenset(hidden)

    def for_reader(self, reader: Reader, hidden: Collection[str] = ()) -> "ClusterEngine":
        return ClusterEngine(self._open, reader, hidden)

    def has_private_pages(self) -> bool:
        return not _admits(self._open.feeds, ANONYMOUS)

    def __len__(self) -> int:
        return self._records().size

    def artists(self) -> dict[str, int]:
        artists = self._records().aggregate({"terms": {"field": "labels.artist", "size": MAX_RESULTS}})
        return {each["key"]: each["doc_count"] for each in artists["buckets"]}

    def facets(self) -> dict[str, dict[str, int]]:
        return count_facets(self._records(), [], [], "family")

    def origins(self) -> dict[str, Origin]:
        records = self._records()
        checked_at = {feed.name: feed.checked_at for feed in records.feeds}
        feeds = {"feeds": {"terms": {"field": "feed"}}}
        by_origin = {"terms": {"field": "origin", "size": MAX_RESULTS}, "aggs": feeds}
        origins = {}
        for each in records.aggregate(by_origin, [ORIGINAL])["buckets"]:
            latest = max(checked_at[feed["key"]] for feed in each["feeds"]["buckets"])
            origins[each["key"]] = Origin(each["doc_count"], latest)
        return origins

    def best_titles(self, count: int, languages: Sequence[str] = ()) -> list[str]:
        records = self._records()
        offered = [{"bool": {"must_not": term("role", int(Role.REPEAT))}}, term("version_rank", 0)]
        primary = dict.fromkeys(tag.replace("_", "-").partition("-")[0] for tag in languages)
        fields = ["own_title", "display_title"]
        for language in [*([passing(Condition("lang", tag))] for tag in primary), []]:
            if found := records.fetch(offered + language, count, fields, first={"pagerank": "desc"}):
                break
        titles = (each["display_title"] or each["own_title"] for each in found)
        return list(dict.fromkeys(filter(None, titles)))

    def is_stale(self) -> bool:
        return self._open.feeds != self._open.first_feeds

    def close(self) -> None:
        self._open.connection.close()

    @contextmanager
    def _searching(self) -> Iterator[Search]:
        yield self._open.search_for(self._reader, self._hidden)

    def _indexed(self, url: str) -> Indexed | None:
        records = self._records()
        for record in records.fetch([term("url", url)], 1, [*ADDRESS_FIELDS, "feed", "credits"]):
            checked_at = next(feed.checked_at for feed in records.feeds if feed.name == record["feed"])
            is_public = _admits(records.feeds, ANONYMOUS)
            return Indexed(address_of(record), 0 if record.get("credits") else checked_at, is_public)
        return None

    def _stored_page(self, url: str) -> StoredPage | None:
        return next(map(stored_page, self._records().fetch([term("url", url)], 1)), None)

    def _stored_pages(self) -> Iterator[StoredPage]:
        return map(stored_page, self._records().originals())

    def _records(self) -> LiveRecords:
        return self._open.search_for(self._reader, self._hidden).records


def _admits(feeds: Sequence[Feed], reader: Reader) -> bool:
    return all(reader.may_read(feed.access) for feed in feeds)
