"""A guarded FastAPI application with templates, static files, plain errors and metrics."""

from typing import Any

import jinja2
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from starlette.exceptions import HTTPException

from tse_common.errors import TseError
from tse_common.web.access import Access
from tse_common.web.guard import Guard

MAX_REQUEST_BODY_BYTES = 2**16


class Site:
    """`package` holds the folders `templates` and `static`, which add to the ones here."""

    def __init__(self, package: str, access: Access) -> None:
        self.access = access
        self.metrics = CollectorRegistry()
        ProcessCollector(registry=self.metrics)
        self._packages = (package, "tse_common.web")
        self.templates = jinja2.Environment(
            loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in self._packages]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters |= {"number": "{:,}".format, "counted": _counted}

    def render(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        return HTMLResponse(self.templates.get_template(template).render(context), status)

    def owner_router(self) -> APIRouter:
        return APIRouter(dependencies=[Depends(self.access.require_owner)], include_in_schema=False)

    def application(self, title: str, *routers: APIRouter) -> FastAPI:
        # FastAPI's own documentation pages load their scripts from another host.
        app = FastAPI(title=title, docs_url=None, redoc_url=None, max_body_size=MAX_REQUEST_BODY_BYTES)
        owner = self.owner_router()
        owner.get("/metrics")(lambda: Response(generate_latest(self.metrics), media_type=CONTENT_TYPE_LATEST))
        for router in (*routers, owner):
            app.include_router(router)
        app.mount("/static", StaticFiles(packages=[(name, "static") for name in self._packages]))
        for error in (HTTPException, RequestValidationError, TseError):
            app.add_exception_handler(error, self._refuse)
        app.add_middleware(Guard, self.access, self._refuse)
        return app

    def _refuse(self, request: Request, error: Exception) -> Response:
        status, headers, message = 503, None, str(error)
        if isinstance(error, HTTPException):
            status, headers, message = error.status_code, error.headers, error.detail
        elif isinstance(error, RequestValidationError):
            status, message = (
                400,
                " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors()),
            )
        if "text/html" not in request.headers.get("accept", "") or request.url.path.startswith("/api/"):
            return JSONResponse({"error": message}, status, headers)
        return self.render("error.html", status, message=message)


def _counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
