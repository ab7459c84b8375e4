"""The index that the server answers from, which follows rebuilds."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from querier.engine import Engine
from tse_common.errors import TseError
from tse_common.terminal import say

RETRY_SECONDS = 5


class LiveIndex:
    def __init__(self, path: Path, engine: Engine, on_open: Callable[[Engine], None]) -> None:
        self._path = path
        self._engine = engine
        self._on_open = on_open
        self._users = Counter([engine])  # Being the current engine counts as one use.
        self._users_lock = threading.Lock()
        self._opening = threading.Lock()
        self._next_try = 0.0
        on_open(engine)

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        """The newest engine. It stays open for this block, whatever replaces it meanwhile."""
        self._follow_rebuild()
        with self._users_lock:
            engine = self._engine
            self._users[engine] += 1
        try:
            yield engine
        finally:
            self._release(engine)

    def _follow_rebuild(self) -> None:
        # One request opens the new index, while the others go on with the old one.
        if time.monotonic() < self._next_try or not self._opening.acquire(blocking=False):
            return
        try:
            if self._engine.is_stale():
                self._replace(Engine(self._path))
        except (TseError, OSError) as error:
            self._next_try = time.monotonic() + RETRY_SECONDS
            say(f"{error} Until then, the index from before answers.")
        finally:
            self._opening.release()

    def _replace(self, engine: Engine) -> None:
        with self._users_lock:
            old, self._engine = self._engine, engine
            self._users[engine] += 1
        self._release(old)
        self._on_open(engine)

    def _release(self, engine: Engine) -> None:
        with self._users_lock:
            self._users[engine] -= 1
            if not self._users[engine]:
                del self._users[engine]
                engine.close()
