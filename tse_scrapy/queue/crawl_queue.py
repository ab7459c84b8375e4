"""The queue's interface: adding, taking, finishing and counting URLs, and steering a crawler."""

import json
import math
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self

from tse_common.errors import KeptOldError, TseError, system_failures
from tse_common.guard import Hold
from tse_common.urls import resolve
from tse_scrapy.config.arguments import MAX_NUMBER, Arguments
from tse_scrapy.queue import database
from tse_scrapy.queue.entry import ORPHAN, SELECT_ENTRIES, Entry, Judge, at_depth, one_further, select_entries
from tse_scrapy.queue.figures import Figures
from tse_scrapy.queue.host_table import HostTable
from tse_scrapy.queue.numbered_files import NumberedFiles
from tse_scrapy.queue.paths import ShortestPaths
from tse_scrapy.queue.recovery import Recovery
from tse_scrapy.queue.store import PageStore
from tse_scrapy.states import CRAWLED, TO_CRAWL, UNANSWERED, State, sql

_Ending = Literal["finished", "held", "failed", "stopped"]


def _admit_all(entry: Entry) -> State:
    return State.QUEUED


class CrawlQueue:
    """A durable queue that takes each URL once and knows its shortest path from a seed.

        with CrawlQueue.open(folder, create=True) as queue:
            queue.push("https://example.org/")
            while entry := queue.pop():
                queue.finish(entry, links=fetch_links(entry.url))

    Each call is committed when it returns. One process pushes, pops and finishes; any other may read and
    steer. A `host` is a name and a port, or a name alone for all its ports. Times are Unix times.
    """

    def __init__(self, folder: Path, db: sqlite3.Connection, judge: Judge, depth_first: bool) -> None:
        self.folder = folder
        self._db = db
        self._order = "id DESC" if depth_first else "distance, id"
        self.hosts = HostTable(db)
        self._paths = ShortestPaths(db, self.hosts, judge)
        self._files = NumberedFiles(folder)
        self.pages = PageStore(self._files, db, self._paths)
        self.figures = Figures(db)

    @classmethod
    @contextmanager
    def open(
        cls, folder: Path, create: bool = False, *, judge: Judge = _admit_all, depth_first: bool = False
    ) -> Iterator[Self]:
        """The queue of a page directory. A failure of its storage, here or in the block, is a TseError.

        `judge` decides whether a URL is queued when it is found, and again when a shorter path is.
        """
        with database.storage_errors(folder), closing(database.connect(folder, create)) as db:
            yield cls(folder, db, judge, depth_first)

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self._db)

    # Adding and taking URLs.

    def push(self, url: str, depth: int = 0) -> bool:
        """Adds a URL, or shortens its path, and says whether it was new."""
        resolved = resolve(url, "")
        if not resolved:
            raise TseError(f"{url!r} is not a URL.")
        with self.transaction():
            is_new = not self._paths.find(resolved)
            self.add([resolved], depth)
        return is_new

    def add(self, urls: Iterable[str], depth: int = 0) -> list[int]:
        """Adds resolved URLs that no page links to, such as seeds, and returns their ids."""
        return self._paths.add(urls, at_depth(depth), None)

    def add_sitemaps(self, urls: Iterable[str]) -> list[int]:
        """A sitemap counts as a seed's redirect, so that its entries are at depth 1."""
        return self._paths.add(urls, one_further(at_depth(0), redirect=True), None, sitemap=True)

    def pop(self, host: str | None = None, *, seeds_only: bool = False) -> Entry | None:
        """Takes the next URL. It stays in the queue, as taken, until it is finished or released."""
        where, hosts = self._of(host)
        if seeds_only:
            where += f" AND distance < {at_depth(1)}"
        query = f"{SELECT_ENTRIES} WHERE state = 'queued' AND {where} ORDER BY {self._order} LIMIT 1"
        with self.transaction():
            row = self._db.execute(query, hosts).fetchone()
            if not row:
                return None
            self._db.execute("UPDATE urls SET state = 'taken' WHERE id = ?", row[:1])
        return Entry(*row)

    def release(self, entry: Entry, spelling: str | None = None) -> None:
        """Puts a URL back, to be taken again, perhaps in another spelling."""
        self._db.execute("UPDATE urls SET state = 'queued' WHERE id = ?", (entry.id,))
        if spelling:
            self._paths.respell(entry.id, spelling)
        self.hosts.note_work(entry.host)

    def finish(
        self, entry: Entry, state: State = State.SAVED, detail: str = "", links: Iterable[str] | None = ()
    ) -> list[int]:
        """Records what became of a URL, adds its resolved links, and returns their ids.

        With None, or when there was no answer, the links of the last visit are kept.
        """
        with self.transaction():
            self._db.execute(
                "UPDATE urls SET state = ?, detail = ?, crawled_at = coalesce(?, crawled_at) WHERE id = ?",
                (state, detail, time.time() if state in CRAWLED else None, entry.id),
            )
            if links is None or state in UNANSWERED:
                self._paths.follow_stored_links(entry.id)
                return []
            if entry.stored and state is not State.SAVED:
                # The page's links are lost here, so a reply of "not modified" would no longer be enough.
                self.pages.forget_validators(entry)
            return self._paths.set_links(entry, links, state is State.REDIRECT)

    def finish_redirect(self, entry: Entry, target: str, permanent: bool) -> list[int]:
        with self.transaction():
            self._db.execute("DELETE FROM permanent_redirects WHERE id = ?", (entry.id,))
            if permanent:
                self._db.execute("INSERT INTO permanent_redirects VALUES (?)", (entry.id,))
            return self.finish(entry, State.REDIRECT, target, [target])

    # Changing earlier verdicts.

    def set_state(self, entry: Entry, state: State, detail: str) -> None:
        self._db.execute("UPDATE urls SET state = ?, detail = ? WHERE id = ?", (state, detail, entry.id))

    def requeue(self, states: frozenset[State]) -> None:
        for host in self.hosts_with(states):
            self.hosts.note_work(host)
        self._db.execute(f"UPDATE urls SET state = 'queued' WHERE state IN {sql(states)}")

    def rejudge(self, entry: Entry) -> None:
        self._paths.rejudge(entry)

    def allow_private_addresses(self, ids: Iterable[int]) -> None:
        """Lets these URLs lead to private addresses."""
        for id in ids:
            if self._db.execute("UPDATE urls SET trusted = 1 WHERE id = ? AND NOT trusted", (id,)).rowcount:
                entry = self.entry(id)
                if entry.state == State.PRIVATE:
                    self.release(entry)

    def recover(self) -> None:
        """Starts a run: brings the page files and their rows in step, and queues the pages that were not."""
        self.write_note("refreshed_at", self.refreshed_at() or 0)
        Recovery(self._db, self._files, self._paths, self.pages).run()

    def restart(self) -> None:
        """Forgets every path, verdict and staged copy, and judges the stored pages anew."""
        for entry in self.pages.staged():
            self.pages.discard_staged(entry)
        self._paths.forget_paths()
        for entry in self.stored():
            self._paths.rejudge(entry)

    def adopt_orphans(self) -> None:
        """Stored pages that no seed leads to any more keep their depth, and their links count last."""
        with self.transaction():
            for id, depth in self.pages.orphans():
                self._paths.reach([id], ORPHAN + at_depth(depth), None)

    def update_keys(self) -> list[Entry]:
        """Applies today's rules for telling URLs apart, and returns the URLs that now double another."""
        return self._paths.update_keys()

    # Looking URLs up. The queue may be changed while one of the iterators is in use.

    def entry(self, id: int) -> Entry:
        return self._paths.entry(id)

    def find(self, url: str, sitemap: bool = False) -> Entry | None:
        id = self._paths.find(url, sitemap)
        return self.entry(id) if id else None

    def redirect_chain(self, entry: Entry) -> list[Entry]:
        """The entry, and each that it is redirected to in turn, once."""
        chain = [entry]
        while chain[-1].state == State.REDIRECT:
            target = self.find(chain[-1].detail)
            if not target or target in chain:
                break
            chain.append(target)
        return chain

    def links_of(self, entry: Entry) -> Iterator[Entry]:
        return map(self.entry, self._paths.links_of(entry.id))

    def count_links_to(self, entry: Entry) -> int:
        return self._paths.count_links_to(entry.id)

    def in_states(self, states: frozenset[State]) -> Iterator[Entry]:
        return select_entries(self._db, f"state IN {sql(states)}")

    def stored(self, states: frozenset[State] = frozenset(State)) -> Iterator[Entry]:
        """The URLs that have a stored page."""
        return select_entries(self._db, f"stored AND state IN {sql(states)}")

    def to_crawl(self) -> Iterator[Entry]:
        return self.in_states(TO_CRAWL)

    def crawled(self) -> Iterator[Entry]:
        return self.in_states(CRAWLED)

    def hosts_with(self, states: frozenset[State]) -> set[str]:
        rows = self._db.execute(f"SELECT DISTINCT host FROM urls WHERE state IN {sql(states)}")
        return {host for (host,) in rows}

    def size(self, host: str | None = None) -> int:
        """How many URLs wait to be taken."""
        return self._count("state = 'queued'", host)

    def is_empty(self, host: str | None = None) -> bool:
        """The same as a size of 0, without the counting."""
        where, hosts = self._of(host)
        query = f"SELECT 1 FROM urls WHERE state = 'queued' AND {where}"
        return not self._db.execute(query, hosts).fetchone()

    def seen(self, host: str | None = None, since: float = 0, until: float = math.inf) -> int:
        """How many URLs were first met in a time window."""
        return self._count("found_at BETWEEN ? AND ?", host, since, until)

    def processed(self, host: str | None = None, since: float = 0, until: float = math.inf) -> int:
        """How many URLs were last fetched in a time window."""
        return self._count("crawled_at BETWEEN ? AND ?", host, since, until)

    # Steering a crawler.

    def purge(self, host: str | None) -> int:
        """Drops what is still to crawl on a host, and counts it. Stored pages stay.

        A crawler takes no more URLs for that host until it starts afresh.
        """
        where, hosts = self._of(host)
        with self.transaction():
            self._db.execute(f"UPDATE hosts SET purged = 1 WHERE {where}", hosts)
            purge = f"UPDATE urls SET state = 'purged' WHERE state IN {sql(TO_CRAWL)} AND {where}"
            return self._db.execute(purge, hosts).rowcount

    def clear(self) -> int:
        """Purges every host."""
        return self.purge(None)

    def prioritize(self, host: str, priority: int) -> None:
        """Of the hosts that may be asked, the one with the highest priority goes first. All start at 0."""
        if abs(priority) > MAX_NUMBER:
            raise TseError(f"A priority must lie between -{MAX_NUMBER:,} and {MAX_NUMBER:,}.")
        for name in self.hosts_called(host):
            self.hosts.update(name, priority=priority)

    def steer(
        self, paused: bool | None = None, delay: float | None = None, concurrency: int | None = None
    ) -> None:
        """Tells the crawler. A pause lasts until the crawl has ended, and a pace until the crawler exits."""
        pace = {"delay": delay, "concurrency": concurrency}
        Arguments.parse({name: str(value) for name, value in pace.items() if value is not None})
        for name, value in {"paused": paused, **pace}.items():
            if value is not None:
                self.write_note(name, value)

    def reset_pace(self) -> None:
        """Takes back the delay and the concurrency that `steer` set."""
        self.write_note("delay", None)
        self.write_note("concurrency", None)

    def note_ending(self, state: _Ending, message: str = "", held: int = 0) -> None:
        """Records how a run ended, and how many old copies it kept, for the status and the dashboard."""
        if state == "finished":
            self.write_note("refreshed_at", time.time())
        self.write_note("ending", {"state": state, "message": message, "held": held})

    def note_holds(self, holds: Sequence[Hold]) -> None:
        """Records that a run reached its end, and what the guard then held."""
        message = " ".join(hold.message for hold in holds)
        self.note_ending("held" if holds else "finished", message, sum(len(hold.urls) for hold in holds))

    def refreshed_at(self) -> float | None:
        """When a run last finished with nothing held. For an older TSE's, when a page was last confirmed."""
        noted = self.note("refreshed_at")
        return (self.figures.last_check() if noted is None else noted) or None

    def holds(self) -> list[Hold]:
        """What the guard held when a run last ended."""
        return [Hold.from_json(each) for each in self.note("holds") or ()]

    def note(self, name: str) -> Any:
        """What a crawler or a watcher last wrote under this name, or None."""
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def write_note(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def hosts_called(self, host: str) -> list[str]:
        """The crawl's hosts that a typed host stands for, of which there must be one."""
        hosts = self.hosts.matching(host)
        if not hosts:
            raise TseError(f"The crawl in {self.folder} has no host {host}. Its status lists those it has.")
        return hosts

    def _of(self, host: str | None) -> tuple[str, list[str]]:
        """An SQL condition for a host, and its parameters."""
        if host is None:
            return "1", []
        hosts = self.hosts.matching(host)
        return f"host IN ({', '.join('?' * len(hosts))})", hosts

    def _count(self, condition: str, host: str | None, *parameters: float) -> int:
        where, hosts = self._of(host)
        query = f"SELECT count(*) FROM urls WHERE {condition} AND {where}"
        return int(self._db.execute(query, (*parameters, *hosts)).fetchone()[0])


@contextmanager
def noting_failure(folder: Path) -> Iterator[None]:
    """Records why a run fails, for the status, if the folder has a queue that can be written."""
    try:
        with system_failures():
            yield
    except TseError as error:
        with suppress(TseError), CrawlQueue.open(folder) as queue:
            if not (isinstance(error, KeptOldError) and queue.holds()):
                queue.note_ending("failed", str(error))
        raise
