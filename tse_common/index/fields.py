"""Fields: the named values of an address, such as its language or its tags. Each is a filter."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tse_common.arrays import Array, Numbering, bounds
from tse_common.text.words import fold

# The indexer works these out, and an address has at most one value of each.
SINGLE_FIELDS = ("site", "lang", "version", "type", "artist", "album")
BUILT_IN_FIELDS = (*SINGLE_FIELDS, "tag", "author", "source")
# A page cannot give values to these: the indexer does, or a query means something else by them.
RESERVED_NAMES = frozenset([*SINGLE_FIELDS, "source", "after", "before", "url", "title", "http", "https"])

MAX_OWN_FIELDS = 32  # Beside the built-in ones. Those that most pages have are kept.
MAX_VALUES = 100  # Of one field on one page.
MAX_VALUE_LENGTH = 100

_NAME = re.compile(r"[^\W\d_][\w-]{0,39}")


@dataclass(frozen=True)
class FieldValues:
    """One field's column. An *entry* is one value of one address, and entries are in order of address."""

    size: int  # How many addresses there are.
    values: Sequence[str]  # By code. The first is "", which no entry has.
    addresses: Array  # [entry]
    codes: Array  # [entry]

    @classmethod
    def of(
        cls, strings: Sequence[str], counts: Sequence[int] | None = None, order: Iterable[str] = ()
    ) -> "FieldValues":
        """Each address has one of the strings, or as many as `counts` says. An empty one is no value.

        The values get their codes in the given order, and then as they occur.
        """
        values = Numbering()
        values.of(["", *filter(set(strings).__contains__, order)])
        codes = values.of(strings)
        size = len(strings if counts is None else counts)
        addresses = np.arange(size, dtype=np.int32).repeat(
            1 if counts is None else np.array(counts, np.int64)
        )
        return cls(size, list(values), addresses[codes > 0], codes[codes > 0])

    @cached_property
    def starts(self) -> Array:
        """Each address's first entry, and one more that ends the last."""
        return bounds(np.bincount(self.addresses, minlength=self.size))

    @cached_property
    def first(self) -> Array:
        """The code of each address's first value, or 0."""
        has_value = self.starts[:-1] < self.starts[1:]
        first = np.zeros(self.size, self.codes.dtype)
        first[has_value] = self.codes[self.starts[:-1][has_value]]
        return first

    def at(self, address: int) -> list[str]:
        entries = range(self.starts.item(address), self.starts.item(address + 1))
        return [self.values[self.codes.item(entry)] for entry in entries]

    def with_spellings_merged(self) -> "FieldValues":
        """Makes one value of the spellings of each name: the commonest of them."""
        shown: dict[str, str] = {}
        counts = np.bincount(self.codes, minlength=len(self.values))
        keys = list(map(name_key, self.values))
        for code in np.argsort(-counts, kind="stable").tolist():
            shown.setdefault(keys[code], self.values[code])
        values = Numbering()
        codes = values.of(shown[key] for key in keys)[self.codes]
        return FieldValues(self.size, list(values), self.addresses, codes)


def is_own_field(name: str) -> bool:
    """Whether a page or its owner may give values under this name."""
    return bool(_NAME.fullmatch(name)) and name == name.lower() and name not in RESERVED_NAMES


def name_key(name: str) -> str:
    """Equal for the spellings of a name that differ only in case, accents or spacing."""
    return " ".join(map(fold, name.split()))


def filter_key(name: str, value: str) -> str:
    """A field's value without the differences that a person would not mean."""
    match name:
        case "site":
            return value.lower()
        case "lang":
            return value.lower().replace("_", "-")
        case "version":
            return value.lower().removeprefix("v") if value[1:2].isdigit() else value.lower()
        case "type":
            return value.lower().removeprefix(".")
    return name_key(value)


def filter_keys(name: str, value: str) -> set[str]:
    """The keys of all the filters that accept a value: `pt` accepts pt-BR, and a domain its hosts."""
    key = filter_key(name, value)
    if name == "lang":
        subtags = key.split("-")
        return {"-".join(subtags[: end + 1]) for end in range(len(subtags))}
    if name == "site":
        hosts = (host.split(".") for host in (key, key.rpartition(":")[0]))
        return {".".join(labels[start:]) for labels in hosts for start in range(len(labels))} - {""}
    return {key}
