"""One URL as the queue holds it, and its distance from the seeds.

A distance is one number, so that the best path is simply the smallest. From its high bits to its low:
whether the path starts at an orphan (a stored page that no seed leads to any more), the links on the path,
and the redirects since the last link.
"""

import sqlite3
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tse_scrapy.states import State

_LINK = 1 << 8
ORPHAN = 1 << 32
UNREACHED = 1 << 33


def at_depth(depth: int) -> int:
    return depth * _LINK


def depth_of(distance: int) -> int:
    return distance % ORPHAN // _LINK


def redirects_of(distance: int) -> int:
    return distance % _LINK


def one_further(distance: int, redirect: bool) -> int:
    if distance == UNREACHED:
        return UNREACHED
    return distance + 1 if redirect else distance - redirects_of(distance) + _LINK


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
    etag: str = ""  # The validators to send, if a reply of "not modified" would be enough.
    modified: str = ""

    @property
    def depth(self) -> int | None:
        """The links on its shortest known path from a seed, or None if there is no such path yet."""
        return None if self.distance == UNREACHED else depth_of(self.distance)

    @property
    def is_seed(self) -> bool:
        """Whether it is a seed, or a seed redirects to it."""
        return self.distance < at_depth(1)


SELECT_ENTRIES = f"SELECT {', '.join(Entry._fields)} FROM entries"

# Returns QUEUED for a URL that is to be fetched, and otherwise the reason why not.
Judge = Callable[[Entry], State]


def select_entries(db: sqlite3.Connection, condition: str) -> Iterator[Entry]:
    """The entries that meet an SQL condition, in the order found. The queue may be changed meanwhile."""
    query = f"{SELECT_ENTRIES} WHERE ({condition}) AND id > ? ORDER BY id LIMIT 1000"
    last = 0
    while rows := db.execute(query, (last,)).fetchall():
        yield from (Entry(*row) for row in rows)
        last = rows[-1][0]
