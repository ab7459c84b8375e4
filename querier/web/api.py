"""The JSON API, /health and /robots.txt."""

import json
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from querier.engine import Engine
from querier.query.parser import QueryError
from querier.results.answer import Answer, PageText
from querier.web.parameters import read_search, search_parameters
from querier.web.search import COMPLETIONS
from querier.web.service import Service
from querier.web.workers.tasks import search_as_json
from tse_common.readers import ANONYMOUS
from tse_common.web.guard import is_head
from tse_common.web.site import Site

SIGN_IN = "Nothing here is public. Sign in to search."


@dataclass(frozen=True)
class Refusal:
    error: str
    query: str | None = None


def routes(service: Service, site: Site) -> APIRouter:
    router = APIRouter(responses={"4XX": {"model": Refusal, "description": "The request is refused."}})

    @router.get("/api/search", response_model=Answer, dependencies=[Depends(search_parameters)])
    async def search(request: Request) -> Response:
        """The hits for a query, best first."""
        query, options = read_search(request)
        session = service.session(request)
        try:
            body, outcome, took_ms = await session.run(
                search_as_json, query.q, query.limit, query.offset, options
            )
        except QueryError as error:
            return JSONResponse(vars(Refusal(str(error), query.q)), 400)
        service.durations.observe(took_ms / 1000)
        if not outcome.has_hits and session.reader == ANONYMOUS and service.public_overview.needs_sign_in:
            return JSONResponse(json.loads(body) | {"notice": SIGN_IN})
        if service.statistics and not (query.offset or options.typing or is_head(request)):
            service.statistics.count_search("", outcome, options)
        return Response(body, media_type="application/json")

    @router.get("/api/suggest")
    async def suggest(
        request: Request, q: Annotated[str, Query(description="The query so far.")]
    ) -> tuple[str, list[str]]:
        """The query and its completions, in the form of OpenSearch suggestions."""
        return q, await service.session(request).run(Engine.completions, q, COMPLETIONS)

    @router.get("/api/page")
    async def page(
        request: Request,
        url: Annotated[str, Query(description="A hit's `url` for the page, or its `link` for a section.")],
    ) -> PageText:
        """An indexed page as text and as Markdown, or one section of it if the URL has a fragment."""
        text = await service.session(request).run(Engine.page, url)
        if text is None:
            raise HTTPException(404, "That address is not in the index. Give the url or link of a hit.")
        return text

    @router.get("/health")
    async def health(request: Request) -> dict[str, str | int]:
        """Answers while the server can search. It does not wait behind searches."""
        overview = await service.session(request).overview()
        if not service.workers.has_index:
            raise HTTPException(503, "The index cannot be read.")
        return {"status": "ok", "documents": overview.size}

    @router.get("/robots.txt", include_in_schema=False)
    async def robots() -> Response:
        return PlainTextResponse("User-agent: *\nDisallow: /\n")  # A robot would count as a visitor.

    site.direct_routes["/api/search"] = search
    return router
