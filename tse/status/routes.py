"""The owner's /status page with its actions, /api/status, the sources' gauges and their dashboards."""

import asyncio
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import RedirectResponse, Response
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Receive, Scope, Send

from indexer.skipped import why_not_indexed
from querier.web.service import Service
from tse.options import Stage
from tse.processes import Child
from tse.status.sources import Status, read_status, removal_digest, unreadable_files
from tse_common.cluster.address import Location
from tse_common.errors import TseError
from tse_common.terminal import is_stage
from tse_common.web.site import Site

STATES = ("fresh", "refreshing", "held", "failed")
URLS_SHOWN = 1000  # Of each hold.
_CHANGED = "What is held has changed since you saw it. Go back, and reload the page."


class _Builds(Collector):
    """The builds of one index, also those that this server starts."""

    def __init__(self, index: Location) -> None:
        self._index = index
        self._child: Child | None = None

    def status(self) -> Status | None:
        return read_status(self._index, is_starting=self._is_running())

    def start(self, status: Status, **options: object) -> None:
        """Call it on the event loop: a child is stopped when the thread that started it ends."""
        if status.is_building or self._is_running():
            raise HTTPException(409, "A refresh is running. Wait until it ends.")
        if self._child:
            self._child.stop()
        self._child = Child(Stage("build", [status.config], options))

    def _is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def collect(self) -> Iterator[Metric]:
        labels = ["source", "pages"]
        states = GaugeMetricFamily("tse_source_state", "1 for a source's state.", labels=[*labels, "state"])
        successes = GaugeMetricFamily(
            "tse_source_last_success_timestamp_seconds", "When its last good refresh ended.", labels=labels
        )
        if status := self.status():
            for source in status.sources:
                health, values = status.state_of(source), [source.name, source.pages.name]
                for state in STATES:
                    states.add_metric([*values, state], health.state == state)
                successes.add_metric(values, health.refreshed or 0)
        yield from (states, successes)


def status_routes(service: Service, site: Site) -> APIRouter:
    index = service.settings.index
    builds = _Builds(index)
    site.packages.append("tse.status")
    site.metrics.register(builds)
    site.owner_links["Status"] = "status"
    site.templates.filters["time"] = _format_time
    router = site.owner_router()

    @router.get("/api/status")
    def api_status() -> dict[str, Any]:
        status = builds.status()
        return status.as_json() if status else {"sources": []}

    @router.get("/status")
    def status_page() -> Response:
        status = builds.status()
        return site.render(
            "status.html",
            name=service.owner_overview.name,
            build=status,
            config_error=_config_error(status.config) if status else "",
            is_scheduled=is_stage(),
            removal_digest=removal_digest,
            unreadable_files=lambda source: unreadable_files(index, source),
            urls_shown=URLS_SHOWN,
        )

    @router.post("/status")
    async def start_build(source: int | None = None, confirm: str = "") -> Response:
        """Refreshes one source or all. `confirm` accepts the removal that the source, or the index, holds."""
        status = await asyncio.to_thread(builds.status)
        if not status or not (source is None or 0 <= source < len(status.sources)):
            raise HTTPException(404, "There is no such source.")
        held = status.index if source is None else status.sources[source].health
        if confirm and not status.is_building and confirm != removal_digest(held.holds):
            raise HTTPException(409, _CHANGED)
        only = [] if source is None else [status.sources[source].pages]
        builds.start(status, only=only, prune=bool(confirm), crawl=bool(only or not confirm))
        return RedirectResponse("./status", 303)

    @cache
    def dashboard_of(pages: Path) -> ASGIApp:
        from tse_scrapy.dashboard.app import create_app

        return create_app(pages, site.access, why_not_indexed)

    async def dashboards(scope: Scope, receive: Receive, send: Send) -> None:
        status = await asyncio.to_thread(builds.status) if scope["reader"].is_owner else None
        number = scope["path_params"]["number"]
        if not status or number >= len(status.sources):
            raise HTTPException(404 if scope["reader"].is_owner else 401, "Open this from the status page.")
        await dashboard_of(status.sources[number].pages)(scope, receive, send)

    router.mount("/sources/{number:int}", dashboards)
    return router


def _config_error(config: Path) -> str:
    """Why the file cannot be used. No build starts then, so none can record it."""
    from tse.config.reading import read_config

    try:
        read_config(config)
    except TseError as error:
        return str(error)
    return ""


def _format_time(when: float) -> str:
    """A Unix time on the server's clock, and how far off it is."""
    seconds = abs(when - time.time())
    units = ((2 * 86400, 86400, "days"), (2 * 3600, 3600, "hours"), (120, 60, "minutes"), (0, 1, "s"))
    distance = next(f"{seconds // size:.0f} {unit}" for least, size, unit in units if seconds >= least)
    clock = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(when))
    return f"{clock} (in {distance})" if when > time.time() else f"{clock} ({distance} ago)"
