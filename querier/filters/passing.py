"""Which addresses pass a filter."""

from collections.abc import Iterable

import numpy as np

from querier.filters.conditions import Condition, grouped
from querier.storage.addresses import Addresses
from querier.storage.sets import contains
from tse_common.arrays import Array
from tse_common.index.addresses import day_number


def passing_all(addresses: Addresses, conditions: Iterable[Condition], tested: Array) -> Array:
    """The addresses of a set that pass the filters. Values of one name are alternatives."""
    for group in grouped(conditions):
        tested = tested[np.logical_or.reduce([passing(addresses, each, tested) for each in group])]
    return tested


def passing(addresses: Addresses, wanted: Condition, tested: Array) -> Array:
    """For each address of a set, whether it passes one filter."""
    name, value = wanted
    match name:
        case "after":
            return np.asarray(addresses.columns.dates[tested] >= day_number(value))
        case "before":
            dates = addresses.columns.dates[tested]
            return np.asarray((dates > 0) & (dates < day_number(value)))
        case "url":
            return contains(addresses.urls.text.containing(value), tested)
        case "site":
            host, _, path = value.rpartition("://")[2].partition("/")
            on_host = _with_value(addresses, name, host, tested)
            return contains(addresses.urls.text.under(path, tested[on_host]), tested) if path else on_host
        case _:
            return _with_value(addresses, name, value, tested)


def _with_value(addresses: Addresses, name: str, value: str, tested: Array) -> Array:
    indexes, codes = addresses.entries(name, tested)
    found = np.zeros(len(tested), bool)
    found[indexes[np.isin(codes, addresses.codes(name, value))]] = True
    return found
