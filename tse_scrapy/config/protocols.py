"""The protocols that the crawler speaks. A new one is a download handler and one line in PROTOCOLS.

A handler answers as HTTP would: see "Adding a protocol" in docs/internals/crawling.md.
"""

from dataclasses import dataclass

from tse_common.directives import AGENT


@dataclass(frozen=True)
class Protocol:
    handler: str
    delay: float = 0.25  # Seconds from one request to a host to the next.
    concurrency: int = 2
    max_redirects: int = 10
    robots_agents: tuple[str, ...] = (AGENT,)  # The robots.txt rules for each of them must allow a URL.
    robots_has_allow: bool = True  # Whether its robots.txt has Allow lines.


HTTP = Protocol("scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler")
_GEMINI = Protocol(
    "tse_scrapy.fetch.gemini_handler.GeminiHandler",
    delay=1,
    concurrency=1,
    max_redirects=5,
    robots_agents=("*", "indexer", AGENT),
    robots_has_allow=False,
)

# Schemes that share a protocol are one site to a crawl's scope.
PROTOCOLS = {"https": HTTP, "http": HTTP, "gemini": _GEMINI}


def protocol_of(url: str) -> Protocol | None:
    return PROTOCOLS.get(url.partition(":")[0])
