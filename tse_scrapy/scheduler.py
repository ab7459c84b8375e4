"""The crawl queue behind Scrapy's scheduler interface."""

import asyncio
import math
import time
from collections import deque
from typing import Any

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from tse_scrapy.addons import CrawlComponent
from tse_scrapy.frontier.pacing import Visit
from tse_scrapy.spiders.tse import tse_spider


class QueueScheduler(CrawlComponent, BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = tse_spider(crawler)
        self._resent: deque[Request] = deque()
        self._timer: asyncio.TimerHandle | None = None

    def enqueue_request(self, request: Request) -> bool:
        """Takes a request from a user's own middleware or extension."""
        if "job" not in request.meta:
            return self.run.queue.push(request.url, request.meta.get("depth", 0))
        self._resent.append(request)
        return True

    def has_pending_requests(self) -> bool:
        with self.control.stopping_on_error():
            return bool(self.control.error) or self.run.has_work()
        return True

    def next_request(self) -> Request | None:
        if self._resent:
            return self._resent.popleft()
        with self.control.stopping_on_error():
            if not self.control.error and (visit := self._next_visit()):
                return self._spider.request_for(visit.job)
            if self._timer:
                self._timer.cancel()
            if (wait := self.run.frontier.wake_at - time.monotonic()) < math.inf:
                self._timer = asyncio.get_running_loop().call_later(wait, self.control.wake)
        return None

    def _next_visit(self) -> Visit | None:
        return self.run.take()

    def workers(self) -> tuple[list[dict[str, Any]], int]:
        """The name, count and rate of each worker, and how many of their results wait to be written."""
        return [], 0
