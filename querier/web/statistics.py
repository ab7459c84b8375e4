"""Counts of searches and of opened hits. Nothing about a visitor is kept, not even the time of day."""

import itertools
import sqlite3
import time
from dataclasses import dataclass
from datetime import date, timedelta

from querier.web.database import Database

MAX_QUERIES = 50_000  # Beyond this the rarest are forgotten.
MAX_COUNTED_LENGTH = 200
TYPING_SECONDS = 10
_MAX_RECENT = 1000
_DAYS_SHOWN = 30
_ROWS_SHOWN = 25


@dataclass(frozen=True)
class Report:
    searches: int
    fruitless: int
    opens: int
    days: list[int]  # Searches on each day, up to today.
    top: list[tuple[str, int]]
    nothing_found: list[tuple[str, int]]
    opened: list[tuple[str, int]]


class Statistics:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._searches = itertools.count()
        self._recent: dict[str, float] = {}  # When each of the latest queries came, oldest first.

    def count_search(self, query: str, hits: int) -> None:
        """Counts a query, in place of any start of it that was typed a moment ago."""
        query = " ".join(query.lower().split())[:MAX_COUNTED_LENGTH]
        with self._database.writing() as database:
            if start := self._take_start_of(query):
                database.execute("UPDATE queries SET searches = searches - 1 WHERE query = ?", (start,))
                database.execute("DELETE FROM queries WHERE query = ? AND searches = 0", (start,))
            else:
                _count_today(database)
            database.execute(
                "INSERT INTO queries VALUES (?, 1, ?)"
                " ON CONFLICT DO UPDATE SET searches = searches + 1, hits = excluded.hits",
                (query, hits),
            )
            if next(self._searches) % (MAX_QUERIES // 10) == 0:
                _forget_rarest(database)

    def count_open(self, url: str) -> None:
        with self._database.writing() as database:
            database.execute(
                "INSERT INTO opened VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1", (url,)
            )

    def report(self) -> Report:
        rows = self._database.rows
        by_day = dict(rows("SELECT day, searches FROM days"))
        days = (date.today() - timedelta(ago) for ago in reversed(range(_DAYS_SHOWN)))
        commonest = f"ORDER BY 2 DESC, 1 LIMIT {_ROWS_SHOWN}"
        return Report(
            searches=sum(by_day.values()),
            fruitless=int(rows("SELECT total(searches) FROM queries WHERE hits = 0")[0][0]),
            opens=int(rows("SELECT total(times) FROM opened")[0][0]),
            days=[by_day.get(day.isoformat(), 0) for day in days],
            top=rows(f"SELECT query, searches FROM queries {commonest}"),
            nothing_found=rows(f"SELECT query, searches FROM queries WHERE hits = 0 {commonest}"),
            opened=rows(f"SELECT url, times FROM opened {commonest}"),
        )

    def _take_start_of(self, query: str) -> str | None:
        """Notes the query, and gives up the longest recent one that it continues."""
        now = time.monotonic()
        self._recent.pop(query, None)
        self._recent[query] = now
        if len(self._recent) > _MAX_RECENT:
            del self._recent[next(iter(self._recent))]
        for start in (query[:length] for length in reversed(range(1, len(query)))):
            if start in self._recent and now - self._recent.pop(start) < TYPING_SECONDS:
                return start
        return None


def _count_today(database: sqlite3.Connection) -> None:
    today = date.today().isoformat()
    database.execute(
        "INSERT INTO days VALUES (?, 1) ON CONFLICT DO UPDATE SET searches = searches + 1", (today,)
    )


def _forget_rarest(database: sqlite3.Connection) -> None:
    rarest = "SELECT rowid FROM queries ORDER BY searches DESC, rowid DESC LIMIT -1 OFFSET ?"
    database.execute(f"DELETE FROM queries WHERE rowid IN ({rarest})", (MAX_QUERIES,))
