"""How time and memory grow with a site's size: crawl, refresh, indexing and answers.

python -m benchmarks.scale 10000 100000
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks import sites
from benchmarks.crawl import count_pages, tse_crawl
from benchmarks.generated import Site
from benchmarks.measure import Cost, measure

QUERIES = 1000


def stages(size: int, scratch: Path, crawl_only: bool) -> Iterator[tuple[str, Cost]]:
    root, pages, index = scratch / "site", scratch / "pages", scratch / "index"
    root.mkdir()
    site = Site(size)
    site.write(root)
    with sites.serve(root) as url:
        for stage in ("crawl", "refresh"):
            yield stage, measure(tse_crawl(f"{url}index.html", pages))
            if (found := count_pages(pages)) != size:
                raise SystemExit(f"The {stage} left {found:,} pages of {size:,}.")
    if not crawl_only:
        yield "index", measure([sys.executable, "-m", "indexer", pages, index])
        queries = "".join(f"{query}\n" for query in site.queries(QUERIES))
        yield f"{QUERIES} answers", measure([sys.executable, "-m", "querier", index, "--json"], queries)


def _latencies(answers: str) -> str:
    cuts = statistics.quantiles((json.loads(line)["took_ms"] for line in answers.splitlines()), n=20)
    return f"  p50 {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms"


@click.command()
@click.argument("sizes", type=click.IntRange(1), nargs=-1, required=True)
@click.option("--crawl-only", is_flag=True, help="Leave out indexing and answers.")
def main(sizes: tuple[int, ...], crawl_only: bool) -> None:
    """The ratios are to the first size."""
    print(f"{'Stage':14}{'Pages':>8}{'Seconds':>9}{'CPU':>8}{'MB':>7}{'Time ratio':>12}{'MB ratio':>10}")
    firsts: dict[str, Cost] = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            for stage, cost in stages(size, Path(scratch), crawl_only):
                first = firsts.setdefault(stage, cost)
                figures = f"{cost.seconds:9.1f}{cost.cpu_seconds:8.1f}{cost.megabytes:7.0f}"
                ratios = f"{cost.seconds / first.seconds:12.1f}{cost.megabytes / first.megabytes:10.2f}"
                latencies = _latencies(cost.output) if cost.output else ""
                print(f"{stage:14}{size:8,}{figures}{ratios}{latencies}", flush=True)


if __name__ == "__main__":
    main()
