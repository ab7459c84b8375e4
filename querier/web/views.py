"""The routes for visitors: the search page and its neighbours, and the JSON that the box renders."""

import asyncio
import string
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic_core import to_json

from querier.box.rendering import render_results
from querier.query.parser import QueryError
from querier.web.parameters import accepted_languages
from querier.web.search import ResultPage, Search, find, starting_points
from querier.web.service import Service, Session
from tse_common.text.words import fold
from tse_common.web.guard import is_head
from tse_common.web.site import Site

MAX_ARTISTS_ON_ONE_PAGE = 500  # More are shown a letter at a time.
MAX_TAG_LENGTH = 35
LETTERS = (*string.ascii_uppercase, "#")


async def render_page(
    service: Service, site: Site, request: Request, template: str, status: int = 200, **context: Any
) -> Response:
    """A page for visitors, in the browser's language."""
    session, messages = service.session(request), service.catalogue.messages(accepted_languages(request))
    context |= {"index": await session.overview(), "is_owner": session.reader.is_owner}
    page = site.render(template, status, messages=messages, t=messages.text, **context)
    page.headers.add_vary_header("Accept-Language")
    return page


def routes(service: Service, site: Site) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    render = partial(render_page, service, site)

    @router.get("/")
    async def search_page(request: Request) -> Response:
        session, search = service.session(request), Search.of(request.query_params)
        outcome: dict[str, Any] = {}
        search_id = ""
        if search.is_empty or (await session.overview()).needs_sign_in:
            outcome["start"] = await _start(session, request)
        else:
            try:
                found = await _find(session, request, search)
            except QueryError as error:
                outcome["error"] = str(error)
            else:
                outcome["found"] = found.as_json()
                if _is_new_search(request, search):
                    search_id = session.count_search(found.answer, search.options(_languages(request)))

        def href(link: str, rank: int) -> str:
            """Without the page's script, a link leads through the server so that it learns what is opened."""
            return "open?" + urlencode({"url": link, "q": search.query, "rank": rank, "id": search_id})

        messages = service.catalogue.messages(accepted_languages(request))
        results = render_results(
            messages, search=search, has_player=True, href=href, server_href=href, **outcome
        )
        status = 400 if "error" in outcome else 200
        return await render(
            request, "search.html", status, search=search, results=results, search_id=search_id
        )

    @router.get("/start")
    async def start(request: Request) -> Response:
        return JSONResponse(await _start(service.session(request), request))

    async def results(request: Request) -> Response:
        try:
            found = await _find(service.session(request), request, Search.of(request.query_params))
        except QueryError as error:
            raise HTTPException(400, str(error)) from error
        return Response(to_json(found.as_json()), media_type="application/json")

    @router.get("/artists")
    async def artists(request: Request, letter: str = "") -> Response:
        everyone = (await service.session(request).overview()).artists
        groups = await asyncio.to_thread(_by_initial, everyone)
        shown = list(groups)
        if len(everyone) > MAX_ARTISTS_ON_ONE_PAGE:
            shown = [letter] if letter in groups else shown[:1]
        return await render(
            request, "artists.html", letters=LETTERS, groups=groups, shown=shown, search=Search()
        )

    @router.get("/guide")
    async def guide(request: Request) -> Response:
        return await render(request, "guide.html")

    @router.get("/opensearch.xml")
    async def open_search(request: Request) -> Response:
        name = (await service.session(request).overview()).name
        template = site.templates.get_template("opensearch.xml")
        description = template.render(name=name, base=site.access.address.base_url(request))
        return Response(description, media_type="application/opensearchdescription+xml")

    site.direct_routes["/results"] = results
    return router


def _languages(request: Request) -> list[str]:
    """The language of the page that the box is on, then the browser's."""
    declared = request.query_params.get("lang", "")[:MAX_TAG_LENGTH].lower()
    return [declared, *accepted_languages(request)] if declared else accepted_languages(request)


async def _start(session: Session, request: Request) -> dict[str, Any]:
    """What is shown before a query, and what the box needs to start in its page's language and version."""
    index = await session.overview()
    return {
        "size": index.size,
        "has_tracks": bool(index.artists),
        "needs_sign_in": index.needs_sign_in,
        "facets": {name: index.facets[name] for name in ("lang", "version") if name in index.facets},
        **await session.run(starting_points, _languages(request), request.query_params.get("from", "")),
    }


async def _find(session: Session, request: Request, search: Search) -> ResultPage:
    found = await session.run(find, search.query, search.page, search.options(_languages(request)))
    session.service.durations.observe(found.answer.took_ms / 1000)
    return found


def _is_new_search(request: Request, search: Search) -> bool:
    """False for HEAD, a reload, a later page, and a link from the results of the same query."""
    is_reload = request.headers.get("cache-control") in ("max-age=0", "no-cache")
    came_from = parse_qs(request.headers.get("referer", "").partition("?")[2])
    is_continued = "page" in request.query_params or came_from.get("q") == [search.query]
    return not (is_head(request) or is_reload or is_continued)


def _by_initial(artists: Mapping[str, int]) -> dict[str, dict[str, int]]:
    """Each letter's artists and their counts of tracks. Émile is under E, and in one row with EMILE."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for name, tracks in artists.items():
        spellings[" ".join(fold(name).split())][name] = tracks
    groups: dict[str, dict[str, int]] = {letter: {} for letter in LETTERS}
    for key, names in sorted(spellings.items()):
        [(commonest, _)] = names.most_common(1)
        groups.get(key[:1].upper(), groups["#"])[commonest] = names.total()
    return {letter: group for letter, group in groups.items() if group}
