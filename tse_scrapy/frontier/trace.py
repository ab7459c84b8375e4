"""The crawl trace, in the classic TSE's format: one line on standard output for each step."""

from collections.abc import Iterator
from contextlib import contextmanager

from tse_common.urls import identity
from tse_scrapy.items import Content, NotModified, Outcome, Redirect, Sitemap
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.states import CRAWLED, TO_CRAWL, UNANSWERED, State


@contextmanager
def tracing(queue: CrawlQueue, entry: Entry, outcome: Outcome) -> Iterator[None]:
    """Surrounds the recording of a response, to print it and which of its links are new to the queue."""
    links = [outcome.target] if isinstance(outcome, Redirect) else getattr(outcome, "links", [])
    are_sitemaps = outcome.is_index if isinstance(outcome, Sitemap) else entry.sitemap

    def state_of(url: str) -> State:
        link = queue.find(url, are_sitemaps)
        return link.state if link else State.UNLINKED

    seen = {identity(url) for url in links if state_of(url) is State.QUEUED}
    yield
    done = queue.entry(entry.id)
    depth = queue.pages.depth(done) if done.state is State.SAVED else done.depth
    if done.state not in UNANSWERED | {State.GONE, State.PRIVATE}:
        trace(depth, "Fetched", done.url)
    trace(depth, "Unchanged" if isinstance(outcome, NotModified) else done.state.word, done.url)
    if isinstance(outcome, Content):
        trace(depth, "Scanning", done.url)
    for url in links:
        state = state_of(url)
        is_new = state is State.QUEUED and identity(url) not in seen
        seen.add(identity(url))
        trace(depth, "Found", url)
        trace(depth, "IgnDupl" if state in TO_CRAWL | CRAWLED and not is_new else state.word, url)


def trace(depth: int | None, word: str, url: str) -> None:
    depth = depth or 0
    print(f"{depth:2d} {'':{depth}}{word:>9}: {url}")
