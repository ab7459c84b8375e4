"""Sets of documents or addresses, as sorted arrays. Their cost follows their size, not the index's."""

from collections.abc import Iterable

import numpy as np

from tse_common.arrays import Array, changes

EMPTY = np.zeros(0, np.int64)


def contains(members: Array, values: Array) -> Array:
    """For each value, whether the set has it."""
    if not len(members):
        return np.zeros(len(values), bool)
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
