"""The memory that an open index holds: its mapped files, and what it has decoded from them."""

import mmap
import os
import resource
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tse_common.index.files import Mapped, map_file

MOST_KEPT_MAPPED = 200 * 2**20  # An index of up to this size stays in memory.
_RELEASED_AFTER = 32 * 2**20  # A larger one is handed back each time that this much may have been mapped.
_MAPPED_PER_FAULT = 2**16  # Linux maps the neighbouring pages too.


class MappedFiles:
    def __init__(self) -> None:
        self._maps: list[mmap.mmap] = []
        self._mapped_bytes = 0
        self._faults_at_release = 0
        self._statuses: dict[str, os.stat_result] = {}

    def map(self, path: Path) -> Mapped:
        self._statuses[str(path.absolute())] = path.stat()
        content = map_file(path)
        if isinstance(content, mmap.mmap):
            self._maps.append(content)
            self._mapped_bytes += len(content)
        return content

    def is_overwritten(self) -> bool:
        """Whether a file was changed in place. Reading past its new end would kill the process."""
        for path, old in self._statuses.items():
            with suppress(OSError):  # A file that was removed, or replaced by another, stays as it was.
                new = os.stat(path)  # noqa: PTH116
                if new.st_ino == old.st_ino and (new.st_size, new.st_mtime_ns) != (
                    old.st_size,
                    old.st_mtime_ns,
                ):
                    return True
        return False

    def release_memory(self) -> None:
        """Mapped pages count as the process's memory once they are read, so a large index hands them back.

        Mapping them again is slow, so it waits until the page faults may have reached the limit.
        """
        if self._mapped_bytes > MOST_KEPT_MAPPED:
            usage = resource.getrusage(resource.RUSAGE_SELF)
            faults = usage.ru_minflt + usage.ru_majflt
            if (faults - self._faults_at_release) * _MAPPED_PER_FAULT > _RELEASED_AFTER:
                self._faults_at_release = faults
                for content in self._maps:
                    content.madvise(mmap.MADV_DONTNEED)

    def close(self) -> None:
        """A file is unmapped when the last array over it has gone."""
        self._maps.clear()


class SizedCache:
    """Keeps the values that were used last, up to a total size."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def add(self, key: Hashable, value: object, size: int) -> None:
        """For a key that it does not have."""
        self._entries[key] = value, size
        self._room -= size
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]


def allow_open_files(count: int) -> None:
    """Raises the process's limit to twice this, if it can. Python keeps a descriptor for each mapped file."""
    usual, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= usual < 2 * count:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (2 * count, ceiling))
