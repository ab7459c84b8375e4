"""Turns the reply for an empty shell into the page that a browser shows."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from tse_common.errors import needs_extra
from tse_common.pages import MAX_BODY_BYTES, Facts, Page
from tse_common.urls import host_of, resolve, route_of
from tse_scrapy.fetch.responses import header
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.items import Job
from tse_scrapy.render.gateway import Failure, Gateway, SharedState
from tse_scrapy.render.shells import has_scripts, is_empty, is_error_notice, is_shell
from tse_scrapy.states import State

with needs_extra("render", "Rendering pages in a browser"):
    from tse_scrapy.render.browser import Browser
    from tse_scrapy.render.tab import HTML, Loaded, Tab

# The shell's validators say nothing of what its scripts load.
_SHELLS_OWN_HEADERS = ("ETag", "Last-Modified", "Content-Length")


class Renderer:
    def __init__(self, crawler: Crawler) -> None:
        """Raises TseError if Chromium is not installed."""
        self._crawler = crawler
        self._browser = Browser(crawler.settings)
        self._shared = SharedState()
        crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def render(self, job: Job, response: Response, scope: Scope) -> Response:
        """The same response for a plain page. Otherwise one with the flag "rendered", as a server would send.

        Its meta may hold a `remark`, and the `blocked_hosts` that left the page empty.
        """
        settings = self._crawler.settings
        page = Page(job.url, response.body, Facts(header(response.headers, "Content-Type")))
        if route_of(job.url) and not has_scripts(page):
            return _redirect(response, job.url.partition("#")[0])
        is_always_rendered = route_of(job.url) or settings.getbool("RENDER_ALL")
        if not (has_scripts(page) if is_always_rendered else is_shell(page)):
            return response
        gateway = Gateway(self._crawler.engine, self._shared, job, scope, response.meta.get("private", False))
        async with self._browser.tab() as tab:
            loaded = await Tab(tab, response, gateway).load(
                job.url,
                settings.getfloat("DOWNLOAD_TIMEOUT"),
                settings.getint("DOWNLOAD_MAXSIZE") or MAX_BODY_BYTES,
            )
        if gateway.has_credential:
            response.meta["has_credential"] = True
        return _response_for(job.url, response, loaded, gateway.failures)


def _response_for(url: str, shell: Response, loaded: Loaded, failures: list[Failure]) -> Response:
    if target := loaded.moved_to or _other_route(url, loaded.page.url):
        return _redirect(shell, target)
    stayed_empty = is_empty(loaded.page)
    errors = [failure for failure in failures if not failure.refusal]
    refused = [failure for failure in failures if failure.refusal]
    blocked_hosts = _blocked_hosts(refused) if stayed_empty else []
    if blocked_hosts:
        shell.meta["blocked_hosts"] = blocked_hosts
    elif stayed_empty and refused:
        first = refused[0]
        shell.meta["remark"] = f"It stayed empty in the browser: {first.resource.url} is {first.reason}."
    elif errors and (stayed_empty or is_error_notice(loaded.page)):
        return _failure(shell, max(errors, key=_severity), stayed_empty)
    elif stayed_empty and loaded.timed_out:
        raise TimeoutError
    elif stayed_empty:
        shell.meta["remark"] = "It stayed empty in the browser."
    elif loaded.timed_out:
        shell.meta["remark"] = "It was still loading when the browser's time was up."
    headers = shell.headers.copy()
    for name in _SHELLS_OWN_HEADERS:
        headers.pop(name, None)
    headers["Content-Type"] = HTML
    return _rendered(shell, HTTPStatus.OK, headers, loaded.page.body)


def _other_route(url: str, address_bar: str) -> str:
    """The route that the app moved to, as a URL, or "". A change of the route's query is no move."""
    route = route_of(address_bar)
    has_moved = route and route.partition("?")[0] != route_of(url).partition("?")[0]
    return (has_moved and resolve(url, route, routes=True)) or ""


def _blocked_hosts(refused: list[Failure]) -> list[str]:
    """The hosts out of scope that the page wanted scripts from, or else data."""
    blocked = [failure.resource for failure in refused if failure.refusal is State.HOST]
    scripts = [resource for resource in blocked if resource.type == "script"]
    return sorted({host_of(resource.url) for resource in scripts or blocked})


def _severity(failure: Failure) -> int:
    """Ranks the failures of one page. A 404 is last, since apps often try files that need not exist."""
    return {404: 0, 410: 0, 429: 2}.get(failure.status, 1)


def _failure(shell: Response, failure: Failure, stayed_empty: bool) -> Response:
    """A reply with the failed request's status, so that the page is retried or kept as any other would be."""
    status = failure.status or HTTPStatus.BAD_GATEWAY
    if stayed_empty and not _severity(failure):
        status = HTTPStatus.FAILED_DEPENDENCY  # A missing file does not show that the page has gone.
    shell.meta["status_text"] = f"its scripts could not load {failure.resource.url} ({failure.reason})"
    return _rendered(shell, status, {"Retry-After": failure.retry_after})


def _redirect(shell: Response, target: str) -> Response:
    return _rendered(shell, HTTPStatus.FOUND, {"Location": target})


def _rendered(shell: Response, status: int, headers: Mapping[Any, Any], body: bytes = b"") -> Response:
    return Response(shell.url, int(status), headers, body, flags=["rendered"], request=shell.request)
