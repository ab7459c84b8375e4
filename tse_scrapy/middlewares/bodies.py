"""Downloads no more of a body than will be kept."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from tse_scrapy.replies import header, kept_kind
from tse_scrapy.robots import MAX_ROBOTS_BYTES


class BodyMiddleware:
    """Stops a download at its headers, or after the bytes in its meta's `stop_after`."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls()
        crawler.signals.connect(middleware.headers_received, signals.headers_received)
        crawler.signals.connect(middleware.bytes_received, signals.bytes_received)
        return middleware

    def headers_received(self, headers: Headers, body_length: object, request: Request) -> None:
        if body_length == 0 or (wanted := _bytes_wanted(request, headers)) is None:
            return
        if wanted == 0:
            raise StopDownload(fail=False)
        # The size of the whole no longer matters.
        request.meta.update(stop_after=wanted, download_maxsize=0)

    def bytes_received(self, data: bytes, request: Request) -> None:
        if "stop_after" in request.meta:
            request.meta["stop_after"] -= len(data)
            if request.meta["stop_after"] < 0:
                raise StopDownload(fail=False)

    def process_response(self, request: Request, response: Response) -> Response:
        request.meta.pop("download_maxsize", None)  # The limit holds again for decompression.
        return response


def _bytes_wanted(request: Request, headers: Headers) -> int | None:
    """None stands for all."""
    if part := request.meta.get("part"):
        return int(part.length if "Content-Range" in headers else part.read_through)
    job = request.meta.get("job")
    if not job or job.purpose == "sitemap":
        return None
    if job.purpose == "robots":
        return MAX_ROBOTS_BYTES
    kind = kept_kind(job, header(headers, "Content-Type"))
    return (kind.head_bytes or None) if kind else 0
