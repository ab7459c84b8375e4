"""Opening the queue's SQLite file, and putting its failures into words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from tse_common.errors import TseError
from tse_common.pages import FORMAT_VERSION, QUEUE, check_version, damaged_queue, read_only_uri

BUSY_SECONDS = 30
CACHE_KILOBYTES = 24_000  # Links lead anywhere, so every page looks all over the index of URLs.
_DISK_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")


def connect(folder: Path, create: bool) -> sqlite3.Connection:
    path = folder / QUEUE
    if not (create or path.is_file()):
        raise TseError(f"{folder} has no crawl queue. Name the page directory that a crawl wrote.")
    uri = path.absolute().as_uri() if create or os.access(folder, os.W_OK) else read_only_uri(folder)
    db = sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, uri=True)
    try:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        check_version(folder, version)
        if version == 0 and not create:
            raise TseError(f"The crawl in {folder} has not begun. Start it, or try again in a moment.")
        # With a write-ahead log, a commit survives the process at once and costs no wait for the disk.
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8192")
        db.execute(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
        if version == 0:
            schema = files(__package__).joinpath("schema.sql").read_text("utf-8")
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. Inside another transaction, it is part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    """Turns a failure of the disk or of the queue's file into a TseError."""
    again = "then run the same command again. Nothing is lost."
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TseError(f"Cannot write in {folder}: {error.strerror}. Mend that, {again}") from error
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(_DISK_ERRORS):
            cause = f"Cannot write the crawl queue in {folder}: {error}"
            raise TseError(f"{cause}. See that the disk has room and may be written, {again}") from error
        raise damaged_queue(folder, error) from error
