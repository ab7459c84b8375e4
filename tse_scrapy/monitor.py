"""While a crawl runs: shows its progress, tells those who watch it, and obeys those who steer it."""

import math
import time
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.asyncio import create_looping_call

from tse_common.terminal import command_line
from tse_scrapy.progress import ProgressLine
from tse_scrapy.queue.status import rate
from tse_scrapy.spiders.tse import TseSpider, spider_of

INTERVAL = 0.25


class Monitor:
    def __init__(self, spider: TseSpider) -> None:
        self._spider, self._crawl = spider, spider.crawl
        self._loop = create_looping_call(self._tick)
        self._line = ProgressLine(quiet=spider.arguments.trace)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if (spider := spider_of(crawler)).is_worker:
            raise NotConfigured
        monitor = cls(spider)
        crawler.signals.connect(monitor.start, signals.spider_opened)
        crawler.signals.connect(monitor.stop, signals.spider_closed)
        return monitor

    def start(self) -> None:
        self._loop.start(INTERVAL, now=False)

    def stop(self) -> None:
        self._loop.stop()

    def _tick(self) -> None:
        if self._spider.error:
            return
        with self._spider.stopping_on_error():
            self._crawl.listen()
            self._crawl.queue.write_note("live", self._live())
            self._line.show(self._progress)
        self._spider.wake()

    def _live(self) -> dict[str, Any]:
        scraping = self._spider.crawler.engine.scraper.slot
        assert scraping
        visits = self._crawl.frontier.flying.values()
        offset = time.time() - time.monotonic()
        parsing = {request.meta["job"].ticket for request in scraping.active if "job" in request.meta}
        return {
            "downloads": [
                {"url": visit.job.url, "since": visit.sent_at + offset, "worker": visit.worker}
                for visit in visits
                if visit.job.ticket not in parsing
            ],
            "parse": len(parsing),
            "write": scraping.itemproc_size,
            "workers": [],
            "delay": self._crawl.frontier.pace.delay,
            "concurrency": self._crawl.frontier.pace.concurrency,
        }

    def _progress(self) -> str:
        crawl, frontier = self._crawl, self._crawl.frontier
        done = f"{crawl.store.changes.total():,} pages, {crawl.queue.size():,} to go"
        if frontier.paused:
            return f"{done}; paused until: {command_line('queue', crawl.queue.folder, 'resume')}"
        if not frontier.flying and 1.5 < (wait := frontier.wake_at - time.monotonic()) < math.inf:
            return f"{done}; waiting {wait:.0f} s before asking again"
        oldest = next(iter(frontier.flying.values()), None)
        return f"{done}, {rate(crawl.queue):,.0f} a second  {oldest.job.url if oldest else ''}"
