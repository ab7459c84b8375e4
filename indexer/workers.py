"""One process a core, and a line that shows how far they are."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

import click

from tse_common.errors import TseError

Result = TypeVar("Result")
Item = TypeVar("Item")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self._pool = pool

    def run(self, label: str, jobs: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        """The jobs' results, in order."""
        results = self._pool.map(_call, jobs)
        quiet = not sys.stderr.isatty()
        with click.progressbar(results, len(jobs), f"{label:<16}", hidden=quiet, file=sys.stderr) as bar:
            yield from bar


@contextmanager
def start_workers() -> Iterator[Workers]:
    with ProcessPoolExecutor(CORES, initializer=_prepare) as pool:
        try:
            yield Workers(pool)
        except BrokenProcessPool:
            raise TseError("An indexing process was killed, perhaps for want of memory. Try again.") from None
        except BaseException:
            for child in multiprocessing.active_children():
                child.kill()
            raise


def batches(items: Sequence[Item], sizes: Sequence[int], most: int, most_items: int) -> list[Sequence[Item]]:
    """The items in order, cut into batches of about equal size. One item may be larger than `most`."""
    cuts, filled = [0], 0
    rounds = -(-sum(sizes) // (most * CORES))
    # Equal shares, so that no core waits for the last batch. Small jobs are not worth cutting.
    share = max(sum(sizes) / max(rounds * CORES, 1), most / 16)
    for index, size in enumerate(sizes, 1):
        filled += size
        if filled >= share or index - cuts[-1] == most_items or index == len(items):
            cuts.append(index)
            filled = 0
    return [items[start:end] for start, end in pairwise(cuts)]


def _call(job: Callable[[], Result]) -> Result:
    try:
        return job()
    finally:
        gc.collect()


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A job makes millions of small objects and no cycles, so looking for cycles can wait until it ends.
    gc.freeze()
    gc.disable()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
