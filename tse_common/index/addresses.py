"""Where each document is published, who may read it there, and what is known of it.

An *address* is the URL of one page or track. Addresses 0, 1, 2, ... are the documents' own, in the same
order. After them come the *copies*: URLs whose text the index holds under another address.

Much of what is known of a page comes from comparing it with others: whether it is a copy, or an old version.
A reader must learn nothing from pages that they may not read. So the indexer compares the pages once for
each *audience*, which is the set of accesses that some readers have, and the index keeps every result.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tse_common.arrays import Array, Lines, Numbering, pack_lines
from tse_common.index.fields import BUILT_IN_FIELDS, FieldValues
from tse_common.pages import LocalFolder
from tse_common.readers import Access, Reader

ABSENT = -1  # In place of the document of an address that a reader does not have.

Audience = frozenset[int]  # Indexes into `AddressTable.accesses`.
_Entries = tuple[Sequence[str], Array, Array]  # A field's values, addresses and codes.

_COLUMN_TYPES = {
    "documents": np.int32,
    "families": np.int32,
    "dates": np.int32,
    "version_ranks": np.uint16,
    "roles": np.uint8,
    "pagerank": np.float32,
    "track_numbers": np.int32,
}


class Role(IntEnum):
    """What a document is to the others, which decides how it ranks among them."""

    ORIGINAL = 0
    CONTENTS = 1  # It sums up the pages of its own folder, as the overview of a package does.
    REPEAT = 2  # A list that only quotes other pages, a print version, or a re-sorted copy.
    UNTRANSLATED = 3  # Its URL is that of a translation, but most of its text is still the original's.
    CHANGES = 4  # Release notes or a change log, which mention what other pages teach.


@dataclass(frozen=True)
class AddressColumns:
    """What one audience knows of some addresses. Each array has an item for each of them."""

    documents: Array  # The document that has its text, or ABSENT.
    families: Array  # One address that identifies all the versions and translations of its page.
    dates: Array  # Its day as in 20240602, or 0.
    version_ranks: Array  # 0 in the current version or in none, and more the older it is.
    roles: Array  # The Role of its document.
    pagerank: Array  # Of its document.
    track_numbers: Array  # Sorts the tracks of an album.
    fields: Mapping[str, FieldValues]  # The main language and the current version have the first codes.


class Comparison(NamedTuple):
    """The result of comparing the pages of one audience."""

    audience: Audience
    addresses: Array  # Those that the columns describe, in their order.
    columns: AddressColumns


@dataclass(frozen=True)
class AddressTable:
    copy_urls: Array  # Lines.
    copy_pages: Array  # [copy] -> the number of its page file
    accesses: Sequence[Access]
    access_codes: Array  # [address] -> its index in `accesses`
    folders: Sequence[LocalFolder]  # Where the pages with `file:` URLs lie.
    comparisons: Sequence[Comparison]  # The largest audience comes first.

    @property
    def size(self) -> int:
        return len(self.access_codes)

    def readable_by(self, reader: Reader) -> Audience:
        return frozenset(code for code, access in enumerate(self.accesses) if reader.may_read(access))

    def columns_for(self, audience: Audience) -> AddressColumns:
        """The columns of all addresses. Document `d` is the audience's if `documents[d] == d`.

        An index with very many audiences does not keep them all. Then each address is described by the
        largest audience that has it and is a part of this one.
        """
        parts = []
        covered: set[int] = set()
        for comparison in self.comparisons:
            if comparison.audience <= audience and not comparison.audience <= covered:
                is_new = ~np.isin(self.access_codes[comparison.addresses], list(covered))
                parts.append((comparison, is_new))
                covered |= comparison.audience
        if len(parts) == 1 and np.array_equal(parts[0][0].addresses, np.arange(self.size)):
            return parts[0][0].columns
        return _overlay(self.size, parts)

    def as_arrays(self) -> dict[str, Array]:
        listed = [(sorted(each.audience), list(each.columns.fields)) for each in self.comparisons]
        arrays = {
            "contents": pack_lines([json.dumps([self.accesses, list(map(astuple, self.folders)), listed])]),
            "copy_urls": self.copy_urls,
            "copy_pages": self.copy_pages,
            "access_codes": self.access_codes.astype(np.min_scalar_type(len(self.accesses))),
        }
        for number, (_, addresses, columns) in enumerate(self.comparisons):
            arrays[f"{number} addresses"] = addresses.astype(np.int32)
            for name, dtype in _COLUMN_TYPES.items():
                arrays[f"{number} {name}"] = getattr(columns, name).astype(dtype)
            for name, field in columns.fields.items():
                arrays[f"{number} {name} values"] = pack_lines(field.values)
                arrays[f"{number} {name} addresses"] = field.addresses.astype(np.int32)
                arrays[f"{number} {name} codes"] = field.codes.astype(np.min_scalar_type(len(field.values)))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "AddressTable":
        accesses, folders, listed = json.loads(arrays["contents"].tobytes())
        comparisons = []
        for number, (audience, names) in enumerate(listed):
            addresses = arrays[f"{number} addresses"]
            fields = {
                name: FieldValues(
                    len(addresses),
                    Lines(arrays[f"{number} {name} values"]).as_list(),
                    arrays[f"{number} {name} addresses"],
                    arrays[f"{number} {name} codes"],
                )
                for name in names
            }
            columns = {name: arrays[f"{number} {name}"] for name in _COLUMN_TYPES}
            comparisons.append(
                Comparison(frozenset(audience), addresses, AddressColumns(**columns, fields=fields))
            )
        accesses = [tuple(map(tuple, access)) for access in accesses]
        folders = [LocalFolder(*folder) for folder in folders]
        return cls(
            arrays["copy_urls"], arrays["copy_pages"], accesses, arrays["access_codes"], folders, comparisons
        )


def day_number(day: str) -> int:
    """The ISO day "2024-06-02" as 20240602, and no day as 0."""
    return int(day.replace("-", "") or 0)


def iso_day(number: int) -> str:
    return f"{number // 10_000:04}-{number // 100 % 100:02}-{number % 100:02}" if number else ""


def _overlay(size: int, parts: Sequence[tuple[Comparison, Array]]) -> AddressColumns:
    """Columns of `size` addresses, from the rows of each comparison that its mask chooses."""
    columns = {name: np.zeros(size, dtype) for name, dtype in _COLUMN_TYPES.items()}
    documents, families = columns["documents"], columns["families"]
    documents[:] = ABSENT
    families[:] = np.arange(size)
    entries: dict[str, list[_Entries]] = defaultdict(list, {name: [] for name in BUILT_IN_FIELDS})
    for (_, addresses, own), is_new in parts:
        new = addresses[is_new]
        # A family that an earlier part has keeps its number.
        renumbered = np.arange(size)
        renumbered[own.families[~is_new]] = families[addresses[~is_new]]
        for name, column in columns.items():
            column[new] = getattr(own, name)[is_new]
        families[new] = renumbered[families[new]]
        documents[new] = documents[documents[new]]  # An earlier part may mark its original as a copy.
        for name, field in own.fields.items():
            chosen = is_new[field.addresses]
            entries[name].append((field.values, addresses[field.addresses[chosen]], field.codes[chosen]))
    return AddressColumns(**columns, fields={name: _joined(size, own) for name, own in entries.items()})


def _joined(size: int, parts: Sequence[_Entries]) -> FieldValues:
    """One column from the entries of several."""
    values = Numbering()
    none = values.of([""])[:0]
    addresses = np.concatenate([none, *(own for _, own, _ in parts)])
    codes = np.concatenate([none, *(values.of(strings)[own] for strings, _, own in parts)])
    order = addresses.argsort(kind="stable")
    return FieldValues(size, list(values), addresses[order], codes[order])
