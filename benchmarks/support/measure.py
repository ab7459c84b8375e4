"""The time and memory of a command, with all the processes that it starts. For Linux."""

import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

SAMPLE_SECONDS = 0.05

Result = TypeVar("Result")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # The peak of resident memory, summed over the processes.
    output: str


def measure(command: Sequence[object], stdin: str = "", statuses: Collection[int] = (0,)) -> Cost:
    """Runs a command, which must end with one of the exit statuses."""
    with (
        tempfile.TemporaryFile("w+") as given,
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
    ):
        given.write(stdin)
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdin=given, stdout=output, stderr=errors, env=_environment()
        )
        peak = 0
        ended = threading.Event()

        def sample() -> None:
            nonlocal peak
            while not ended.wait(SAMPLE_SECONDS):
                family = _family(process.pid)
                # A process's own high-water mark catches a peak that falls between two samples.
                own_peaks = (_kilobytes(pid, "VmHWM") for pid in family)
                peak = max(peak, sum(_kilobytes(pid, "VmRSS") for pid in family), *own_peaks)

        threading.Thread(target=sample, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            raise SystemExit(f"{command} ended with status {process.returncode}:\n{errors.read()[-2000:]}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak * 1024 / 1e6, output.read())


def _environment() -> dict[str, str]:
    """An installed package has its bytecode, so a checkout must be let keep some too."""
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return kept | {"PYTHONPYCACHEPREFIX": str(Path(tempfile.gettempdir(), "tse-bytecode"))}


def alternate(sides: Mapping[str, Callable[[], Result]], runs: int) -> dict[str, list[Result]]:
    """Runs each side once a round, and every other round in reverse, so a drift in speed favours none."""
    results: dict[str, list[Result]] = {name: [] for name in sides}
    for run in range(runs):
        for name in reversed(list(sides)) if run % 2 else sides:
            results[name].append(sides[name]())
    return results


def spread(values: Iterable[float], unit: str = "", decimals: int = 1) -> str:
    """The median, and the range if there are several values: "3.1 s (2.9–3.6)"."""
    ordered = sorted(values)
    median = f"{statistics.median(ordered):,.{decimals}f}{unit}"
    return f"{median} ({ordered[0]:,.{decimals}f}–{ordered[-1]:,.{decimals}f})" if ordered[1:] else median


def ratio(above: Iterable[float], below: Iterable[float], decimals: int = 1) -> str:
    """The spread of the ratios within each round."""
    return spread((a / b for a, b in zip(above, below, strict=True)), "×", decimals)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as the docs have it."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def _family(pid: int) -> list[int]:
    family = [pid]
    with suppress(OSError):  # It may end while we look.
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                family += _family(int(child))
    return family


def _kilobytes(pid: int, field: str) -> int:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0])
    return 0
