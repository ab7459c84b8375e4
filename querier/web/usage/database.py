"""The file of statistics and dead links. It lives beside the index, so a rebuild does not touch it."""

import sqlite3
import threading
from collections import deque
from pathlib import Path
from typing import Any

from tse_common.errors import TseError
from tse_common.terminal import say

SUFFIX = ".serve.sqlite"
COMMIT_SECONDS = 1
# Each makes the next version of the format from the one before. A new file goes through them all.
_MIGRATIONS = (
    """
    CREATE TABLE IF NOT EXISTS days (day TEXT PRIMARY KEY, searches INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS queries (
        query TEXT PRIMARY KEY, searches INTEGER NOT NULL, hits INTEGER NOT NULL
    );
    CREATE TABLE IF NOT EXISTS opened (url TEXT PRIMARY KEY, times INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS gone (url TEXT PRIMARY KEY, marked_at REAL NOT NULL);
    """,
    # Version 1 has only the hits of a query's latest search, and does not say what was opened from which.
    """
    ALTER TABLE queries RENAME COLUMN hits TO fruitless;
    UPDATE queries SET fruitless = searches * (fruitless = 0);
    ALTER TABLE queries ADD COLUMN unopened INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE queries ADD COLUMN rephrased TEXT NOT NULL DEFAULT '';
    """,
    # Version 2 has days only for the number of searches. Its other counts are put on the day of migration.
    # `judged` is how many of a day's searches have a known outcome.
    """
    CREATE TABLE migrated AS SELECT date('now', 'localtime') AS day FROM queries LIMIT 1;
    ALTER TABLE days ADD COLUMN judged INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE days ADD COLUMN fruitless INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE days ADD COLUMN opened INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE searches (
        day TEXT, query TEXT, filters TEXT, match TEXT, searches INTEGER NOT NULL, missed INTEGER NOT NULL,
        unopened INTEGER NOT NULL, rephrased TEXT NOT NULL, PRIMARY KEY (day, query, filters, match)
    );
    INSERT INTO searches
        SELECT day, query, '', 'best', searches, fruitless, unopened, rephrased FROM migrated, queries;
    DROP TABLE queries;
    ALTER TABLE opened RENAME TO undated;
    CREATE TABLE opened (day TEXT, url TEXT, times INTEGER NOT NULL, PRIMARY KEY (day, url));
    INSERT INTO opened SELECT date('now', 'localtime'), url, times FROM undated;
    DROP TABLE undated;
    CREATE TABLE ranks (day TEXT, rank INTEGER, times INTEGER NOT NULL, PRIMARY KEY (day, rank));
    """,
)
FORMAT_VERSION = len(_MIGRATIONS)


class Database:
    """Writes are committed together by a background thread, so that no search waits for the disk."""

    def __init__(self, index: Path) -> None:
        index = index.resolve()
        self._path = index.with_name(index.name + SUFFIX)
        try:
            _make_private(self._path)
            self._connection = _connect(self._path)
        except (OSError, sqlite3.OperationalError) as error:
            say(
                f"Cannot write {self._path} ({error}). Statistics and dead links last until the server stops."
            )
            self._connection = _connect(":memory:")
        except sqlite3.DatabaseError as error:
            raise TseError(f"{self._path} is damaged ({error}). Delete it to start afresh.") from error
        self._lock = threading.Lock()
        self._pending: deque[tuple[str, tuple[object, ...]]] = deque()
        self._has_warned = False
        self._closed = threading.Event()
        self._writer = threading.Thread(target=self._commit_until_closed, daemon=True)
        self._writer.start()

    def write(self, sql: str, *values: object) -> None:
        self._pending.append((sql, values))

    def rows(self, sql: str, *values: object) -> list[Any]:
        """The result of a query, with every earlier write in it."""
        self._commit()
        try:
            with self._lock:
                return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise TseError(f"{self._path} cannot be read ({error}). Delete it to start afresh.") from error

    def close(self) -> None:
        self._closed.set()
        self._writer.join()
        self._connection.close()

    def _commit_until_closed(self) -> None:
        while not self._closed.wait(COMMIT_SECONDS):
            self._commit()
        self._commit()

    def _commit(self) -> None:
        """If it fails, as on a full disk, those writes are lost and the server goes on."""
        try:
            with self._lock, self._connection:
                writes = [self._pending.popleft() for _ in range(len(self._pending))]
                for sql, values in writes:
                    self._connection.execute(sql, values)
        except sqlite3.DatabaseError as error:
            if not self._has_warned:
                say(f"Cannot write {self._path} ({error}). Searches go on, unrecorded.")
            self._has_warned = True


def _make_private(path: Path) -> None:
    """Queries and opened URLs reveal private pages. SQLite gives new journals the mode of the file."""
    path.touch(0o600)
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        if file.exists():
            file.chmod(0o600)


def _connect(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, check_same_thread=False)
    try:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise TseError(f"{path} was written by a newer TSE. Upgrade TSE, or delete that file.")
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        migrations = "".join(_MIGRATIONS[version:])
        connection.executescript(f"BEGIN; {migrations} PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
    except BaseException:
        connection.close()
        raise
    return connection
