"""While a crawl runs: shows its progress, publishes its live figures, and applies `tse queue`'s controls."""

import math
import time
from typing import Any, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from tse_common.progress import ProgressLine
from tse_common.terminal import command_line, counted
from tse_scrapy.addons import CrawlComponent
from tse_scrapy.frontier.pacing import Host
from tse_scrapy.report.status import rate
from tse_scrapy.scheduler import QueueScheduler

INTERVAL = 0.25
MAX_HOSTS_REPORTED = 500


class Monitor(CrawlComponent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._loop = create_looping_call(self._tick)
        self._line = ProgressLine()
        crawler.signals.connect(self.start, signals.spider_opened)
        crawler.signals.connect(self.stop, signals.spider_closed)

    def start(self) -> None:
        self._loop.start(INTERVAL, now=False)

    def stop(self) -> None:
        if self._loop.running:
            self._loop.stop()

    def _tick(self) -> None:
        if self.control.error:
            return
        with self.control.stopping_on_error():
            self.run.frontier.load_controls()
            self.run.queue.notes["live"] = self._activity()
            if not self.run.plan.arguments.trace:
                self._line.show(self._progress)
        self.control.wake()

    def _activity(self) -> dict[str, Any]:
        """What is going on right now, for the status."""
        engine = self.crawler.engine
        workers, backlog = cast(QueueScheduler, engine.scheduler).workers()
        scraping = engine.scraper.slot
        assert scraping
        parsing = {request.meta["job"].ticket for request in scraping.active if "job" in request.meta}
        frontier = self.run.frontier
        to_unix_time = time.time() - time.monotonic()
        return {
            "downloads": [
                {"url": visit.job.url, "since": visit.sent_at + to_unix_time, "worker": visit.worker}
                for ticket, visit in frontier.in_flight.items()
                if ticket not in parsing
            ],
            "parse": len(parsing),
            "write": scraping.itemproc_size + backlog,
            "workers": workers,
            "delay": frontier.pace.delay,
            "concurrency": frontier.pace.concurrency,
            "hosts": {host.name: _pace_of(host) for host in frontier.active_hosts()[:MAX_HOSTS_REPORTED]},
        }

    def _progress(self) -> str:
        queue, frontier = self.run.queue, self.run.frontier
        done = f"{counted(queue.pages.changes.total(), 'page')}, {queue.size():,} to go"
        if frontier.paused:
            return f"{done}; paused until: {command_line('queue', queue.folder, 'resume')}"
        wait = frontier.wake_at - time.monotonic()
        if not frontier.in_flight and 1.5 < wait < math.inf:
            return f"{done}; waiting {wait:.0f} s before asking again"
        oldest = next((visit.job.url for visit in frontier.in_flight.values()), "")
        return f"{done}, {rate(queue):,.0f} a second  {oldest}"


def _pace_of(host: Host) -> dict[str, Any]:
    """A host's pace is not known before its robots.txt is."""
    pace = {"delay": host.delay, "concurrency": host.concurrency, "crawl_delay": host.crawl_delay}
    return {"wait_reason": host.wait_reason, **(pace if host.rules else {})}
