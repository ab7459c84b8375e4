"""Opening and upgrading the queue's SQLite file, and putting its failures into words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from tse_common.errors import TseError
from tse_common.pages import FORMAT_VERSION, QUEUE, check_version, queue_error, read_only_uri

BUSY_SECONDS = 30
CACHE_KILOBYTES = 24_000  # Links lead anywhere, so every page looks all over the index of URLs.
_SCRIPTS = ("schema.sql", "schema_2.sql", "schema_3.sql")  # One for each version.


def connect(folder: Path, create: bool) -> sqlite3.Connection:
    """With `create`, it makes the queue or upgrades it. Without, an older queue is left as it is."""
    path = folder / QUEUE
    if not (create or path.is_file()):
        raise TseError(f"{folder} has no crawl queue. Name the page directory that a crawl wrote.")
    uri = path.absolute().as_uri() if create or os.access(folder, os.W_OK) else read_only_uri(folder)
    db = sqlite3.connect(uri, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
    try:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        check_version(folder, version)
        if version == 0 and not create:
            raise TseError(f"The crawl in {folder} has not begun. Start it, or try again in a moment.")
        # With a write-ahead log, a commit survives the process at once and costs no wait for the disk.
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8192")
        db.execute(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
        if version < FORMAT_VERSION:
            _add_missing_tables(db, version, for_good=create)
    except BaseException:
        db.close()
        raise
    return db


def _add_missing_tables(db: sqlite3.Connection, version: int, for_good: bool) -> None:
    script = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in _SCRIPTS[version:])
    if for_good:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
    else:
        # The folder may be read-only, or an older crawler may be at work in it.
        db.execute("PRAGMA temp_store = MEMORY")
        db.executescript(script.replace("CREATE TABLE", "CREATE TEMP TABLE"))


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Commits all of the block's changes or none. Inside another transaction, it is part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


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
