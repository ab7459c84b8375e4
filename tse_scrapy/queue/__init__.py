"""The crawl queue: the one truth about every URL, in SQLite. It works without Scrapy."""

from tse_scrapy.queue.crawl_queue import CrawlQueue
from tse_scrapy.queue.entry import Entry

__all__ = ["CrawlQueue", "Entry"]
