"""A worker process: it runs jobs on the index, one at a time, until the server closes the connection."""

import math
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from querier.engine import Engine
from querier.opening import LiveIndex
from querier.query.parser import QueryError
from querier.web.workers.tasks import Overview
from tse_common.cluster.address import Location
from tse_common.cluster.connection import ClusterError
from tse_common.errors import TseError
from tse_common.index.format import DamagedIndexError
from tse_common.readers import ANONYMOUS, OWNER, Reader
from tse_common.terminal import say

UNREADABLE = "The index cannot be read just now. Try again in a moment."


class NoIndexError(TseError):
    """No build of the index can be opened, as while files are being copied over it."""


class Job(NamedTuple):
    reader: Reader | None  # None sees the whole index, with its hidden URLs.
    task: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    hidden: frozenset[str] | None = None  # The URLs to leave out from now on, if they have changed.
    queued_at: float = math.inf  # On the monotonic clock, which all processes share.


class Reply(NamedTuple):
    result: Any = None
    error: Exception | None = None
    overviews: Sequence[Overview] = ()  # The owner's and the public one, if the build or `hidden` is new.
    is_new_build: bool = False
    problem: str = ""  # Why the newest build cannot be opened.


class JobRunner:
    def __init__(self, location: Location) -> None:
        self._index = LiveIndex(location)
        self._hidden: frozenset[str] = frozenset()
        self._engine: Engine | None = None
        self._looked_at = -math.inf

    def run(self, job: Job) -> Reply:
        if job.hidden is not None:
            self._hidden = job.hidden
        try:
            engine = self._newest_engine(job.queued_at)
        except TseError as error:
            self._engine = None
            return Reply(error=NoIndexError(str(error)), problem=self._index.problem)
        is_new_build = engine is not self._engine
        result, failure, overviews = None, None, []
        try:
            if is_new_build or job.hidden is not None:
                readers = (OWNER, ANONYMOUS)
                overviews = [Overview.of(engine.for_reader(each, self._hidden), each) for each in readers]
            self._engine = engine
            view = engine.for_reader(job.reader, self._hidden) if job.reader else engine
            result = job.task(view, *job.arguments)
        except Exception as error:
            failure = _picklable(error, engine, job.reader)
        return Reply(result, failure, overviews, is_new_build, self._index.problem)

    def _newest_engine(self, queued_at: float) -> Engine:
        """One look for a new build serves all the jobs that were waiting at the time."""
        if self._engine is not None and queued_at < self._looked_at:
            return self._engine
        self._looked_at = time.monotonic()
        return self._index.engine()


def work(descriptor: int) -> None:
    with Connection(descriptor) as connection, suppress(EOFError, ConnectionError):
        runner = JobRunner(connection.recv())
        while True:
            connection.send(runner.run(connection.recv()))


def _picklable(error: Exception, engine: Engine, reader: Reader | None) -> Exception:
    """An error of a plain class in place of this one, which may not survive pickling."""
    if engine.is_overwritten():
        return NoIndexError("The index was overwritten during a search.")
    if isinstance(error, QueryError):
        return QueryError(str(error))
    if isinstance(error, DamagedIndexError | ClusterError) and reader and not reader.is_owner:
        say(str(error))  # It names the server's paths or hosts.
        return TseError(UNREADABLE)
    if isinstance(error, TseError):
        return TseError(str(error))
    return RuntimeError(f"A search worker failed.\n{traceback.format_exc()}")
