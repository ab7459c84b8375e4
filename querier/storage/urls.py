"""The URLs of an index's addresses: by number, by URL, and by the text in them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from urllib.parse import unquote

import numpy as np

from tse_common.arrays import Array, Lines, key_of, pack_lines
from tse_common.urls import identity


class Urls:
    def __init__(self, lines: Lines, aliases: Mapping[str, str]) -> None:
        """`aliases` maps the start of a stored URL to the start that is shown."""
        self._lines = lines
        self._aliases = aliases

    def __getitem__(self, address: int) -> str:
        return self._shown(self._lines[address])

    def aliased(self, aliases: Mapping[str, str]) -> "Urls":
        return Urls(self._lines, aliases) if aliases else self

    def as_list(self) -> list[str]:
        return list(map(self._shown, self._lines.as_list()))

    def find(self, url: str) -> list[int]:
        """The addresses that have this URL, however it is escaped."""
        keys, addresses = self._by_key
        key = key_of(identity(url))
        return list(addresses[keys.searchsorted(key) : keys.searchsorted(key, "right")].tolist())

    @cached_property
    def text(self) -> "UrlText":
        return UrlText(self.as_list())

    @cached_property
    def _by_key(self) -> tuple[Array, Array]:
        keys = np.array([key_of(identity(url)) for url in self.as_list()], np.int64)
        order = keys.argsort(kind="stable")
        return keys[order], order

    def _shown(self, url: str) -> str:
        for start, alias in self._aliases.items():
            if url.startswith(start):
                return alias + url.removeprefix(start)
        return url


class UrlText:
    """The URLs in lower case, as one array of bytes. One with escapes is followed by its decoded form."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._bytes = pack_lines(map(_searchable, urls))
        self._ends = np.flatnonzero(self._bytes == ord("\n"))
        self._frequencies = np.bincount(self._bytes[: 2**20], minlength=256)
        # A path starts after the third slash of its line.
        slashes = np.append(np.flatnonzero(self._bytes == ord("/")), len(self._bytes))
        first_slashes = slashes.searchsorted(np.concatenate([[0], self._ends + 1])[:-1])
        self._paths = np.minimum(slashes.take(first_slashes + 2, mode="clip") + 1, self._ends)

    def containing(self, text: str) -> Array:
        """The sorted addresses whose URLs have the text."""
        wanted = _encoded(text)
        rarest = int(self._frequencies[wanted].argmin())
        return self._matching(np.flatnonzero(self._bytes[rarest:] == wanted[rarest]), wanted)

    def under(self, path: str, addresses: Array) -> Array:
        """Those of the sorted addresses whose path starts so, less the first slash."""
        return self._matching(self._paths[addresses], _encoded(path))

    def _matching(self, starts: Array, wanted: Array) -> Array:
        """The addresses with the wanted bytes at one of these offsets. The rarest byte is tested first."""
        for offset in self._frequencies[wanted].argsort().tolist():
            if not len(starts):
                break
            starts = starts[self._bytes.take(starts + offset, mode="clip") == wanted[offset]]
        return np.asarray(self._ends.searchsorted(starts))


def _searchable(url: str) -> str:
    return (f"{url}\t{' '.join(unquote(url).splitlines())}" if "%" in url else url).lower()


def _encoded(text: str) -> Array:
    return np.frombuffer(text.lower().replace("\n", " ").encode(errors="replace"), np.uint8)
