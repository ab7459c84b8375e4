"""Writes an import's page files on a second core.

Creating them is a third of an import's time. A thread would slow it down, by waiting for the interpreter's
lock after each system call. A fork has the bodies already, and ends with its batch.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tse_scrapy.queue.directory import write_whole
from tse_scrapy.queue.store import PageStore

# A batch is a quarter of what came before, within these bytes. Forks cost time, and so does a long last one.
SMALLEST_BATCH, LARGEST_BATCH = 2**21, 2**23
FILE_OVERHEAD = 4096  # What an empty file counts for in a batch.


@contextmanager
def writing_behind(store: PageStore) -> Iterator[None]:
    """What the store writes in the block is there when the block ends. Raises OSError if it cannot be."""
    store.write_whole = writer = _BatchWriter(store.folder)
    try:
        yield
    finally:
        store.write_whole = write_whole
        writer.wait()
    writer.write_batch()


class _BatchWriter:
    """Has a fork write one batch while the next is gathered."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._batch: list[tuple[str, tuple[bytes, ...]]] = []
        self._size = 0  # Of all files so far.
        self._next_fork = SMALLEST_BATCH
        self._child = 0

    def __call__(self, folder: Path, name: str, *parts: bytes) -> None:
        self._batch.append((name, parts))
        self._size += sum(map(len, parts)) + FILE_OVERHEAD
        if self._size < self._next_fork:
            return
        self.wait()
        self._child = os.fork()
        if not self._child:
            try:
                self.write_batch()
                os._exit(0)
            except BaseException as error:
                os._exit(getattr(error, "errno", None) or errno.EINTR)
        self._batch = []
        self._next_fork = self._size + min(max(self._size // 4, SMALLEST_BATCH), LARGEST_BATCH)

    def write_batch(self) -> None:
        for name, parts in self._batch:
            write_whole(self._folder, name, *parts)

    def wait(self) -> None:
        """Waits for the fork, whose exit status is the number of its error."""
        child, self._child = self._child, 0
        if status := child and os.waitpid(child, 0)[1]:
            number = os.WEXITSTATUS(status) or errno.EINTR
            raise OSError(number, os.strerror(number), str(self._folder))
