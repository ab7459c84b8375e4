"""The link graph: the URLs, the links between them, and each URL's shortest distance from the seeds.

Pages answer in any order, so a URL may be found by a long path first. Every page's links are kept, so that
a shorter path can be propagated to all the URLs behind it.
"""

import struct
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from tse_common.urls import host_of, identity, without_tracking
from tse_scrapy.queue.database import Database
from tse_scrapy.queue.entry import LINK, SELECT_ENTRIES, UNREACHED, Entry, one_further
from tse_scrapy.queue.host_table import HostTable
from tse_scrapy.states import CRAWLED, PROVISIONAL, State, sql

MAX_CACHED_IDS = 2**17

# Returns QUEUED for a URL that is to be fetched, and otherwise the reason why not.
UrlFilter = Callable[[Entry], State]


class LinkGraph:
    """Runs each URL through the filter when it is found, and again whenever its distance shrinks.

    Only one process at a time may add URLs, as it keeps the distances in memory too.
    """

    def __init__(self, db: Database, url_filter: UrlFilter) -> None:
        self.db = db
        self.hosts = HostTable(db)
        self._url_filter = url_filter
        self._ids: dict[str, int] = {}  # A cache, by URL.

    @cached_property
    def distances(self) -> "array[int]":
        """Each URL's distance, by id. Most links shorten no path, and this tells so without a query."""
        return array("q", [UNREACHED]) + array("q", self.db.column("SELECT distance FROM urls ORDER BY id"))

    # Looking URLs up.

    def entry(self, id: int) -> Entry:
        return Entry(*self.db.execute(f"{SELECT_ENTRIES} WHERE id = ?", (id,)).fetchone())

    def find(self, url: str, sitemap: bool = False) -> Entry | None:
        id = self._id_of(_key(url, sitemap))
        return self.entry(id) if id else None

    def select(self, condition: str) -> Iterator[Entry]:
        """The entries that meet an SQL condition, in the order found. The queue may be changed meanwhile."""
        query = f"{SELECT_ENTRIES} WHERE ({condition}) AND id > ? ORDER BY id LIMIT 1000"
        last = 0
        while rows := self.db.run(query, last).fetchall():
            yield from map(Entry._make, rows)
            last = rows[-1][0]

    def in_states(self, states: Iterable[State]) -> Iterator[Entry]:
        return self.select(f"state IN {sql(states)}")

    def stored(self, states: Iterable[State] = State) -> Iterator[Entry]:
        """The URLs that have a stored page."""
        return self.select(f"stored AND state IN {sql(states)}")

    def redirect_chain(self, entry: Entry) -> list[Entry]:
        """The entry, then each URL that it redirects to in turn. A loop is followed once."""
        chain = [entry]
        while chain[-1].state is State.REDIRECT:
            target = self.find(chain[-1].detail)
            if not target or target in chain:
                break
            chain.append(target)
        return chain

    def outlinks(self, source: int) -> tuple[Sequence[int], int]:
        """The ids that a URL's stored links lead to, and the distance that they give them."""
        row = self.db.run("SELECT redirect, targets FROM links WHERE source = ?", source).fetchone()
        redirect, targets = row or (False, b"")
        return _unpacked(targets), one_further(self.distances[source], redirect)

    def count_inlinks(self, entry: Entry) -> int:
        candidates = self.db.column("SELECT targets FROM links WHERE instr(targets, ?)", _packed([entry.id]))
        return sum(entry.id in _unpacked(targets) for targets in candidates)

    # Adding URLs and links.

    def add(self, urls: Iterable[str], depth: int = 0) -> list[int]:
        """Adds resolved URLs that no page links to, such as seeds, and returns their ids."""
        return self.add_at(urls, depth * LINK)

    def add_at(
        self, urls: Iterable[str], distance: int, parent: int | None = None, sitemap: bool = False
    ) -> list[int]:
        """Records a path of this length to each URL, and returns their ids."""
        if len(self._ids) > MAX_CACHED_IDS:
            self._ids.clear()
        known = {} if sitemap else self._ids
        ids = []
        for url in urls:
            id = known.get(url)
            if not id:
                key = _key(url, sitemap)
                id = known[url] = self._id_of(key) or self._insert(key, url, distance, parent, sitemap)
            ids.append(id)
        self.propagate(ids, distance, parent)
        return ids

    def set_links(self, source: Entry, urls: Iterable[str], redirect: bool) -> list[int]:
        distance = one_further(self.distances[source.id], redirect)
        ids = list(dict.fromkeys(self.add_at(urls, distance, source.id, source.sitemap and redirect)))
        self.db.run("REPLACE INTO links VALUES (?, ?, ?)", source.id, redirect, _packed(ids))
        return ids

    def propagate(self, ids: Sequence[int], distance: int, parent: int | None = None) -> None:
        """Gives these URLs a path if it is their shortest, and passes it on through their links."""
        distances = self.distances
        steps = deque([(ids, distance, parent)])
        while steps:
            ids, distance, parent = steps.popleft()
            for id in ids:
                if distance < distances[id]:
                    distances[id] = distance
                    self.db.run("UPDATE urls SET distance = ?, parent = ? WHERE id = ?", distance, parent, id)
                    entry = self.entry(id)
                    if entry.state in PROVISIONAL:
                        self.refilter(entry)
                    elif entry.state in CRAWLED:
                        steps.append((*self.outlinks(id), id))

    # Changing what is known of them.

    def set_state(self, entry: Entry, state: State, detail: str = "") -> None:
        self.db.run("UPDATE urls SET state = ?, detail = ? WHERE id = ?", state, detail, entry.id)

    def set_url(self, id: int, url: str) -> None:
        """Changes which spelling of a URL is fetched."""
        self.db.run("UPDATE urls SET url = ? WHERE id = ?", url, id)

    def refilter(self, entry: Entry) -> None:
        """Runs a URL through the filter again."""
        state = self._filter(entry)
        if state is not entry.state:
            self.set_state(entry, state)

    def forget_paths(self) -> None:
        """Resets every distance and state, as the site may have changed, and queues the stored pages."""
        self.db.run("UPDATE urls SET state = 'unlinked', detail = '', distance = ?, parent = NULL", UNREACHED)
        self.distances = array("q", [UNREACHED]) * len(self.distances)
        for entry in self.stored():
            self.refilter(entry)

    def update_keys(self) -> list[Entry]:
        """Gives each URL the key that `identity` gives it today, and its address without session ids.

        Of the URLs that now share a key, one keeps it: a stored page if there is one. Returns the others.
        """
        duplicates = []
        for id, url, sitemap, old_key in self.db.run("SELECT id, url, sitemap, key FROM urls").fetchall():
            key = _key(url, sitemap)
            if key == old_key:
                continue
            entry = self.entry(id)
            if holder := self.find(url, sitemap):
                if holder.stored or not entry.stored:
                    duplicates.append(entry)
                    continue
                duplicates.append(holder)
                self.db.run("UPDATE urls SET key = 'replaced ' || id WHERE id = ?", holder.id)
            self.db.run("UPDATE urls SET key = ?, url = ? WHERE id = ?", key, without_tracking(url), id)
        if duplicates:
            self.db.run("DELETE FROM links")  # They lead to the duplicates.
        return duplicates

    def _id_of(self, key: str) -> int:
        return self.db.value("SELECT id FROM urls WHERE key = ?", key) or 0

    def _filter(self, entry: Entry) -> State:
        state = self._url_filter(entry) if entry.stored or entry.distance != UNREACHED else State.UNLINKED
        if state is State.QUEUED:
            self.hosts.mark_active(entry.host)
        return state

    def _insert(self, key: str, url: str, distance: int, parent: int | None, sitemap: bool) -> int:
        entry = Entry(len(self.distances), url, host_of(url), distance, sitemap)
        self.db.execute(
            "INSERT INTO urls (id, url, host, distance, sitemap, key, state, parent, found_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*entry[:5], key, self._filter(entry), parent, time.time()),
        )
        self.distances.append(distance)
        return entry.id


def _key(url: str, sitemap: bool) -> str:
    # A page may link to a sitemap too, and that link is filtered like any other.
    return f"sitemap {identity(url)}" if sitemap else identity(url)


def _packed(ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def _unpacked(targets: bytes) -> Sequence[int]:
    return struct.unpack(f"<{len(targets) // 4}I", targets)
