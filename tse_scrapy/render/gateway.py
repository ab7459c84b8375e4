"""Makes the browser's requests for it, through Scrapy and under the rules of the crawl."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from tse_common.urls import host_of, resolve
from tse_scrapy.config.protocols import HTTP, protocol_of
from tse_scrapy.config.seeds import host_matches
from tse_scrapy.fetch.responses import RefusedRequest, header
from tse_scrapy.frontier.robots_txt import RobotsTxt
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.items import Job
from tse_scrapy.states import State

MAX_REQUESTS = 500  # Of one page.
MAX_DOWNLOADED_BYTES = 64 * 2**20  # By one page.
MAX_CACHED_BYTES = 128 * 2**20
MAX_CRAWL_DELAY = 60  # Of a host other than the page's own.
LONG_POLL_SECONDS = 5  # A request that takes longer no longer holds up the page.
POLLING_REPEATS = 5  # A page that asks for one path more often is polling it.
_CACHED_TYPES = ("script", "stylesheet")
_REDIRECTS = (301, 302, 303, 307, 308)


class Resource(NamedTuple):
    """A subresource request of a page."""

    url: str
    type: str  # As Chromium names it, such as script or fetch; or "robots".
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""

    @property
    def endpoint(self) -> str:
        return self.url.partition("?")[0]


class Failure(NamedTuple):
    """A resource that a page did not get."""

    resource: Resource
    reason: str
    status: int = 0  # 0 if there was no response.
    retry_after: str = ""
    refusal: State | None = None  # The rule of the crawl that kept it out.


@dataclass
class SharedState:
    """What all the pages of a crawler process share."""

    next_start: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # By host.
    robots: dict[str, RobotsTxt] = field(default_factory=dict)  # By the URL of robots.txt.
    # Scripts and styles, by the page's host and their URL: a page must not get what only another may fetch.
    cache: dict[tuple[str, str], Response] = field(default_factory=dict)
    cached_bytes: int = 0

    def remember(self, key: tuple[str, str], response: Response) -> None:
        if key not in self.cache:
            self.cache[key] = response
            self.cached_bytes += len(response.body)
        while self.cached_bytes > MAX_CACHED_BYTES:
            self.cached_bytes -= len(self.cache.pop(next(iter(self.cache))).body)

    def postpone(self, host: str, seconds: float) -> None:
        self.next_start[host] = max(self.next_start[host], time.monotonic() + seconds)


class Gateway:
    """The requests of one page. They go to each host one at a time, at the pace of the page's job."""

    def __init__(
        self, engine: ExecutionEngine, shared: SharedState, job: Job, scope: Scope, private: bool
    ) -> None:
        """`private` says whether the page came from a private address."""
        self._engine = engine
        self._shared = shared
        self._job = job
        self._scope = scope
        self._private = private
        self._host = host_of(job.url)
        self._host_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # By host.
        self._requests: Counter[str] = Counter()  # By endpoint.
        self._downloaded_bytes = 0
        self._tasks: set[asyncio.Task[Response]] = set()
        self.awaited = 0  # Requests under way that are neither polls nor long polls.
        self.answered = 0  # How many such requests have ended.
        self.paced_seconds = 0.0  # Spent on hosts' delays, which are not the page's fault.
        self.failures: list[Failure] = []
        self.has_credential = False  # Whether anything that the page got was fetched with one.
        shared.postpone(self._host, job.delay)

    @property
    def is_idle(self) -> bool:
        return not self._tasks

    def close(self) -> None:
        """Drops the requests that are still under way."""
        for task in self._tasks:
            task.cancel()

    async def fetch(self, resource: Resource) -> Response | None:
        """The response after any redirects, or None if the request is refused or fails."""
        cached = resource.type in _CACHED_TYPES and self._shared.cache.get((self._host, resource.url))
        response = cached or await self._fetch(resource)
        self.has_credential |= bool(response and response.meta.get("has_credential"))
        return response

    async def _fetch(self, resource: Resource) -> Response | None:
        self._requests[resource.endpoint] += 1
        if self._requests.total() > MAX_REQUESTS or self._downloaded_bytes > MAX_DOWNLOADED_BYTES:
            return None
        try:
            response = await self._start(_follow(resource, self._send))
        except Exception as error:
            refusal = error.state if isinstance(error, RefusedRequest) else None
            self.failures.append(Failure(resource, str(error)[:200] or "no reply", refusal=refusal))
            return None
        if response.status >= 400:
            retry_after = header(response.headers, "Retry-After")
            self.failures.append(Failure(resource, f"HTTP {response.status}", response.status, retry_after))
        elif resource.type in _CACHED_TYPES:
            self._shared.remember((self._host, resource.url), response)
        return response

    def _start(self, work: Coroutine[Any, Any, Response]) -> asyncio.Task[Response]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _send(self, resource: Resource) -> Response:
        """Makes one request if the crawl allows it, after the page's earlier requests to that host."""
        self._check_scope(resource.url)
        is_awaited = self._requests[resource.endpoint] <= POLLING_REPEATS
        self.awaited += is_awaited
        try:
            async with self._host_locks[host_of(resource.url)]:
                delay = await self._check_robots(resource.url)
                waited = await self._wait_for(host_of(resource.url), delay)
                self.paced_seconds += waited if is_awaited else 0
                download = self._start(self._download(resource, delay))
                await asyncio.wait([download], timeout=LONG_POLL_SECONDS)
        finally:
            self.awaited -= is_awaited
            self.answered += is_awaited
        return await download

    def _check_scope(self, url: str) -> None:
        """Applies the hosts and `exclude`. `include` and scope=path restrict pages, not their resources."""
        if not self._is_script_host(url) and (refusal := self._scope.host_refusal(url)):
            raise RefusedRequest(refusal)
        if State.EXCLUDE in self._scope.arguments.refusals(url):
            raise RefusedRequest(State.EXCLUDE)

    async def _check_robots(self, url: str) -> float:
        """Raises RefusedRequest if robots.txt forbids the URL, and otherwise gives its host's delay."""
        if self._scope.ignores_robots(url) or self._scope.host_refusal(url):
            return self._job.delay  # A host that only supplies scripts is not crawled.
        address = resolve(url, "/robots.txt") or ""
        rules = self._shared.robots.get(address)
        if not rules or rules.expires < time.monotonic():
            response = await _follow(Resource(address, "robots"), self._download_robots)
            if response.status >= 500 or response.status == 429:
                raise ConnectionError(f"HTTP {response.status} for robots.txt")
            rules = RobotsTxt(response.body if response.status == 200 else b"", HTTP)
            self._shared.robots[address] = rules
            self._shared.postpone(host_of(url), rules.delay)
        if not rules.allows(url) or rules.delay > max(MAX_CRAWL_DELAY, self._job.delay):
            raise RefusedRequest(State.ROBOTS)
        return max(self._job.delay, rules.delay)

    async def _download_robots(self, resource: Resource) -> Response:
        self.paced_seconds += await self._wait_for(host_of(resource.url), self._job.delay)
        return await self._download(resource, self._job.delay)

    async def _wait_for(self, host: str, delay: float) -> float:
        """Sleeps until the host may be asked again, and gives the seconds that it slept."""
        seconds = max(0, self._shared.next_start[host] - time.monotonic())
        self._shared.postpone(host, seconds + delay)
        await asyncio.sleep(seconds)
        return seconds

    async def _download(self, resource: Resource, delay: float) -> Response:
        url = resource.url
        job = replace(self._job, url=url, purpose="robots" if resource.type == "robots" else "resource")
        meta = {"job": job, "script_host": self._is_script_host(url), "verbatim_url": True}
        if host_of(url) != self._host:
            # A page on a host that the user did not name gets neither private addresses nor logins.
            is_named = self._scope.is_named(self._job.url)
            is_trusted = is_named and (self._scope.is_named(url) or self._is_script_host(url))
            job.public_only = not (self._private or is_trusted)
            meta["anonymous"] = not is_named
        request = Request(
            url, method=resource.method, headers=resource.headers, body=resource.body, meta=meta
        )
        try:
            response = await self._engine.download_async(request)
        finally:
            self._shared.postpone(host_of(url), delay)
        self._downloaded_bytes += len(response.body)
        return response

    def _is_script_host(self, url: str) -> bool:
        return host_matches(host_of(url), self._job.script_hosts)


async def _follow(resource: Resource, send: Callable[[Resource], Awaitable[Response]]) -> Response:
    """Follows redirects here, so that each step is checked. The browser sees no step between."""
    for _ in range(HTTP.max_redirects + 1):
        if protocol_of(resource.url) is not HTTP:
            raise RefusedRequest(State.PROTOCOL)
        response = await send(resource)
        location = header(response.headers, "Location")
        if response.status not in _REDIRECTS or not (target := location and resolve(resource.url, location)):
            return response
        if host_of(target) != host_of(resource.url):
            resource = resource._replace(headers=())  # They may hold the page's own credentials.
        if response.status not in (307, 308):
            resource = resource._replace(method="GET", body=b"")
        resource = resource._replace(url=target)
    raise RefusedRequest(State.REDIRECTS)
