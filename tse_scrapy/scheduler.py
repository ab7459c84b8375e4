"""The crawl queue behind Scrapy's scheduler interface."""

import asyncio
import math
import time
from collections import deque
from typing import Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from tse_scrapy.spiders.tse import TseSpider, spider_of


class QueueScheduler(BaseScheduler):
    def __init__(self, spider: TseSpider) -> None:
        self._spider, self._crawl = spider, spider.crawl
        self._resent: deque[Request] = deque()
        self._alarm: asyncio.TimerHandle | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(spider_of(crawler))

    def enqueue_request(self, request: Request) -> bool:
        """Takes a request from a user's own middleware or extension."""
        if "job" not in request.meta:
            return self._crawl.queue.push(request.url, request.meta.get("depth", 0))
        self._resent.append(request)
        return True

    def has_pending_requests(self) -> bool:
        with self._spider.stopping_on_error():
            return bool(self._spider.error) or self._crawl.has_work()
        return True

    def next_request(self) -> Request | None:
        if self._resent:
            return self._resent.popleft()
        with self._spider.stopping_on_error():
            if not self._spider.error and (visit := self._crawl.take()):
                return self._spider.request_for(visit.job)
            self._wake_at(self._crawl.frontier.wake_at)
        return None

    def _wake_at(self, moment: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        if moment < math.inf:
            self._alarm = asyncio.get_running_loop().call_later(moment - time.monotonic(), self._spider.wake)
