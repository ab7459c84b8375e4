"""The queue's interface: adding, taking, finishing and counting URLs, and steering a crawler."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from tse_common.errors import KeptOldError, TseError, system_failures
from tse_common.guard import Hold
from tse_common.pages import MARKER
from tse_common.urls import resolve
from tse_scrapy.config.arguments import MAX_NUMBER, Arguments
from tse_scrapy.config.plan import Plan
from tse_scrapy.queue.database import Database, connect, storage_errors
from tse_scrapy.queue.directory import LockedError, is_being_crawled, remembered_plan
from tse_scrapy.queue.entry import LINK, SELECT_ENTRIES, Entry
from tse_scrapy.queue.graph import LinkGraph, UrlFilter
from tse_scrapy.queue.notes import Notes
from tse_scrapy.queue.recovery import reconcile
from tse_scrapy.queue.store import PageStore
from tse_scrapy.states import CRAWLED, TO_CRAWL, UNANSWERED, State, sql


class CrawlQueue(LinkGraph):
    """A durable queue that takes each URL once and knows its shortest path from a seed.

        with CrawlQueue.open(folder, create=True) as queue:
            queue.push("https://example.org/")
            while entry := queue.pop():
                queue.finish(entry, links=fetch_links(entry.url))

    Each call is committed when it returns. One process pushes, pops and finishes; any other may read and
    steer. A `host` is a name and a port, or a name alone for all its ports. Times are Unix times.
    """

    def __init__(self, folder: Path, db: Database, url_filter: UrlFilter) -> None:
        super().__init__(db, url_filter)
        self.folder = folder
        self.pages = PageStore(folder, self)
        self.notes = Notes(db)
        self.transaction = db.transaction

    @classmethod
    @contextmanager
    def open(
        cls, folder: Path, create: bool = False, url_filter: UrlFilter = lambda _: State.QUEUED
    ) -> Iterator[Self]:
        """The queue of a page directory. A failure of its storage, here or in the block, is a TseError."""
        with storage_errors(folder), connect(folder, create) as db:
            yield cls(folder, db, url_filter)

    def plan(self) -> Plan | None:
        """What the page directory remembers of its crawl. A queue that a user's program made has none."""
        return remembered_plan(self.folder) if (self.folder / MARKER).exists() else None

    def is_running(self) -> bool:
        return is_being_crawled(self.folder)

    def recover(self) -> None:
        """Starts a run: reconciles the page files with their rows, and queues the pages that differed."""
        self.notes["refreshed_at"] = self.notes.refreshed_at()
        reconcile(self, self.pages)

    # Adding and taking URLs.

    def push(self, url: str, depth: int = 0) -> bool:
        """Adds a URL, or shortens its path, and says whether it was new."""
        resolved = resolve(url, "")
        if not resolved:
            raise TseError(f"{url!r} is not a URL.")
        with self.transaction():
            is_new = not self.find(resolved)
            self.add([resolved], depth)
        return is_new

    def pop(
        self, host: str | None = None, *, seeds_only: bool = False, depth_first: bool = False
    ) -> Entry | None:
        """Takes the next URL. It stays in the queue, as taken, until it is finished or released."""
        where, hosts = self._on_host(host)
        if seeds_only:
            where += f" AND distance < {LINK}"
        order = "id DESC" if depth_first else "distance, id"
        query = f"{SELECT_ENTRIES} WHERE state = 'queued' AND {where} ORDER BY {order} LIMIT 1"
        with self.transaction():
            row = self.db.execute(query, hosts).fetchone()
            if not row:
                return None
            self.db.run("UPDATE urls SET state = 'taken' WHERE id = ?", row[0])
        return Entry(*row)

    def release(self, entry: Entry) -> None:
        """Puts a URL back, to be taken again."""
        self.db.run("UPDATE urls SET state = 'queued' WHERE id = ?", entry.id)
        self.hosts.mark_active(entry.host)

    def finish(
        self, entry: Entry, state: State = State.SAVED, detail: str = "", links: Iterable[str] | None = ()
    ) -> list[int]:
        """Records what became of a URL, adds its resolved links, and returns their ids.

        With None, or when there was no answer, the links of the last visit are kept.
        """
        with self.transaction():
            self.record_visit(entry, state, detail)
            if links is None or state in UNANSWERED:
                self.propagate(*self.outlinks(entry.id), entry.id)
                return []
            if entry.stored and state is not State.SAVED:
                # The page's links are replaced here, and a later 304 would not bring them back.
                self.pages.forget_validators(entry)
            return self.set_links(entry, links, state is State.REDIRECT)

    def record_visit(self, entry: Entry, state: State, detail: str) -> None:
        """The part of `finish` that leaves links alone."""
        self.db.execute(
            "UPDATE urls SET state = ?, detail = ?, crawled_at = coalesce(?, crawled_at) WHERE id = ?",
            (state, detail, time.time() if state in CRAWLED else None, entry.id),
        )

    def finish_redirect(self, entry: Entry, target: str, permanent: bool) -> list[int]:
        with self.transaction():
            self.db.run("DELETE FROM permanent_redirects WHERE id = ?", entry.id)
            if permanent:
                self.db.run("INSERT INTO permanent_redirects VALUES (?)", entry.id)
            return self.finish(entry, State.REDIRECT, target, [target])

    def requeue(self, states: frozenset[State]) -> None:
        for host in self.hosts_with(states):
            self.hosts.mark_active(host)
        self.db.run(f"UPDATE urls SET state = 'queued' WHERE state IN {sql(states)}")

    def trust(self, ids: Iterable[int]) -> None:
        """Lets these URLs resolve to private addresses, and queues those that were refused for that."""
        for id in ids:
            if self.db.run("UPDATE urls SET trusted = 1 WHERE id = ? AND NOT trusted", id).rowcount:
                entry = self.entry(id)
                if entry.state is State.PRIVATE:
                    self.release(entry)

    def drop(self, entry: Entry, state: State, detail: str = "") -> None:
        """Deletes a stored page's body, and records why."""
        self.pages.drop(entry)
        self.set_state(entry, state, detail)

    def note_holds(self, holds: Sequence[Hold]) -> None:
        """Records that a run reached its end, and what the guard then held."""
        message = " ".join(hold.message for hold in holds)
        held = sum(len(hold.urls) for hold in holds)
        self.notes.record_ending("held" if holds else "finished", message, held)

    # Listing and counting.

    def to_crawl(self) -> Iterator[Entry]:
        return self.in_states(TO_CRAWL)

    def crawled(self) -> Iterator[Entry]:
        return self.in_states(CRAWLED)

    def hosts_with(self, states: frozenset[State]) -> set[str]:
        return set(self.db.column(f"SELECT DISTINCT host FROM urls WHERE state IN {sql(states)}"))

    def size(self, host: str | None = None) -> int:
        """How many URLs wait to be taken."""
        return self._count("state = 'queued'", host)

    def is_empty(self, host: str | None = None) -> bool:
        """The same as a size of 0, without the counting."""
        where, hosts = self._on_host(host)
        return not self.db.value(f"SELECT 1 FROM urls WHERE state = 'queued' AND {where}", *hosts)

    def seen(self, host: str | None = None, since: float = 0, until: float = math.inf) -> int:
        """How many URLs were first found in a time window."""
        return self._count("found_at BETWEEN ? AND ?", host, since, until)

    def processed(self, host: str | None = None, since: float = 0, until: float = math.inf) -> int:
        """How many URLs were last fetched in a time window."""
        return self._count("crawled_at BETWEEN ? AND ?", host, since, until)

    # Steering a crawler.

    def purge(self, host: str | None) -> int:
        """Drops what is still to crawl on a host, and counts it. Stored pages stay.

        A crawler takes no more URLs for that host until it starts afresh.
        """
        where, hosts = self._on_host(host)
        with self.transaction():
            self.db.execute(f"UPDATE hosts SET purged = 1 WHERE {where}", hosts)
            purge = f"UPDATE urls SET state = 'purged' WHERE state IN {sql(TO_CRAWL)} AND {where}"
            return self.db.execute(purge, hosts).rowcount

    def clear(self) -> int:
        """Purges every host."""
        return self.purge(None)

    def prioritize(self, host: str, priority: int) -> None:
        """Of the hosts that may be asked, the one with the highest priority goes first. All start at 0."""
        if abs(priority) > MAX_NUMBER:
            raise TseError(f"A priority must lie between -{MAX_NUMBER:,} and {MAX_NUMBER:,}.")
        for name in self.hosts_called(host):
            self.hosts.update(name, "priority", priority)

    def steer(
        self, paused: bool | None = None, delay: float | None = None, concurrency: int | None = None
    ) -> None:
        """Tells the crawler. A pause lasts until the crawl has ended, and a pace until the crawler exits."""
        pace = {"delay": delay, "concurrency": concurrency}
        Arguments.parse({name: str(value) for name, value in pace.items() if value is not None})
        for name, value in {"paused": paused, **pace}.items():
            if value is not None:
                self.notes[name] = value

    def reset_pace(self) -> None:
        """Takes back the delay and the concurrency that `steer` set."""
        self.notes["delay"] = self.notes["concurrency"] = None

    def hosts_called(self, host: str) -> list[str]:
        """The crawl's hosts that match a typed one. Raises TseError if none does."""
        hosts = self.hosts.matching(host)
        if not hosts:
            raise TseError(f"The crawl in {self.folder} has no host {host}. Its status lists those it has.")
        return hosts

    def _on_host(self, host: str | None) -> tuple[str, list[str]]:
        """An SQL condition for a host, and its parameters."""
        if host is None:
            return "1", []
        hosts = self.hosts.matching(host)
        return f"host IN ({', '.join('?' * len(hosts))})", hosts

    def _count(self, condition: str, host: str | None, *parameters: float) -> int:
        where, hosts = self._on_host(host)
        query = f"SELECT count(*) FROM urls WHERE {condition} AND {where}"
        return int(self.db.value(query, *parameters, *hosts))


@contextmanager
def noting_failure(folder: Path) -> Iterator[None]:
    """Records why a run fails, for the status, if the folder has a queue that can be written."""
    try:
        with system_failures():
            yield
    except LockedError:
        raise  # The status belongs to the run that has the lock.
    except TseError as error:
        with suppress(TseError), CrawlQueue.open(folder) as queue:
            if not (isinstance(error, KeptOldError) and queue.notes.holds()):
                queue.notes.record_ending("failed", str(error))
        raise
