"""Indexing and answering beside stock Whoosh, tantivy and SQLite FTS5.

python -m benchmarks.search jdk --peer tantivy --peer FTS5
"""

import random
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from benchmarks.support import peers
from benchmarks.support.measure import Cost, alternate, measure, print_table, ratio, spread
from benchmarks.support.sites import MANUALS, manual

BASELINE = "Whoosh"
QUERIES = 300
WARM_UP = 10
COLD_STARTS = 15


def sample_queries(pages: Path, count: int) -> list[str]:
    """One to three words that stand together on a page. No query comes twice."""
    chance = random.Random(0)
    texts = [text for _, _, text in peers.plain_pages(pages)]
    queries: dict[str, None] = {}
    while len(queries) < count:
        if words := re.findall(r"\w+", chance.choice(texts)):
            start = chance.randrange(len(words))
            queries[" ".join(words[start : start + chance.randint(1, 3)]).lower()] = None
    return list(queries)


def cold_start(index: Path, query: str) -> str:
    commands = {
        "query": ["-m", "querier", index, "-q", query],
        "imports": ["-c", "import numpy, whoosh.index"],
    }
    sides = {name: partial(measure, [sys.executable, *command]) for name, command in commands.items()}
    ours, imports = ([cost.seconds for cost in costs] for costs in alternate(sides, COLD_STARTS).values())
    beside = f"{ratio(ours, imports)} as long as importing NumPy and Whoosh"
    return f"One -q from a cold start: {spread(ours, ' s', 2)}, {beside}."


def compare_indexing(engines: Sequence[str], pages: Path, folder: Path, runs: int) -> None:
    def build(engine: str) -> Cost:
        shutil.rmtree(folder / engine, ignore_errors=True)
        return peers.build(engine, pages, folder / engine)

    costs = alternate({engine: partial(build, engine) for engine in engines}, runs)
    seconds = {engine: [cost.seconds for cost in own] for engine, own in costs.items()}
    rows = [
        (
            engine,
            spread(seconds[engine], " s"),
            ratio(seconds[BASELINE], seconds[engine]),
            spread((cost.cpu_seconds for cost in own), " s"),
            spread((cost.megabytes for cost in own), " MB", 0),
            _size(folder / engine),
        )
        for engine, own in costs.items()
    ]
    print_table(("Engine", "Indexing", f"Against {BASELINE}", "CPU", "Memory", "Index"), rows)


def compare_answers(engines: Sequence[str], queries: list[str], folder: Path, runs: int) -> None:
    def answer(engine: str) -> tuple[float, float, float]:
        replies, cost = peers.answer(engine, folder / engine, queries)
        centiles = statistics.quantiles([reply.milliseconds for reply in replies[WARM_UP:]], n=100)
        return centiles[49], centiles[94], cost.megabytes

    results = alternate({engine: partial(answer, engine) for engine in engines}, runs)
    stock_p50, stock_p95, _ = zip(*results[BASELINE], strict=True)
    rows = []
    for engine, own in results.items():
        p50, p95, megabytes = zip(*own, strict=True)
        times = (spread(p50, " ms"), ratio(stock_p50, p50), spread(p95, " ms"), ratio(stock_p95, p95))
        ours = ratio(p50, [run[0] for run in results["TSE"]], 2)
        rows.append((engine, *times, ours, spread(megabytes, " MB", 0)))
    against = f"Against {BASELINE}"
    print_table(("Engine", "p50", against, "p95", against, "TSE's speed at p50", "Memory"), rows)


def _size(index: Path) -> str:
    own = sum(path.stat().st_size for path in index.iterdir() if path.is_file())
    cache = sum(path.stat().st_size for path in index.glob("*/**/*") if path.is_file())
    return f"{own / 1e6:.0f} MB" + (f", and {cache / 1e6:.0f} MB of cache" if cache else "")


@click.command()
@click.argument("name", metavar="[MANUAL]", type=click.Choice(list(MANUALS)), default="jdk")
@click.option("--runs", default=3, type=click.IntRange(1), help="How many rounds to run.")
@click.option(
    "--peer", "chosen", type=click.Choice(["tantivy", "FTS5"]), multiple=True, help="Add an engine."
)
@click.option("--only", type=click.Choice(["indexing", "answers"]), help="Measure one of the two.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep pages and indexes in this folder.")
def main(name: str, runs: int, chosen: tuple[str, ...], only: str | None, keep: Path | None) -> None:
    engines = ["TSE", BASELINE, *chosen]
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        pages = folder / "pages"
        if not pages.exists():
            peers.manual_pages(pages, manual(name))
        if only != "answers":
            compare_indexing(engines, pages, folder, runs)
        if only != "indexing":
            for engine in engines:
                if not (folder / engine).exists():
                    peers.build(engine, pages, folder / engine)
            queries = sample_queries(pages, WARM_UP + QUERIES)
            compare_answers(engines, queries, folder, runs)
            print(cold_start(folder / "TSE", queries[-1]))


if __name__ == "__main__":
    main()
