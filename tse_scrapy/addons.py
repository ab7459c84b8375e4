"""Scrapy add-ons: they turn a crawl's arguments into settings, and hold what its components share."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Self, TypeVar

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import Settings
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.project import get_project_settings

from tse_common.errors import TseError
from tse_common.terminal import say
from tse_scrapy.config import scrapy_settings
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.logins import Logins
from tse_scrapy.frontier.admission import Admission
from tse_scrapy.frontier.run import CrawlRun, Ending, Retries
from tse_scrapy.frontier.scope import Scope, scope_known
from tse_scrapy.middlewares.domains import AllowedDomainMiddleware
from tse_scrapy.queue.directory import claim
from tse_scrapy.scrapy_internals import wake_engine
from tse_scrapy.spiders.tse import TseSpider

Addon = TypeVar("Addon")


def required(crawler: Crawler, addon_class: type[Addon]) -> Addon:
    """The add-on that a component needs. If it is not in use, Scrapy leaves that component out."""
    addon = crawler.get_addon(addon_class)
    if addon is None:
        raise NotConfigured
    return addon


def tse_spider(crawler: Crawler) -> TseSpider:
    """The crawler's spider. `scrapy fetch` and `scrapy shell` have another, and leave the component out."""
    if not isinstance(crawler.spider, TseSpider):
        raise NotConfigured
    return crawler.spider


class EngineControl:
    """Wakes the engine, and stops it at the first error, which it keeps. Scrapy would log that and go on."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.error: Exception | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.error:
                self.error = error
                deferred_from_coro(self._crawler.engine.close_spider_async(reason="error"))

    def in_background(self, work: Awaitable[None]) -> "asyncio.Task[None]":
        async def guarded() -> None:
            with self.stopping_on_error():
                await work

        return asyncio.create_task(guarded())

    def wake(self) -> None:
        wake_engine(self._crawler)


class CrawlAddon:
    """Claims the page directory and runs the crawl in it. A worker has none."""

    def __init__(self, crawler: Crawler, spider: TseSpider) -> None:
        self._crawler = crawler
        self._spider = spider
        self.resources = ExitStack()  # The lock and the queue, which last until the crawl has been summed up.
        self.ending: Ending | None = None
        given = dict(spider.given)
        depth = scrapy_settings.chosen_depth(crawler.settings)
        if depth is not None:
            given.setdefault("depth", depth)
        self._claim = self.resources.enter_context(claim(given, _settings_to_remember(crawler.settings)))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = tse_spider(crawler)
        if not Arguments.parse(spider.given).names_a_crawl:
            raise NotConfigured
        addon = cls(crawler, spider)
        crawler.signals.connect(addon._end, signals.spider_closed)
        return addon

    def update_settings(self, settings: Settings) -> None:
        plan = self._claim.plan
        defaults = get_project_settings()
        for name, text in scrapy_settings.typed_settings(settings).items():
            if not text:
                settings.set(name, defaults[name], priority="cmdline")
        for name, text in plan.settings.items():
            if scrapy_settings.can_remember(name, text, defaults):
                settings.set(name, text, priority="spider")
            else:
                say(f"The remembered setting {name} is not used, as it may name code. -s {name}= forgets it.")
        settings.set("DEPTH_LIMIT", scrapy_settings.setting_of_depth(plan.arguments.depth), "cmdline")
        settings.set("SCHEDULER", "tse_scrapy.scheduler.QueueScheduler", priority="addon")
        apply_credentials(plan.arguments, settings)
        if plan.arguments.render:
            self._spider.load_renderer()

    @cached_property
    def run(self) -> CrawlRun:
        """The crawl. It opens when the scheduler first needs it, as the middlewares exist only by then."""
        settings = self._crawler.settings
        plan = self._claim.plan
        domains = self._crawler.get_downloader_middleware(AllowedDomainMiddleware)
        scope = Scope(plan.seeds, plan.arguments, any_host=domains is None)
        self._crawler.signals.send_catch_log(scope_known, scope=scope)
        max_depth = scrapy_settings.depth_of_setting(settings.getint("DEPTH_LIMIT"))
        admission = Admission(
            plan.arguments, scope, domains.refusal if domains else scope.host_refusal, max_depth
        )
        times = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        retries = Retries(times, settings.getfloat("RETRY_FIRST_WAIT"))
        return self.resources.enter_context(CrawlRun.open(self._claim, admission, retries))

    @property
    def has_opened(self) -> bool:
        return "run" in vars(self)

    def _end(self, reason: str) -> None:
        if reason == "finished":
            with required(self._crawler, EngineControl).stopping_on_error():
                self.ending = self.run.end()


def _settings_to_remember(settings: Settings) -> dict[str, str]:
    defaults = get_project_settings()
    remembered = {}
    for name, text in scrapy_settings.typed_settings(settings).items():
        if not text or scrapy_settings.can_remember(name, text, defaults):
            remembered[name] = text
        else:
            say(f"The setting {name} is for this run only. It is not remembered: it may be a secret or code.")
    return remembered


def apply_credentials(arguments: Arguments, settings: Settings) -> None:
    """Checks the files given as `login` and `ca`, and hands them to the downloader."""
    Logins(arguments.login)
    settings.set("LOGIN_FILE", arguments.login, priority="spider")
    if arguments.ca:
        try:
            ssl.create_default_context(cafile=arguments.ca)
        except OSError as error:
            problem = "is not a readable file of PEM certificates"
            raise TseError(f"{arguments.ca}, given as ca, {problem}.") from error
        os.environ["SSL_CERT_FILE"] = str(arguments.ca)
