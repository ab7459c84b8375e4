"""The Scrapy add-on that turns a crawl's arguments into settings, and holds the run for the components."""

import os
import ssl
from contextlib import ExitStack
from functools import cached_property

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import Settings
from scrapy.utils.project import get_project_settings

from tse_common.errors import TseError
from tse_common.guard import Hold
from tse_common.terminal import say
from tse_scrapy.component import Component, EngineControl, required
from tse_scrapy.config import scrapy_settings
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.logins import Logins
from tse_scrapy.frontier.admission import Admission
from tse_scrapy.frontier.pacing import Pace
from tse_scrapy.frontier.run import CrawlRun
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.middlewares.domains import AllowedDomainMiddleware
from tse_scrapy.queue.directory import claim
from tse_scrapy.spiders.tse import tse_spider


class CrawlAddon(Component):
    """Locks the page directory and runs the crawl in it. A worker has none."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = tse_spider(crawler)
        given = dict(self._spider.given)
        if not Arguments.parse(given).names_a_crawl:
            raise NotConfigured
        self.resources = ExitStack()  # The lock and the queue, which last until the summary is printed.
        self.holds: list[Hold] | None = None  # None until the crawl has reached its end.
        self._defaults = get_project_settings()
        self._typed = scrapy_settings.typed_settings(crawler.settings)
        if (depth := scrapy_settings.chosen_depth(crawler.settings)) is not None:
            given.setdefault("depth", depth)
        remembered = {}
        for name, text in self._typed.items():
            if not text or scrapy_settings.can_remember(name, text, self._defaults):
                remembered[name] = text
            else:
                reason = "It is not remembered: it may be a secret or code."
                say(f"The setting {name} is for this run only. {reason}")
        self._claim = self.resources.enter_context(claim(given, remembered))
        crawler.signals.connect(self._end, signals.spider_closed)

    def update_settings(self, settings: Settings) -> None:
        plan = self._claim.plan
        for name, text in self._typed.items():
            if not text:
                settings.set(name, self._defaults[name], priority="cmdline")
        for name, text in plan.settings.items():
            if scrapy_settings.can_remember(name, text, self._defaults):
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
        settings = self.crawler.settings
        plan = self._claim.plan
        domains = self.crawler.get_downloader_middleware(AllowedDomainMiddleware)
        scope = self._spider.scope = Scope(plan.seeds, plan.arguments, any_host=domains is None)
        max_depth = scrapy_settings.depth_of_setting(settings.getint("DEPTH_LIMIT"))
        admission = Admission(scope, domains.refusal if domains else scope.host_refusal, max_depth)
        retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        pace = Pace(retries=retries, first_wait=settings.getfloat("RETRY_FIRST_WAIT"))
        return self.resources.enter_context(CrawlRun.open(self._claim, admission, pace))

    @property
    def has_opened(self) -> bool:
        return "run" in vars(self)

    def _end(self, reason: str) -> None:
        if reason == "finished":
            with required(self.crawler, EngineControl).stopping_on_error():
                self.holds = self.run.end()


class CrawlComponent(Component):
    """A component that works on the run. Scrapy leaves it out of a worker, `scrapy fetch` and the shell."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._addon = required(crawler, CrawlAddon)
        self.control = required(crawler, EngineControl)

    @property
    def run(self) -> CrawlRun:
        return self._addon.run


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
