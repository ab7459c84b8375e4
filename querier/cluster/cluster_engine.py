"""The engine for an index on OpenSearch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from querier.cluster.cluster_words import ClusterWords
from querier.cluster.live_records import ADDRESS_FIELDS, LiveRecords, address_of
from querier.cluster.record_text import DOCUMENT, RecordText
from querier.cluster.searching import ClusterSearch, facet_counts, label_values
from querier.engine import Engine, Origin, Search
from querier.filters.conditions import FACETS
from querier.results.answer import PageText
from querier.results.full_text import exported, page_text
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import Connection, Json
from tse_common.cluster.schema import MAX_RESULTS, check_format, read_feeds
from tse_common.index.addresses import Role
from tse_common.urls import resolve, without_anchor

TIMEOUT_SECONDS = 10


class ClusterEngine(Engine):
    """Each call answers from the builds that are live when it begins."""

    def __init__(self, index: ClusterIndex) -> None:
        self._connection = Connection(index, TIMEOUT_SECONDS)
        check_format(self._connection, index.name)
        self._first_feeds = read_feeds(self._connection, index.name)
        self._latest = LiveRecords(self._connection, self._first_feeds)
        self._vocabulary = ClusterWords(self._latest)

    def __len__(self) -> int:
        return self._records().size

    def page(self, url: str) -> PageText | None:
        record = self._find(url)
        if not record:
            return None
        text = RecordText(record)
        return page_text(
            text, DOCUMENT, text.stored, record["url"], url.removeprefix(without_anchor(url))[1:]
        )

    def documents(self) -> Iterator[dict[str, Any]]:
        for record in self._records().originals():
            text = RecordText(record)
            yield exported(text, DOCUMENT, text.stored, address_of(record), record["stemmer"])

    def artists(self) -> dict[str, int]:
        return self._count_labels({"artist": MAX_RESULTS})["artist"]

    def facets(self) -> dict[str, dict[str, int]]:
        return self._count_labels(dict.fromkeys(FACETS, MAX_RESULTS))

    def origins(self) -> dict[str, Origin]:
        records = self._records()
        checked_at = {feed.name: feed.checked_at for feed in records.feeds}
        origins = {
            "terms": {"field": "origin", "size": MAX_RESULTS},
            "aggs": {"feeds": {"terms": {"field": "feed"}}},
        }
        buckets = records.search([{"term": {"is_copy": False}}], aggs={"origins": origins})["aggregations"][
            "origins"
        ]
        return {
            each["key"]: Origin(
                each["doc_count"], max(checked_at[feed["key"]] for feed in each["feeds"]["buckets"])
            )
            for each in buckets["buckets"]
        }

    def facets_of(self, url: str) -> dict[str, str]:
        record = self._find(url, ADDRESS_FIELDS)
        labels = record["labels"] if record else {}
        return {name: labels[name] for name in ("lang", "version") if name in labels}

    def best_titles(self, count: int, languages: Sequence[str] = ()) -> list[str]:
        offered = [{"term": {"role": int(Role.ORIGINAL)}}, {"term": {"version_rank": 0}}]
        fields = ["own_title", "display_title"]
        reply = self._records().search(
            offered, size=count, sort=[{"pagerank": "desc"}, "url"], _source=fields
        )
        titles = (
            hit["_source"]["display_title"] or hit["_source"]["own_title"] for hit in reply["hits"]["hits"]
        )
        return list(dict.fromkeys(filter(None, titles)))

    def checked_at(self, url: str) -> float | None:
        record = self._find(url, ["feed", "credits"])
        if not record:
            return None
        feeds = {feed.name: feed for feed in self._latest.feeds}
        return 0 if record.get("credits") else feeds[record["feed"]].checked_at

    def is_stale(self) -> bool:
        return self._latest.feeds != self._first_feeds

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _searching(self) -> Iterator[Search]:
        yield ClusterSearch(self._records(), self._vocabulary)

    def _records(self) -> LiveRecords:
        feeds = read_feeds(self._connection, self._connection.index.name)
        if feeds != self._latest.feeds:
            self._latest = LiveRecords(self._connection, feeds)
            self._vocabulary = ClusterWords(self._latest)
        return self._latest

    def _find(self, link: str, fields: list[str] | bool = True) -> Json | None:
        url = without_anchor(link)
        found = self._records().fetch([{"terms": {"url": [url, resolve(url, "") or url]}}], 1, fields)
        return found[0] if found else None

    def _count_labels(self, most_values: dict[str, int]) -> dict[str, dict[str, int]]:
        records = self._records()
        aggregations = {
            name: {
                "filter": {"match_all": {}},
                "aggs": {"values": label_values(records, name, "family", most)},
            }
            for name, most in most_values.items()
        }
        reply = records.search(aggs=aggregations)["aggregations"]
        return {name: facet_counts(reply[name]) for name in most_values}
