"""The routes for browsers."""

import asyncio
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Request, Response

from querier.query.parser import QueryError
from querier.web import box
from querier.web.presentation import FILTERS, LETTERS, Results, by_initial
from querier.web.search import Search
from querier.web.service import Service
from querier.web.workers import tasks
from tse_common.web.guard import is_head
from tse_common.web.site import Site

MAX_ARTISTS_ON_ONE_PAGE = 500  # More are shown a letter at a time.


def routes(service: Service, site: Site) -> APIRouter:
    site.templates.filters |= FILTERS
    site.templates.globals |= {"Search": Search, "in_box": False}
    router = APIRouter(include_in_schema=False)
    router.include_router(box.routes())

    async def render(request: Request, template: str, status: int = 200, **context: Any) -> Response:
        session = service.session(request)
        index = await session.overview()
        shows_statistics = service.statistics is not None and session.reader.is_owner
        common = {"name": index.name, "index": index, "shows_statistics": shows_statistics}
        return site.render(template, status, **common, **context)

    @router.get("/")
    async def search_page(request: Request) -> Response:
        search = Search.of(request)
        results = await _find(service, request, search)
        search_id = ""
        if results.page and _is_new_search(request, search):
            search_id = service.session(request).count_search(results.page.answer, search.options(request))
        status = 400 if results.error else 200
        return await render(request, "search.html", status, results=results, search_id=search_id)

    @router.get("/results")
    async def results_alone(request: Request, box: bool = False) -> Response:
        search = await _starting_search(service, request)
        return await render(
            request, "results.html", results=await _find(service, request, search), in_box=box
        )

    @router.get("/artists")
    async def artists(request: Request, letter: str = "") -> Response:
        everyone = (await service.session(request).overview()).artists
        groups = await asyncio.to_thread(by_initial, everyone)
        shown = list(groups)
        if len(everyone) > MAX_ARTISTS_ON_ONE_PAGE:
            shown = [letter] if letter in groups else shown[:1]
        return await render(request, "artists.html", letters=LETTERS, groups=groups, shown=shown)

    @router.get("/guide")
    async def guide(request: Request) -> Response:
        return await render(request, "guide.html")

    @router.get("/opensearch.xml")
    async def open_search(request: Request) -> Response:
        template = site.templates.get_template("opensearch.xml")
        description = template.render(
            name=(await service.session(request).overview()).name, base=site.access.address.base_url(request)
        )
        return Response(description, media_type="application/opensearchdescription+xml")

    return router


async def _find(service: Service, request: Request, search: Search) -> Results:
    if search.is_empty:
        return Results(search)
    session = service.session(request)
    offered = (await session.overview()).facets
    options = search.options(request, facets=bool(offered))
    try:
        page = await session.run(tasks.result_page, search.query, search.page, options)
    except QueryError as error:
        return Results(search, error=str(error))
    service.durations.observe(page.answer.took_ms / 1000)
    return Results(search, page, offered_facets=offered)


async def _starting_search(service: Service, request: Request) -> Search:
    """The request's search. The box names the page that it is on, and starts in its language and version."""
    search = Search.of(request)
    url = request.query_params.get("from")
    session = service.session(request)
    offered = (await session.overview()).facets
    if not url or not offered:
        return search
    declared = {"lang": request.query_params.get("lang", "").lower().partition("-")[0]}
    values = declared | await session.run(tasks.facets_of, url)
    names = [name for name in ("lang", "version") if values.get(name) in offered.get(name, ())]
    return replace(search, filters=tuple(f"{name}={values[name]}" for name in names))


def _is_new_search(request: Request, search: Search) -> bool:
    """False for HEAD, a reload, a later page, and a link from the results of the same query."""
    is_reload = request.headers.get("cache-control") in ("max-age=0", "no-cache")
    came_from = parse_qs(request.headers.get("referer", "").partition("?")[2])
    is_continued = "page" in request.query_params or came_from.get("q") == [search.query]
    return not (is_head(request) or is_reload or is_continued)
