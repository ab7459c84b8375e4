"""The search server: its application, its ports, and what it says at the start."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager
from functools import partial

from fastapi import APIRouter
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from querier.web import api, opening_hits, stats_page, views
from querier.web.metrics import ServerCollector
from querier.web.service import Service, Session, Settings
from tse_common.readers import ANONYMOUS
from tse_common.terminal import say
from tse_common.web import serving
from tse_common.web.access import AccessControl, Proxy
from tse_common.web.address import ServerAddress
from tse_common.web.credentials import owner_token
from tse_common.web.site import Site

# Makes more routes for a running service. A router's lifespan is run.
Extension = Callable[[Service, Site], APIRouter]
# What the pages of other sites may call: the API for searching, and what the box uses.
_CORS_PATHS = {"/api/search", "/api/suggest", "/api/page", "/results", "/start", "/searched", "/open"}


def run_server(settings: Settings, extensions: Iterable[Extension] = ()) -> None:
    """Serves until Ctrl-C or SIGTERM."""

    async def run() -> None:
        service = Service(settings)
        async with application(service, address, extensions) as (app, access):
            if gemini_listener:
                from querier.capsule.server import start_capsule

                own = ServerAddress.of(gemini_listener, settings.host, settings.public_names)
                url = start_capsule(
                    partial(Session, service, ANONYMOUS), gemini_listener, own, service.local_path
                )
                say(f"Gemini clients can search at {url}")
            say(f'To put a search box on your site: <script src="{address.url}embed.js" defer></script>')
            say(f"For you alone, with private pages and statistics: {address.url}{access.sign_in_query}")
            say(f"The search page is at {address.described()} until you press Ctrl-C.")
            await serving.answer_requests(app, listener)

    with ExitStack() as stack:
        listener = stack.enter_context(serving.listen(settings.host, settings.port))
        gemini_listener = None
        if settings.gemini is not None:
            gemini_listener = stack.enter_context(serving.listen(settings.host, settings.gemini, "--gemini"))
        address = ServerAddress.of(listener, settings.host, settings.public_names)
        serving.run_until_stopped(run())


@asynccontextmanager
async def application(
    service: Service, address: ServerAddress, extensions: Iterable[Extension] = ()
) -> AsyncIterator[tuple[ASGIApp, AccessControl]]:
    """Starts the service, and gives the application that answers from it."""

    def is_cors_allowed(request: Request) -> bool:
        origin = request.headers.get("origin")
        if origin is None or address.route_path(request.scope["path"]) not in _CORS_PATHS:
            return False
        return service.allows_origin(origin)

    async def with_cors(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        responder: ASGIApp = app
        if is_cors_allowed(request):  # Asked each time, since the allowed origins change with the index.
            origin = request.headers["origin"]
            is_named = origin in service.named_origins
            responder = CORSMiddleware(app, [origin], ("GET", "POST"), allow_credentials=is_named)
        await responder(scope, receive, send)

    async with service.running():
        settings = service.settings
        proxy = Proxy(settings.user_header, settings.groups_header, settings.proxies)
        access = AccessControl(address, owner_token(service.local_path), proxy, service.named_origins)
        site = Site("querier.web", access, ServerCollector(service))
        own = (api.routes, opening_hits.routes, stats_page.routes, views.routes)
        routers = [routes(service, site) for routes in (*own, *extensions)]
        app = site.application("TSE search", *routers, is_cors_allowed=is_cors_allowed)
        async with app.router.lifespan_context(app):
            yield with_cors, access
