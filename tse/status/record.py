"""The record that `tse build` keeps beside its index, from which a server reads the state of each source."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tse_common.cluster.address import Location
from tse_common.terminal import say

FORMAT_VERSION = 1


@dataclass
class SourceRecord:
    name: str
    pages: str  # The page directory.
    failure: str = ""  # Why its last refresh failed. Its page directory may not exist to record that.
    failed_at: float = 0


@dataclass
class BuildRecord:
    """Paths are relative to the record's folder, so that a project can be moved. Times are Unix times."""

    config: str  # The tse.toml.
    every: float  # Seconds from one refresh to the next, under `tse up`.
    sources: list[SourceRecord] = field(default_factory=list)
    refreshed_at: float = 0  # When the last refresh of all the sources began.
    failure: str = ""  # Why the last build made no index or no bundle.
    held: str = ""  # Why it kept the old index.
    version: int = FORMAT_VERSION


class RecordFile:
    def __init__(self, index: Location) -> None:
        """For an index on OpenSearch the file is in the current folder, as the server's statistics are."""
        beside = index.resolve() if isinstance(index, Path) else Path(index.name).resolve()
        self._path = beside.with_name(f"{beside.name}.status.json")
        self._lock = self._path.with_suffix(".lock")

    def relative(self, path: Path) -> str:
        return os.path.relpath(path.resolve(), self._path.parent)

    def resolve(self, path: str) -> Path:
        return (self._path.parent / path).resolve()

    def read(self) -> BuildRecord | None:
        """None if `tse build` has left no record that can be read. The next build then writes one."""
        try:
            stored = json.loads(self._path.read_bytes())
            return BuildRecord(**stored | {"sources": [SourceRecord(**each) for each in stored["sources"]]})
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def write(self, record: BuildRecord) -> None:
        staged = self._path.with_suffix(".new")
        staged.touch(0o600)  # A failure may name a private URL.
        staged.write_text(json.dumps(asdict(record), indent=1))
        staged.replace(self._path)

    def is_building(self) -> bool:
        try:
            with self._lock.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    @contextmanager
    def building(self) -> Iterator[None]:
        """Surrounds a build, after waiting for any other of the same index."""
        if self.is_building():
            say("Waiting for another tse build of this index to end.")
        self._lock.parent.mkdir(parents=True, exist_ok=True)
        with self._lock.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
