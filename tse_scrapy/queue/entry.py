"""One URL as the queue holds it, and its distance from the seeds.

A distance is one number, so that the best path is simply the smallest. From its high bits to its low:
whether the path starts at an orphan (a stored page that no seed leads to any more), the links on the path,
and the redirects since the last link.
"""

from typing import NamedTuple

from tse_scrapy.states import State

LINK = 1 << 8  # What one link adds to a distance. A redirect adds 1.
ORPHAN = 1 << 32
UNREACHED = 1 << 33


def depth_of(distance: int) -> int | None:
    """The number of links on a path, or None if there is no path."""
    return None if distance == UNREACHED else distance % ORPHAN // LINK


def one_further(distance: int, redirect: bool) -> int:
    if distance == UNREACHED:
        return UNREACHED
    return distance + 1 if redirect else distance - distance % LINK + LINK


class Entry(NamedTuple):
    id: int
    url: str
    host: str
    distance: int = UNREACHED
    sitemap: bool = False
    state: State = State.UNLINKED
    detail: str = ""  # The cause of a failure, the target of a redirect, or a remark on a saved page.
    parent: int | None = None  # The URL before it on its shortest path.
    trusted: bool = False  # Whether it may resolve to a private address.
    number: int = 0  # Of its page file, or 0 if it never had one.
    stored: bool = False  # Whether that file still has its body.
    redirected: bool = False  # Whether it was a redirect when last fetched.
    etag: str = ""  # The validators for a conditional request.
    modified: str = ""

    @property
    def depth(self) -> int | None:
        return depth_of(self.distance)

    @property
    def redirects(self) -> int:
        """The redirects since the last link on its path."""
        return self.distance % LINK

    @property
    def is_seed(self) -> bool:
        """Whether it is a seed, or a seed redirects to it."""
        return self.distance < LINK

    @property
    def reason(self) -> str:
        """Why it is in its state, for a message."""
        return self.detail or self.state.label


SELECT_ENTRIES = """
    SELECT id, url, host, distance, sitemap, state AS "state [State]", detail, parent, trusted,
           coalesce(number, 0), stored, redirected, etag, modified
    FROM entries
"""
