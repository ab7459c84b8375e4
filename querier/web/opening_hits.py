"""`/open` and `/searched`: the way to a hit, and a page's reports of what its visitor did."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from querier.query.parser import QueryError
from querier.web.files import file_link, require_target
from querier.web.parameters import MAX_LIMIT, MAX_OFFSET, read_search
from querier.web.service import Service, Session
from querier.web.workers.tasks import Target
from tse_common.web.guard import is_head
from tse_common.web.site import Site

SearchId = Annotated[str, Query(max_length=32)]
Rank = Annotated[int, Query(ge=0, le=MAX_OFFSET + MAX_LIMIT)]


def routes(service: Service, site: Site) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def reporting_session(request: Request) -> Session:
        """A report counts even if its visitor has left."""
        return replace(service.session(request), is_abandoned=None)

    async def count_search(request: Request, search_id: str) -> None:
        if service.statistics:
            query, options = read_search(request, default_match="best")
            session = reporting_session(request)
            with suppress(QueryError):
                session.count_search(
                    await session.search(query.q, query.limit, 0, options), options, search_id
                )

    def count_open(target: Target, query: str, rank: int, search_id: str, previous_id: str = "") -> None:
        service.opens.inc()
        if target.is_public and not target.file:  # The check is anonymous, so a private page would look gone.
            service.dead_links.check_soon(target.url)
        if service.statistics:
            service.statistics.count_open(target.url, query, rank, search_id, previous_id)

    @router.post("/searched", status_code=204)
    async def settled_on_search(request: Request, id: SearchId = "", q: str = "") -> None:
        if q.strip():
            await count_search(request, id)
        elif service.statistics:
            service.statistics.withdraw(id)

    @router.post("/open", status_code=204)
    async def opened_hit(
        request: Request, url: str, q: str = "", rank: Rank = 0, id: SearchId = "", previous: SearchId = ""
    ) -> None:
        target = await require_target(reporting_session(request), url)
        if id and q.strip():  # The search may not have been reported yet.
            await count_search(request, id)
        count_open(target, q, rank, id, previous)

    @router.get("/open")
    async def open_hit(
        request: Request, url: str, q: str = "", rank: Rank = 0, id: SearchId = "", download: bool = False
    ) -> Response:
        target = await require_target(reporting_session(request), url)
        if not is_head(request):
            count_open(target, q, rank, id)
        return RedirectResponse(
            file_link(url, download) if target.file or download else target.link(url), 302
        )

    return router
