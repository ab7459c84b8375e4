"""Writes an import's page files on a second core.

Creating them is a third of an import's time. A thread would slow it down, by waiting for the interpreter's
lock after each system call. A fork has the bodies already, and ends with its batch.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tse_scrapy.queue.directory import write_whole
from tse_scrapy.queue.store import PageStore

BATCH_BYTES = 2**21
FILE_OVERHEAD = 4096  # What an empty file counts for in a batch.

_File = tuple[Path, str, tuple[bytes, ...]]  # The arguments of `write_whole`.


@contextmanager
def writing_behind(store: PageStore) -> Iterator[None]:
    """What the store writes in the block is there when the block ends. Raises OSError if it cannot be."""
    store.write_whole = writer = _BatchWriter()
    try:
        yield
    finally:
        store.write_whole = write_whole
        writer.wait()
    _write_all(writer.gathered)


class _BatchWriter:
    """Has a fork write one batch while the next is gathered."""

    def __init__(self) -> None:
        self.gathered: list[_File] = []
        self._size = 0
        self._child = 0
        self._child_batch = self.gathered

    def __call__(self, folder: Path, name: str, *parts: bytes) -> None:
        self.gathered.append((folder, name, parts))
        self._size += sum(map(len, parts)) + FILE_OVERHEAD
        if self._size >= BATCH_BYTES:
            self.wait()
            self._child_batch, self.gathered, self._size = self.gathered, [], 0
            self._child = os.fork()
            if not self._child:
                try:
                    _write_all(self._child_batch)
                    os._exit(0)
                finally:
                    os._exit(1)

    def wait(self) -> None:
        """If the fork has failed, its batch is written here, which raises the cause."""
        child, self._child = self._child, 0
        if child and os.waitpid(child, 0)[1]:
            _write_all(self._child_batch)


def _write_all(files: list[_File]) -> None:
    for folder, name, parts in files:
        write_whole(folder, name, *parts)
