"""The queue's SQLite file: opening it, upgrading it, and turning its failures into clear errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from tse_common.errors import TseError
from tse_common.pages import FORMAT_VERSION, QUEUE, check_version, queue_error, read_only_uri
from tse_scrapy.states import State

BUSY_SECONDS = 30
CACHE_KILOBYTES = 24_000  # Each page's links are looked up all over the index of URLs.
_SCRIPTS = ("schema.sql", "schema_2.sql", "schema_3.sql")  # One for each version.

# A column that is selected AS "state [State]" is read as a State.
sqlite3.register_converter("State", {state.encode(): state for state in State}.__getitem__)


class Database(sqlite3.Connection):
    """A connection in autocommit mode, with shorthands for small queries."""

    def run(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self.execute(statement, parameters)

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        row = self.execute(query, parameters).fetchone()
        return row and row[0]

    def column(self, query: str, *parameters: object) -> Iterator[Any]:
        return (row[0] for row in self.execute(query, parameters))

    def transaction(self) -> AbstractContextManager[object]:
        """Commits all of the block's changes or none. A nested transaction joins the outer one."""
        if self.in_transaction:
            return nullcontext()
        self.execute("BEGIN IMMEDIATE")
        return self


@contextmanager
def connect(folder: Path, create: bool) -> Iterator[Database]:
    """With `create`, it makes the queue or upgrades it. Without, an older queue is left as it is."""
    path = folder / QUEUE
    if not (create or path.is_file()):
        raise TseError(f"{folder} has no crawl queue. Name the page directory that a crawl wrote.")
    uri = path.absolute().as_uri() if create or os.access(folder, os.W_OK) else read_only_uri(folder)
    db = Database(
        uri, timeout=BUSY_SECONDS, detect_types=sqlite3.PARSE_COLNAMES, isolation_level=None, uri=True
    )
    with closing(db):
        version = db.value("PRAGMA user_version")
        check_version(folder, version)
        if version == 0 and not create:
            raise TseError(f"The crawl in {folder} has not begun. Start it, or try again in a moment.")
        # With a write-ahead log, a commit survives a kill without waiting for the disk.
        db.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8192;"
            f" PRAGMA cache_size = -{CACHE_KILOBYTES}"
        )
        upgrade = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in _SCRIPTS[version:])
        if upgrade and create:
            db.executescript(
                f"PRAGMA journal_mode = WAL; BEGIN; {upgrade} PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            )
        elif upgrade:  # The folder may be read-only, or an older crawler may be at work in it.
            db.executescript(
                "PRAGMA temp_store = MEMORY;" + upgrade.replace("CREATE TABLE", "CREATE TEMP TABLE")
            )
        yield db


@contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    """Turns a failure of the disk or of the queue's file into a TseError that names the path."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        path = os.fsdecode(error.filename) if error.filename else f"in {folder}"
        raise TseError(
            f"Cannot write {path}: {error.strerror}. Mend that, then run the same command again. "
            "Nothing is lost."
        ) from error
    except sqlite3.Error as error:
        raise queue_error(folder, error) from error
