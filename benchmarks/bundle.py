"""Search on a static host: a bundle beside Pagefind, in Chromium.

python -m benchmarks.bundle postgres --runs 3

The queries are made from the manual's titles: as they are, with a typo, and half typed. Bytes are those of a
first answer of ten hits with snippets, from an empty cache, with text gzipped as a host would send it.
"""

import gzip
import os
import random
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean, median, quantiles
from urllib.parse import urlsplit

import click
from pagefind_bin import get_executable
from playwright.sync_api import Browser, sync_playwright

from benchmarks.mistyped import Judged, mean_reciprocal_rank, titles_of, typing_queries, typo_queries
from benchmarks.support import sites
from benchmarks.support.measure import Cost, alternate, measure, print_table, ratio, spread
from querier.local_engine import LocalEngine
from querier.query.options import Options

FIRST_VISITS = 20
TEXT_SUFFIXES = (".js", ".json")
# Each takes a query and whether it is half typed, and gives the URLs of the hits and the milliseconds.
SEARCHES = {
    "TSE": """async ([query, typing]) => {
        window.index ??= await (await import("/tse/search.js")).open();
        const started = performance.now();
        const { hits } = await index.search(query, { typing });
        return [hits.map((hit) => hit.url), performance.now() - started];
    }""",
    "Pagefind": """async ([query]) => {
        window.index ??= await import("/pagefind/pagefind.js");
        const started = performance.now();
        const { results } = await index.search(query);
        const hits = await Promise.all(results.slice(0, 10).map((result) => result.data()));
        return [hits.map((hit) => hit.url), performance.now() - started];
    }""",
}

Search = Callable[[str, bool], tuple[list[str], float]]


class _Host(ThreadingHTTPServer):
    """Serves a folder, and lists the size of each file that it has sent."""

    request_queue_size = 128

    def __init__(self, folder: Path) -> None:
        self.sent: list[int] = []
        sent = self.sent

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_: object) -> None:
                if (path := Path(self.translate_path(self.path))).is_file():
                    content = path.read_bytes()
                    sent.append(len(gzip.compress(content) if path.suffix in TEXT_SUFFIXES else content))

        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @contextmanager
    def visit(self, browser: Browser, engine: str) -> Iterator[Search]:
        """A tab with an empty cache."""
        with browser.new_context() as context:
            tab = context.new_page()
            tab.goto(f"http://127.0.0.1:{self.server_port}/blank.txt")
            self.sent.clear()
            yield lambda query, typing: tab.evaluate(SEARCHES[engine], [query, typing])


def _builds(site: Path, cache: Path, runs: int) -> None:
    pages = sorted(site.rglob("*.html"))
    edited = pages[len(pages) // 2]
    command = [sys.executable, "-m", "tse", "bundle", site]

    def first() -> Cost:
        for folder in (site / "tse", cache):
            shutil.rmtree(folder, ignore_errors=True)
        return measure(command)

    def after_edit() -> Cost:
        edited.write_bytes(edited.read_bytes().replace(b"</p>", b" One more sentence.</p>", 1))
        return measure(command)

    def pagefind() -> Cost:
        shutil.rmtree(site / "pagefind", ignore_errors=True)
        return measure([get_executable(), "--site", site, "--force-language", "en"])

    first()  # This compiles the modules.
    costs = alternate({"TSE": first, "TSE, after an edit": after_edit, "Pagefind": pagefind}, runs)
    rows = [
        [
            name,
            spread(cost.seconds for cost in own),
            spread(cost.cpu_seconds for cost in own),
            ratio((cost.seconds for cost in costs["Pagefind"]), (cost.seconds for cost in own), 2),
        ]
        for name, own in costs.items()
    ]
    print_table(["Folder to bundle", "Seconds", "CPU seconds", "Speed"], rows)
    before = set((site / "tse").rglob("*.*"))
    after_edit()
    after = set((site / "tse").rglob("*.*"))
    print(f"\nThe bundle has {len(after):,} files, and an edit replaces {len(after - before)}.\n")


def _answers(host: _Host, browser: Browser, engine: str, judged: list[Judged], typing: bool) -> list[str]:
    with host.visit(browser, engine) as search:
        ranks = []
        for query, right in judged:
            paths = [urlsplit(url).path for url in right]
            found = [urlsplit(url).path for url in search(query, typing)[0]]
            ranks.append(next((1 / rank for rank, path in enumerate(found, 1) if path in paths), 0))
        # Each is asked twice, so that all its pieces are there.
        times = [[search(query, typing)[1] for _ in range(2)][1] for query, _ in judged]
    sizes = []
    for query, _ in judged[:FIRST_VISITS]:
        with host.visit(browser, engine) as search:
            search(query, typing)
            sizes.append(sum(host.sent) / 1000)
    p95 = quantiles(times, n=20)[-1]
    return [f"{mean(ranks):.3f}", f"{median(sizes):,.0f}", f"{median(times):.1f}", f"{p95:.1f}"]


@click.command()
@click.argument("manual", type=click.Choice(list(sites.MANUALS)))
@click.option("--runs", default=3, type=click.IntRange(1), help="Of each build.")
@click.option("--queries", default=150, type=click.IntRange(2), help="Of each kind.")
def main(manual: str, runs: int, queries: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site, cache = Path(scratch, "site"), Path(scratch, "cache")
        shutil.copytree(sites.manual(manual), site, ignore_dangling_symlinks=True, symlinks=True)
        (site / "blank.txt").write_text("A page to search from.")
        os.environ["XDG_CACHE_HOME"] = str(cache)
        _builds(site, cache, runs)

        browser = playwright.chromium.launch(executable_path=sites.need("chromium"))
        rows = []
        with closing(LocalEngine(next(cache.glob("tse/bundles/*/index")))) as python, _Host(site) as host:
            titles, chance = titles_of(python), random.Random(0)
            kinds = {
                "Titles": list(map(Judged._make, titles.items())),
                "Typos": list(typo_queries(titles, chance)),
                "Half typed": list(typing_queries(titles, chance)),
            }
            for kind, made in kinds.items():
                judged, typing = chance.sample(made, min(len(made), queries)), kind == "Half typed"
                on_server = mean_reciprocal_rank(python, judged, Options(match="best", typing=typing))
                rows.append([kind, "Python", f"{on_server:.3f}", "", "", ""])
                rows += [[kind, name, *_answers(host, browser, name, judged, typing)] for name in SEARCHES]
            host.shutdown()
        print_table(["Queries", "Engine", "MRR@10", "KB for a first answer", "Warm p50, ms", "p95"], rows)


if __name__ == "__main__":
    main()
