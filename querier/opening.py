"""Opens the engine that suits an index's location, and follows its rebuilds."""

import gc
import time
from pathlib import Path
from typing import TYPE_CHECKING

from tse_common.cluster.address import Location
from tse_common.errors import TseError, describe_os_error

if TYPE_CHECKING:
    from querier.engine import Engine

RETRY_SECONDS = 2  # From one try at opening a new build to the next, while the old one answers.


def open_engine(index: Location) -> "Engine":
    """The owner's engine. Neither kind waits for the other's imports."""
    if isinstance(index, Path):
        from querier.local_engine import LocalEngine

        return LocalEngine(index)
    from querier.cluster.cluster_engine import ClusterEngine

    return ClusterEngine(index)


class LiveIndex:
    """An index that follows its rebuilds. Threads may share it."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._engine: Engine | None = None
        self._retry_at = 0.0
        self.problem = ""  # Why the newest build is not the one that is open.

    def engine(self) -> "Engine":
        """The newest build, or the last while that cannot be opened. Raises TseError if there is neither."""
        engine = self._engine
        if engine is not None and engine.is_overwritten():
            engine = self._engine = None  # Its files now hold other bytes, or too few.
        try:
            if engine is not None and (time.monotonic() < self._retry_at or not engine.is_stale()):
                return engine
            # The old engine is not closed, as another thread may be using it. It goes with its last user.
            engine = self._engine = open_engine(self._location)
        except (TseError, OSError) as error:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self.problem = describe_os_error(error) if isinstance(error, OSError) else str(error)
            if engine is None:
                raise TseError(self.problem) from error
            return engine
        self._retry_at, self.problem = 0.0, ""
        gc.collect()  # An engine is few objects and much memory, so the collector would be slow to come.
        return engine

    def close(self) -> None:
        if self._engine is not None:
            self._engine.close()
        self._engine = None
