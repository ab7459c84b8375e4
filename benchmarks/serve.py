"""Sixteen clients search one server for a minute, while its index is rebuilt under them.

python -m benchmarks.serve [PAGES] [--seconds N]

Without PAGES, it first crawls the JDK's API manual.
"""

import argparse
import json
import math
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import urlopen

from benchmarks import sites

CLIENTS = 16
TSE = [sys.executable, "-m", "tse"]
SAMPLES = 12  # Of the server's memory.


class Request(NamedTuple):
    started: float
    seconds: float
    ok: bool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", nargs="?")
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages, index = Path(scratch, "pages"), Path(scratch, "index")
        if options.pages:
            shutil.copytree(options.pages, pages)
        else:
            with sites.serve(sites.manual("jdk")) as url:
                subprocess.run([*TSE, "crawl", "--seed", url, "--depth", "20", "--out", pages], check=True)
        build = [*TSE, "index", str(pages), str(index)]
        subprocess.run(build, check=True)
        queries, port = queries_from(index), sites.unused_port()
        with sites.server([*TSE, "serve", str(index), "--port", str(port)], port):
            load(port, queries, build, options.seconds)


def queries_from(index: Path) -> list[str]:
    """One to three words that stand together, from each document."""
    rng, queries = random.Random(0), []
    with subprocess.Popen([*TSE, "export", index], stdout=subprocess.PIPE) as export:
        for line in export.stdout or ():
            if words := re.findall(r"\w+", json.loads(line)["text"]):
                queries += [
                    " ".join(words[at : at + rng.randint(1, 3)]) for at in rng.choices(range(len(words)), k=3)
                ]
    return queries


def client(port: int, queries: list[str], seed: int, until: Callable[[], float]) -> list[Request]:
    rng, requests = random.Random(seed), []
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        while (started := time.monotonic()) < until():
            try:
                connection.request("GET", f"/api/search?{urlencode({'q': rng.choice(queries)})}")
                reply = connection.getresponse()
                ok = "hits" in json.load(reply) and reply.status == 200
            except (OSError, HTTPException, ValueError):
                ok = False
                connection.close()
            requests.append(Request(started, time.monotonic() - started, ok))
    return requests


def load(port: int, queries: list[str], build: list[str], seconds: float) -> None:
    def rebuild() -> tuple[float, float]:
        time.sleep(seconds / 6)
        started = time.monotonic()
        subprocess.run(build, check=True, capture_output=True)
        return started, time.monotonic()

    def until() -> float:
        """If the rebuild is slow the clients stay longer, so that they always meet the new index."""
        rebuilt = rebuilding.result()[1] if rebuilding.done() else math.inf
        return max(start + seconds, rebuilt + seconds / 3)

    start, memory = time.monotonic(), []
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        rebuilding = pool.submit(rebuild)
        clients = [pool.submit(client, port, queries, seed, until) for seed in range(CLIENTS)]
        while time.monotonic() < until():
            time.sleep(seconds / SAMPLES)
            memory.append(megabytes(port))
    requests = [request for each in clients for request in each.result()]
    report(requests, start, *rebuilding.result(), until())
    print(f"Server memory in MB, every {seconds / SAMPLES:g} s:", *(f"{sample:.0f}" for sample in memory))


def report(requests: list[Request], start: float, began: float, ended: float, end: float) -> None:
    print(f"{'':<20}{'seconds':>8}{'requests/s':>12}{'p50 ms':>8}{'p95 ms':>8}{'errors':>8}")
    phases = {"before the rebuild": (start, began), "during it": (began, ended), "after it": (ended, end)}
    for name, (first, last) in (phases | {"in all": (start, end)}).items():
        chosen = [request for request in requests if first <= request.started < last]
        cuts = statistics.quantiles((1000 * request.seconds for request in chosen), n=20)
        rate, errors = len(chosen) / (last - first), sum(not request.ok for request in chosen)
        print(f"{name:<20}{last - first:>8.0f}{rate:>12.0f}{cuts[9]:>8.0f}{cuts[18]:>8.0f}{errors:>8}")


def megabytes(port: int) -> float:
    with urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        (resident,) = re.findall(rb"^process_resident_memory_bytes (\S+)", reply.read(), re.MULTILINE)
    return float(resident) / 1e6


if __name__ == "__main__":
    main()
