"""Loads one page in a tab, and waits until it has its content."""

import asyncio
import base64
import time
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from playwright import async_api as playwright
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response

from tse_common.errors import TseError
from tse_common.pages import Facts, Page
from tse_common.urls import resolve
from tse_scrapy.render.gateway import Gateway, Resource
from tse_scrapy.render.shells import is_empty

HANG_SECONDS = 15  # A tab that does not answer for so long is in an endless loop.
POLL_SECONDS = 0.1
# Polls in a row with no request and no new text. They are counted, not timed, as the machine may be busy.
QUIET_POLLS = 5
QUIET_POLLS_IF_EMPTY = 40
HTML = "text/html; charset=utf-8"

_SNAPSHOT = files(__package__).joinpath("snapshot.js").read_text("utf-8")
_TEXT_LENGTH = "document.readyState === 'loading' ? -1 : document.body?.textContent.length ?? 0"
# No images, media, fonts, beacons or event streams. Frames are not loaded, but crawled as links.
_FETCHED_TYPES = ("script", "stylesheet", "xhr", "fetch", "other")  # The last has preloads and importScripts.
_METHODS = ("GET", "HEAD", "POST")  # Many apps ask for their data with POST.
_CRAWLERS_OWN_HEADERS = ("user-agent", "accept-encoding", "host", "content-length", "connection")
_HEADERS_NOT_FOR_THE_BROWSER = ("content-length", "refresh", "content-disposition")

T = TypeVar("T")


class Loaded(NamedTuple):
    """The result of loading a page."""

    page: Page  # Its URL is the one in the address bar.
    moved_to: str = ""  # Where a script tried to send the tab.
    timed_out: bool = False


class Tab:
    def __init__(self, tab: playwright.Page, shell: Response, gateway: Gateway) -> None:
        self._tab = tab
        self._shell: Response | None = shell  # Until the browser has asked for it.
        self._gateway = gateway
        self._address = shell.url.partition("#")[0]
        self._moved_to = ""
        self._redirected: dict[str, Response] = {}  # By the URL that the browser has been sent on to.

    async def load(self, url: str, seconds: float, max_bytes: int) -> Loaded:
        """Raises TseError if the page hangs."""
        await self._tab.context.route("**/*", self._answer)
        session = await self._tab.context.new_cdp_session(self._tab)
        session.on("Fetch.requestPaused", partial(self._answer_redirected, session))
        await session.send("Fetch.enable")
        try:
            await _in_time(self._tab.goto(url, wait_until="commit"), HANG_SECONDS)
            return await self._settle(seconds, max_bytes)
        finally:
            self._gateway.close()

    async def _settle(self, seconds: float, max_bytes: int) -> Loaded:
        timeout = min(seconds, HANG_SECONDS)
        deadline = time.monotonic() + seconds
        longest = 0  # The most text that the page has had.
        answered = 0
        quiet_polls = 0
        while not self._moved_to and time.monotonic() < deadline + self._gateway.paced_seconds:
            await asyncio.sleep(POLL_SECONDS)
            length = await _in_time(self._tab.evaluate(_TEXT_LENGTH), timeout)
            # Only growth counts as new text, so a clock or a carousel does not keep the page busy.
            is_busy = length < 0 or length > longest or self._gateway.answered > answered
            quiet_polls = 0 if is_busy or self._gateway.awaited else quiet_polls + 1
            longest = max(longest, length)
            answered = self._gateway.answered
            if quiet_polls and quiet_polls % QUIET_POLLS == 0:
                page = await self._snapshot(timeout, max_bytes)
                if not is_empty(page) or (quiet_polls >= QUIET_POLLS_IF_EMPTY and self._gateway.is_idle):
                    return Loaded(page, self._moved_to)
        return Loaded(await self._snapshot(timeout, max_bytes), self._moved_to, timed_out=not self._moved_to)

    async def _snapshot(self, timeout: float, max_bytes: int) -> Page:
        html = await _in_time(self._tab.evaluate(_SNAPSHOT, max_bytes), timeout)
        body = html.encode() if isinstance(html, str) else b""
        if not body or len(body) > max_bytes:
            raise DownloadCancelledError("the rendered page is too large")
        return Page(self._tab.url, body, Facts(HTML))

    async def _answer(self, route: playwright.Route) -> None:
        request = route.request
        with suppress(playwright.Error):  # The tab has closed meanwhile.
            if request.is_navigation_request():
                await self._navigate(route)
            elif not _is_fetched(request):
                await route.abort()
            elif response := await self._gateway.fetch(_resource(request)):
                await self._hand_over(route, response)
            elif request.resource_type == "stylesheet":
                await route.fulfill(content_type="text/css")  # Some apps stop if one fails.
            else:
                await route.abort()

    async def _hand_over(self, route: playwright.Route, response: Response) -> None:
        """A redirected script is sent on to its final URL, since its relative imports start from there."""
        if route.request.resource_type != "script" or response.url == resolve(route.request.url, ""):
            return await _fulfill(route, response)
        self._redirected[response.url] = response
        headers = {"location": response.url, "access-control-allow-origin": "*"}
        return await route.fulfill(status=307, headers=headers)

    async def _answer_redirected(self, session: playwright.CDPSession, paused: dict[str, Any]) -> None:
        """Playwright does not route the request that follows a redirect, so Chromium is told directly."""
        reply: dict[str, Any] = {"requestId": paused["requestId"]}
        with suppress(playwright.Error):
            if not (response := self._redirected.get(paused["request"]["url"])):
                await session.send("Fetch.continueRequest", reply)
                return
            headers = [
                {"name": name, "value": line}
                for name, value in _headers(response).items()
                for line in value.split("\n")
            ]
            body = base64.b64encode(response.body).decode()
            await session.send(
                "Fetch.fulfillRequest",
                reply | {"responseCode": response.status, "responseHeaders": headers, "body": body},
            )

    async def _navigate(self, route: playwright.Route) -> None:
        """Gives the tab its shell. After that the tab stays where it is, and the crawl follows the move."""
        if shell := self._shell:
            self._shell = None
            return await _fulfill(route, shell)
        request = route.request
        is_move = request.frame is self._tab.main_frame and request.method == "GET"
        if is_move and request.url.partition("#")[0] != self._address:
            self._moved_to = self._moved_to or request.url
        return await route.fulfill(status=204)


async def _in_time(call: Awaitable[T], seconds: float) -> T:
    try:
        return await asyncio.wait_for(call, seconds)
    except TimeoutError:
        raise TseError(f"its scripts kept the browser busy for over {seconds:g} seconds") from None


def _is_fetched(request: playwright.Request) -> bool:
    is_prefetch = "prefetch" in request.headers.get("sec-purpose", "")
    return request.resource_type in _FETCHED_TYPES and request.method in _METHODS and not is_prefetch


def _resource(request: playwright.Request) -> Resource:
    headers = tuple(header for header in request.headers.items() if header[0] not in _CRAWLERS_OWN_HEADERS)
    url = resolve(request.url, "") or ""
    return Resource(url, request.resource_type, request.method, headers, request.post_data_buffer or b"")


async def _fulfill(route: playwright.Route, response: Response) -> None:
    await route.fulfill(status=response.status, headers=_headers(response), body=response.body)


def _headers(response: Response) -> dict[str, str]:
    headers = {}
    for raw_name, values in response.headers.items():
        name = raw_name.decode("latin-1").lower()
        if name not in _HEADERS_NOT_FOR_THE_BROWSER:
            headers[name] = (b"\n" if name == "set-cookie" else b", ").join(values).decode("latin-1")
    return headers
