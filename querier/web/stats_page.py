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
from querier.web.usage.report import Gap, Period, still_missing
from querier.web.usage.statistics import KEPT_DAYS
from tse_common.index.refusal import refused_build
from tse_common.terminal import printable
from tse_common.web.site import Site

PERIODS = (7, 30, 90, 180)  # In days.
ROWS_ON_A_PAGE = 25

ListName = Literal["missing", "unopened", "queries", "opened", "dead"]
_COLUMNS = {
    "missing": ("query", "filters", "match", "searches", "finds", "tried next"),
    "unopened": ("query", "searches"),
    "queries": ("query", "searches"),
    "opened": ("url", "times"),
    "dead": ("url",),
}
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
        start, stop = (
            (page - 1) * ROWS_ON_A_PAGE,
            page * ROWS_ON_A_PAGE + 1,
        )  # An extra row means a next page.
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
        table = [_COLUMNS[name], *(map(Gap.as_row, rows) if name == "missing" else rows)]
        body = await asyncio.to_thread(_csv, table)
        return Response(body, media_type="text/csv", headers={"Content-Disposition": disposition})

    return router


async def _rows(session: Session, period: Period, name: ListName, limit: int | None) -> Sequence[Any]:
    if name == "dead":
        return [(url,) for url in sorted(session.service.dead_links.urls)[:limit]]
    if name != "missing":
        read = {"unopened": period.unopened, "queries": period.queries, "opened": period.opened}[name]
        return (await asyncio.to_thread(read))[:limit]
    misses = await asyncio.to_thread(period.misses)
    gaps: list[Gap] = []
    for start in range(0, len(misses), ROWS_ON_A_PAGE):  # In batches, so that visitors' searches go between.
        gaps += await session.run(still_missing, misses[start : start + ROWS_ON_A_PAGE])
        if limit and len(gaps) >= limit:
            break
    return gaps[:limit]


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
