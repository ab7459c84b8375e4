"""The owner's side: hands jobs to the workers, and takes back their results or the jobs themselves.

Nothing in Redis is needed for the crawl to be right. A job is a lease, renewed by its worker's heartbeats.
One that expires goes back to its host, whether a worker died or Redis forgot everything.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from redis import RedisError

from tse_common import progress
from tse_scrapy.distributed.connection import (
    ANNOUNCEMENT,
    EXPIRY_SECONDS,
    GROUP,
    HEARTBEAT_SECONDS,
    JOBS,
    LEASE_SECONDS,
    MAX_JOBS,
    RESULTS,
    RedisServer,
    append,
)
from tse_scrapy.distributed.messages import Announcement, Heartbeat, UnreadableError, decode, encode
from tse_scrapy.frontier.dispatch import Frontier
from tse_scrapy.frontier.pacing import Visit
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.items import JobResult
from tse_scrapy.report.status import RATE_SECONDS

BATCH = 32
MAX_EXPIRIES = (
    2  # After so many expired leases, the owner fetches a page itself: it may be what stops the workers.
)


@dataclass
class _WorkerRecord:
    capacity: int = 0
    seen_at: float = 0
    pages: int = 0
    recent: deque[float] = field(default_factory=deque)  # When its latest results came.


@dataclass
class _Lease:
    visit: Visit
    seen_at: float
    entry: bytes | None = None  # Its id in the stream.
    started: bool = False


class LeaseKeeper:
    def __init__(self, server: RedisServer, frontier: Frontier, scope: Scope) -> None:
        self._server = server
        self._redis = server.connect()
        self._frontier = frontier
        self._scope = scope.as_data()
        self._workers: dict[str, _WorkerRecord] = {}
        self._leases: dict[str, _Lease] = {}  # By ticket.
        self._outbox: asyncio.Queue[_Lease] = asyncio.Queue()
        self._seen_at = time.monotonic()
        self._announced_at = 0.0
        self._connected = True
        self.backlog = 0  # Results that have been read and wait to be written.

    def has_no_workers(self) -> bool:
        """Whether there has been no worker for a while, so that the owner must fetch for itself."""
        return not self._workers and time.monotonic() - self._seen_at > LEASE_SECONDS

    def has_room(self) -> bool:
        return len(self._leases) < min(MAX_JOBS, sum(worker.capacity for worker in self._workers.values()))

    def send(self, visit: Visit) -> None:
        self._frontier.reserve_host(visit)
        lease = _Lease(visit, time.monotonic())
        self._leases[visit.job.ticket] = lease
        self._outbox.put_nowait(lease)

    def workers(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "pages": worker.pages, "rate": round(len(worker.recent) / RATE_SECONDS, 1)}
            for name, worker in sorted(self._workers.items())
        ]

    async def keep_sending(self) -> None:
        while True:
            leases = [await self._outbox.get()]
            leases += [self._outbox.get_nowait() for _ in range(self._outbox.qsize())]
            pipeline = self._redis.pipeline(transaction=False)
            append(pipeline, JOBS, [lease.visit.job for lease in leases])
            with suppress(RedisError):  # The leases will expire.
                *entries, _ = await pipeline.execute()
                for lease, entry in zip(leases, entries, strict=True):
                    lease.entry = entry

    async def keep_receiving(
        self, write: Callable[[JobResult], Awaitable[None]], wake: Callable[[], None]
    ) -> None:
        with suppress(RedisError):
            await self._redis.delete(JOBS, RESULTS)  # An earlier owner's.
        while True:
            # Leases are checked as of this moment, so that slow writing makes none expire.
            asked_at = time.monotonic()
            entries = await self._read()
            for read, entry in enumerate(entries):
                self.backlog = len(entries) - read
                with suppress(UnreadableError):
                    if result := self._handle(*decode(entry)):
                        await write(result)
            self.backlog = 0
            if len(entries) < BATCH:
                await self._expire(asked_at - LEASE_SECONDS)
            wake()

    async def _read(self) -> list[dict[bytes, bytes]]:
        try:
            if time.monotonic() - self._announced_at > HEARTBEAT_SECONDS:
                await self._announce(ended=False)
            streams = await self._redis.xread({RESULTS: 0}, BATCH, block=int(HEARTBEAT_SECONDS * 1000))
            if entries := dict(streams[0][1] if streams else []):
                await self._redis.xdel(RESULTS, *entries)
        except RedisError:
            if self._connected:
                progress.note(f"Lost Redis at {self._server}. The crawl goes on here until it is back.")
            self._connected = False
            await asyncio.sleep(HEARTBEAT_SECONDS)
            return []
        self._connected = True
        return list(entries.values())

    async def _announce(self, ended: bool) -> None:
        """Renews the announcement, and makes the stream of jobs if Redis lacks it."""
        self._announced_at = time.monotonic()
        pipeline = self._redis.pipeline()
        pipeline.hset(ANNOUNCEMENT, mapping=encode(Announcement(self._server.owner, ended, self._scope)))
        if ended:
            pipeline.delete(JOBS, RESULTS)
        else:
            pipeline.xgroup_create(JOBS, GROUP, id=0, mkstream=True)  # An error if it is there already.
        for key in (ANNOUNCEMENT, JOBS, RESULTS):
            pipeline.expire(key, EXPIRY_SECONDS)
        await pipeline.execute(raise_on_error=False)

    def _handle(self, message: object, sender: str) -> JobResult | None:
        """Renews the sender's leases on a heartbeat. Returns the message if it is a live lease's result."""
        worker = self._workers.setdefault(sender, _WorkerRecord())
        now = time.monotonic()
        self._seen_at = now
        worker.seen_at = now
        if isinstance(message, Heartbeat):
            worker.capacity = message.capacity
            for ticket in self._leases.keys() & message.tickets:
                lease = self._leases[ticket]
                lease.seen_at = now
                lease.visit.worker = sender
                if ticket in message.started and not lease.started:
                    lease.started = True
                    self._frontier.started(lease.visit)
        elif isinstance(message, JobResult) and message.ticket in self._leases:
            del self._leases[message.ticket]
            worker.pages += 1
            worker.recent.append(now)
            return message
        return None

    async def _expire(self, silent_since: float) -> None:
        """Forgets the workers, and takes back the jobs, that have been silent since that moment."""
        self._workers = {name: w for name, w in self._workers.items() if w.seen_at > silent_since}
        for worker in self._workers.values():
            while worker.recent and worker.recent[0] < time.monotonic() - RATE_SECONDS:
                worker.recent.popleft()
        expired = [lease for lease in self._leases.values() if lease.seen_at <= silent_since]
        if entries := [lease.entry for lease in expired if lease.entry]:
            with suppress(RedisError):
                await self._redis.pipeline().xack(JOBS, GROUP, *entries).xdel(JOBS, *entries).execute()
        for lease in expired:
            visit = self._leases.pop(lease.visit.job.ticket).visit
            visit.expiries += 1
            visit.local = visit.expiries >= MAX_EXPIRIES
            self._frontier.take_back(visit.job.ticket)

    async def close(self, ended: bool) -> None:
        """The workers leave if the crawl has ended, and otherwise wait for it to be resumed."""
        with suppress(RedisError):
            await (self._announce(ended=True) if ended else self._redis.delete(ANNOUNCEMENT, JOBS, RESULTS))
            await self._redis.aclose()
