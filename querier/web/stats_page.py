"""`/stats`: the owner's figures for a period, and its lists, a page at a time or as CSV."""

import asyncio
import csv
import io
import json
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, HTTPException, Query, Request, Response

from querier.web.service import Service, Session
from querier.web.usage.report import Count, Gap, Miss, Period, still_missing
from querier.web.usage.statistics import KEPT_DAYS
from tse_common.index.refusal import refused_build
from tse_common.terminal import printable
from tse_common.web.site import Site

PERIODS = (7, 30, 90, 180)  # In days.
ROWS_ON_A_PAGE = 25

ListName = Literal["missing", "unopened", "queries", "opened", "dead"]
Days = Annotated[int, Query(ge=1, le=KEPT_DAYS)]


def routes(service: Service, site: Site) -> APIRouter:
    router = site.owner_router()
    site.templates.filters |= {"toml_string": _toml_string, "percent": _percent}
    if service.statistics:
        site.owner_links["Statistics"] = "stats"

    def period_of(days: int) -> Period:
        if not service.statistics:
            raise HTTPException(404, "Statistics are off. Start the server without --no-stats to keep them.")
        return Period(service.database, days, date.today())

    @router.get("/stats")
    async def page(
        request: Request,
        days: Days = 30,
        only: Annotated[ListName | None, Query(alias="list")] = None,
        page: Annotated[int, Query(ge=1)] = 1,
    ) -> Response:
        period = period_of(days)
        session = service.session(request)
        start, stop = (page - 1) * ROWS_ON_A_PAGE, page * ROWS_ON_A_PAGE + 1  # One more shows that there is.
        names = [only] if only else get_args(ListName)
        lists = {name: (await _rows(session, period, name, stop))[start:] for name in names}
        overview = await session.overview()
        return await asyncio.to_thread(
            site.render,
            "stats.html",
            name=overview.name,
            notices=overview.notices,
            refused_build=refused_build(service.local_path),
            period=period,
            periods=PERIODS,
            kept_days=KEPT_DAYS,
            lists=lists,
            only=only,
            page=page,
            page_size=ROWS_ON_A_PAGE,
            base=site.access.address.base_url(request),
        )

    @router.get("/stats.csv")
    async def download(
        request: Request, name: Annotated[ListName, Query(alias="list")], days: Days = 30
    ) -> Response:
        period = period_of(days)
        rows = await _rows(service.session(request), period, name, None)
        disposition = f'attachment; filename="{name}-{period.first}-to-{period.last}.csv"'
        body = await asyncio.to_thread(_csv, _table(name, rows))
        return Response(body, media_type="text/csv", headers={"Content-Disposition": disposition})

    return router


async def _rows(session: Session, period: Period, name: ListName, limit: int | None) -> Sequence[Any]:
    if name == "missing":
        return await _gaps(session, await asyncio.to_thread(period.misses), limit)
    if name == "dead":
        return [Count(url, 0) for url in sorted(session.service.dead_links.urls)[:limit]]
    read = {"unopened": period.unopened, "queries": period.queries, "opened": period.opened}[name]
    return (await asyncio.to_thread(read))[:limit]


async def _gaps(session: Session, misses: Sequence[Miss], limit: int | None) -> list[Gap]:
    """Searches again, a few queries at a time, so that visitors' searches go in between."""
    gaps: list[Gap] = []
    for start in range(0, len(misses), ROWS_ON_A_PAGE):
        gaps += await session.run(still_missing, misses[start : start + ROWS_ON_A_PAGE])
        if limit and len(gaps) >= limit:
            break
    return gaps[:limit]


def _table(name: ListName, rows: Sequence[Any]) -> list[Sequence[str | int]]:
    if name == "missing":
        return [
            ("query", "filters", "match", "searches", "finds", "tried next"),
            *(gap.as_row() for gap in rows),
        ]
    if name == "dead":
        return [("url",), *((row.text,) for row in rows)]
    return [("url", "times") if name == "opened" else ("query", "searches"), *rows]


def _csv(table: Iterable[Sequence[str | int]]) -> bytes:
    """With a BOM, by which spreadsheets know UTF-8."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in table)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: str | int) -> str | int:
    """A spreadsheet may take text for a formula, a number or a date unless it begins with a letter."""
    return f"'{value}" if isinstance(value, str) and value and not value[0].isalpha() else value


def _toml_string(text: str) -> str:
    return json.dumps(printable(text), ensure_ascii=False)


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"
