"""The crawl trace, in the classic TSE's format: one line on standard output for each step."""

from collections.abc import Iterator
from contextlib import contextmanager

from tse_common.urls import identity
from tse_scrapy.items import Content, NotModified, Outcome, Redirect, SitemapEntries
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.states import CRAWLED, TO_CRAWL, UNANSWERED, State


class Trace:
    def __init__(self, queue: CrawlQueue, enabled: bool) -> None:
        self._queue = queue
        self._enabled = enabled

    def skipped(self, entry: Entry, state: State) -> None:
        if self._enabled:
            _line(entry.depth, state.word, entry.url)

    @contextmanager
    def recording(self, entry: Entry, outcome: Outcome) -> Iterator[None]:
        """Surrounds the recording of a reply, to see which of its links that adds to the queue."""
        if not self._enabled:
            yield
            return
        links = _links_in(outcome)
        are_sitemaps = bool(entry.sitemap) and not (
            isinstance(outcome, SitemapEntries) and not outcome.is_index
        )
        were_queued = {url for url in links if self._state_of(url, are_sitemaps) is State.QUEUED}
        yield
        depth = self._print_reply(self._queue.entry(entry.id), outcome)
        added = set()
        for url in links:
            state = self._state_of(url, are_sitemaps)
            is_new = state is State.QUEUED and url not in were_queued and identity(url) not in added
            added.add(identity(url))
            _line(depth, "Found", url)
            _line(depth, "IgnDupl" if state in TO_CRAWL | CRAWLED and not is_new else state.word, url)

    def _print_reply(self, entry: Entry, outcome: Outcome) -> int | None:
        """Prints what became of a URL, and returns its depth."""
        state = State(entry.state)
        depth = self._queue.pages.depth(entry) if state is State.SAVED else entry.depth
        if state not in UNANSWERED | {State.GONE, State.PRIVATE}:
            _line(depth, "Fetched", entry.url)
        _line(depth, "Unchanged" if isinstance(outcome, NotModified) else state.word, entry.url)
        if isinstance(outcome, Content):
            _line(depth, "Scanning", entry.url)
        return depth

    def _state_of(self, url: str, sitemap: bool) -> State:
        entry = self._queue.find(url, sitemap)
        return State(entry.state) if entry else State.UNLINKED


def _links_in(outcome: Outcome) -> list[str]:
    match outcome:
        case Content():
            return outcome.links
        case Redirect():
            return [outcome.target]
        case SitemapEntries():
            return outcome.urls
    return []


def _line(depth: int | None, word: str, url: str) -> None:
    depth = depth or 0
    print(f"{depth:2d} {'':{depth}}{word:>9}: {url}")
