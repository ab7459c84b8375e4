"""Writes the page files."""

from typing import Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from tse_scrapy.items import PageItem
from tse_scrapy.spiders.tse import TseSpider, spider_of
from tse_scrapy.states import State


class PageFilePipeline:
    """Saves a page and queues its links in one transaction. Only saved pages go on to `-o`."""

    def __init__(self, spider: TseSpider) -> None:
        self._spider, self._crawl = spider, spider.crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(spider_of(crawler))

    def process_item(self, item: PageItem) -> PageItem:
        page = ItemAdapter(item)
        # After an error, what is in memory may be ahead of the disk, so nothing more is recorded.
        if not self._spider.error:
            with self._spider.stopping_on_error(), self._crawl.queue.transaction():
                if entry := self._crawl.land(item):
                    if page["state"] is State.SAVED:
                        page["number"], page["depth"] = self._crawl.store.save(entry, item)
                    self._crawl.record(entry, item)
        if not page["number"]:
            raise DropItem(page["state"].label)
        return item
