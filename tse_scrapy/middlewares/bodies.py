"""Downloads no more of a body than will be kept, and decompresses it."""

import zlib
from contextlib import suppress

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from tse_common.kinds import audio
from tse_scrapy.component import Component
from tse_scrapy.fetch.compression import decompress
from tse_scrapy.fetch.responses import header, kept_kind
from tse_scrapy.fetch.sitemaps import MAX_SITEMAP_BYTES
from tse_scrapy.frontier.robots_txt import MAX_ROBOTS_BYTES
from tse_scrapy.replies import file_name_in
from tse_scrapy.scrapy_internals import allow_header_lines

MAX_HEADER_LINE_BYTES = 256 * 2**10  # What Chromium allows for all of a response's headers.


class BodyMiddleware(Component):
    """Stops a download at its headers, after the part that is wanted, or when it expands too far."""

    def __init__(self, crawler: Crawler) -> None:
        allow_header_lines(MAX_HEADER_LINE_BYTES)
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        crawler.signals.connect(self.headers_received, signals.headers_received)
        crawler.signals.connect(self.bytes_received, signals.bytes_received)

    def process_request(self, request: Request) -> None:
        request.meta["download_maxsize"] = self._limit(request)

    def headers_received(self, headers: Headers, body_length: object, request: Request) -> None:
        if body_length == 0:
            return
        wanted = _bytes_wanted(request, headers)
        if wanted == 0:
            raise StopDownload(fail=False)
        if wanted:
            request.meta.update(stop_after=wanted, download_maxsize=0)  # The whole may be of any size.
        elif self._limit(request) and _codings(headers) == ["gzip"]:
            request.meta["gzip_meter"] = _GzipMeter(self._limit(request))

    def bytes_received(self, data: bytes, request: Request) -> None:
        meta = request.meta
        if "stop_after" in meta:
            meta["stop_after"] -= len(data)
            if meta["stop_after"] < 0:
                raise StopDownload(fail=False)
        elif "gzip_meter" in meta and meta["gzip_meter"].overflows(data):
            raise StopDownload(fail=True)

    def process_response(self, request: Request, response: Response) -> Response:
        """Decompresses a 2xx response. The body of any other is not read, so its faults do not count."""
        codings = _codings(response.headers)
        if not codings or not 200 <= response.status < 300:
            return response
        partial = "download_stopped" in response.flags or "range" in request.meta
        body = response.body
        for coding in reversed(codings):
            body = body and decompress(body, coding, self._limit(request), partial)
        del response.headers["Content-Encoding"]
        return response.replace(body=body)

    def _limit(self, request: Request) -> int:
        """The most bytes that the body may have, or 0 for any number."""
        job = request.meta.get("job")
        if job and job.purpose == "sitemap" and self._max_bytes:
            return max(self._max_bytes, MAX_SITEMAP_BYTES)
        return self._max_bytes


class _GzipMeter:
    """Measures a gzip stream as it arrives. A body is decompressed only once whole, and may have no end."""

    def __init__(self, limit: int) -> None:
        self._stream = zlib.decompressobj(wbits=31)
        self._room = limit

    def overflows(self, data: bytes) -> bool:
        with suppress(zlib.error):  # Reported when the body is decompressed.
            if self._room >= 0:
                self._room -= len(self._stream.decompress(data, self._room + 1))
        return self._room < 0


def _codings(headers: Headers) -> list[str]:
    """The content codings, in the order that the server applied them."""
    listed = b",".join(headers.getlist("Content-Encoding")).decode("latin-1")
    return listed.lower().replace(",", " ").split()


def _bytes_wanted(request: Request, headers: Headers) -> int | None:
    """How much of the body to download. None means all of it."""
    if "range" in request.meta:
        start, stop = map(int, request.meta["range"])
        if "Content-Range" in headers:
            return stop - start
        return stop if stop <= audio.MAX_READ_THROUGH else 0  # The server sends the file from its start.
    job = request.meta.get("job")
    if job and job.purpose == "robots":
        return MAX_ROBOTS_BYTES
    if not job or job.purpose != "page":
        return None
    name = file_name_in(header(headers, "Content-Disposition"))
    kind = kept_kind(job, header(headers, "Content-Type"), name=name)
    return (kind.head_bytes or None) if kind else 0
