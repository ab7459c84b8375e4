"""Lists the page files of a build, each with its access, and a stamp that changes when the page does."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from tse_common.arrays import key_of
from tse_common.index.format import DIRECTORY_STRIDE
from tse_common.pages import CrawlRecord, Facts, Page, page_numbers, read_page
from tse_common.readers import OWNER_ONLY, PUBLIC, Access, Readers, access_of, parse_readers

# The time of the last check changes at every crawl, and no document depends on it.
_lasting_facts = attrgetter(*(field.name for field in fields(Facts) if field.name != "checked_at"))


class Site(NamedTuple):
    """Pages that are read by the same rules."""

    directory: int  # Its index among the build's page directories.
    origin: str
    access: Access


class PageFile(NamedTuple):
    folder: Path
    number: int  # Among the pages of all directories.
    site: Site
    path_key: int  # Of its URL, less the origin.
    size: int
    facts: Facts
    checked_at: float
    stamp: int

    @property
    def path(self) -> Path:
        return self.folder / str(self.number % DIRECTORY_STRIDE)

    def read(self) -> Page:
        """Raises DamagedPageError."""
        page = read_page(self.folder, self.number % DIRECTORY_STRIDE, self.facts)
        return Page(page.url, page.body, self.facts, page.depth, self.number)


class ReaderPatterns:
    """The owner's lists of readers for patterns of URLs."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._patterns = [
            (re.compile(pattern), re.compile(pattern, re.IGNORECASE), parse_readers(names))
            for pattern, names in lists.items()
        ]
        self._access_of = cache(access_of)

    def access(self, url: str, default: Access, *, replaces: bool = True) -> Access:
        """Each list whose pattern is in the URL, escaped or not, must admit. They replace the default.

        Many servers ignore letter case. So a pattern that matches only in another case applies too, but it
        opens nothing.
        """
        spellings = {url, unquote(url)} if self._patterns else ()
        lists = []
        for exact, caseless, readers in self._patterns:
            if any(map(exact.search, spellings)):
                default = PUBLIC if replaces else default
                lists.append(readers)
            elif any(map(caseless.search, spellings)):
                lists.append(readers)
        return self._access_of((*default, *lists)) if lists else default


def list_page_files(
    folder: Path, directory: int, record: CrawlRecord, readers: Readers | None, patterns: ReaderPatterns
) -> Iterator[PageFile]:
    """`readers` are the site's. A file that cannot be opened is listed too, and reported when it is read."""
    given = None if readers is None else access_of([readers])
    sites: dict[Site, Site] = {}
    described = lru_cache(repr)
    for own_number in page_numbers(folder):
        number = directory * DIRECTORY_STRIDE + own_number
        url, status = _url_and_status(f"{folder}/{own_number}")
        facts = record.facts_of(own_number)
        default = given if given is not None else OWNER_ONLY if facts.private else PUBLIC
        origin = "/".join(url.split("/", 3)[:3])
        site = Site(directory, origin, patterns.access(url, OWNER_ONLY if facts.restricted else default))
        version = f"{number} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        yield PageFile(
            folder,
            number,
            sites.setdefault(site, site),
            key_of(url[len(origin) :]),
            status.st_size,
            facts,
            facts.checked_at or status.st_mtime,
            key_of(f"{version} {described(_lasting_facts(facts))}"),
        )


def _url_and_status(path: str) -> tuple[str, os.stat_result]:
    """By bare system calls, since a file object would double the time."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            start = os.read(descriptor, 2**10)
            if b"\n" not in start:
                start += os.read(descriptor, 2**16)
            url = start.partition(b"\n")[0].decode(errors="replace").strip("\ufeff \t\r")
            return url, os.fstat(descriptor)
        finally:
            os.close(descriptor)
    return "", os.stat_result([0] * 10)
