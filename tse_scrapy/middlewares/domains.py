"""Decides which hosts a crawl may contact."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from tse_scrapy.fetch.responses import RefusedRequest
from tse_scrapy.frontier.scope import Scope, scope_known
from tse_scrapy.states import State


class AllowedDomainMiddleware:
    """Allows the seeds' hosts and those in `allow`. Unlike Scrapy's offsite middleware, it knows ports.

    The queue calls `refusal` for each link that it meets, and records the answer. Every request is checked
    again before it goes out, on workers too. Without this middleware, a crawl goes to any host.
    """

    def __init__(self, scope: Scope | None = None) -> None:
        self._scope = scope  # `scrapy fetch` and `scrapy shell` have none, and go where they are told.

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls()
        crawler.signals.connect(middleware.set_scope, scope_known)
        return middleware

    def set_scope(self, scope: Scope) -> None:
        self._scope = scope

    def refusal(self, url: str) -> State | None:
        """Why the URL's host is not part of the crawl, or None if it is."""
        return self._scope.host_refusal(url) if self._scope else None

    def process_request(self, request: Request) -> None:
        job = request.meta.get("job")
        if job and job.purpose == "robots":
            return  # RFC 9309 lets a host keep its rules on another.
        if request.meta.get("script_host"):
            return  # The browser asks for a script from one of `script_hosts`.
        if refusal := self.refusal(request.url):
            raise RefusedRequest(refusal)
