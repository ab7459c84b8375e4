"""Turns the response for an empty shell into the page that a browser shows."""

from dataclasses import replace
from http import HTTPStatus

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from tse_common.errors import needs_extra
from tse_common.pages import MAX_BODY_BYTES
from tse_common.urls import host_of, resolve, route_of
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.items import Content, Job, Outcome
from tse_scrapy.render.gateway import Failure, Gateway, SharedState
from tse_scrapy.render.shells import has_scripts, is_empty, is_error_notice, is_shell
from tse_scrapy.replies import outcome_of
from tse_scrapy.states import State

with needs_extra("render", "Rendering pages in a browser"):
    from tse_scrapy.render.browser import Browser
    from tse_scrapy.render.tab import HTML, Loaded, Tab


class Renderer:
    def __init__(self, crawler: Crawler) -> None:
        """Raises TseError if Chromium is not installed."""
        self._crawler = crawler
        self._browser = Browser(crawler.settings)
        self._shared = SharedState()
        crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def render(self, job: Job, shell: Content, response: Response, scope: Scope) -> Outcome:
        """`shell` is the content of the response. A page that needs no browser is returned as it is."""
        settings = self._crawler.settings
        page = shell.as_page(job.url)
        if route_of(job.url) and not has_scripts(page):
            return _redirect(job.url, job.url.partition("#")[0])
        is_always_rendered = route_of(job.url) or settings.getbool("RENDER_ALL")
        if not (has_scripts(page) if is_always_rendered else is_shell(page)):
            return shell
        gateway = Gateway(self._crawler.engine, self._shared, job, scope, response.meta.get("private", False))
        async with self._browser.tab() as tab:
            loaded = await Tab(tab, response, gateway).load(
                job.url,
                settings.getfloat("DOWNLOAD_TIMEOUT"),
                settings.getint("DOWNLOAD_MAXSIZE") or MAX_BODY_BYTES,
            )
        if target := loaded.moved_to or _other_route(job.url, loaded.page.url):
            return _redirect(job.url, target)
        # The shell's validators say nothing of what its scripts load, so they are dropped.
        is_private = shell.facts.private or gateway.has_credential
        facts = replace(shell.facts, content_type=HTML, modified="", private=is_private)
        content = Content(loaded.page.body, facts, links=shell.links)
        return _check(job.url, content, loaded, gateway.failures)


def _check(url: str, content: Content, loaded: Loaded, failures: list[Failure]) -> Outcome:
    """Fails a page that is empty or shows only an error because a request failed, or else remarks on it."""
    stayed_empty = is_empty(loaded.page)
    failures = [failure for failure in failures if failure.resource.type != "stylesheet"]
    errors = [failure for failure in failures if not failure.refusal]
    refused = [failure for failure in failures if failure.refusal]
    if stayed_empty and (blocked_hosts := _blocked_hosts(refused)):
        return replace(content, is_shell=True, blocked_hosts=blocked_hosts)
    if stayed_empty and refused:
        first = refused[0]
        return replace(
            content, remark=f"It stayed empty in the browser: {first.resource.url} is {first.reason}."
        )
    if errors and (stayed_empty or is_error_notice(loaded.page)):
        return _failure(url, max(errors, key=_severity), stayed_empty)
    if stayed_empty and loaded.timed_out:
        raise TimeoutError
    if stayed_empty:
        return replace(content, remark="It stayed empty in the browser.")
    if loaded.timed_out:
        return replace(content, remark="It was still loading when the browser's time was up.")
    return content


def _other_route(url: str, address_bar: str) -> str:
    """The route that the app moved to, as a URL, or "". A change of the route's query is no move."""
    route = route_of(address_bar)
    has_moved = route and route.partition("?")[0] != route_of(url).partition("?")[0]
    return (has_moved and resolve(url, route, routes=True)) or ""


def _blocked_hosts(refused: list[Failure]) -> list[str]:
    """The hosts out of scope that the page wanted scripts from, or else data."""
    blocked = [failure.resource for failure in refused if failure.refusal is State.HOST]
    scripts = [resource for resource in blocked if resource.type == "script"]
    return sorted({host_of(resource.url) for resource in scripts or blocked})


def _severity(failure: Failure) -> int:
    """Ranks the failures of one page. A 404 is last, since apps often try files that need not exist."""
    return {404: 0, 410: 0, 429: 2}.get(failure.status, 1)


def _failure(url: str, failure: Failure, stayed_empty: bool) -> Outcome:
    """Gives the page the failed request's status, so that it is retried or kept as any other would be."""
    status = failure.status or HTTPStatus.BAD_GATEWAY
    if stayed_empty and not _severity(failure):
        status = HTTPStatus.FAILED_DEPENDENCY  # A missing file does not show that the page has gone.
    text = f"its scripts could not load {failure.resource.url} ({failure.reason})"
    return outcome_of(url, status, {"retry-after": [failure.retry_after]}, b"", status_text=text)


def _redirect(url: str, target: str) -> Outcome:
    return outcome_of(url, HTTPStatus.FOUND, {"location": [target]}, b"", routes=True)
