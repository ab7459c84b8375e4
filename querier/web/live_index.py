"""The index that the server answers from, which follows rebuilds."""

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from querier.engine import Engine
from tse_common.errors import TseError
from tse_common.terminal import say

RETRY_SECONDS = 5

_P = ParamSpec("_P")
_R = TypeVar("_R")


class LiveIndex:
    """Requests take turns with the engine on one thread, and a new build is opened between two of them.

    Python runs one search at a time anyway. More threads only contend, and each holds on to freed memory.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1)
        self._next_try = 0.0
        self.engine = self._thread.submit(Engine, path).result()
        self.on_rebuild: Callable[[], None] = lambda: None

    def in_turn(self, route: Callable[_P, _R]) -> Callable[_P, Awaitable[_R]]:
        """Decorates a route that uses the engine."""

        @wraps(route)
        async def take_turn(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            return await asyncio.wrap_future(self._thread.submit(self._run, partial(route, *args, **kwargs)))

        return take_turn

    def _run(self, route: Callable[[], _R]) -> _R:
        try:
            if time.monotonic() >= self._next_try and self.engine.is_stale():
                self._reopen()
        except (TseError, OSError) as error:
            self._next_try = time.monotonic() + RETRY_SECONDS
            say(f"{error} Meanwhile, the index from before answers.")
        return route()

    def _reopen(self) -> None:
        old, self.engine = self.engine, Engine(self._path)
        old.close()
        del old
        gc.collect()  # An engine is few objects and much memory, so the collector would be slow to come.
        self.on_rebuild()
