"""Whether a page directory is fresh, and what its owner should know if it is not."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tse_common.errors import TseError
from tse_common.guard import Hold
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.queue.directory import is_being_crawled

FAILURES_LISTED = 100


@dataclass(frozen=True)
class Health:
    state: Literal["fresh", "refreshing", "held", "failed"]
    detail: str = ""  # The cause of a failure, or what is held and until when.
    refreshed: float | None = None  # When the last good refresh ended, in Unix time.
    pages: int = 0
    holds: list[Hold] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)  # What could not be read: URL and reason.


def health_of(pages: Path) -> Health:
    """Reads a page directory, also while it is refreshed, or if it is missing or damaged."""
    is_running = pages.is_dir() and is_being_crawled(pages)
    try:
        with CrawlQueue.open(pages) as queue:
            return _read(queue, is_running)
    except TseError as error:
        return Health("refreshing") if is_running else Health("failed", str(error))


def _read(queue: CrawlQueue, is_running: bool) -> Health:
    ending = queue.note("ending")
    state: Literal["fresh", "refreshing", "held", "failed"]
    if is_running:
        state, detail = "refreshing", ""
    elif ending and ending["state"] in ("held", "failed"):
        state, detail = ending["state"], ending["message"]
    elif next(queue.to_crawl(), None):
        state, detail = "failed", "The last refresh was stopped before its end. The next one resumes it."
    else:
        state, detail = "fresh", ""
    failures = [(url, reason) for url, reason, _ in queue.figures.failures(FAILURES_LISTED)]
    return Health(state, detail, queue.refreshed_at(), queue.pages.count(), queue.holds(), failures)
