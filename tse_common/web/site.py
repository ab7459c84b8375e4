"""A guarded FastAPI application with templates, static files, plain errors and metrics."""

from collections.abc import Callable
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

from tse_common.terminal import counted
from tse_common.web.access import AccessControl, require_owner
from tse_common.web.guard import EXPECTED_ERRORS, Endpoint, Guard, wants_page

MAX_REQUEST_BODY_BYTES = 2**16


class Site:
    """Builds a server's application. Each of its `packages` has the folders `templates` and `static`."""

    def __init__(self, package: str, access: AccessControl, collector: Collector | None = None) -> None:
        """`collector` gives the metrics, in place of the usual ones of this process."""
        self.access = access
        self.metrics = CollectorRegistry()
        self.metrics.register(collector or ProcessCollector(registry=None))
        self.owner_links: dict[str, str] = {}  # The owner's pages, for their menu: {label: path}.
        # Busy GET routes by path. They skip FastAPI's middleware and routers, which cost much of their time.
        self.direct_routes: dict[str, Endpoint] = {}
        self.packages = [package, "tse_common.web"]
        self.templates = jinja2.Environment(
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters |= {"number": "{:,}".format, "counted": counted}
        self.templates.globals["owner_links"] = self.owner_links

    def render(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        return HTMLResponse(self.templates.get_template(template).render(context), status)

    def owner_router(self) -> APIRouter:
        return APIRouter(dependencies=[Depends(require_owner)], include_in_schema=False)

    def application(
        self, title: str, *routers: APIRouter, is_cors_allowed: Callable[[Request], bool] = lambda _: False
    ) -> Guard:
        app = FastAPI(
            title=title,
            docs_url=None,  # FastAPI's own documentation pages load their scripts from another host.
            redoc_url=None,
            redirect_slashes=False,  # Its redirects are absolute, and so wrong behind a proxy.
            max_body_size=MAX_REQUEST_BODY_BYTES,
            exception_handlers=dict.fromkeys(EXPECTED_ERRORS, self._error_response),
        )
        owner = self.owner_router()
        owner.get("/metrics")(lambda: Response(generate_latest(self.metrics), media_type=CONTENT_TYPE_LATEST))
        for router in (*routers, owner):
            app.include_router(router)
        app.mount("/static", StaticFiles(packages=[(name, "static") for name in self.packages]))
        self.templates.loader = jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in self.packages])
        return Guard(app, self.direct_routes, self.access, self._error_response, is_cors_allowed)

    def _error_response(self, request: Request, error: Exception) -> Any:
        """A page for a browser, and JSON for anything else."""
        if isinstance(error, RequestValidationError):
            faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
            error = HTTPException(400, " ".join(faults))
        elif not isinstance(error, HTTPException):
            error = HTTPException(503, str(error))
        path = request.scope["path"]
        root = "../" * (path.count("/") - 1)  # Relative, so that it is right under any proxy's path.
        if error.status_code == 404 and path.endswith("/") and path.strip("/"):
            query = request.scope["query_string"].decode("latin-1")
            return RedirectResponse(f"{root}{quote(path.strip('/'))}?{query}".removesuffix("?"))
        if not wants_page(request):
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        return self.render("error.html", error.status_code, message=error.detail, root=root)
