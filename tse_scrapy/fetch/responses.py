"""Turns a Scrapy response, or a download error, into a job's outcome."""

import re
import socket
from dataclasses import replace

from scrapy import exceptions
from scrapy.http import Headers, Response
from scrapy.settings import BaseSettings

from tse_common.errors import TseError
from tse_common.kinds import Kind, kind_of
from tse_scrapy.fetch.compression import CompressionError, UnpacksTooFarError
from tse_scrapy.fetch.sitemaps import MAX_SITEMAP_BYTES
from tse_scrapy.items import Content, Job, NoPage, NotModified, Outcome
from tse_scrapy.replies import outcome_of
from tse_scrapy.states import State

_TOO_LARGE = (exceptions.DownloadCancelledError, exceptions.StopDownload, UnpacksTooFarError)
_ANNOUNCED_SIZE = re.compile(r"Expected to receive ([0-9]+) bytes")
_TEMPORARY_ERRORS = {
    (socket.gaierror, exceptions.CannotResolveHostError): "no host of that name was found",
    (exceptions.DownloadConnectionRefusedError,): "the connection was refused",
    (exceptions.ResponseDataLossError,): "the reply was cut short",
    (exceptions.DownloadFailedError,): "the connection ended without a valid reply",
}


class RefusedRequest(exceptions.IgnoreRequest):
    """A request that a middleware will not send."""

    def __init__(self, state: State) -> None:
        super().__init__(state.label)
        self.state = state


def header(headers: Headers, name: str) -> str:
    return (headers.get(name) or b"").decode("latin-1")


def kept_kind(job: Job, content_type: str, body: bytes = b"", name: str = "") -> Kind | None:
    """A response's kind, if the crawl keeps it. `name` is the file name in Content-Disposition."""
    kind = kind_of(job.url, content_type, body, name)
    return kind if kind and kind.also in ("", *job.also) else None


def from_response(job: Job, response: Response) -> Outcome:
    """The outcome by the status and the headers. The body is not parsed."""
    headers = {
        name.decode("latin-1").lower(): [value.decode("latin-1") for value in values]
        for name, values in dict.items(response.headers)  # Its own `items` looks each name up again.
    }
    outcome = outcome_of(
        job.url,
        response.status,
        headers,
        response.body,
        conditional=bool(job.etag or job.modified),
        routes=job.render,
        status_text=response.meta.get("status_text", ""),
    )
    if job.purpose == "robots" and isinstance(outcome, NoPage) and outcome.state is not State.FAILED:
        return Content(b"")  # There are no rules.
    is_private = response.meta.get("has_credential", False)
    if (job.ignore_robots or is_private) and isinstance(outcome, Content | NotModified):
        facts = replace(outcome.facts, ignore_robots=job.ignore_robots, private=is_private)
        return replace(outcome, facts=facts)
    return outcome


def from_error(job: Job, error: BaseException, settings: BaseSettings) -> NoPage:
    """The outcome of a failed download. Its state is FAILED if a retry may succeed."""
    text = str(error)
    if isinstance(error, RefusedRequest):
        return NoPage(error.state)
    if isinstance(error, _TOO_LARGE):
        return NoPage(State.SIZE, _too_large(job, text, settings.getint("DOWNLOAD_MAXSIZE")))
    if isinstance(error, TseError | exceptions.IgnoreRequest):
        return NoPage(State.REFUSED, text)
    if isinstance(error, CompressionError):
        return NoPage(State.FAILED, text)
    if isinstance(error, exceptions.DownloadTimeoutError | TimeoutError):
        detail = f"it timed out; the limit is -s DOWNLOAD_TIMEOUT={settings['DOWNLOAD_TIMEOUT']} seconds"
        return NoPage(State.FAILED, detail, timed_out=True)
    if "certificate verify failed" in text:
        detail = "its TLS certificate has expired or is not from a known authority"
        return NoPage(State.REFUSED, f"{detail}; for your own, give --ca FILE")
    if "VerificationError" in text:
        return NoPage(State.REFUSED, "its TLS certificate is for another host")
    if "OpenSSL" in text:
        return NoPage(State.FAILED, "no TLS connection could be made; if the site has none, write http://")
    known = (detail for kinds, detail in _TEMPORARY_ERRORS.items() if isinstance(error, kinds))
    return NoPage(State.FAILED, next(known, text[:200] or type(error).__name__))


def _too_large(job: Job, error_text: str, limit: int) -> str:
    if job.purpose == "sitemap":
        limit = max(limit, MAX_SITEMAP_BYTES)
    announced = _ANNOUNCED_SIZE.search(error_text)
    size = f", with {int(announced[1]):,} bytes" if announced else ""
    return f"the body is over the limit of {limit / 2**20:.4g} MB{size}"
