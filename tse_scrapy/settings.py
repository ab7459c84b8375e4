"""Scrapy's settings.

The crawl queue takes the place of Scrapy's duplicate filter and of its depth, redirect, retry and robots.txt
middlewares. The add-ons below put it behind the scheduler when the spider starts.
"""

import os

from tse_common.directives import AGENT
from tse_common.pages import MAX_BODY_BYTES
from tse_scrapy.config.arguments import DEFAULT_DEPTH, MAX_CONCURRENCY
from tse_scrapy.config.protocols import PROTOCOLS

BOT_NAME = AGENT
USER_AGENT = f"{AGENT} (Tiny Search Engine)"
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Encoding": "gzip"}

SPIDER_MODULES = ["tse_scrapy.spiders"]
COMMANDS_MODULE = "tse_scrapy.commands"
ADDONS = {
    "tse_scrapy.component.EngineControl": 100,
    "tse_scrapy.distributed.addon.RedisAddon": 200,
    "tse_scrapy.addons.CrawlAddon": 300,
}
ITEM_PIPELINES = {"tse_scrapy.pipelines.PageFilePipeline": 300}

# Hops from a seed; 0 is no limit. The argument `depth` sets it, and a page directory remembers it.
DEPTH_LIMIT = DEFAULT_DEPTH

# Each _BASE setting replaces Scrapy's own list. Among the parts left out are the handlers for file: and
# ftp:, and two consoles that listen on a port.
DOWNLOAD_HANDLERS_BASE = {scheme: protocol.handler for scheme, protocol in PROTOCOLS.items()}
DOWNLOADER_MIDDLEWARES_BASE = {
    "tse_scrapy.middlewares.domains.AllowedDomainMiddleware": 50,
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "tse_scrapy.middlewares.bodies.BodyMiddleware": 600,
    "tse_scrapy.middlewares.sessions.SessionMiddleware": 700,
    "tse_scrapy.middlewares.proxies.ProxyMiddleware": 750,
    "tse_scrapy.middlewares.resolver.AddressMiddleware": 800,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
EXTENSIONS_BASE = {
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "tse_scrapy.extensions.Monitor": 0,
}
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False

DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_MAXSIZE = MAX_BODY_BYTES
DOWNLOAD_TIMEOUT = 30
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"
RETRY_TIMES = 3

# TSE's own settings.
RETRY_FIRST_WAIT = 1.0  # Seconds before the first retry.
LOGIN_FILE = None  # The argument `login` sets it.
CHROMIUM = os.environ.get("TSE_CHROMIUM")  # The browser for `render`. By default it is found on the path.
RENDER_ALL = False  # Whether `render` loads every page, and not only the empty shells.

# The queue paces each host, so Scrapy's own limits stay out of its way.
CONCURRENT_REQUESTS = CONCURRENT_REQUESTS_PER_DOMAIN = MAX_CONCURRENCY
CONCURRENT_ITEMS = 1
WARN_ON_GENERATOR_RETURN_VALUE = False

LOG_LEVEL = "ERROR"
DEFAULT_DROPITEM_LOG_LEVEL = "DEBUG"
FEED_EXPORT_FIELDS = ["number", "url", "depth", "content_type"]
FEED_EXPORT_ENCODING = "utf-8"
