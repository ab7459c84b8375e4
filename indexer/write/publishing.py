"""Replaces an index atomically and durably.

A build is written aside and moved in under new names. It becomes the live one when its table of contents
arrives, by one rename, after everything else is on disk. Only then do the old files go.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whoosh.util.filelock import FileLock

from tse_common.errors import TseError
from tse_common.index.format import WHOOSH_NAME, Generation
from tse_common.index.refusal import REFUSAL_FILE
from tse_common.pages import INDEX_MARKER

_STAGING = ".building"
_OURS = re.compile(rf"_{WHOOSH_NAME}_\d+\.toc|{WHOOSH_NAME}_[0-9a-z]+\..+|tse_\d+\.[\w.]+")


@contextmanager
def next_generation(folder: Path) -> Iterator[Generation]:
    """A generation to fill, in a folder of its own.

    If the block succeeds and has written a table of contents, that generation replaces the live one.
    """
    marker = folder / INDEX_MARKER
    if folder.exists() and not marker.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TseError(f"{folder} is not a TSE index, so it was left as it is. Name a new or empty folder.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    lock = FileLock(str(marker))
    if not lock.acquire():
        raise TseError(f"Another indexer is building {folder}. Wait for it to end.")
    staging = folder / _STAGING
    try:
        shutil.rmtree(staging, ignore_errors=True)  # What a killed build left.
        staging.mkdir()
        live = Generation.live(folder)
        staged = Generation(staging, live.number + 1 if live else 1)
        yield staged
        if staged.contents.exists():
            _move_in(staged, folder)
        (folder / REFUSAL_FILE).unlink(missing_ok=True)
        _remove_old_files(folder)
    except Exception:  # Not an interrupt: after that, the next build goes on from the cache.
        if is_new and not Generation.live(folder):
            shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        lock.release()


def replace_file(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Writes a file whole or not at all."""
    staged = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        staged.touch(mode)
        staged.write_bytes(content)
        sync(staged)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
    sync(path.parent)


def _move_in(staged: Generation, folder: Path) -> None:
    files = {path.name: path for path in staged.folder.iterdir() if _OURS.fullmatch(path.name)}
    for name, path in files.items():
        sync(path)
        if path != staged.contents:
            path.replace(folder / name)
    sync(folder)
    staged.contents.replace(folder / staged.contents.name)
    sync(folder)
    sync(folder.absolute().parent)


def _remove_old_files(folder: Path) -> None:
    if live := Generation.live(folder):
        needed = {live.manifest.name, *live.read_manifest().sizes}
        for path in folder.iterdir():
            if _OURS.fullmatch(path.name) and path.name not in needed:
                path.unlink()


def sync(path: Path) -> None:
    """Waits until a file or a folder is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
