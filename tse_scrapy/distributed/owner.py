"""The scheduler of a crawl's owner."""

import asyncio
from functools import cached_property
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from tse_common import progress
from tse_common.terminal import command_line
from tse_scrapy.component import required
from tse_scrapy.config.logins import Logins
from tse_scrapy.distributed.addon import RedisAddon
from tse_scrapy.distributed.leases import LeaseKeeper
from tse_scrapy.frontier.pacing import Visit
from tse_scrapy.items import JobResult
from tse_scrapy.scheduler import QueueScheduler


class OwnerScheduler(QueueScheduler):
    """Gives the jobs to workers. The engine gets only those that no worker can take."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._server = required(crawler, RedisAddon).server
        self._logins = Logins(crawler.settings["LOGIN_FILE"])
        self._tasks: list[asyncio.Task[None]] = []

    @cached_property
    def _leases(self) -> LeaseKeeper:
        return LeaseKeeper(self._server, self.run.frontier, self.run.scope)

    def _start_serving(self) -> None:
        loops = (self._leases.keep_sending(), self._leases.keep_receiving(self._write, self.control.wake))
        self._tasks = [self.control.in_background(loop) for loop in loops]
        progress.note(f"Workers can join with: {command_line('crawl', '--redis', self._server)}")

    def close(self, reason: str) -> Deferred[None] | None:
        if not self._tasks:
            return None  # The crawl never began.
        for task in self._tasks:
            task.cancel()
        return deferred_from_coro(self._leases.close(ended=reason == "finished"))

    def workers(self) -> tuple[list[dict[str, Any]], int]:
        return self._leases.workers(), self._leases.backlog

    def _next_visit(self) -> Visit | None:
        if not self._tasks:
            self._start_serving()
        if self._leases.has_no_workers():
            return self.run.take()
        while self._leases.has_room():
            visit = self.run.take()
            if not visit or visit.local:
                return visit
            visit.job.login = bool(self._logins.headers_for(visit.job.url))
            self._leases.send(visit)
        return None

    async def _write(self, result: JobResult) -> None:
        await self.crawler.engine.scraper.start_itemproc_async(result, response=None)
