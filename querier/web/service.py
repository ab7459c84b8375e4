"""What the page, the API and the capsule share: the workers, the statistics and the dead links.

A route reads the index only through a `Session`, which runs every task on its reader's view.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, cast

from prometheus_client import Counter, Histogram
from starlette.requests import Request

from querier.engine import Engine
from querier.messages import Catalogue
from querier.query.options import Options
from querier.results.answer import Answer
from querier.web.usage.database import Database
from querier.web.usage.dead_links import DeadLinks
from querier.web.usage.statistics import Outcome, Statistics
from querier.web.workers.pool import IsAbandoned, WorkerPool
from querier.web.workers.process import Job, Reply
from querier.web.workers.tasks import Overview, checked_at
from tse_common.cluster.address import Location
from tse_common.errors import TseError
from tse_common.readers import ANONYMOUS, Reader
from tse_common.terminal import say
from tse_common.web.access import Network

MAX_OVERVIEWS = 256  # Of signed-in readers, kept until the next build.
_P = ParamSpec("_P")
_R = TypeVar("_R")


@dataclass(frozen=True)
class Settings:
    """The arguments of `tse serve`."""

    index: Location
    host: str = "127.0.0.1"
    port: int = 0
    public_names: Sequence[str] = ()
    origins: Sequence[str] = ()
    user_header: str = ""
    groups_header: str = ""
    proxies: Sequence[Network] = ()
    title: str = ""
    messages: Path | None = None
    stats: bool = True
    workers: int = 1
    gemini: int | None = None


class Service:
    """The state of one search server. `running` sets the attributes below, so use it inside that block."""

    workers: WorkerPool
    database: Database
    statistics: Statistics | None
    dead_links: DeadLinks
    owner_overview: Overview
    public_overview: Overview
    signed_in_overviews: dict[Reader, Overview]

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        index = settings.index
        # Statistics and the token lie beside this path. For an index on OpenSearch, in the current folder.
        self.local_path = index if isinstance(index, Path) else Path(index.name)
        self.catalogue = Catalogue(settings.messages)
        self.durations = Histogram("tse_search_seconds", "The time of each search.", registry=None)
        self.opens = Counter("tse_opened", "Hits opened, played or downloaded.", registry=None)
        self._notices: list[str] = []  # Those that have been printed.
        self._has_new_build = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ExitStack() as stack:
            self.workers = WorkerPool(self.settings.index, self.settings.workers, self._update_overviews)
            stack.callback(self.workers.close)
            await self.workers.start()  # First, so that nothing is written beside what is not an index.
            self.database = stack.enter_context(closing(Database(self.local_path)))
            self.statistics = Statistics(self.database) if self.settings.stats else None
            self.dead_links = DeadLinks(self.database, self.workers.hide)
            await self._review_dead_links()
            stack.callback(asyncio.create_task(self._review_after_each_build()).cancel)
            yield

    def session(self, request: Request) -> "Session":
        return Session(self, request.scope["reader"], request.scope["state"]["is_disconnected"])

    def with_title(self, overview: Overview) -> Overview:
        return replace(overview, name=self.settings.title or overview.name)

    def _update_overviews(self, reply: Reply) -> None:
        self.owner_overview, self.public_overview = map(self.with_title, reply.overviews)
        self.signed_in_overviews = {}
        for notice in self.owner_overview.notices:
            if notice not in self._notices:
                say(notice)
        self._notices = self.owner_overview.notices
        if reply.is_new_build:
            self._has_new_build.set()

    async def _review_after_each_build(self) -> None:
        while await self._has_new_build.wait():
            with suppress(TseError):  # The index has gone again, and its return brings another review.
                await self._review_dead_links()

    async def _review_dead_links(self) -> None:
        self._has_new_build.clear()
        if urls := self.dead_links.urls:
            self.dead_links.review(await self.workers.run(Job(None, checked_at, (urls,))))


@dataclass(frozen=True)
class Session:
    """One request's use of the index, as its reader."""

    service: Service
    reader: Reader = ANONYMOUS
    is_abandoned: IsAbandoned = None  # If so by the time a worker is free, a task is dropped.

    async def run(
        self, task: Callable[Concatenate[Engine, _P], _R], *arguments: _P.args, **no_keywords: _P.kwargs
    ) -> _R:
        """Calls `task(engine, *arguments)` in a worker. The task and its result must pickle."""
        return cast(_R, await self.service.workers.run(Job(self.reader, task, arguments), self.is_abandoned))

    async def overview(self) -> Overview:
        """Waits behind searches only the first time that a signed-in reader asks."""
        service, reader = self.service, self.reader
        await service.workers.look_for_new_build()
        if reader.is_owner:
            return service.owner_overview
        if reader == ANONYMOUS or not service.owner_overview.has_private_pages:
            return service.public_overview
        cache = service.signed_in_overviews
        if reader not in cache:
            cache[reader] = service.with_title(await self.run(Overview.of, reader))
            if len(cache) > MAX_OVERVIEWS:
                del cache[next(iter(cache))]
        return cache[reader]

    async def search(self, query: str, limit: int, offset: int, options: Options) -> Answer:
        answer = await self.run(Engine.search, query, limit, offset, options)
        self.service.durations.observe(answer.took_ms / 1000)
        return answer

    def count_search(self, answer: Answer, options: Options, search_id: str = "") -> str:
        """Counts a search in the statistics, if they are on, and gives its id."""
        statistics = self.service.statistics
        return statistics.count_search(search_id, Outcome.of(answer), options) if statistics else ""
