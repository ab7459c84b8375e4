"""Reads the statistics of a period, and finds which of its missed queries still miss."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from querier.engine import Engine
from querier.query.options import Match, Options
from querier.query.parser import QueryError
from querier.web.usage.database import Database
from querier.web.usage.statistics import Outcome

_HITS_CHECKED = 10  # As many as a visitor sees at once.
_RANKS = {"1": "= 1", "2–3": "IN (2, 3)", "4–10": "BETWEEN 4 AND 10", "11+": "> 10"}


class Totals(NamedTuple):
    searches: int
    # Each share is None if its denominator is 0.
    no_hits: float | None
    opened: float | None
    by_rank: dict[str, float | None]  # Of the searches that opened a hit, by the rank first opened.


class Miss(NamedTuple):
    query: str
    filters: Sequence[str]
    match: Match
    times: int
    rephrased: str  # A query that a visitor tried next and opened a hit of, or nothing.


class Gap(NamedTuple):
    """A missed query that still misses when it is searched again."""

    miss: Miss
    now: Outcome

    @property
    def finding(self) -> str:
        if not self.now.has_hits:
            return "No hits"
        if self.now.lacks:
            return f"Hits lack: {', '.join(self.now.lacks)}"
        return f"Corrected to: {self.now.corrected}"

    def as_row(self) -> tuple[str | int, ...]:
        query, filters, match, times, rephrased = self.miss
        return query, "; ".join(filters), match, times, self.finding, rephrased

    @property
    def link(self) -> str:
        return "./?" + urlencode({"q": self.miss.query, "filter": self.miss.filters}, doseq=True)

    @property
    def synonyms(self) -> tuple[str, str]:
        """A pair to suggest: the words of the query, and those that a visitor rephrased them as."""
        asked, rephrased = self.miss.query.split(), self.miss.rephrased.split()
        own = [word for word in asked if word not in rephrased]
        other = [word for word in rephrased if word not in asked]
        if own and other:
            return " ".join(own), " ".join(other)
        return " ".join(self.now.lacks or asked), "the site's word"


def still_missing(engine: Engine, misses: Iterable[Miss]) -> list[Gap]:
    gaps = []
    for miss in misses:
        try:
            options = Options(match=miss.match, filters=miss.filters)
            outcome = Outcome.of(engine.search(miss.query, _HITS_CHECKED, 0, options))
        except QueryError:  # The field that it filters by has left the index.
            outcome = Outcome(miss.query, has_hits=False)
        if outcome.is_miss():
            gaps.append(Gap(miss, outcome))
    return gaps


@dataclass(frozen=True)
class Period:
    database: Database
    length: int  # In days.
    last: date

    @property
    def first(self) -> date:
        return self.last - timedelta(self.length - 1)

    @property
    def previous(self) -> "Period":
        return Period(self.database, self.length, self.first - timedelta(1))

    def totals(self) -> Totals:
        sums = "total(searches), total(judged), total(fruitless), total(opened)"
        [(searches, judged, fruitless, opened)] = self._select(sums, "days")
        [ranks] = self._select(
            ", ".join(f"total(times * (rank {test}))" for test in _RANKS.values()), "ranks"
        )
        by_rank = {label: _share(times, sum(ranks)) for label, times in zip(_RANKS, ranks, strict=True)}
        return Totals(int(searches), _share(fruitless, judged), _share(opened, judged), by_rank)

    def searches_by_day(self) -> list[int]:
        counts = dict(self._select("day, searches", "days"))
        return [counts.get((self.first + timedelta(each)).isoformat(), 0) for each in range(self.length)]

    def has_undated_counts(self) -> bool:
        """Whether the lists include the all-time counts of an older format."""
        return bool(self._select("day", "migrated"))

    def queries(self) -> list[tuple[str, int]]:
        return self._commonest("query", "searches", "searches")

    def unopened(self) -> list[tuple[str, int]]:
        return self._commonest("query", "unopened", "searches")

    def opened(self) -> list[tuple[str, int]]:
        return self._commonest("url", "times", "opened")

    def misses(self) -> list[Miss]:
        rows = self._select(
            "query, filters, match, sum(missed), max(rephrased)",
            "searches",
            "AND missed > 0 GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3",
        )
        return [Miss(query, filters.splitlines(), *rest) for query, filters, *rest in rows]

    def _commonest(self, text: str, count: str, table: str) -> list[tuple[str, int]]:
        return self._select(f"{text}, sum({count})", table, f"AND {count} > 0 GROUP BY 1 ORDER BY 2 DESC, 1")

    def _select(self, columns: str, table: str, rest: str = "") -> list[Any]:
        sql = f"SELECT {columns} FROM {table} WHERE day BETWEEN ? AND ? {rest}"
        return self.database.rows(sql, self.first.isoformat(), self.last.isoformat())


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
