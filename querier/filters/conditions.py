"""Filters as people write them, `NAME=VALUE`, checked and normalised. Nothing here needs an index."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from tse_common.errors import TseError
from tse_common.index.fields import BUILT_IN_FIELDS

STANDARD_FACETS = ("lang", "site", "version", "type")  # An answer has these even where they have no value.
DATE_FILTERS = ("after", "before")

_DAY = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")


class FilterError(TseError):
    """A filter cannot be applied as it is written."""


class Condition(NamedTuple):
    name: str  # Of a field, or `url`, `after` or `before`.
    value: str  # Of `after` and `before`, an ISO day.

    @classmethod
    def of(cls, name: str, value: str) -> "Condition":
        """Raises FilterError for an invalid date."""
        return cls(name, _first_day(name, value) if name in DATE_FILTERS else value)


def parse_filter(text: str, fields: Collection[str]) -> Condition:
    """`fields` are the names of the index's fields. Raises FilterError."""
    name, equals, value = map(str.strip, text.partition("="))
    name = name.lower()
    if not equals:
        raise FilterError(f"The filter {text!r} has no '='. Write NAME=VALUE, as in lang=de.")
    # An index that is too old to have languages has no dates either.
    names = [*fields, "url", *(DATE_FILTERS if "lang" in fields else ())]
    if name not in names and name in BUILT_IN_FIELDS + DATE_FILTERS:
        raise FilterError(f"This index is too old for the filter {name}. Build it again from its pages.")
    if name not in names:
        raise FilterError(f"There is no filter {name!r}. The filters are {', '.join(names)}.")
    if not value:
        raise FilterError(f"The filter {name} has no value. Write it after the '='.")
    return Condition.of(name, value)


def query_filter(name: str, value: str, fields: Collection[str]) -> Condition | None:
    """The filter that `name:value` in a query may mean. None if it can only be plain text."""
    with suppress(FilterError):
        return parse_filter(f"{name}={value}", fields) if name != "url" and "=" not in name else None
    return None


def facet_names(fields: Iterable[str]) -> list[str]:
    """Artists and albums have pages of their own, and are no facets."""
    return list(
        dict.fromkeys([*STANDARD_FACETS, *(name for name in fields if name not in ("artist", "album"))])
    )


def grouped(conditions: Iterable[Condition]) -> list[list[Condition]]:
    """Groups the conditions so that a hit must pass one of each group.

    Values of one name are alternatives, as in `lang=de` with `lang=fr`. Each date is a group by itself.
    """
    groups: dict[object, list[Condition]] = {}
    for each in dict.fromkeys(conditions):
        groups.setdefault(each if each.name in DATE_FILTERS else each.name, []).append(each)
    return list(groups.values())


def _first_day(name: str, value: str) -> str:
    """The day itself, or the first day of a month or a year."""
    if parts := _DAY.fullmatch(value):
        with suppress(ValueError):
            return date(*(int(part or 1) for part in parts.groups())).isoformat()
    raise FilterError(f"{name}={value} is not a date. Write it as 2024-06-02, 2024-06 or 2024.")
