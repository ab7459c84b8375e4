"""A worker: its scheduler reads jobs from Redis, and its pipeline hands the results back."""

import asyncio
import math
import os
import socket
import time
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any, cast

from redis import RedisError
from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from tse_common import progress
from tse_common.errors import TseError
from tse_common.terminal import counted
from tse_common.urls import host_of
from tse_scrapy.component import Component, EngineControl, required
from tse_scrapy.config.logins import VARIABLE, Logins
from tse_scrapy.distributed.addon import RedisAddon
from tse_scrapy.distributed.connection import (
    ANNOUNCEMENT,
    GROUP,
    HEARTBEAT_SECONDS,
    JOBS,
    LEASE_SECONDS,
    MAX_JOBS,
    RESULTS,
    append,
)
from tse_scrapy.distributed.messages import Announcement, Heartbeat, UnreadableError, decode
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.items import Job, JobResult
from tse_scrapy.spiders.tse import tse_spider

BATCH = 4  # Few, so that the jobs spread over the workers.
MAX_OUTAGE_SECONDS = 120  # How long to wait for a Redis that has stopped answering.


class WorkerScheduler(Component, BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._spider = tse_spider(crawler)
        self._control = required(crawler, EngineControl)
        self._logins = Logins(crawler.settings["LOGIN_FILE"])
        self._server = required(crawler, RedisAddon).server
        self._redis = self._server.connect()
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._capacity = crawler.settings.getint("CONCURRENT_REQUESTS") or MAX_JOBS
        self._requests: deque[Request] = deque()
        self._leased: dict[str, bytes] = {}  # From a ticket to its id in the stream.
        self._started: set[str] = set()
        self._results: list[JobResult] = []
        self._must_send = asyncio.Event()
        self._has_room = asyncio.Event()
        self._scope_data: dict[str, Any] | None = None
        self._heartbeat_due = 0.0
        self._has_ended = False  # The crawl.
        self._tasks: list[asyncio.Task[None]] = []
        self._fetched = 0
        crawler.signals.connect(self._note_start, signals.request_reached_downloader)

    def open(self, spider: Spider) -> None:
        loops = (self._keep_watching(), self._keep_reading(), self._keep_sending())
        self._tasks = [self._control.in_background(loop) for loop in loops]

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._close())

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._results:
            await self._send()
        await self._redis.aclose()
        if not self._control.error:
            ended = "The crawl has ended. " if self._has_ended else ""
            progress.note(f"{ended}This worker fetched {counted(self._fetched, 'URL')}.")

    def has_pending_requests(self) -> bool:
        return not self._has_ended

    def enqueue_request(self, request: Request) -> bool:
        self._requests.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._requests.popleft() if self._requests else None

    def hand_back(self, result: JobResult) -> None:
        self._fetched += 1
        self._results.append(result)
        self._must_send.set()

    def _note_start(self, request: Request) -> None:
        """Tells the owner at once that a request has gone out, as it counts the host's delay from then."""
        job = request.meta.get("job")
        if job and job.delay and job.ticket in self._leased:
            self._started.add(job.ticket)
            self._heartbeat_due = 0
            self._must_send.set()

    async def _keep_watching(self) -> None:
        """Follows the owner's announcement until the crawl has ended."""
        line = progress.ProgressLine()
        progress.note(f"Worker {self._name} waits for a crawl at {self._server}. Ctrl-C ends it.")
        answered_at = time.monotonic()
        # The last crawl's final announcement may still be in Redis, just before the next one begins.
        may_leave_at = answered_at + LEASE_SECONDS
        while not self._has_ended:
            try:
                announcement = await self._read_announcement()
                answered_at = time.monotonic()
            except RedisError:
                announcement = None
                if time.monotonic() - answered_at > MAX_OUTAGE_SECONDS:
                    raise self._server.unreachable() from None
            is_on = bool(announcement and not announcement.ended)
            if is_on:
                may_leave_at = -math.inf
                self._must_send.set()
            self._has_ended = bool(announcement and announcement.ended and time.monotonic() > may_leave_at)
            line.show(partial(self._progress, is_on))
            self._control.wake()
            await asyncio.sleep(HEARTBEAT_SECONDS / 2)

    def _progress(self, has_owner: bool) -> str:
        return f"{self._fetched:,} fetched{'' if has_owner else '; waiting for an owner'}"

    async def _read_announcement(self) -> Announcement | None:
        """Also gives the spider the crawl's scope, when it has changed."""
        announcement = self._server.announcement_in(await self._redis.hgetall(ANNOUNCEMENT))
        if announcement and announcement.scope != self._scope_data:
            self._scope_data = announcement.scope
            self._spider.scope = Scope.from_data(announcement.scope)
        return announcement

    async def _keep_reading(self) -> None:
        while True:
            while len(self._leased) >= self._capacity:
                self._has_room.clear()
                await self._has_room.wait()
            try:
                await self._read_jobs(min(self._capacity - len(self._leased), BATCH))
            except RedisError:  # There is no crawl yet, or no Redis just now.
                await asyncio.sleep(HEARTBEAT_SECONDS / 5)
            self._control.wake()

    async def _read_jobs(self, count: int) -> None:
        streams = await self._redis.xreadgroup(GROUP, self._name, {JOBS: ">"}, count, 1000)
        for entry, fields in streams[0][1] if streams else []:
            with suppress(UnreadableError):
                job = decode(fields)[0]
                if isinstance(job, Job) and await self._knows_scope_for(job):
                    self._take(job, entry)

    async def _knows_scope_for(self, job: Job) -> bool:
        """A job outside the known scope may be the first of a new owner, so the scope is read again."""
        if self._spider.scope and not self._spider.scope.host_refusal(job.url):
            return True
        return await self._read_announcement() is not None

    def _take(self, job: Job, entry: bytes) -> None:
        if job.login and not self._logins.headers_for(job.url):
            raise TseError(
                f"This crawl needs a login for {host_of(job.url)}, and logins never pass through Redis. "
                f"Give this worker the owner's {VARIABLE} or --login FILE."
            )
        if job.render:
            self._spider.load_renderer()
        self._leased[job.ticket] = entry
        self._requests.append(self._spider.request_for(job))

    async def _keep_sending(self) -> None:
        while True:
            await self._must_send.wait()
            self._must_send.clear()
            await self._send()

    async def _send(self) -> None:
        results = self._results
        self._results = []
        pipeline = self._redis.pipeline(transaction=False)
        if time.monotonic() >= self._heartbeat_due:
            self._heartbeat_due = time.monotonic() + HEARTBEAT_SECONDS
            heartbeat = Heartbeat(self._capacity, list(self._leased), list(self._started))
            append(pipeline, RESULTS, [heartbeat], self._name)
        if entries := [self._leased.pop(result.ticket) for result in results]:
            self._started.intersection_update(self._leased)
            append(pipeline, RESULTS, results, self._name)
            pipeline.xack(JOBS, GROUP, *entries).xdel(JOBS, *entries)
        with suppress(RedisError):  # The leases will expire, and the jobs be handed out again.
            await pipeline.execute()
        self._has_room.set()


class ReturnPipeline(Component):
    def process_item(self, result: JobResult) -> JobResult:
        cast(WorkerScheduler, self.crawler.engine.scheduler).hand_back(result)
        return result
