"""`/open` and `/file`, which lead to a hit, and the beacons that report searches and opened hits."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from querier.engine import Engine, Indexed
from querier.query.parser import QueryError
from querier.web import downloads
from querier.web.files import as_page, file_link, shown_path
from querier.web.parameters import MAX_LIMIT, MAX_OFFSET, read_search
from querier.web.service import Service, Session
from querier.web.views import render_page
from tse_common.urls import DEFAULT_PORTS
from tse_common.web.guard import is_head
from tse_common.web.site import Site

SearchId = Annotated[str, Query(max_length=32)]
Rank = Annotated[int, Query(ge=0, le=MAX_OFFSET + MAX_LIMIT)]


def routes(service: Service, site: Site) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    async def count_search(request: Request, search_id: str) -> None:
        if service.statistics:
            query, options = read_search(request, default_match="best")
            session = Session(service, request.scope["reader"])  # It counts even if its client has left.
            with suppress(QueryError):
                session.count_search(
                    await session.search(query.q, query.limit, 0, options), options, search_id
                )

    async def find_target(request: Request, link: str) -> Indexed:
        target = await Session(service, request.scope["reader"]).run(Engine.look_up, link)
        # A private page must look the same as a missing one, and another scheme might run code in a browser.
        if not target or not (target.file or target.address.url.partition("://")[0] in DEFAULT_PORTS):
            raise HTTPException(404, "That address is not in the index. Search for the page again.")
        return target

    def count_open(target: Indexed, query: str, rank: int, search_id: str, previous_id: str = "") -> None:
        service.opens.inc()
        if target.is_public and not target.file:  # The check is anonymous, so a private page would look gone.
            service.dead_links.check_soon(target.address.url)
        if service.statistics:
            service.statistics.count_open(target.address.url, query, rank, search_id, previous_id)

    @router.post("/searched", status_code=204)
    async def report_search(request: Request, id: SearchId = "", q: str = "") -> None:
        if q.strip():
            await count_search(request, id)
        elif service.statistics:
            service.statistics.withdraw(id)

    @router.post("/open", status_code=204)
    async def report_open(
        request: Request, url: str, q: str = "", rank: Rank = 0, id: SearchId = "", previous: SearchId = ""
    ) -> None:
        target = await find_target(request, url)
        if id and q.strip():  # The search may not have been reported yet.
            await count_search(request, id)
        count_open(target, q, rank, id, previous)

    @router.get("/open")
    async def open_hit(
        request: Request, url: str, q: str = "", rank: Rank = 0, id: SearchId = "", download: bool = False
    ) -> Response:
        target = await find_target(request, url)
        if not is_head(request):
            count_open(target, q, rank, id)
        link = _link_to(target, url)
        return RedirectResponse(file_link(link, download) if target.file or download else link, 302)

    @router.get("/file")
    async def file(request: Request, url: str, download: bool = False) -> Response:
        target = await find_target(request, url)
        if not target.file:
            track = None
            if download and target.is_public and not is_head(request):
                track = await asyncio.to_thread(
                    downloads.relay, target.address.url, service.public_overview.origins
                )
            return track or RedirectResponse(_link_to(target, url), 302)
        shown = None if download else await service.session(request).run(as_page, target)
        if shown is None:
            return await asyncio.to_thread(downloads.imported_file, target, download)
        path, link = shown_path(target.file), file_link(target.address.url, download=True)
        return await render_page(service, site, request, "file.html", shown=shown, path=path, download=link)

    return router


def _link_to(target: Indexed, requested: str) -> str:
    """The indexed URL with the requested fragment. Nothing else of the request goes into a redirect."""
    url, fragment = target.address.url, requested.partition("#")[2]
    return f"{url.partition('#')[0]}#{fragment}" if fragment else url
