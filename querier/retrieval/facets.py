"""How many hits each value of a facet would give."""

from collections.abc import Callable, Sequence

import numpy as np

from querier.filters.conditions import STANDARD_FACETS, Condition, facet_names
from querier.filters.passing import passing_all
from querier.storage.addresses import Addresses, Groups
from querier.storage.sets import contains, distinct, union
from tse_common.arrays import Array

MAX_FACET_VALUES = 50  # Of one facet. The commonest are kept.

# The hits under some filters, given the matching addresses that pass them.
Choose = Callable[[Sequence[Condition], Array], Array]


def count_facets(
    addresses: Addresses, matching: Array, conditions: Sequence[Condition], choose: Choose
) -> dict[str, dict[str, int]]:
    """For each facet and value, the number of hits with that filter in place of the facet's present one.

    `matching` is the set of addresses that match the query, before any filter. Each count is taken by
    choosing those hits, so it is just what a click gives.
    """
    chosen: dict[tuple[Condition, ...], tuple[Array, Array]] = {}
    facets = {}
    for name in facet_names(addresses.field_names):
        counts: dict[str, int] = {}
        if len(addresses.columns.fields[name].values) > 1:
            others = tuple(each for each in conditions if each.name != name)
            if others not in chosen:
                passed = passing_all(addresses, others, matching)
                chosen[others] = passed, choose(others, passed)
            present = [code for each in conditions if each.name == name for code in addresses.codes(*each)]
            counts = _count(addresses, name, others, *chosen[others], present, choose)
        if counts or name in STANDARD_FACETS:
            facets[name] = counts
    return facets


def _count(
    addresses: Addresses,
    name: str,
    others: Sequence[Condition],
    passed: Array,
    hits: Array,
    present: Sequence[int],
    choose: Choose,
) -> dict[str, int]:
    """The commonest value comes first, but versions keep their order: the current one, then the newest."""
    values = addresses.columns.fields[name].values
    if addresses.has_families:  # A hit's other versions and translations offer their values too.
        families = addresses.columns.families
        hits = union([np.sort(hits), passed[contains(distinct(families[hits]), families[passed])]])
    frequencies = np.bincount(addresses.entries(name, hits)[1], minlength=len(values))
    frequencies[present] += len(hits) + 1  # The present filter is always listed.
    offered = np.flatnonzero(frequencies)
    offered = offered[np.argsort(-frequencies[offered], kind="stable")[:MAX_FACET_VALUES]]

    indexes, codes = addresses.entries(name, passed)
    having = Groups(passed[indexes], codes, len(values))
    counts = {}
    for code in sorted(offered.tolist()):
        condition = Condition(name, values[code])
        subset = union(having[accepted] for accepted in addresses.codes(*condition))
        if count := len(choose([*others, condition], subset)):
            counts[condition.value] = count
    return counts if name == "version" else dict(sorted(counts.items(), key=lambda pair: -pair[1]))
