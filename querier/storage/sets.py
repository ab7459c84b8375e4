"""Sets of documents or addresses, as sorted arrays. Their cost follows their size, not the index's."""

from collections.abc import Iterable

import numpy as np

from tse_common.arrays import Array, changes

EMPTY = np.zeros(0, np.int64)


def contains(members: Array, values: Array) -> Array:
    """For each value, whether the set has it."""
    if not len(members):
        return np.zeros(len(values), bool)
    before = members.item(0) - 1
    if members.item(-1) - before < 16 * len(values):  # A table is then quicker than binary searches.
        table = np.zeros(members.item(-1) - before + 2, bool)
        table[members - before] = True
        return np.asarray(table.take(values - before, mode="clip"))
    return np.asarray(members.take(members.searchsorted(values), mode="clip") == values)


def intersection(one: Array, other: Array) -> Array:
    smaller, larger = sorted((one, other), key=len)
    return np.asarray(smaller[contains(larger, smaller)])


def union(sets: Iterable[Array]) -> Array:
    parts = [each for each in sets if len(each)]
    return parts[0] if len(parts) == 1 else distinct(np.concatenate([EMPTY, *parts]))


def distinct(values: Array) -> Array:
    """The set of some values in any order."""
    ordered = np.sort(values)
    return ordered[changes(ordered)]
