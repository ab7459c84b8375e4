"""Finds the URL parameters that only give duplicates or noindex pages, such as `action=edit` or `sort=`."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from tse_common.urls import split
from tse_scrapy.fetch.links import has_directive
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.updates.page_text import PageText, page_text

MIN_URLS = 10  # A parameter on fewer pages is not worth a line.
MAX_PATTERNS = 5
_PARAMETER = re.compile(r"[?&;]([^=&;?#/]+)=([^&;#]*)")


class DuplicateParameter(NamedTuple):
    parameter: str  # "sort=", or with its value if other values choose real pages: "action=edit".
    urls: list[str]  # Each is a copy, or says noindex.
    originals: int  # The pages that have no address without the parameter, and so would be lost with it.

    @property
    def pattern(self) -> str:
        """For `exclude`."""
        return f"[?&;]{re.escape(self.parameter)}{'' if self.parameter.endswith('=') else '(&|;|$)'}"


def find_duplicate_parameters(queue: CrawlQueue) -> list[DuplicateParameter]:
    """Those that can be excluded at no loss come first, and of them the most frequent."""
    groups: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in queue.select("stored AND instr(url, '=')"):
        for name, value in dict(_PARAMETER.findall(entry.url)).items():
            groups[f"{name}="].append(entry)
            if value:
                groups[f"{name}={value}"].append(entry)
    finder = _DuplicateFinder(queue)
    examined = [finder.examine(name, entries) for name, entries in groups.items() if len(entries) >= MIN_URLS]
    chosen = []
    covered: set[str] = set()
    for found in sorted(filter(None, examined), key=lambda found: (found.originals > 0, -len(found.urls))):
        if len(set(found.urls) - covered) >= MIN_URLS:
            covered.update(found.urls)
            chosen.append(found)
    return chosen[:MAX_PATTERNS]


class _DuplicateFinder:
    """Reads each page once at most, and stops at the first that shows a parameter to be needed."""

    def __init__(self, queue: CrawlQueue) -> None:
        self._queue = queue
        self._digest = cache(self._read_digest)

    def examine(self, parameter: str, entries: list[Entry]) -> DuplicateParameter | None:
        name = parameter.partition("=")[0]
        originals: dict[str, int] = {}  # By the URL without the parameter.
        without_twin = 0
        for entry in entries:
            digest = self._digest(entry)
            plain = _without(name, entry.url)
            if digest is None or digest in map(self._digest_at, (plain, re.split("[?;]", entry.url)[0])):
                continue
            without_twin += 1
            if originals.setdefault(plain, digest) != digest:
                return None  # The parameter chooses the page.
        if len(originals) > without_twin / 2:
            return None
        return DuplicateParameter(parameter, [entry.url for entry in entries], len(originals))

    def _digest_at(self, url: str) -> int | None:
        entry = self._queue.find(url)
        page = self._queue.redirect_chain(entry)[-1] if entry else None
        return self._digest(page) if page and page.stored else None

    def _read_digest(self, entry: Entry) -> int | None:
        """Equal for copies, also if they show their own address or the time. None: the page says noindex."""
        page = self._queue.pages.read(entry)
        if has_directive(page, "noindex"):
            return None
        extracted = page_text(page)
        path = split(entry.url)[3]
        text = extracted.text
        for address in (entry.url, path, unquote(path)):
            text = text.replace(address, address.partition("?")[0])
        return PageText(extracted.title, text).digest


def _without(name: str, url: str) -> str:
    url = _PARAMETER.sub(lambda found: found[0][0] if found[1] == name else found[0], url)
    return re.sub(r"(?<=[?&;])[&;]+", "", url).rstrip("?&;")
