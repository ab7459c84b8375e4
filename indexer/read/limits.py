"""Limits the time and memory for reading one page.

A few kilobytes of strange markup or of a PDF can keep a native library busy for hours, fill the memory or
crash it. Python cannot interrupt it, so a timer kills the process instead. Each process notes in a file
which page it is reading, so the process that replaces it can skip that page.
"""

import mmap
import os
import resource
import signal
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from selectolax.lexbor import SelectolaxError

from tse_common.errors import TseError
from tse_common.pages import DamagedPageError

PAGE_SECONDS = 10  # Of processor time.
SECONDS_A_MEGABYTE = 2  # Added for the page's size.
PAGE_MEMORY = 2**28
MEMORY_A_BYTE = 100  # Added for the page's size.
PACKED_SECONDS = 60  # These two are for a PDF or an office file.
PACKED_MEMORY = 2**30

_READING = "reading"
_FATAL = "fatal"
_NOTE = struct.Struct("q")  # The number of the page that a process is reading, or 0.


class PageLimits:
    """Limits the time and memory that this process spends on each page."""

    def __init__(self, scratch: Path) -> None:
        self._fatal = {int(path.suffix[1:]) for path in scratch.glob(f"{_FATAL}.*")}
        with (scratch / f"{_READING}.{os.getpid()}").open("w+b", buffering=0) as file:
            file.write(_NOTE.pack(0))
            self._note = mmap.mmap(file.fileno(), 0)
        self._usual = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash is expected, and leaves no file.

    @contextmanager
    def reading(self, number: int, size: int, is_packed: bool = False) -> Iterator[None]:
        """Applies the limits to a block. Raises DamagedPageError if it fails, or has killed a process."""
        if number in self._fatal:
            raise DamagedPageError("it took too long to read, or crashed its reader")
        _NOTE.pack_into(self._note, 0, number)
        seconds, memory = (PACKED_SECONDS, PACKED_MEMORY) if is_packed else (PAGE_SECONDS, PAGE_MEMORY)
        in_use = _address_space()
        memory += in_use + MEMORY_A_BYTE * size
        usual, ceiling = self._usual
        if in_use and (usual == resource.RLIM_INFINITY or memory < usual):
            resource.setrlimit(resource.RLIMIT_AS, (memory, ceiling))
        signal.setitimer(signal.ITIMER_PROF, seconds + SECONDS_A_MEGABYTE * size / 2**20)
        try:
            with as_damage():
                yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            resource.setrlimit(resource.RLIMIT_AS, self._usual)
            _NOTE.pack_into(self._note, 0, 0)


@contextmanager
def as_damage() -> Iterator[None]:
    """Blames any failure of a block on the page that it reads."""
    try:
        yield
    except (DamagedPageError, TseError):  # A missing extra is no fault of the page.
        raise
    except (MemoryError, SelectolaxError) as error:
        raise DamagedPageError("it needs too much memory to read") from error
    except Exception as error:
        raise DamagedPageError(repr(error)) from error


def _address_space() -> int:
    """The bytes that this process has mapped, or 0 if the system does not tell. Only Linux does."""
    with suppress(OSError):
        return int(os.pread(_memory_status(os.getpid()), 100, 0).split()[0]) * resource.getpagesize()
    return 0


@cache
def _memory_status(process: int) -> int:
    """Stays open, since to open it takes many times as long as to read it."""
    return os.open("/proc/self/statm", os.O_RDONLY)


def blame_page(scratch: Path, process: int) -> bool:
    """Marks the page that a process was reading when it died. False if it was reading none."""
    note = scratch / f"{_READING}.{process}"
    content = note.read_bytes() if note.exists() else b""
    number = _NOTE.unpack(content)[0] if content else 0
    if number:
        note.rename(scratch / f"{_FATAL}.{number}")
    return bool(number)
