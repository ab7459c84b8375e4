"""Counts searches and opened hits by day. Nothing about a visitor is kept, not even the time of day.

A search has a random id, by which its page can say that the visitor typed on, or opened a hit. Ids are
held only in memory, and only for the latest searches.
"""

import itertools
import secrets
from collections import OrderedDict
from datetime import date, timedelta
from typing import NamedTuple

from querier.query.options import Options
from querier.results.answer import Answer
from querier.web.usage.database import Database
from tse_common.terminal import printable

KEPT_DAYS = 400
MAX_ROWS = 200_000  # Pairs of a day and a query. Beyond this the rarest are forgotten, the oldest first.
MAX_COUNTED_LENGTH = 200  # Of a query, and of a filter.
MAX_COUNTED_FILTERS = 16
MAX_RECENT = 10_000  # Searches whose ids are remembered.


class Outcome(NamedTuple):
    """How well a query was answered."""

    query: str
    has_hits: bool
    lacks: tuple[str, ...] = ()  # If every hit lacks a word, the words that the first one lacks.
    corrected: str = ""  # What was searched for in its place.

    @classmethod
    def of(cls, answer: Answer) -> "Outcome":
        hits = answer.hits
        if any(hit.pinned for hit in hits):
            return cls(answer.query, True)
        lacks = hits[0].lacks if hits and all(hit.lacks for hit in hits) else ()
        return cls(answer.query, answer.total > 0, tuple(lacks), answer.corrected or "")

    def is_miss(self, is_opened: bool = False) -> bool:
        """Whether the site seems to lack what was asked for."""
        return not self.has_hits or bool(self.lacks) or bool(self.corrected and not is_opened)


class _Key(NamedTuple):
    """The primary key of the table `searches`."""

    day: str
    query: str
    filters: str  # One a line.
    match: str


class _Search(NamedTuple):
    key: _Key
    outcome: Outcome
    is_opened: bool = False


_IS_KEY = "day = ? AND query = ? AND filters = ? AND match = ?"


class Statistics:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: OrderedDict[str, _Search] = OrderedDict()  # By id, the oldest first.
        self._counted = itertools.count(1)
        self._pruned_on = ""
        self._prune()

    def count_search(self, search_id: str, outcome: Outcome, options: Options) -> str:
        """Counts a search, in place of any earlier one with that id. Gives the id, or a new one for ""."""
        search_id = search_id or secrets.token_hex(8)
        filters = sorted({_clipped(each) for each in options.filters})[:MAX_COUNTED_FILTERS]
        key = _Key(_today(), _normalized(outcome.query), "\n".join(filters), options.match)
        earlier = self._recent.get(search_id)
        if earlier and earlier.is_opened:
            return search_id  # An opened hit may be reported before its search is.
        is_refiltered = earlier and earlier.key.query == key.query and earlier.key.filters != key.filters
        if earlier and is_refiltered and not earlier.outcome.has_hits:
            del self._recent[search_id]  # Filters that found nothing stay counted.
        self._replace(search_id, _Search(key, outcome) if key.query else None)
        if key.day != self._pruned_on or next(self._counted) % (MAX_ROWS // 10) == 0:
            self._prune()
        return search_id

    def withdraw(self, search_id: str) -> None:
        self._replace(search_id, None)

    def count_open(
        self, url: str, query: str = "", rank: int = 0, search_id: str = "", previous_id: str = ""
    ) -> None:
        """Counts an opened hit of a search. Without an id, that is the query's latest unopened one.

        `previous_id` is the search that the same visitor made before. A rank of 0 is unknown.
        """
        write = self._database.write
        write(
            "INSERT INTO opened VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET times = times + 1", _today(), url
        )
        search_id = search_id or self._latest_id(_normalized(query))
        search = self._recent.get(search_id)
        if search is None or search.is_opened:
            return
        self._replace(search_id, search._replace(is_opened=True))
        if rank:
            count = "INSERT INTO ranks VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET times = times + 1"
            write(count, search.key.day, rank)
        previous = self._recent.get(previous_id)
        has_failed = previous and not previous.is_opened and previous.outcome.is_miss()
        if previous and has_failed and previous.key.query != search.key.query:
            write(f"UPDATE searches SET rephrased = ? WHERE {_IS_KEY}", search.key.query, *previous.key)

    def _latest_id(self, query: str) -> str:
        unopened = ((key, each) for key, each in reversed(self._recent.items()) if not each.is_opened)
        return next((key for key, search in unopened if search.key.query == query), "")

    def _replace(self, search_id: str, search: _Search | None) -> None:
        earlier = self._recent.pop(search_id, None)
        if search:
            self._add(search, 1)
            self._recent[search_id] = search
        if earlier:
            self._add(earlier, -1)
            self._database.write(f"DELETE FROM searches WHERE {_IS_KEY} AND searches <= 0", *earlier.key)
        if len(self._recent) > MAX_RECENT:
            self._recent.popitem(last=False)

    def _add(self, search: _Search, times: int) -> None:
        key, outcome, is_opened = search
        self._database.write(
            "INSERT INTO days VALUES (?1, ?2, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET searches = searches + ?2,"
            " judged = judged + ?2, fruitless = fruitless + ?3, opened = opened + ?4",
            key.day,
            times,
            times * (not outcome.has_hits),
            times * is_opened,
        )
        self._database.write(
            "INSERT INTO searches VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, '') ON CONFLICT DO UPDATE"
            " SET searches = searches + ?5, missed = missed + ?6, unopened = unopened + ?7",
            *key,
            times,
            times * outcome.is_miss(is_opened),
            times * (outcome.has_hits and not is_opened),
        )

    def _prune(self) -> None:
        self._pruned_on = _today()
        oldest = (date.today() - timedelta(KEPT_DAYS)).isoformat()
        for table in ("days", "searches", "ranks", "opened", "migrated"):
            self._database.write(f"DELETE FROM {table} WHERE day <= ?", oldest)
        rarest = "SELECT rowid FROM searches ORDER BY searches DESC, rowid DESC LIMIT -1 OFFSET ?"
        self._database.write(f"DELETE FROM searches WHERE rowid IN ({rarest})", MAX_ROWS)


def _today() -> str:
    return date.today().isoformat()


def _normalized(query: str) -> str:
    return _clipped(query.lower())


def _clipped(text: str) -> str:
    return " ".join(printable(text).split())[:MAX_COUNTED_LENGTH]
