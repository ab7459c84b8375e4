"""Locking a page directory for one crawler, and the marker file in which it remembers its plan."""

import fcntl
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tse_common.errors import TseError
from tse_common.pages import MARKER, PRIVATE_MARKER, check_version, close_to_others, has_private_pages
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.plan import Plan, folder_for, make_plan
from tse_scrapy.queue.database import storage_errors

SCRATCH = ".partial"
_HARMLESS = {SCRATCH, ".DS_Store", "lost+found"}


class LockedError(TseError):
    """Another process is writing to the page directory."""


@dataclass(frozen=True)
class Claim:
    """A page directory that this process has locked."""

    folder: Path
    plan: Plan
    last_plan: Plan | None
    may_widen: bool = False  # Whether the user asked for more, and not for the whole crawl to be repeated.


@contextmanager
def claim(given: Mapping[str, str], settings: Mapping[str, str] | None = None) -> Iterator[Claim]:
    """Finds, makes and locks a crawl's page directory, and adds what it remembers to what is given."""
    asked = Arguments.parse(given)
    folder = folder_for(asked)
    with claim_folder(folder, lambda last: make_plan(folder, given, settings or {}, last)) as claimed:
        plan, last = claimed.plan, claimed.last_plan
        changes_arguments = bool(last and last.arguments.remembered() != plan.arguments.remembered())
        may_widen = bool(asked.seed or asked.seeds or changes_arguments) and not asked.forget
        yield Claim(folder, plan, last, may_widen)


@contextmanager
def claim_folder(folder: Path, plan_after: Callable[[Plan | None], Plan]) -> Iterator[Claim]:
    """Makes and locks a page directory. Nothing is made if `plan_after` refuses the last plan."""
    with ExitStack() as lock:
        with storage_errors(folder):
            last = remembered_plan(folder)
            plan = plan_after(last)
            folder.mkdir(parents=True, exist_ok=True)
            # Several attempts, since `is_being_crawled` holds the lock too, for an instant.
            if not _try_lock(lock.enter_context(_opened(folder)), fcntl.LOCK_EX, attempts=10):
                raise LockedError(
                    f"Another crawler is already running in {folder}. Wait for it, or stop it first."
                )
            if not last:
                remember(folder, plan)  # Before all else, so that the folder is known as ours.
            elif has_private_pages(folder):
                mark_private(folder)  # An older TSE's marker file may be the only sign, and will be replaced.
        yield Claim(folder, plan, last)


def remembered_plan(folder: Path) -> Plan | None:
    """The plan of the last crawl, or None for a new folder. A folder that is not ours is refused."""
    if not folder.exists() or (folder.is_dir() and all(path.name in _HARMLESS for path in folder.iterdir())):
        return None
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        check_version(folder, marker["version"])
        return Plan.from_marker(marker)
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError) as error:
        raise TseError(
            f"{folder} holds something other than a crawl by this TSE, and is left as it is. "
            "Give --out a new or empty folder."
        ) from error


def remember(folder: Path, plan: Plan) -> None:
    """An unchanged marker is not written again, since that waits for the disk."""
    content = f"{json.dumps(plan.as_marker(), indent=2)}\n".encode()
    if not (folder / MARKER).exists() or (folder / MARKER).read_bytes() != content:
        write_whole(folder, MARKER, content, durable=True)


def mark_private(folder: Path) -> None:
    """Records that the directory holds private pages, and keeps other users out of it."""
    close_to_others(folder)
    (folder / PRIVATE_MARKER).touch(0o600)


def write_whole(folder: Path, name: str, *parts: bytes, durable: bool = False) -> None:
    """Replaces a file in one step, so that it is whole or as it was. An error names the file."""
    # Plain strings, as pathlib would take a quarter of an import's time.
    scratch, path = f"{folder}/{SCRATCH}", f"{folder}/{name}"
    try:
        mode = 0o666 if folder.stat().st_mode & 0o077 else 0o600  # No more open than its folder.
        with open(scratch, "wb", opener=partial(os.open, mode=mode)) as file:
            file.writelines(parts)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(scratch, path)  # noqa: PTH105
    except OSError as error:
        with suppress(OSError):
            Path(scratch).unlink()
        raise OSError(error.errno, error.strerror, path) from error


def is_being_crawled(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    with _opened(folder) as descriptor:
        return not _try_lock(descriptor, fcntl.LOCK_SH)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    """A descriptor to lock. The lock ends with the block, or with the process if that is killed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, mode: int, attempts: int = 1) -> bool:
    for attempt in range(attempts):
        if attempt:
            time.sleep(0.05)
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
            return True
    return False
