"""The server's side of the workers: one queue of tasks, and a process for each core to run them.

The server's own process holds the connections, statistics and metrics, and never maps the index. So a
costly query occupies only one worker, and a worker that crashes is replaced and its task is run again.
"""

import asyncio
import subprocess
import sys
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import Any

from querier.web.workers.process import Job, NoIndexError, Reply
from tse_common.cluster.address import Location
from tse_common.errors import TseError
from tse_common.readers import OWNER
from tse_common.terminal import say

MAX_WAITING = 1000  # Tasks.
COPY_SECONDS = 3  # How long a task waits for an index that is being copied into place.
_RETRY_SECONDS = 0.2
# A worker imports from where the server did, whatever folder it was started in.
_PROGRAM = (
    "import sys; sys.path = {paths!r}; from querier.web.workers.process import work; work({descriptor})"
)

_PING = Job(OWNER, len)  # Any job has a worker look for a new build.

IsAbandoned = Callable[[], bool]


class AbandonedError(TseError):
    """The client left while its task was waiting, so the task was not run."""


class _CrashError(TseError):
    """A worker ended during its task."""


class Worker:
    """A process that runs jobs, one at a time."""

    def __init__(self, index: Location) -> None:
        self._connection, other_end = Pipe()
        with other_end:
            # In a process group of its own, Ctrl-C does not reach it. It ends when the connection closes.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM.format(paths=sys.path, descriptor=other_end.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[other_end.fileno()],
                process_group=0,
            )
        self._connection.send(index)
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._connection, self._receive)
        self._reply: asyncio.Future[Reply | None] = self._loop.create_future()

    async def ask(self, job: Job) -> Reply:
        self._reply = self._loop.create_future()
        with suppress(OSError):  # The worker has ended, which `_receive` will find.
            self._connection.send(job)
        if reply := await self._reply:
            return reply
        raise _CrashError("The search failed. Try again.")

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
            reply = None
            self.close()
        if not self._reply.done():
            self._reply.set_result(reply)


class WorkerPool:
    """`on_change` gets each reply that has new overviews."""

    def __init__(self, index: Location, size: int, on_change: Callable[[Reply], None]) -> None:
        self._index = index
        self._on_change = on_change
        self._workers = [Worker(index) for _ in range(size)]
        self._idle = deque(range(size))
        # Unlike a queue of workers, a semaphore is strictly first come, first served.
        self._turns = asyncio.Semaphore(size)
        self._hidden_sent: list[frozenset[str]] = [frozenset()] * size  # What each worker was last told.
        self._problem = ""
        self._hidden: frozenset[str] = frozenset()
        self.has_index = True
        self.waiting = 0
        self.restarts = 0
        self.abandoned = 0

    async def start(self) -> None:
        """Waits until every worker has opened the index. Raises TseError if one cannot."""
        replies = await asyncio.gather(*(worker.ask(_PING) for worker in self._workers))
        for reply in replies:
            if reply.error:
                raise reply.error
        self._note_index_state(replies[0])

    async def run(self, job: Job, is_abandoned: IsAbandoned | None = None) -> Any:
        """Runs a job in the next free worker. It and its result must pickle."""
        deadline = None
        has_crashed = False
        while True:
            try:
                return await self._run_once(job, is_abandoned)
            except _CrashError:
                if has_crashed:
                    raise
                has_crashed = True
            except NoIndexError as error:
                deadline = deadline or time.monotonic() + COPY_SECONDS
                if time.monotonic() > deadline:
                    raise TseError("The index cannot be read just now. Try again in a moment.") from error
                await asyncio.sleep(_RETRY_SECONDS)

    async def look_for_new_build(self) -> None:
        """Has an idle worker look. Busy workers look before each task anyway, so this never waits for one."""
        if not self._turns.locked():
            try:
                await self._run_once(_PING, None)
            except TseError:
                self.has_index = False

    def hide(self, urls: frozenset[str]) -> None:
        """From now on no reader sees these URLs. Any thread may call this."""
        self._hidden = urls

    def pids(self) -> list[int]:
        return [worker.process.pid for worker in self._workers if not worker.has_ended]

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _run_once(self, job: Job, is_abandoned: IsAbandoned | None) -> Awaitable[Any]:
        """Goes on if its caller is cancelled, or the worker's next job would get this one's reply."""
        return asyncio.shield(self._take_turn(job, is_abandoned))

    async def _take_turn(self, job: Job, is_abandoned: IsAbandoned | None) -> Any:
        queued_at = time.monotonic()
        await self._wait_for_turn()
        number = self._idle.popleft()
        try:
            if is_abandoned and is_abandoned():
                self.abandoned += 1
                raise AbandonedError("The request was abandoned.")
            worker = self._alive(number)
            hidden = self._hidden
            has_changed = hidden is not self._hidden_sent[number] and (hidden or self._hidden_sent[number])
            reply = await worker.ask(Job(*job[:3], hidden if has_changed else None, queued_at))
            self._hidden_sent[number] = hidden
        finally:
            self._idle.append(number)
            self._turns.release()
        self._note_index_state(reply)
        if reply.error:
            raise reply.error
        return reply.result

    async def _wait_for_turn(self) -> None:
        if self.waiting >= MAX_WAITING:
            raise TseError("The search server is too busy. Try again in a moment.")
        self.waiting += 1
        try:
            await self._turns.acquire()
        finally:
            self.waiting -= 1

    def _alive(self, number: int) -> Worker:
        """That worker, or a new one in its place if it has ended."""
        if self._workers[number].has_ended:
            status = self._workers[number].process.returncode
            say(f"A search worker ended with status {status}. Starting another.")
            self._workers[number] = Worker(self._index)
            self._hidden_sent[number] = frozenset()
            self.restarts += 1
        return self._workers[number]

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
