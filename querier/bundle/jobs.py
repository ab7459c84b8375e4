"""Writes several of a bundle's tables at once.

Each job runs in a fork, which shares the arrays that were made before it and copies none of them.
"""

import gc
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Self, TypeVar

from querier.bundle.pieces import Pieces
from tse_common.errors import TseError

Result = TypeVar("Result")


class Jobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes: list[BaseProcess] = []
        self.pieces = Pieces(folder)  # The caller's own. It also lists those of the jobs that have ended.

    def __enter__(self) -> Self:
        gc.disable()  # The tables are millions of small objects and no cycles.
        return self

    def __exit__(self, *_: object) -> None:
        gc.enable()
        for process in self._processes:
            process.kill()
            process.join()

    def start(self, job: Callable[[Pieces], Result]) -> Callable[[], Result]:
        """Gives a function that waits for the job's result, or raises what the job raised."""
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        with sender:
            process = context.Process(target=_run, args=(job, Pieces(self._folder), receiver, sender))
            process.start()
        self._processes.append(process)

        def result() -> Result:
            try:
                with receiver:
                    outcome: tuple[Result, dict[str, int]] | Exception = receiver.recv()
            except EOFError:
                raise TseError("A process was killed, perhaps for want of memory. Try again.") from None
            if isinstance(outcome, Exception):
                raise outcome
            self.pieces.sizes |= outcome[1]
            return outcome[0]

        return result


def _run(job: Callable[[Pieces], object], pieces: Pieces, receiver: Connection, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller hears it too, and ends its jobs.
    receiver.close()  # So that sending fails, and does not wait for ever, if the caller was killed.
    try:
        outcome: object = job(pieces), pieces.sizes
    except Exception as error:
        outcome = error
    with suppress(BrokenPipeError):
        sender.send(outcome)
