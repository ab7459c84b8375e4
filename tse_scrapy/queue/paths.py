"""The links between URLs, and each URL's shortest distance from the seeds.

Pages answer in any order, so a URL may be met by a long path first. Every page's links are kept, and a
shorter path is passed on through them to all that lies behind.
"""

import sqlite3
import struct
import time
from array import array
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cached_property

from tse_common.urls import host_of, identity, without_tracking
from tse_scrapy.queue.entry import SELECT_ENTRIES, UNREACHED, Entry, Judge, one_further
from tse_scrapy.queue.host_table import HostTable
from tse_scrapy.states import CRAWLED, PROVISIONAL, State

REMEMBERED_IDS = 2**17


class ShortestPaths:
    """Adds URLs and links, and has `judge` decide on a URL whenever its distance shrinks.

    Only one process at a time may change it, as it keeps the distances in memory too.
    """

    def __init__(self, db: sqlite3.Connection, hosts: HostTable, judge: Judge) -> None:
        self._db = db
        self._hosts = hosts
        self._judge = judge
        self._ids: dict[str, int] = {}

    @cached_property
    def distances(self) -> "array[int]":
        """Each URL's distance, by id. Most links shorten no path, and this tells so without a query."""
        distances = array("q", [UNREACHED])
        distances.extend(
            distance for (distance,) in self._db.execute("SELECT distance FROM urls ORDER BY id")
        )
        return distances

    def forget_paths(self) -> None:
        """Resets every distance and state, as the site may have changed. The stored links stay."""
        forget = "UPDATE urls SET state = 'unlinked', detail = '', distance = ?, parent = NULL"
        self._db.execute(forget, (UNREACHED,))
        self.distances = array("q", [UNREACHED]) * len(self.distances)

    def respell(self, id: int, url: str) -> None:
        self._db.execute("UPDATE urls SET url = ? WHERE id = ?", (url, id))

    def update_keys(self) -> list[Entry]:
        """Gives each URL the key that `identity` gives it today, and its address without session ids.

        Of the URLs that now share a key, one keeps it: a stored page if there is one. Returns the others.
        """
        rows = self._db.execute("SELECT id, url, sitemap, key FROM urls").fetchall()
        doubles = []
        for id, url, sitemap, old_key in rows:
            key = _key(url, sitemap)
            if key == old_key:
                continue
            entry = self.entry(id)
            if holder := self.find(url, sitemap):
                if self.entry(holder).stored or not entry.stored:
                    doubles.append(entry)
                    continue
                doubles.append(self.entry(holder))
                self._db.execute("UPDATE urls SET key = 'replaced ' || id WHERE id = ?", (holder,))
            self._db.execute(
                "UPDATE urls SET key = ?, url = ? WHERE id = ?", (key, without_tracking(url), id)
            )
        if doubles:
            self._db.execute("DELETE FROM links")  # They lead to the doubles.
        return doubles

    def find(self, url: str, sitemap: bool = False) -> int | None:
        row = self._db.execute("SELECT id FROM urls WHERE key = ?", (_key(url, sitemap),)).fetchone()
        return row[0] if row else None

    def entry(self, id: int) -> Entry:
        return Entry(*self._db.execute(f"{SELECT_ENTRIES} WHERE id = ?", (id,)).fetchone())

    def add(self, urls: Iterable[str], distance: int, parent: int | None, sitemap: bool = False) -> list[int]:
        """Notes a path of this length to each URL, and returns their ids."""
        if len(self._ids) > REMEMBERED_IDS:
            self._ids.clear()
        known = {} if sitemap else self._ids
        ids = []
        for url in urls:
            id = known.get(url)
            if not id:
                id = self.find(url, sitemap) or self._insert(url, distance, parent, sitemap)
                known[url] = id
            ids.append(id)
        self.reach(ids, distance, parent)
        return ids

    def set_links(self, source: Entry, urls: Iterable[str], redirect: bool) -> list[int]:
        distance = one_further(self.distances[source.id], redirect)
        ids = list(dict.fromkeys(self.add(urls, distance, source.id, source.sitemap and redirect)))
        self._db.execute("REPLACE INTO links VALUES (?, ?, ?)", (source.id, redirect, _packed(ids)))
        return ids

    def links_of(self, source: int) -> Sequence[int]:
        return self._onward(source)[0]

    def count_links_to(self, id: int) -> int:
        rows = self._db.execute("SELECT targets FROM links WHERE instr(targets, ?)", (_packed([id]),))
        return sum(id in _unpacked(targets) for (targets,) in rows)

    def follow_stored_links(self, source: int) -> None:
        self.reach(*self._onward(source))

    def reach(self, ids: Sequence[int], distance: int, parent: int | None) -> None:
        """Passes a path on, breadth first, for as long as it is the shortest."""
        distances = self.distances
        steps = deque([(ids, distance, parent)])
        while steps:
            ids, distance, parent = steps.popleft()
            for id in ids:
                if distance < distances[id]:
                    distances[id] = distance
                    self._db.execute(
                        "UPDATE urls SET distance = ?, parent = ? WHERE id = ?", (distance, parent, id)
                    )
                    entry = self.entry(id)
                    if entry.state in PROVISIONAL:
                        self.rejudge(entry)
                    elif entry.state in CRAWLED:
                        steps.append(self._onward(id))

    def rejudge(self, entry: Entry) -> None:
        state = self._verdict(entry)
        if state != entry.state:
            self._db.execute("UPDATE urls SET state = ?, detail = '' WHERE id = ?", (state, entry.id))

    def _verdict(self, entry: Entry) -> State:
        state = self._judge(entry) if entry.stored or entry.depth is not None else State.UNLINKED
        if state is State.QUEUED:
            self._hosts.note_work(entry.host)
        return state

    def _onward(self, source: int) -> tuple[Sequence[int], int, int]:
        """The arguments of `reach` for a URL's stored links."""
        row = self._db.execute("SELECT redirect, targets FROM links WHERE source = ?", (source,)).fetchone()
        redirect, targets = row or (False, b"")
        return _unpacked(targets), one_further(self.distances[source], redirect), source

    def _insert(self, url: str, distance: int, parent: int | None, sitemap: bool) -> int:
        entry = Entry(len(self.distances), url, host_of(url), distance, sitemap)
        self._db.execute(
            "INSERT INTO urls (id, url, host, distance, sitemap, key, state, parent, found_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*entry[:5], _key(url, sitemap), self._verdict(entry), parent, time.time()),
        )
        self.distances.append(distance)
        return entry.id


def _key(url: str, sitemap: bool) -> str:
    # A page may link to a sitemap too, and that link is judged as any other.
    return f"sitemap {identity(url)}" if sitemap else identity(url)


def _packed(ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def _unpacked(targets: bytes) -> Sequence[int]:
    return struct.unpack(f"<{len(targets) // 4}I", targets)
