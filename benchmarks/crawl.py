"""A whole crawl of a manual from nginx, beside a textbook Scrapy spider and wget.

python -m benchmarks.crawl postgres --runs 3
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks import sites
from benchmarks.measure import Cost, measure

DEPTH = 100


def tse_crawl(seed: str, out: Path, *more: str) -> list[object]:
    arguments = (f"seed={seed}", f"depth={DEPTH}", f"out={out}", *more)
    return [sys.executable, "-m", "scrapy", "crawl", "tse", *(f"-a{argument}" for argument in arguments)]


def count_pages(out: Path) -> int:
    return sum(name.isdigit() or name.endswith(".html") for *_, names in os.walk(out) for name in names)


def _tse(seed: str, out: Path) -> Cost:
    return measure(tse_crawl(seed, out))


def _textbook(seed: str, out: Path) -> Cost:
    spider = Path(__file__).with_name("textbook.py")
    # Outside the project, so that it gets none of our settings.
    scrapy = ["env", "-C", out, sys.executable, "-m", "scrapy"]
    return measure([*scrapy, "runspider", spider, f"-aseed={seed}", f"-aout={out}"])


def _wget(seed: str, out: Path) -> Cost:
    options = ["--quiet", "--recursive", f"--level={DEPTH}", "--follow-tags=a,area,frame,iframe"]
    return measure([sites.need("wget"), *options, "-P", out, seed], statuses=(0, 8))  # 8: a link is broken.


CRAWLERS: dict[str, Callable[[str, Path], Cost]] = {"TSE": _tse, "textbook": _textbook, "wget": _wget}


@click.command()
@click.argument("manual", type=click.Choice(list(sites.MANUALS)))
@click.option("--runs", default=1, help="Report the median of so many runs.")
@click.option("--only", type=click.Choice(list(CRAWLERS)), multiple=True)
def main(manual: str, runs: int, only: tuple[str, ...]) -> None:
    results: dict[str, list[tuple[Cost, int]]] = {name: [] for name in only or CRAWLERS}
    with sites.serve(sites.manual(manual)) as url:
        for name in [*results] * runs:
            with tempfile.TemporaryDirectory() as out:
                results[name].append((CRAWLERS[name](f"{url}index.html", Path(out)), count_pages(Path(out))))
    medians = {name: sorted(costs)[runs // 2] for name, costs in results.items()}
    first = next(iter(medians.values()))[0]
    print(f"{'Crawler':10}{'Pages':>8}{'Seconds':>9}{'CPU':>8}{'MB':>7}{'Time ratio':>12}")
    for name, (cost, pages) in medians.items():
        figures = f"{cost.seconds:9.1f}{cost.cpu_seconds:8.1f}{cost.megabytes:7.0f}"
        print(f"{name:10}{pages:8,}{figures}{cost.seconds / first.seconds:12.2f}")


if __name__ == "__main__":
    main()
