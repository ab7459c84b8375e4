"""Every use of a private name of Scrapy or Twisted. Its tests fail when an upgrade changes one."""

from typing import TYPE_CHECKING

from scrapy import Spider
from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import Crawler
from scrapy.utils._download_handlers import check_stop_download, make_response
from twisted.web._newclient import HTTPClientParser

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

__all__ = [
    "allow_header_lines",
    "check_stop_download",
    "create_crawler",
    "make_response",
    "offline_cookie_jar",
    "wake_engine",
]


def create_crawler(command: BaseRunSpiderCommand, spider_class: type[Spider]) -> Crawler:
    """A crawler for a command to run, made as Scrapy's own commands make theirs."""
    return command._create_crawler(spider_class)


def wake_engine(crawler: Crawler) -> None:
    """Has the engine ask the scheduler for a request now. An idle engine asks only every five seconds."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def allow_header_lines(max_bytes: int) -> None:
    """Sets the longest header line of an HTTP response. Twisted drops the connection at 16 KB."""
    HTTPClientParser.MAX_LENGTH = max_bytes


def offline_cookie_jar() -> "CookiesMiddleware":
    """Scrapy's cookie middleware, with the bundled list of public suffixes. By default it downloads one."""
    from scrapy.downloadermiddlewares import cookies  # Slow to import.
    from tldextract import TLDExtract

    cookies._split_domain = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
    return cookies.CookiesMiddleware()
