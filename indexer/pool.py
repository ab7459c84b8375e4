"""Runs jobs in one process for each core, with a progress bar."""

import atexit
import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from itertools import pairwise
from multiprocessing.context import ForkContext, ForkProcess
from pathlib import Path
from typing import Any, TypeVar

import click

from indexer.read.limits import blame_page
from tse_common.errors import TseError

Result = TypeVar("Result")
Item = TypeVar("Item")
Job = Callable[[], Result]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_ERASE_LINE_ABOVE = "\x1b[A\x1b[K"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 2**25


class _RecordingContext(ForkContext):
    """Lists the processes that it makes, to tell them from the other children of the caller."""

    def __init__(self) -> None:
        self.processes: list[ForkProcess] = []

    def Process(self, **options: Any) -> ForkProcess:  # type: ignore[override]
        self.processes.append(ForkProcess(**options))
        return self.processes[-1]


class Pool:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch  # A folder for what jobs leave on disk.
        self._start()
        gc.disable()  # Until `close`. A build, too, makes many small objects and next to no cycles.
        atexit.register(gc.freeze)  # Or the interpreter looks for cycles among all its modules as it exits.

    def run(self, label: str, jobs: Sequence[Job[Result]], *, ordered: bool = True) -> Iterator[Result]:
        """Starts the jobs at once. Gives their results in order, or else as they come."""
        return self._results(label, {self._submit(job): job for job in jobs}, ordered)

    def close(self) -> None:
        """Ends the processes without waiting for their jobs, since the build may have failed."""
        gc.enable()
        for process in self._context.processes:
            process.kill()
        self._executor.shutdown()

    def _start(self) -> None:
        """Forks the processes now, while the indexer is small. They need not import anything again."""
        self._context = _RecordingContext()
        self._executor = ProcessPoolExecutor(CORES, self._context, _prepare)
        self._executor.submit(int).result()

    def _submit(self, job: Job[Result]) -> Future[Result]:
        try:
            return self._executor.submit(_call, job)
        except BrokenProcessPool as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed

    def _results(
        self, label: str, pending: dict[Future[Result], Job[Result]], ordered: bool
    ) -> Iterator[Result]:
        quiet = not pending or not sys.stderr.isatty()
        with click.progressbar(
            range(len(pending)), label=f"{label:<18}", hidden=quiet, file=sys.stderr
        ) as bar:
            for _ in bar:
                while True:
                    future = next(iter(pending) if ordered else as_completed(pending))
                    if not isinstance(future.exception(), BrokenProcessPool):
                        break
                    if not all(process.is_alive() for process in self._context.processes):
                        self._restart()
                    pending = {
                        self._submit(job) if old.exception() else old: job for old, job in pending.items()
                    }
                del pending[future]
                yield future.result()
        click.echo("" if quiet else _ERASE_LINE_ABOVE, nl=False, err=True)

    def _restart(self) -> None:
        """Goes on after a process has died, if a page was to blame."""
        self._executor.shutdown()
        # When one of its processes dies, an executor terminates the others.
        dead = [each.pid for each in self._context.processes if each.pid and each.exitcode != -signal.SIGTERM]
        if not sum(blame_page(self.scratch, pid) for pid in dead):
            raise TseError("An indexing process was killed, perhaps for want of memory. Try again.")
        self._start()


def usual_batch(total: int, most: int) -> float:
    """The size of a batch: one that gives each core an equal share, unless the job is too small to cut."""
    rounds = -(-total // (most * CORES))
    return max(total / max(rounds * CORES, 1), min(total, most / 16))


def batches(items: Sequence[Item], sizes: Sequence[int], most: int) -> list[Sequence[Item]]:
    """The items in order, cut into batches of about equal size. The last item may take one past `most`."""
    share = usual_batch(sum(sizes), most)
    cuts = [0]
    filled = 0
    for count, size in enumerate(sizes, 1):
        filled += size
        if filled >= share or count == len(items):
            cuts.append(count)
            filled = 0
    return [items[start:end] for start, end in pairwise(cuts)]


def release_memory() -> None:
    """Has glibc hand freed memory back to the system."""
    with suppress(AttributeError):  # Another C library.
        ctypes.CDLL(None).malloc_trim(0)


def _call(job: Job[Result]) -> Result:
    try:
        return job()
    finally:
        gc.collect(0)  # The youngest generation is all that this job made.


def _prepare() -> None:
    # The caller's signal handlers were copied by the fork, and are not for this process.
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    # A job makes millions of small objects and no cycles, so looking for cycles can wait until it ends.
    gc.freeze()
    gc.disable()
    # Until `release_memory`, glibc keeps what is freed. To map it again for each page is slow.
    with suppress(AttributeError):
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, _KEPT_BYTES)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
