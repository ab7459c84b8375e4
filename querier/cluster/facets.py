"""Counts facets on OpenSearch: one request finds their values, and a second what a click on each gives."""

from collections.abc import Sequence

from querier.cluster.clauses import escaped, passing, passing_all
from querier.cluster.live_records import LiveRecords, count_of
from querier.filters.conditions import STANDARD_FACETS, Condition, facet_names
from querier.retrieval.facets import MAX_FACET_VALUES
from tse_common.cluster.connection import Json
from tse_common.index.fields import SINGLE_FIELDS


def count_facets(
    records: LiveRecords, filters: Sequence[Json], conditions: Sequence[Condition], group: str
) -> dict[str, dict[str, int]]:
    """`filters` choose the hits, before the `conditions`. The records of one `group` are one hit."""

    def aggregated(by_name: dict[str, Json]) -> dict[str, Json]:
        """Runs each facet's aggregation without that facet's own filter."""
        aggregations = {
            f"facet {number}": {
                "filter": passing_all(each for each in conditions if each.name != name),
                "aggs": {"values": aggregation},
            }
            for number, (name, aggregation) in enumerate(by_name.items())
        }
        reply = records.search(filters, aggs=aggregations)["aggregations"] if by_name else {}
        return {name: reply[key]["values"] for name, key in zip(by_name, aggregations, strict=True)}

    listed = aggregated({name: _commonest(name) for name in facet_names(records.field_names)})
    values = {
        name: [
            each["key"].removeprefix("" if name in SINGLE_FIELDS else f"{name} ") for each in found["buckets"]
        ]
        for name, found in listed.items()
    }
    clicks = {
        name: {
            "filters": {"filters": [passing(Condition(name, value)) for value in own]},
            "aggs": records.counting(group),
        }
        for name, own in values.items()
        if own
    }
    facets: dict[str, dict[str, int]] = {name: {} for name in STANDARD_FACETS}
    for name, found in aggregated(clicks).items():
        counts = zip(values[name], map(count_of, found["buckets"]), strict=True)
        facets[name] = dict(sorted(counts, key=lambda pair: -pair[1]))
    return facets


def _commonest(name: str) -> Json:
    if name in SINGLE_FIELDS:
        return {"terms": {"field": f"labels.{name}", "size": MAX_FACET_VALUES}}
    return {"terms": {"field": "values", "include": f"{escaped(name)} .*", "size": MAX_FACET_VALUES}}
