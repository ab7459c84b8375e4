"""The queries behind the status, the summary and the dashboard. None changes the queue."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tse_scrapy.queue.entry import Entry, select_entries
from tse_scrapy.states import ERRORS, State, sql


class HostCount(NamedTuple):
    """The URLs of one host that are in one state."""

    host: str
    state: State
    urls: int
    seen: int  # Of these, the ones first met since a given time,
    processed: int  # and the ones fetched since then.


class Figures:
    """Sitemaps are left out of every count of URLs. Times are Unix times."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def count_states(self) -> Counter[State]:
        rows = self._db.execute("SELECT state, count(*) FROM urls WHERE NOT sitemap GROUP BY state")
        return Counter({State(state): count for state, count in rows})

    def count_by_host(self, since: float) -> list[HostCount]:
        rows = self._db.execute(
            "SELECT host, state, count(*), sum(found_at >= :since), total(crawled_at >= :since) FROM urls"
            " WHERE NOT sitemap GROUP BY host, state",
            {"since": since},
        )
        return [
            HostCount(host, State(state), urls, seen, int(done)) for host, state, urls, seen, done in rows
        ]

    def stored_bytes(self) -> int:
        return int(self._db.execute("SELECT total(size) FROM pages WHERE NOT gone").fetchone()[0])

    def types_other_than_html(self) -> list[tuple[str, str]]:
        """The URL and content type of each such stored page."""
        return self._db.execute(
            "SELECT url, content_type FROM pages JOIN urls USING (id)"
            " WHERE NOT gone AND content_type NOT LIKE 'text/html%'"
        ).fetchall()

    def downloads_since(self, moment: float) -> tuple[int, float]:
        """How many there were, and the time of the first."""
        query = "SELECT count(*), coalesce(min(crawled_at), 0) FROM urls WHERE crawled_at > ?"
        count, first = self._db.execute(query, (moment,)).fetchone()
        return count, first

    def downloads_by_second(self, since: int) -> dict[int, int]:
        query = "SELECT CAST(crawled_at AS INTEGER), count(*) FROM urls WHERE crawled_at >= ? GROUP BY 1"
        return dict(self._db.execute(query, (since,)))

    def last_download(self) -> float:
        """Its time, or 0 if there has been none."""
        query = "SELECT max(crawled_at) FROM urls WHERE crawled_at IS NOT NULL"
        return self._db.execute(query).fetchone()[0] or 0

    def last_check(self) -> float:
        """When a server last sent or confirmed a stored page, or 0."""
        return self._db.execute("SELECT max(checked_at) FROM pages").fetchone()[0] or 0

    def failures(self, limit: int | None) -> list[tuple[str, str, str]]:
        """The URL, the cause and a linking page of each failure, the latest first."""
        rows = self._db.execute(
            f"SELECT url, detail, parent FROM urls WHERE state IN {sql(ERRORS)} AND NOT sitemap"
            " ORDER BY crawled_at DESC LIMIT ?",
            (-1 if limit is None else limit,),
        ).fetchall()
        return [(url, detail, self._linking_page(parent)) for url, detail, parent in rows]

    def _linking_page(self, id: int | None) -> str:
        """The URL with this id or, if that is a redirect, the page that links to it."""
        while row := self._db.execute("SELECT url, state, parent FROM urls WHERE id = ?", (id,)).fetchone():
            url, state, id = row
            if state != State.REDIRECT:
                return str(url)
        return ""

    def unread_sitemaps(self) -> Iterator[Entry]:
        read = frozenset({State.SITEMAP, State.REDIRECT, State.UNLINKED})
        return select_entries(self._db, f"sitemap AND state NOT IN {sql(read)}")

    def pages_with_a_remark(self) -> Iterator[Entry]:
        return select_entries(self._db, "state = 'saved' AND detail != ''")

    def pages_with_parameters(self) -> Iterator[Entry]:
        return select_entries(self._db, "stored AND instr(url, '=')")

    def pages_without_links(self) -> Iterator[Entry]:
        without_links = "SELECT source FROM links WHERE length(targets) = 0"
        return select_entries(self._db, f"stored AND state = 'saved' AND id IN ({without_links})")

    def shells(self) -> list[tuple[Entry, list[str]]]:
        """Each page that is empty until its scripts run, and the hosts of blocked scripts."""
        rows = self._db.execute(
            f"SELECT blocked_hosts, {', '.join(Entry._fields)} FROM page_details JOIN entries USING (number)"
            " WHERE shell AND stored ORDER BY number"
        )
        return [(Entry(*row), hosts.split()) for hosts, *row in rows]
