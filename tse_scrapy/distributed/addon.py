"""Makes a process the owner of a shared crawl, or one of its workers."""

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import Settings

from tse_scrapy.addons import apply_credentials
from tse_scrapy.component import Component
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.plan import folder_for
from tse_scrapy.spiders.tse import tse_spider


class RedisAddon(Component):
    """In use when `redis` is given. It comes before CrawlAddon, so that a bad address makes no folder."""

    def __init__(self, crawler: Crawler) -> None:
        self._arguments = Arguments.parse(tse_spider(crawler).given)
        if not self._arguments.redis:
            raise NotConfigured
        from tse_scrapy.distributed.connection import RedisServer  # Slow to import.

        self.server = RedisServer(self._arguments.redis)

    def update_settings(self, settings: Settings) -> None:
        if self._arguments.names_a_crawl:
            self.server.claim(folder_for(self._arguments))
            settings.set("SCHEDULER", "tse_scrapy.distributed.owner.OwnerScheduler", priority="spider")
        else:
            apply_credentials(self._arguments, settings)
            settings.set("SCHEDULER", "tse_scrapy.distributed.worker.WorkerScheduler", priority="spider")
            settings["ITEM_PIPELINES"]["tse_scrapy.distributed.worker.ReturnPipeline"] = 300
