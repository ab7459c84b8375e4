"""A guarded FastAPI application with templates, static files, plain errors and metrics."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

import jinja2
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.registry import Collector
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute, Route

from tse_common.errors import TseError
from tse_common.terminal import counted
from tse_common.web.access import AccessControl, require_owner
from tse_common.web.guard import Guard, wants_page

MAX_REQUEST_BODY_BYTES = 2**16
Endpoint = Callable[[Request], Awaitable[Response]]


class Site:
    """Builds a server's application. `package` adds its `templates` and `static` to the ones here."""

    def __init__(self, package: str, access: AccessControl, collector: Collector | None = None) -> None:
        """`collector` gives the metrics, in place of the usual ones of this process."""
        self.access = access
        self.metrics = CollectorRegistry()
        self.metrics.register(collector or ProcessCollector(registry=None))
        self.owner_links: dict[str, str] = {}  # The owner's pages, for their menu: {label: path}.
        self._direct_routes: list[BaseRoute] = []
        self._packages = [package, "tse_common.web"]
        self.templates = jinja2.Environment(
            loader=self._loader(),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters |= {"number": "{:,}".format, "counted": counted}
        self.templates.globals["owner_links"] = self.owner_links

    def add_package(self, package: str) -> None:
        """Adds the `templates` and `static` folders of another package."""
        self._packages.append(package)
        self.templates.loader = self._loader()

    def render(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        return HTMLResponse(self.templates.get_template(template).render(context), status)

    def direct_route(self, path: str) -> Callable[[Endpoint], Endpoint]:
        """Has a busy GET route skip FastAPI's routers and dependencies, which cost much of its time."""

        def register(endpoint: Endpoint) -> Endpoint:
            self._direct_routes.append(Route(path, endpoint))
            return endpoint

        return register

    def owner_router(self) -> APIRouter:
        return APIRouter(dependencies=[Depends(require_owner)], include_in_schema=False)

    def application(
        self, title: str, *routers: APIRouter, is_cors_allowed: Callable[[Request], bool] = lambda _: False
    ) -> FastAPI:
        """`is_cors_allowed` says whether the page of another origin may post a request."""
        app = FastAPI(
            title=title,
            routes=self._direct_routes,
            docs_url=None,  # FastAPI's own documentation pages load their scripts from another host.
            redoc_url=None,
            redirect_slashes=False,  # Its redirects are absolute, and so wrong behind a proxy.
            max_body_size=MAX_REQUEST_BODY_BYTES,
        )
        owner = self.owner_router()
        owner.get("/metrics")(lambda: Response(generate_latest(self.metrics), media_type=CONTENT_TYPE_LATEST))
        for router in (*routers, owner):
            app.include_router(router)
        app.mount("/static", StaticFiles(packages=[(name, "static") for name in self._packages]))
        for error in (HTTPException, RequestValidationError, TseError):
            app.add_exception_handler(error, self._refuse)
        app.add_middleware(Guard, self.access, self._refuse, is_cors_allowed)
        return app

    def _loader(self) -> jinja2.BaseLoader:
        return jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in self._packages])

    def _refuse(self, request: Request, error: Exception) -> Response:
        """Answers an error with a page for a browser, and with JSON for anything else."""
        refusal = _as_http(error)
        path = request.scope["path"]
        root = "../" * (path.count("/") - 1)  # Relative, so that it holds under any proxy's path.
        if refusal.status_code == 404 and path.endswith("/") and path.strip("/"):
            query = request.scope["query_string"].decode("latin-1")
            return RedirectResponse(f"{root}{quote(path.strip('/'))}?{query}".removesuffix("?"))
        if not wants_page(request):
            return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)
        return self.render("error.html", refusal.status_code, message=refusal.detail, root=root)


def _as_http(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        return HTTPException(
            400, " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        )
    return HTTPException(503, str(error))
