"""One URL as the queue holds it."""

from collections.abc import Callable
from typing import NamedTuple

from tse_scrapy.queue.distance import UNREACHED, depth_of
from tse_scrapy.states import State


class Entry(NamedTuple):
    id: int
    url: str
    host: str
    distance: int
    sitemap: bool = False
    state: str = State.UNLINKED
    detail: str = ""
    parent: int | None = None
    trusted: bool = False
    number: int | None = None  # Of its page file.
    stored: bool = False  # Whether that file has a body that has not gone.
    redirected: bool = False  # Whether it was a redirect when last fetched.
    etag: str = ""
    modified: str = ""

    @property
    def depth(self) -> int | None:
        """The links on its shortest known path from a seed, or None if there is no such path yet."""
        return None if self.distance == UNREACHED else depth_of(self.distance)


SELECT_ENTRIES = f"SELECT {', '.join(Entry._fields)} FROM entries"

# Gives QUEUED for a URL that is to be fetched, and otherwise the reason why not.
Judge = Callable[[Entry], State]
