"""Limits on reading one page.

A few kilobytes of strange markup can keep the HTML parser busy for hours, or fill the memory. Python
cannot interrupt it, so a timer kills the process instead. The process has left the page's number where
its successor finds it, and that one passes the page over.
"""

import os
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from selectolax.lexbor import SelectolaxError

from tse_common.pages import DamagedPageError

PAGE_SECONDS = 10  # Of processor time, and
SECONDS_A_MEGABYTE = 2  # more for a large page.
PAGE_MEMORY = 2**28
MEMORY_A_BYTE = 100

_READING, _FATAL = "reading", "fatal"


@contextmanager
def guarded(scratch: Path, number: int, size: int) -> Iterator[None]:
    """Whatever goes wrong with the page in this block is a DamagedPageError, now or at the next try."""
    if (scratch / f"{_FATAL}-{number}").exists():
        raise DamagedPageError("it took too long to read, or crashed its reader")
    os.pwrite(_note(scratch, os.getpid()), b"%20d" % number, 0)
    limits = resource.getrlimit(resource.RLIMIT_AS)
    with suppress(OSError, ValueError):  # Not every system has this limit, and a lower one stays.
        in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + PAGE_MEMORY + MEMORY_A_BYTE * size, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, PAGE_SECONDS + SECONDS_A_MEGABYTE * size / 2**20)
    try:
        yield
    except DamagedPageError:
        raise
    except (MemoryError, SelectolaxError) as error:
        raise DamagedPageError("it needs too much memory to read") from error
    except Exception as error:
        raise DamagedPageError(repr(error)) from error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        os.ftruncate(_note(scratch, os.getpid()), 0)


def blame_page(scratch: Path, process: int) -> bool:
    """Marks the page that a process died of. False if it was reading none."""
    note = scratch / f"{_READING}-{process}"
    if number := note.exists() and note.read_text().strip():
        note.rename(scratch / f"{_FATAL}-{number}")
    return bool(number)


@cache
def _note(scratch: Path, process: int) -> int:
    return os.open(scratch / f"{_READING}-{process}", os.O_CREAT | os.O_WRONLY, 0o600)
