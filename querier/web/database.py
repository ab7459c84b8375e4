"""What the search server learns. It lives beside the index, so a rebuild does not touch it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tse_common.errors import TseError
from tse_common.terminal import say

FORMAT_VERSION = 1
SUFFIX = ".serve.sqlite"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS days (day TEXT PRIMARY KEY, searches INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS queries (query TEXT PRIMARY KEY, searches INTEGER NOT NULL, hits INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS opened (url TEXT PRIMARY KEY, times INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS gone (url TEXT PRIMARY KEY, marked_at REAL NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
"""


class Database:
    """One connection for all threads."""

    def __init__(self, index: Path) -> None:
        index = index.resolve()
        self._path = index.with_name(index.name + SUFFIX)
        self._lock = threading.Lock()
        self._warned = False
        try:
            self._connection = _connect(self._path)
        except sqlite3.OperationalError as error:
            say(
                f"Cannot write {self._path} ({error}). Statistics and dead links last until the server stops."
            )
            self._connection = _connect(":memory:")
        except sqlite3.DatabaseError as error:
            raise TseError(f"{self._path} is damaged ({error}). Delete it to start afresh.") from error

    def rows(self, sql: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise TseError(f"{self._path} cannot be read ({error}). Delete it to start afresh.") from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction. If it fails, as on a full disk, the search that led to it is still answered."""
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.DatabaseError as error:
            if not self._warned:
                say(f"Cannot write {self._path} ({error}). Searches go on, unrecorded.")
            self._warned = True

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def _connect(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, check_same_thread=False)
    if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
        raise TseError(f"{path} was written by a newer TSE. Upgrade TSE, or delete that file.")
    connection.executescript(_SCHEMA)
    return connection
