"""The addresses of one view, and what is known of each. `tse_common.index.addresses` has the columns."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import numpy as np

from querier.storage.index import Index
from querier.storage.sets import distinct
from tse_common.arrays import Array, bounds, ranges
from tse_common.index.addresses import ABSENT, AddressColumns, iso_day
from tse_common.index.fields import BUILT_IN_FIELDS, SINGLE_FIELDS, filter_key, filter_keys
from tse_common.index.format import DIRECTORY_STRIDE
from tse_common.pages import LocalFolder
from tse_common.readers import ANONYMOUS

_FIRST_FORMAT_WITH_READERS = 3


class Address(NamedTuple):
    """One address, as a hit shows it. What is not known is empty."""

    url: str
    page: int  # The number of the page file, or 0 where the reader may not know it.
    language: str
    version: str
    type: str
    date: str
    fields: dict[str, list[str]]
    path: str = ""  # Of an imported file with no address on the web, within its source.


class SourceFile(NamedTuple):
    """An imported file that has no address on the web."""

    root: Path  # The folder that was imported.
    path: str  # Within it.
    pages: Path | None  # The page directory that holds the copy that was indexed, if the index says.
    number: int  # Of its page file.
    url: str  # As that file has it.


class Groups:
    """The sorted members of each of some numbered groups."""

    def __init__(self, members: Array, groups: Array, count: int = 0) -> None:
        self._members = members[groups.argsort(kind="stable")]
        self._starts = bounds(np.bincount(groups, minlength=count))

    def __getitem__(self, group: int) -> Array:
        return self._members[self._starts[group] : self._starts[group + 1]]

    def of(self, groups: Array) -> Array:
        starts = self._starts[groups]
        return np.sort(self._members[ranges(starts, self._starts[groups + 1] - starts)], kind="stable")


class Addresses:
    """The columns are as long as the index's, so read them only at addresses that this class has given."""

    def __init__(
        self, index: Index, columns: AddressColumns, is_owner: bool, hidden: Collection[str]
    ) -> None:
        self._index = index
        self.columns = columns
        self.urls = index.owners_urls if is_owner else index.visitors_urls
        # The owner may write a file's URL in any of its forms. A visitor cannot learn the server's path.
        self._spellings = [self.urls, index.urls, index.visitors_urls] if is_owner else [self.urls]
        # An older index does not record who may read a file, so a visitor gets only its text.
        self._may_have_files = is_owner or index.manifest.format >= _FIRST_FORMAT_WITH_READERS
        # [address] -> its page file. Gaps in the numbers would tell a visitor how many pages are private.
        self.pages = index.pages % DIRECTORY_STRIDE * (is_owner or not index.manifest.private)
        self.documents = columns.documents.astype(np.int64)  # [address] -> its document, or ABSENT
        for url in (*hidden, *index.withdrawn):
            self.documents[index.urls.find(url) + self.urls.find(url)] = ABSENT
        self.all = np.flatnonzero(self.documents != ABSENT)
        self.has_copies = not np.array_equal(self.documents[self.all], self.all)
        self._value_counts: dict[str, Array] = {}
        self._codes: dict[str, dict[str, list[int]]] = {}

    def of_documents(self, documents: Array) -> Array:
        """All the addresses of a set of documents."""
        return self._by_document.of(documents) if self.has_copies else documents

    def to_documents(self, addresses: Array) -> Array:
        return distinct(self.documents[addresses]) if self.has_copies else addresses

    def family_of(self, address: int) -> Array:
        """All the versions and translations of a page, itself included."""
        return self._by_family[self.columns.families[address]]

    def find(self, url: str, *, by_owner: bool = False) -> int | None:
        """The address that has a URL. With `by_owner`, the URL is from the owner's settings."""
        spellings = [self._index.urls, self._index.owners_urls] if by_owner else self._spellings
        found = (address for urls in spellings for address in urls.find(url))
        return next((address for address in found if self.documents[address] != ABSENT), None)

    def indexed_urls(self) -> list[str]:
        """[address] -> its URL as the owner's patterns see it."""
        return self._index.urls.as_list()

    def file_at(self, address: int) -> SourceFile | None:
        if not (folder := self._folder_of(address)):
            return None
        index, url = self._index, self._index.urls[address]
        directory, number = divmod(index.pages.item(address), DIRECTORY_STRIDE)
        directories = index.manifest.directories if self._may_have_files else ()
        pages = directories[directory].folder(index.generation.folder) if directories else None
        path = os.fsdecode(unquote_to_bytes(url.removeprefix(folder.url)))
        return SourceFile(Path(folder.path), path, pages, number, url)

    def is_public(self, address: int) -> bool:
        table = self._index.addresses
        return ANONYMOUS.may_read(table.accesses[table.access_codes[address]])

    def describe(self, address: int) -> Address:
        fields, folder = self.columns.fields, self._folder_of(address)
        language, version, kind = [values[codes[address]] for values, codes in self._single_fields]
        return Address(
            self.urls[address],
            self.pages.item(address),
            language,
            version,
            kind,
            iso_day(self.columns.dates.item(address)),
            {name: values for name in self._extra_fields if (values := fields[name].at(address))},
            (folder and folder.path_of(self._index.urls[address])) or "",
        )

    def entries(self, name: str, addresses: Array) -> tuple[Array, Array]:
        """For each value that these addresses have in a field: the index in `addresses`, and its code."""
        field = self.columns.fields[name]
        starts = field.starts[addresses].astype(np.int64)
        sizes = field.starts[addresses + 1] - starts
        return np.arange(len(addresses)).repeat(sizes), field.codes[ranges(starts, sizes)]

    def codes(self, name: str, value: str) -> list[int]:
        """The codes of a field's values that a filter for `value` accepts."""
        if name not in self.columns.fields:
            return []
        if name not in self._codes:
            codes = defaultdict(list)
            for code in np.flatnonzero(self._counts(name)).tolist():
                for key in filter_keys(name, self.columns.fields[name].values[code]):
                    codes[key].append(code)
            self._codes[name] = codes
        return self._codes[name].get(filter_key(name, value), [])

    def counts(self, name: str) -> dict[str, int]:
        """How many addresses have each value of a field, such as the tracks of each artist."""
        counts = zip(self.columns.fields[name].values, self._counts(name).tolist(), strict=True)
        return {value: count for value, count in counts if count}

    @cached_property
    def field_names(self) -> list[str]:
        """The built-in fields that the index recorded, and those of the owner's that have a value here."""
        recorded = (name for name in self.columns.fields if name in self._index.manifest.fields)
        return [name for name in recorded if name in BUILT_IN_FIELDS or self._counts(name).any()]

    @cached_property
    def has_dates(self) -> bool:
        return bool(self.columns.dates[self.all].any())

    @cached_property
    def has_families(self) -> bool:
        """Whether any address is a copy, version or translation of another."""
        return bool(np.bincount(self.columns.families[self.all], minlength=1).max() > 1)

    @cached_property
    def _single_fields(self) -> list[tuple[Sequence[str], Sequence[int]]]:
        """The values and the codes of the language, the version and the type."""
        fields = (self.columns.fields[name] for name in ("lang", "version", "type"))
        return [(field.values, field.first.data) for field in fields]

    @cached_property
    def _extra_fields(self) -> list[str]:
        return [name for name in self.field_names if name not in SINGLE_FIELDS and self._counts(name).any()]

    @cached_property
    def _by_document(self) -> Groups:
        return Groups(self.all, self.documents[self.all])

    @cached_property
    def _by_family(self) -> Groups:
        return Groups(self.all, self.columns.families[self.all])

    def _folder_of(self, address: int) -> LocalFolder | None:
        for folder in self._index.addresses.folders:
            if self._index.urls[address].startswith(folder.url):
                return folder
        return None

    def _counts(self, name: str) -> Array:
        """[code] -> how many addresses have the value"""
        if name not in self._value_counts:
            codes = self.entries(name, self.all)[1]
            self._value_counts[name] = np.bincount(codes, minlength=len(self.columns.fields[name].values))
        return self._value_counts[name]
