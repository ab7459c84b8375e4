"""The search server: its application, its ports, and what it says at the start."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager

from fastapi import APIRouter, Request

from querier.web import api, box, opening_hits, stats_page, views
from querier.web.metrics import ServerCollector
from querier.web.service import Service, Settings
from tse_common.terminal import say
from tse_common.web.access import AccessControl, Proxy
from tse_common.web.address import ServerAddress
from tse_common.web.credentials import owner_token
from tse_common.web.guard import Guard
from tse_common.web.serving import answer_requests, listen
from tse_common.web.site import Site

# Makes more routes for a running service. A router's lifespan is run.
Extension = Callable[[Service, Site], APIRouter]
# What the pages of other sites may call: the API for searching, and what the box uses.
_CORS_PATHS = {"/api/search", "/api/suggest", "/api/page", "/results", "/start", "/searched", "/open"}


async def run_server(settings: Settings, extensions: Iterable[Extension]) -> None:
    with ExitStack() as sockets:
        listener = sockets.enter_context(listen(settings.host, settings.port))
        if settings.gemini is not None:
            gemini_listener = sockets.enter_context(listen(settings.host, settings.gemini, "--gemini"))
        address = ServerAddress.of(listener, settings.host, settings.public_names)
        service = Service(settings)
        async with application(service, address, extensions) as app:
            if settings.gemini is not None:
                from querier.capsule.server import start_capsule

                say(f"Gemini clients can search at {start_capsule(service, gemini_listener)}")
            say(f'To put a search box on your site: <script src="{address.url}embed.js" defer></script>')
            say(f"For you alone, with private pages and statistics: {address.url}{app.access.sign_in_query}")
            say(f"The search page is at {address.described()} until you press Ctrl-C.")
            await answer_requests(app, listener)


@asynccontextmanager
async def application(
    service: Service, address: ServerAddress, extensions: Iterable[Extension]
) -> AsyncIterator[Guard]:
    """Starts the service, and gives the ASGI application that answers from it."""
    settings = service.settings

    def is_cors_allowed(request: Request) -> bool:
        """The origins of the public pages are allowed by default. A private site must be named."""
        origin = request.headers["origin"]
        is_named = "*" in settings.origins or origin in settings.origins
        return request.scope["path"] in _CORS_PATHS and (
            is_named or origin in service.public_overview.origins
        )

    async with service.running():
        proxy = Proxy(settings.user_header, settings.groups_header, settings.proxies)
        named_origins = [origin for origin in settings.origins if origin != "*"]
        access = AccessControl(address, owner_token(service.local_path), proxy, named_origins)
        site = Site("querier.web", access, ServerCollector(service))
        own = (api.routes, opening_hits.routes, stats_page.routes, views.routes, box.routes)
        routers = [routes(service, site) for routes in (*own, *extensions)]
        guard = site.application("TSE search", *routers, is_cors_allowed=is_cors_allowed)
        async with guard.app.router.lifespan_context(guard.app):
            yield guard
