"""`scrapy crawl`, ending with a summary or an error, and with a meaningful exit status."""

import argparse
import asyncio
import gc
import logging
import os
import resource
import signal
import sys
import time
from contextlib import nullcontext, suppress
from typing import Any, cast

from scrapy import signals
from scrapy.commands import crawl
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError

from tse_common import progress
from tse_common.errors import TseError
from tse_common.terminal import counted, say, say_error
from tse_scrapy.addons import CrawlAddon
from tse_scrapy.component import EngineControl
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.plan import folder_for
from tse_scrapy.config.scrapy_settings import warnings_about
from tse_scrapy.queue.crawl_queue import noting_failure
from tse_scrapy.report.summary import summary
from tse_scrapy.scrapy_internals import create_crawler
from tse_scrapy.spiders.tse import TseSpider

INTERRUPTED = 128 + signal.SIGINT
GRACE_SECONDS = 2  # For the downloads in flight after Ctrl-C. The next run fetches those that take longer.
OPEN_FILES = 10240  # Connections are kept open, to many hosts.


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != [TseSpider.name]:
            raise UsageError(
                f"The spider is {TseSpider.name}, as in: scrapy crawl tse -a seed=URL", print_help=False
            )
        self._started = time.monotonic()
        self._reason = ""  # Why the spider closed.
        try:
            # Checked before Scrapy sees them, as it would take some names for its own.
            arguments = Arguments.parse(opts.spargs)
            is_worker = arguments.redis and not arguments.names_a_crawl
            with nullcontext() if is_worker else noting_failure(folder_for(arguments)):
                self._report(self._crawl(opts.spargs))
        except TseError as error:
            say_error(str(error))
            self.exitcode = error.exit_status
        except BrokenPipeError:
            # The trace was piped to a reader such as `head`. This keeps Python from complaining as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self.exitcode = 1

    def _crawl(self, arguments: dict[str, str]) -> Crawler:
        assert self.crawler_process
        crawler = create_crawler(self, TseSpider)
        crawler.signals.connect(self._closed, signals.spider_closed)
        for warning in warnings_about(crawler.settings):
            say(warning)
        _prepare_process(crawler)
        task = cast("asyncio.Task[None]", self.crawler_process.crawl(crawler, **arguments))
        task.get_loop().call_soon(self._limit_shutdown, crawler)
        self.crawler_process.start()
        progress.erase()
        if task.done():
            task.result()
        else:
            logging.disable()  # The downloads that were cut off would be reported as faults.
        if not crawler.spider:
            raise SystemExit(INTERRUPTED)
        return crawler

    def _closed(self, reason: str) -> None:
        self._reason = reason

    def _limit_shutdown(self, crawler: Crawler) -> None:
        """Ends the reactor soon after Ctrl-C or an error. Scrapy would wait for the slowest download."""
        from twisted.internet import reactor

        loop = asyncio.get_running_loop()
        if crawler.crawling and not _error_of(crawler):
            loop.call_later(0.1, self._limit_shutdown, crawler)
        else:
            loop.call_later(GRACE_SECONDS, cast(Any, reactor).crash)

    def _report(self, crawler: Crawler) -> None:
        error = _error_of(crawler)
        if self._reason in ("", "shutdown"):
            self.exitcode = INTERRUPTED
        addon = crawler.get_addon(CrawlAddon)
        with addon.resources if addon else nullcontext():
            if error:
                raise error
            if not (addon and addon.has_opened):  # A worker prints its own summary.
                return
            queue = addon.run.queue
            if addon.holds is None:
                queue.notes.record_ending("stopped")
                say(f"Stopped with {counted(queue.pages.count(), 'page')} saved. The same command resumes.")
                return
            sys.stdout.flush()
            report = summary(addon.run, addon.holds, time.monotonic() - self._started)
            for line in report.lines:
                say(line)
            if report.error:
                say_error(*report.error)
            self.exitcode = report.exit_status


def _error_of(crawler: Crawler) -> Exception | None:
    control = crawler.get_addon(EngineControl)
    return control.error if control else None


def _prepare_process(crawler: Crawler) -> None:
    # Scrapy builds a record for every request, even when its handler will not show it.
    logging.getLogger("scrapy").setLevel(crawler.settings["LOG_LEVEL"])
    # Otherwise the collector goes through all of Scrapy's modules again and again.
    gc.freeze()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))
