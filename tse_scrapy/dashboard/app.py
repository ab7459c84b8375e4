"""The dashboard's page and controls. All of it is for the owner alone."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from starlette.types import ASGIApp

from tse_common.errors import TseError
from tse_common.index.location import index_of
from tse_common.index.refusal import refused_build
from tse_common.terminal import counted
from tse_common.web.access import AccessControl
from tse_common.web.site import Site
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.dashboard.headline import headline, waiting_hosts
from tse_scrapy.dashboard.metrics import CrawlCollector
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.report.commands import held_advice, refresh_command
from tse_scrapy.report.status import failures, history, status
from tse_scrapy.report.why import NotIndexed, why

WINDOWS = {60: "minute", 600: "10 minutes", 3600: "hour", 86400: "day"}
PLOT_SECONDS = 120
ROWS_SHOWN = 100
SLOW_SECONDS = 10  # From this age on, a download stands out.
_PACE = ("delay", "concurrency")


def create_app(pages: Path, access: AccessControl, not_indexed: NotIndexed | None) -> ASGIApp:
    site = Site("tse_scrapy.dashboard", access)
    site.metrics.register(CrawlCollector(pages))
    site.templates.globals |= {"windows": WINDOWS, "rows_shown": ROWS_SHOWN, "slow_seconds": SLOW_SECONDS}
    site.templates.filters["duration"] = _duration
    router = site.owner_router()

    @router.get("/")
    def dashboard(window: Annotated[int, Query(ge=1, le=max(WINDOWS))] = min(WINDOWS)) -> Response:
        with CrawlQueue.open(pages) as queue:
            crawl = status(queue, window)
            plan = queue.plan()
            held = held_advice(plan, pages, queue.notes.holds())
            return site.render(
                "dashboard.html",
                name=pages.resolve().name,
                window=window,
                crawl=crawl,
                headline=headline(crawl, held, refused_build(index_of(pages))),
                waiting_hosts=waiting_hosts(crawl),
                crawl_command=refresh_command(plan, pages),
                history=history(queue, PLOT_SECONDS),
                failures=failures(queue, ROWS_SHOWN),
                waiting=[entry.url for entry in islice(queue.to_crawl(), ROWS_SHOWN)],
            )

    @router.get("/why")
    def explain(url: str) -> list[str]:
        with _queue_for_request(pages) as queue:
            return why(queue, url.strip(), not_indexed)

    _add_controls(router, pages)
    return site.application("TSE crawl", router)


def _add_controls(router: APIRouter, pages: Path) -> None:
    """Adds the routes that steer the crawl. Each answers with a sentence that says what it did."""

    @router.post("/pause")
    def pause() -> str:
        with _queue_for_request(pages) as queue:
            queue.steer(paused=True)
            if not queue.is_running():
                return "No crawler is at work. The next one will start paused."
        return "Paused. Downloads in flight will finish."

    @router.post("/resume")
    def resume() -> str:
        with _queue_for_request(pages) as queue:
            queue.steer(paused=False)
            if not queue.is_running():
                command = refresh_command(queue.plan(), pages)
                return f"The pause is lifted, but no crawler is at work. To go on: {command}"
        return "Resumed."

    @router.post("/pace")
    def pace(request: Request) -> str:
        """An empty value drops the pace that was set here, before the other value is applied."""
        given = {name: request.query_params[name] for name in _PACE if name in request.query_params}
        if not given:
            raise HTTPException(400, "Give a delay, a concurrency or both.")
        with _queue_for_request(pages) as queue:
            chosen = Arguments.parse(given)
            if "" in given.values():
                queue.reset_pace()
            queue.steer(delay=chosen.delay, concurrency=chosen.concurrency)
            return _pace_in_force(status(queue), chosen)

    @router.post("/priority")
    def prioritize(host: str, priority: int) -> str:
        with _queue_for_request(pages) as queue:
            queue.prioritize(host, priority)
        return f"{host} now has priority {priority}."

    @router.post("/purge")
    def purge(host: str) -> str:
        with _queue_for_request(pages) as queue:
            return f"Dropped {queue.purge(host):,} from the queue of {host}. Its stored pages stay."


def _pace_in_force(crawl: dict[str, Any], chosen: Arguments) -> str:
    """Says what a change of pace does, and names the hosts that ask for a slower one."""
    if not crawl["running"]:
        return "No crawler is at work, and a new one starts at the pace of its own arguments."
    if chosen.delay is None and chosen.concurrency is None:
        return "The pace is back to the one that this crawl started with."
    slower = [
        host
        for host in crawl["hosts"]
        if host["wait"] or (chosen.delay is not None and (host["crawl_delay"] or 0) > chosen.delay)
    ]
    if not slower:
        return "The new pace holds until this crawl ends."
    first = slower[0]
    if first["wait"]:
        exception = f"{first['host']} has asked for a wait"
    else:
        exception = f"the robots.txt of {first['host']} sets a Crawl-delay of {first['crawl_delay']:g} s"
    others = f" The same goes for {counted(len(slower) - 1, 'other host')}." if slower[1:] else ""
    return f"The new pace is set, but {exception}, which comes first.{others}"


def _duration(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds <= 120 else f"{math.ceil(seconds / 60)} min"


@contextmanager
def _queue_for_request(pages: Path) -> Iterator[CrawlQueue]:
    """Opens the queue. A value that it refuses becomes a 400, and a failure of its storage stays a 503."""
    with CrawlQueue.open(pages) as queue:
        try:
            yield queue
        except TseError as error:
            raise HTTPException(400, str(error)) from error
