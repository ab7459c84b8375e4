"""Decides which hosts a crawl may contact."""

from scrapy import Request

from tse_scrapy.component import Component
from tse_scrapy.fetch.responses import RefusedRequest
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.states import State


class AllowedDomainMiddleware(Component):
    """Allows the seeds' hosts and those in `allow`. Unlike Scrapy's offsite middleware, it knows ports.

    The queue calls `refusal` for each link that it meets, and records the answer. Every request is checked
    again before it goes out, on workers too. Without this middleware, a crawl goes to any host.
    """

    @property
    def scope(self) -> Scope | None:
        """`scrapy fetch` and `scrapy shell` have none, and may go to any host."""
        return getattr(self.crawler.spider, "scope", None)

    def refusal(self, url: str) -> State | None:
        """Why the URL's host is not part of the crawl, or None if it is."""
        return self.scope.host_refusal(url) if self.scope else None

    def process_request(self, request: Request) -> None:
        job = request.meta.get("job")
        if job and job.purpose == "robots":
            return  # RFC 9309 lets a host keep its rules on another.
        if request.meta.get("script_host"):
            return  # The browser asks for a script from one of `script_hosts`.
        if refusal := self.refusal(request.url):
            raise RefusedRequest(refusal)
