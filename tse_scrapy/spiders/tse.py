"""The spider: it turns a job into a request, and whatever comes back into one item."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from twisted.python.failure import Failure

from tse_scrapy.fetch import contents, responses
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.items import Content, Job, JobResult, NoPage, Outcome
from tse_scrapy.render.shells import is_shell
from tse_scrapy.states import State

if TYPE_CHECKING:
    from tse_scrapy.render.renderer import Renderer


class TseSpider(Spider):
    """It has no start requests: the seeds go into the queue, and the scheduler asks for every request.

    It knows nothing of the queue, so the same spider serves a single crawl and a worker.
    """

    name = "tse"

    def __init__(self, /, **given: object) -> None:
        super().__init__()
        self.given = {name: str(value) for name, value in given.items()}  # The arguments, as typed.
        self.scope: Scope | None = None  # Set before the first job. A worker's changes with each crawl.
        self._renderer: Renderer | None = None

    def load_renderer(self) -> "Renderer":
        """Finds the browser, the first time. Raises TseError if it or its extra is missing."""
        if not self._renderer:
            from tse_scrapy.render.renderer import Renderer  # Slow to import.

            self._renderer = Renderer(self.crawler)
        return self._renderer

    def request_for(self, job: Job) -> Request:
        validators = {"If-None-Match": job.etag, "If-Modified-Since": job.modified}
        return Request(
            job.url,
            self.parse,
            errback=self.failed,
            headers={name: value.encode("latin-1") for name, value in validators.items() if value},
            meta={"job": job, "pin": job.pin, "verbatim_url": True},
        )

    async def parse(self, response: Response) -> JobResult:
        meta = response.meta
        job: Job = meta["job"]
        try:
            outcome = await self._read(job, response)
        except Exception as error:
            # Every job must yield a result, so a parser that raises fails only its page.
            self.logger.debug("Cannot read %s", job.url, exc_info=True)
            outcome = NoPage(State.REFUSED, f"it cannot be read: {str(error)[:200]}")
        return JobResult(job.ticket, job.url, outcome, meta.get("pin", ""), meta.get("private", False))

    def failed(self, failure: Failure) -> JobResult:
        job = cast(Any, failure).request.meta["job"]
        outcome = responses.from_error(job, cast(Exception, failure.value), self.settings)
        return JobResult(job.ticket, job.url, outcome)

    async def _read(self, job: Job, response: Response) -> Outcome:
        content = responses.from_response(job, response)
        if not isinstance(content, Content) or job.purpose == "robots":
            return content
        if job.purpose == "sitemap":
            return contents.sitemap_entries(job, content.body)
        kind = contents.kind_to_keep(job, content)
        if not kind:
            return contents.not_kept(content.facts)
        if "download_stopped" in response.flags:
            return await contents.abridge(job, content, kind, response, self.crawler.engine)
        if kind.name == "html" and job.render:
            assert self.scope
            try:
                content = await self.load_renderer().render(job, content, response, self.scope)
            except Exception as error:
                return responses.from_error(job, error, self.settings)
        elif kind.name == "html" and is_shell(content.as_page(job.url)):
            content = replace(content, is_shell=True)
        return contents.with_links(job, content) if isinstance(content, Content) else content


def tse_spider(crawler: Crawler) -> TseSpider:
    """The crawler's spider. `scrapy fetch` and `scrapy shell` have another, and leave the component out."""
    if not isinstance(crawler.spider, TseSpider):
        raise NotConfigured
    return crawler.spider
