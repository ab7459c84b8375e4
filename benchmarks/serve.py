"""Sixteen clients against one server: its rate beside one bare engine's, then while its index is rebuilt.

python -m benchmarks.serve [PAGES] [--rounds N] [--seconds N] [--workers N]

Without PAGES, it first crawls the JDK's API manual. The two sides take turns on the same queries, so a
change in the machine's speed affects both.
"""

import argparse
import asyncio
import itertools
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import urlopen

from benchmarks.support import sites
from benchmarks.support.measure import alternate, print_table, ratio, spread
from querier.opening import open_engine
from tse_common.web.credentials import owner_token

CLIENTS = 16
TSE = [sys.executable, "-m", "tse"]


class Request(NamedTuple):
    started: float
    seconds: float
    ok: bool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", nargs="?")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=5, help="of each side in each round")
    parser.add_argument("--workers", help="by default, as tse serve chooses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(scratch, "pages")
        index = Path(scratch, "index")
        if options.pages:
            shutil.copytree(options.pages, pages)
        else:
            with sites.serve(sites.manual("jdk")) as url:
                subprocess.run([*TSE, "crawl", "--seed", url, "--depth", "20", "--out", pages], check=True)
        build = [*TSE, "index", str(pages), str(index)]
        subprocess.run(build, check=True)
        queries = queries_from(index)
        port = sites.unused_port()
        workers = ["--workers", options.workers] if options.workers else []
        with sites.server([*TSE, "serve", str(index), "--port", str(port), *workers], port):
            compare_rates(index, port, queries, options.rounds, options.seconds)
            asyncio.run(load_during_rebuild(index, port, queries, [*build, "--full"], options.seconds))


def queries_from(index: Path) -> list[str]:
    """One to three words that stand together, from each document."""
    rng = random.Random(0)
    queries = []
    with subprocess.Popen([*TSE, "export", index], stdout=subprocess.PIPE) as export:
        for line in export.stdout or ():
            if words := re.findall(r"\w+", json.loads(line)["text"]):
                queries += [
                    " ".join(words[at : at + rng.randint(1, 3)]) for at in rng.choices(range(len(words)), k=3)
                ]
    return queries


def compare_rates(index: Path, port: int, queries: list[str], rounds: int, seconds: float) -> None:
    def engine_rate(asked: Iterator[str]) -> float:
        started, used = time.monotonic(), time.process_time()
        answers = 0
        while time.monotonic() < started + seconds:
            engine.search(next(asked))
            answers += 1
        cpu_ms["engine"].append(1000 * (time.process_time() - used) / answers)
        return answers / (time.monotonic() - started)

    def server_rate(asked: Iterator[str]) -> float:
        used = metric(index, port, "process_cpu_seconds_total")
        started = time.monotonic()
        requests = asyncio.run(load(port, asked, lambda: time.monotonic() > started + seconds))
        took = time.monotonic() - started
        if not all(request.ok for request in requests):
            raise SystemExit("A request failed.")
        cpu_ms["server"].append(
            1000 * (metric(index, port, "process_cpu_seconds_total") - used) / len(requests)
        )
        return len(requests) / took

    cpu_ms: dict[str, list[float]] = {"engine": [], "server": []}  # Processor time for each query.

    # Each side goes through the queries in the same order, after a first turn that only warms it up.
    for_engine = shuffled(queries)
    for_server = shuffled(queries)
    sides = {"engine": lambda: engine_rate(for_engine), "server": lambda: server_rate(for_server)}
    with closing(open_engine(index)) as engine:
        alternate(sides, 1)
        rates = alternate(sides, rounds)
    cpu_ms = {side: values[1:] for side, values in cpu_ms.items()}
    rows = [
        [
            name,
            *(spread(each[side], decimals=decimals) for side in sides),
            ratio(each["server"], each["engine"], decimals=2),
        ]
        for name, each, decimals in (("Queries a second", rates, 0), ("Processor ms for each", cpu_ms, 2))
    ]
    print_table(["", "One bare engine", f"The server with {CLIENTS} clients", "Ratio"], rows)


def shuffled(queries: list[str]) -> Iterator[str]:
    return itertools.cycle(random.Random(0).sample(queries, len(queries)))


async def load(port: int, queries: Iterator[str], is_over: Callable[[], bool]) -> list[Request]:
    """The clients share one thread and parse little, since they take their time from the server's cores."""

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            while not is_over():
                started = time.monotonic()
                target = f"/api/search?{urlencode({'q': next(queries)})}"
                writer.write(f"GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
                head = await reader.readuntil(b"\r\n\r\n")
                (length,) = re.findall(rb"content-length: (\d+)", head)
                body = await reader.readexactly(int(length))
                ok = head.startswith(b"HTTP/1.1 200") and b'"hits":' in body
                requests.append(Request(started, time.monotonic() - started, ok))

    requests: list[Request] = []
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return requests


async def load_during_rebuild(
    index: Path, port: int, queries: list[str], build: list[str], seconds: float
) -> None:
    phases = {
        "Before the rebuild": lambda: time.sleep(seconds),
        "During it": lambda: subprocess.run(build, check=True, capture_output=True),
        "After it": lambda: time.sleep(seconds),
    }
    rows = []
    for name, phase in phases.items():
        started = time.monotonic()
        running = asyncio.create_task(asyncio.to_thread(phase))
        requests = await load(port, shuffled(queries), running.done)
        await running
        took = time.monotonic() - started
        cuts = statistics.quantiles((1000 * request.seconds for request in requests), n=20)
        errors = sum(not request.ok for request in requests)
        megabytes = metric(index, port, "process_resident_memory_bytes") / 1e6
        figures = (took, len(requests) / took, cuts[9], cuts[18], errors, megabytes)
        rows.append([name, *(f"{figure:,.0f}" for figure in figures)])
    print()
    print_table(["", "Seconds", "Requests a second", "p50 ms", "p95 ms", "Errors", "Memory in MB"], rows)


def metric(index: Path, port: int, name: str) -> float:
    """A figure of the server and its workers together. Mapped pages that they share count in each."""
    with urlopen(f"http://127.0.0.1:{port}/metrics?token={owner_token(index)}") as reply:
        (value,) = re.findall(rf"^{name} (\S+)", reply.read().decode(), re.MULTILINE)
    return float(value)


if __name__ == "__main__":
    main()
