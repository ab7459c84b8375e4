"""Indexing and answering beside stock Whoosh, tantivy and SQLite FTS5.

python -m benchmarks.search [MANUAL]
"""

import random
import re
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import peers
from benchmarks.measure import measure
from benchmarks.sites import manual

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


def cold_start(index: Path, query: str) -> tuple[float, float]:
    """The median seconds of one `-q`, and of importing NumPy and Whoosh."""
    commands = (["-m", "querier", index, "-q", query], ["-c", "import numpy, whoosh.index"])
    runs = [[measure([sys.executable, *command]).seconds for command in commands] for _ in range(COLD_STARTS)]
    ours, imports = map(statistics.median, zip(*runs, strict=True))
    return ours, imports


def main(name: str = "jdk") -> None:
    root = manual(name)
    with tempfile.TemporaryDirectory() as scratch:
        files = ((str(path.relative_to(root)), path.read_bytes()) for path in sorted(root.rglob("*.html")))
        pages = peers.write_pages(Path(scratch, "pages"), files)
        queries = sample_queries(pages, WARM_UP + QUERIES)
        rows = {}
        for engine in peers.ENGINES:
            index = Path(scratch, engine)
            built = peers.build(engine, pages, index)
            replies, answered = peers.answer(engine, index, queries)
            centiles = statistics.quantiles([reply.milliseconds for reply in replies[WARM_UP:]], n=100)
            size = sum(path.stat().st_size for path in index.iterdir()) / 1e6
            rows[engine] = built, size, centiles[49], centiles[94], answered.megabytes
        ours, imports = cold_start(Path(scratch, "TSE"), queries[-1])

    stock, _, stock_p50, stock_p95, _ = rows["Whoosh"]
    print(
        "| Engine | Indexing | CPU | Memory | Index | Answer p50 | Answer p95 | Memory |\n"
        + "| --- " * 8
        + "|"
    )
    for engine, (built, size, p50, p95, megabytes) in rows.items():
        print(
            f"| {engine} | {built.seconds:.1f} s ({stock.seconds / built.seconds:.1f}×)"
            f" | {built.cpu_seconds:.0f} s | {built.megabytes:.0f} MB | {size:.0f} MB"
            f" | {p50:.1f} ms ({stock_p50 / p50:.1f}×) | {p95:.1f} ms ({stock_p95 / p95:.1f}×)"
            f" | {megabytes:.0f} MB |"
        )
    print(f"\nOne -q from a cold start: {ours:.2f} s, {ours / imports:.1f} times importing NumPy and Whoosh.")


if __name__ == "__main__":
    main(*sys.argv[1:])
