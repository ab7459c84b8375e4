"""The server's side of the workers: one queue of jobs, and a process for each core to run them.

The server's own process holds the connections, statistics and metrics, and never maps the index. So a
costly query occupies only one worker, and a worker that crashes is replaced and its job is run again.
"""

import asyncio
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import Any

from querier.web.workers.process import UNREADABLE, Job, NoIndexError, Reply
from tse_common.cluster.address import Location
from tse_common.errors import TseError
from tse_common.readers import OWNER
from tse_common.terminal import say

MAX_WAITING = 1000  # Jobs.
COPY_SECONDS = 3  # How long a job waits for an index that is being copied into place.
_RETRY_SECONDS = 0.2
# A worker imports from where the server did, whatever folder it was started in.
_PROGRAM = "import sys; sys.path = {!r}; from querier.web.workers.process import work; work({})"
_PING = Job(OWNER, len)  # Any job makes a worker look for a new build.
_NO_URLS: frozenset[str] = frozenset()

IsAbandoned = Callable[[], bool] | None


class _CrashError(TseError):
    """A worker ended during its job."""


class Worker:
    """A process that runs jobs, one at a time."""

    def __init__(self, index: Location) -> None:
        self._connection, other_end = Pipe()
        with other_end:
            # In a process group of its own, Ctrl-C does not reach it. It ends when the connection closes.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM.format(sys.path, other_end.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[other_end.fileno()],
                process_group=0,
            )
        self._connection.send(index)
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._connection, self._receive)
        self._reply: asyncio.Future[Reply] = self._loop.create_future()

    async def ask(self, job: Job) -> Reply:
        self._reply = self._loop.create_future()
        with suppress(OSError):  # The worker has ended, which `_receive` will find.
            self._connection.send(job)
        return await self._reply

    @property
    def has_ended(self) -> bool:
        return self._connection.closed

    def close(self) -> None:
        if not self.has_ended:
            self._loop.remove_reader(self._connection)
            self._connection.close()
            self.process.kill()
            self.process.wait()

    def _receive(self) -> None:
        try:
            reply = self._connection.recv()
        except (EOFError, OSError):
            reply = Reply(error=_CrashError("The search failed. Try again."))
            self.close()
        if not self._reply.done():
            self._reply.set_result(reply)


class WorkerPool:
    """`on_change` gets each reply that has new overviews."""

    def __init__(self, index: Location, size: int, on_change: Callable[[Reply], None]) -> None:
        self._index = index
        self._on_change = on_change
        self._workers = [Worker(index) for _ in range(size)]
        self._queue: asyncio.Queue[tuple[Job, float, IsAbandoned, asyncio.Future[Reply]]] = asyncio.Queue()
        self._consumers = [asyncio.create_task(self._consume(number)) for number in range(size)]
        self._backlog = -size  # The jobs that wait. Below 0, the workers that are idle.
        self._problem = ""
        self._hidden = _NO_URLS
        self.has_index = True
        self.restarts = 0
        self.abandoned = 0

    @property
    def waiting(self) -> int:
        return max(self._backlog, 0)

    async def start(self) -> None:
        """Waits until every worker has opened the index. Raises TseError if one cannot."""
        replies = await asyncio.gather(*(worker.ask(_PING) for worker in self._workers))
        for reply in replies:
            if reply.error:
                raise reply.error
        self._note_index_state(replies[0])

    async def run(self, job: Job, is_abandoned: IsAbandoned = None) -> Any:
        """Runs a job in the next free worker, unless it is abandoned by then. Its result must pickle."""
        reply = await self._submit(job, is_abandoned)
        if isinstance(reply.error, _CrashError):
            reply = await self._submit(job, is_abandoned)
        deadline = time.monotonic() + COPY_SECONDS
        while isinstance(reply.error, NoIndexError) and time.monotonic() < deadline:
            await asyncio.sleep(_RETRY_SECONDS)
            reply = await self._submit(job, is_abandoned)
        if reply.error:
            raise TseError(UNREADABLE) if isinstance(reply.error, NoIndexError) else reply.error
        return reply.result

    async def look_for_new_build(self) -> None:
        """Has an idle worker look. Busy workers look before each job anyway, so this never waits for one."""
        if self._backlog < 0:
            self.has_index = not (await self._submit(_PING, None)).error

    def hide(self, urls: frozenset[str]) -> None:
        """From now on no reader sees these URLs. Any thread may call this."""
        self._hidden = urls or _NO_URLS

    def pids(self) -> list[int]:
        return [worker.process.pid for worker in self._workers if not worker.has_ended]

    def close(self) -> None:
        for worker, consumer in zip(self._workers, self._consumers, strict=True):
            consumer.cancel()
            worker.close()

    def _submit(self, job: Job, is_abandoned: IsAbandoned) -> asyncio.Future[Reply]:
        if self._backlog >= MAX_WAITING:
            raise TseError("The search server is too busy. Try again in a moment.")
        self._backlog += 1
        future: asyncio.Future[Reply] = asyncio.Future()
        self._queue.put_nowait((job, time.monotonic(), is_abandoned, future))
        return future

    async def _consume(self, number: int) -> None:
        """Feeds one worker from the queue. It awaits each reply, also for a caller that is cancelled."""
        hidden_sent = _NO_URLS
        while True:
            job, queued_at, is_abandoned, future = await self._queue.get()
            try:
                if is_abandoned and is_abandoned():
                    self.abandoned += 1
                    raise TseError("The request was abandoned.")
                if self._workers[number].has_ended:
                    self._restart(number)
                    hidden_sent = _NO_URLS
                hidden = self._hidden
                changed = None if hidden is hidden_sent else hidden
                reply = await self._workers[number].ask(Job(*job[:3], changed, queued_at))
                hidden_sent = hidden
                self._note_index_state(reply)
            except Exception as error:  # It is the caller's, and must not end this loop.
                reply = Reply(error=error)
            self._backlog -= 1
            if not future.cancelled():
                future.set_result(reply)

    def _restart(self, number: int) -> None:
        status = self._workers[number].process.returncode
        say(f"A search worker ended with status {status}. Starting another.")
        self._workers[number] = Worker(self._index)
        self.restarts += 1

    def _note_index_state(self, reply: Reply) -> None:
        """Passes on a build that the worker has just opened, and reports once why one cannot be opened."""
        self.has_index = not isinstance(reply.error, NoIndexError)
        if reply.problem and not self._problem:
            meanwhile = "the index from before answers" if self.has_index else "searches wait or are refused"
            say(f"{reply.problem} Meanwhile, {meanwhile}.")
            self._problem = reply.problem
        if reply.overviews:
            self._problem = reply.problem
            self._on_change(reply)
