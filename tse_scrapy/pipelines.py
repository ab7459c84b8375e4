"""Writes the page files."""

from scrapy.exceptions import DropItem

from tse_scrapy.addons import CrawlComponent
from tse_scrapy.items import JobResult, PageItem


class PageFilePipeline(CrawlComponent):
    """Saves a page and queues its links in one transaction. Only saved pages go on, to `-o` for example."""

    def process_item(self, result: JobResult) -> PageItem:
        # After an error, what is in memory may be ahead of the disk, so nothing more is recorded.
        if not self.control.error:
            with self.control.stopping_on_error():
                if page := self.run.record(result):
                    return page
        raise DropItem("no page was stored")
