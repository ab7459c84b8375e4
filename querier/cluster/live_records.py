"""One reader's view of an index on OpenSearch: the live records that they may see, at one moment."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from querier.cluster.clauses import all_of, any_of, matching, term
from querier.query.alternatives import Synonyms
from querier.query.parser import Query, QueryError
from querier.ranking.adjusting import pins_by_key
from querier.storage.addresses import Address
from tse_common.cluster.connection import ClusterError, Connection, Json
from tse_common.cluster.schema import Feed
from tse_common.index.addresses import iso_day
from tse_common.index.fields import BUILT_IN_FIELDS, SINGLE_FIELDS
from tse_common.index.recipe import Curation

ADDRESS_FIELDS = ["url", "page", "labels", "fields", "date", "family", "version_rank"]
ORIGINAL = term("is_copy", False)
_EXACT_UP_TO = 40_000  # OpenSearch estimates a larger count of different values.


class LiveRecords:
    def __init__(self, connection: Connection, feeds: Sequence[Feed], hidden: Collection[str]) -> None:
        self.feeds = feeds
        self._hidden = hidden
        names = dict.fromkeys(name for feed in feeds for name in feed.fields)
        self.field_names = list(names or BUILT_IN_FIELDS)
        largest_first = sorted(feeds, key=lambda feed: -feed.documents)
        self.languages = list(dict.fromkeys(each for feed in largest_first for each in feed.languages))
        # Two page directories may hold the same URL.
        self.needs_collapsing = len(feeds) > 1 or any(feed.has_twins for feed in feeds)
        curations = [Curation(**feed.recipe["curation"]) for feed in feeds]
        self.synonyms = Synonyms([group for each in curations for group in each.synonyms], self.languages)
        self.pins = {query: urls for each in curations for query, urls in pins_by_key(each).items()}
        self._connection = connection
        builds = any_of(
            all_of([term("feed", each.name), {"range": {"build": {"lte": each.build}}}]) for each in feeds
        )
        replaced = [key for feed in feeds for key in feed.replaced]
        excluded = [{"ids": {"values": replaced}}, {"terms": {"url": list(hidden)}}]
        self._live = {"bool": {"filter": builds, "must_not": excluded}}

    @cached_property
    def size(self) -> int:
        """In documents."""
        return self.count([]) if self._hidden else sum(feed.documents for feed in self.feeds)

    def matching(self, query: Query) -> Json:
        return matching(query, self.languages)

    def count(self, filters: Sequence[Json]) -> int:
        """How many documents pass the filters."""
        reply = self.search([*filters, ORIGINAL], track_total_hits=True)
        return int(reply["hits"]["total"]["value"])

    def search(self, filters: Sequence[Json] = (), scoring: Json | None = None, **body: object) -> Json:
        """Searches the live records that pass the filters. It gives no hits unless `size` asks for some."""
        query = {"bool": {"filter": [self._live, *filters], "must": [scoring] if scoring else []}}
        try:
            return self._connection.search({"query": query, "size": 0} | body)
        except ClusterError as error:
            if error.kind.startswith(("too_many_", "too_complex_")):
                raise QueryError("The query is too long for OpenSearch. Use fewer words.") from error
            raise

    def aggregate(self, aggregation: Json, filters: Sequence[Json] = ()) -> Json:
        return dict(self.search(filters, aggs={"only": aggregation})["aggregations"]["only"])

    def fetch(
        self,
        filters: Sequence[Json],
        size: int,
        fields: Sequence[str] | bool = True,
        first: object = "version_rank",
    ) -> list[Json]:
        """Some records that pass the filters, sorted by the `first` key and then by URL."""
        reply = self.search(filters, size=size, sort=[first, "url"], _source=fields)
        return [hit["_source"] for hit in reply["hits"]["hits"]]

    def originals(self) -> Iterator[Json]:
        body = {"query": all_of([self._live, ORIGINAL]), "sort": ["feed", "url"]}
        return (hit["_source"] for hit in self._connection.scan(body))

    def counting(self, group: str) -> Json:
        """The aggregations that `count_of` reads, where records of one `group` count once."""
        cardinality = {"cardinality": {"field": group, "precision_threshold": _EXACT_UP_TO}}
        return {"distinct": cardinality} if self.needs_collapsing else {}


def count_of(bucket: Json) -> int:
    return int(bucket["distinct"]["value"] if "distinct" in bucket else bucket["doc_count"])


def address_of(record: Json) -> Address:
    language, version, kind = (record["labels"].get(name, "") for name in ("lang", "version", "type"))
    fields = {name: values for name, values in record.get("fields", {}).items() if name not in SINGLE_FIELDS}
    return Address(
        record["url"], record["page"], language, version, kind, iso_day(record["date"] or 0), fields
    )
