"""Runs jobs beside the caller, each in a fork, which shares the caller's arrays and copies none of them."""

import gc
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Self, TypeVar

from tse_common.errors import TseError

Result = TypeVar("Result")


class Jobs:
    def __init__(self) -> None:
        self._processes: list[BaseProcess] = []

    def __enter__(self) -> Self:
        gc.disable()  # The work makes millions of small objects and no cycles.
        return self

    def __exit__(self, *_: object) -> None:
        gc.enable()
        for process in self._processes:
            process.kill()
            process.join()

    def start(self, job: Callable[[], Result]) -> Callable[[], Result]:
        """Gives a function that waits for the job's result, or raises what the job raised."""
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        with sender:
            process = context.Process(target=_run, args=(job, receiver, sender))
            process.start()
        self._processes.append(process)

        def result() -> Result:
            try:
                with receiver:
                    outcome: Result | Exception = receiver.recv()
            except EOFError:
                raise TseError("A process was killed, perhaps for want of memory. Try again.") from None
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

        return result


def _run(job: Callable[[], object], receiver: Connection, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller hears it too, and ends its jobs.
    receiver.close()  # So that sending fails, and does not wait for ever, if the caller was killed.
    try:
        outcome = job()
    except Exception as error:
        outcome = error
    with suppress(BrokenPipeError):
        sender.send(outcome)
