"""From a built site's folder to its index, beside Pagefind.

python -m benchmarks.folder jdk --runs 5

The two take turns to go first, after the site has been read once to fill the page cache.
Each starts from nothing, and writes to a new temporary folder.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from pagefind_bin import get_executable

from benchmarks.support import sites
from benchmarks.support.measure import Cost, alternate, measure, print_table, ratio, spread

TSE = [sys.executable, "-m", "tse"]
COLUMNS = {"Seconds": "seconds", "CPU seconds": "cpu_seconds", "Peak MB": "megabytes"}


def _tse(folder: Path, out: Path) -> tuple[Cost, int]:
    stages = [
        measure([*TSE, "import", folder, "--url", "https://docs.example.org/", "--out", out / "pages"]),
        measure([*TSE, "index", out / "pages", out / "index"]),
    ]
    cost = Cost(
        sum(stage.seconds for stage in stages),
        sum(stage.cpu_seconds for stage in stages),
        max(stage.megabytes for stage in stages),
        "",
    )
    count = "import sys, tse; print(len(tse.open_index(sys.argv[1])))"
    return cost, int(measure([sys.executable, "-c", count, out / "index"]).output)


def _pagefind(folder: Path, out: Path) -> tuple[Cost, int]:
    cost = measure([get_executable(), "--site", folder, "--output-path", out])
    return cost, int(re.findall(r"Indexed (\d+) pages?", cost.output)[0])


def _from_nothing(build: Callable[[Path, Path], tuple[Cost, int]], folder: Path) -> tuple[Cost, int]:
    with tempfile.TemporaryDirectory() as out:
        return build(folder, Path(out))


@click.command()
@click.argument("manual", type=click.Choice(list(sites.MANUALS)))
@click.option("--runs", default=5, type=click.IntRange(1), help="Report the median and range of so many.")
def main(manual: str, runs: int) -> None:
    folder = sites.manual(manual)
    for path in folder.rglob("*.html"):
        path.read_bytes()
    _from_nothing(_tse, folder)  # The first run compiles the modules.
    builds = {"TSE": _tse, "Pagefind": _pagefind}
    results = alternate({name: partial(_from_nothing, build, folder) for name, build in builds.items()}, runs)

    def figures(name: str, field: str) -> list[float]:
        return [getattr(cost, field) for cost, _ in results[name]]

    rows = [
        [name, f"{own[0][1]:,}", *(spread(figures(name, field)) for field in COLUMNS.values())]
        for name, own in results.items()
    ]
    ratios = [ratio(figures("Pagefind", field), figures("TSE", field), 2) for field in COLUMNS.values()]
    print_table(["", "Pages", *COLUMNS], [*rows, ["Pagefind / TSE", "", *ratios]])


if __name__ == "__main__":
    main()
