"""Whether a page directory is fresh, and what its owner should know if it is not."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tse_common.errors import TseError
from tse_common.guard import Hold
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.queue.directory import is_being_crawled
from tse_scrapy.report.status import failures

FAILURES_LISTED = 100

_State = Literal["fresh", "refreshing", "held", "failed"]


@dataclass(frozen=True)
class Health:
    state: _State
    detail: str = ""  # The cause of a failure, or what is held and until when.
    refreshed: float | None = None  # When the last good refresh ended, in Unix time.
    pages: int = 0
    holds: list[Hold] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)  # What could not be read: URL and reason.


def health_of(pages: Path) -> Health:
    """Reads a page directory, also while it is refreshed, or if it is missing or damaged."""
    is_running = is_being_crawled(pages)
    try:
        with CrawlQueue.open(pages) as queue:
            state, detail = _state(queue, is_running)
            failed = [(each["url"], each["reason"]) for each in failures(queue, FAILURES_LISTED)]
            refreshed = queue.notes.refreshed_at() or None
            return Health(state, detail, refreshed, queue.pages.count(), queue.notes.holds(), failed)
    except TseError as error:
        return Health("refreshing") if is_running else Health("failed", str(error))


def _state(queue: CrawlQueue, is_running: bool) -> tuple[_State, str]:
    if is_running:
        return "refreshing", ""
    ending = queue.notes["ending"]
    if ending and ending["state"] in ("held", "failed"):
        return ending["state"], ending["message"]
    if any(queue.to_crawl()):
        return "failed", "The last refresh was stopped before its end. The next one resumes it."
    return "fresh", ""
