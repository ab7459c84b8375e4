"""How long `--match best` and `--typing` take, against `--match all` in the same run, and for a reader.

python -m benchmarks.answers [MANUAL | INDEX]

A query is one to three words that stand together on a page. For `--typing` its last word is cut to two to
four letters. The reader lacks a tenth of the pages. Each round asks the same queries, so the engine's caches
are warm.
"""

import random
import re
import statistics
import sys
import time
from functools import partial

from benchmarks.mistyped import opened
from benchmarks.support.measure import alternate, print_table, ratio, spread
from querier.local_engine import LocalEngine
from querier.query.options import Options
from tse_common.readers import ANONYMOUS

QUERIES = 300
RUNS = 5


def sample_queries(engine: LocalEngine, chance: random.Random) -> list[str]:
    share = min(1, 2 * QUERIES / len(engine))
    texts = [document["text"] for document in engine.documents() if chance.random() < share]
    pages = [words for text in texts if (words := re.findall(r"\w+", text.lower()))]
    queries = []
    for words in chance.choices(pages, k=QUERIES):
        start = chance.randrange(len(words))
        queries.append(" ".join(words[start : start + chance.randint(1, 3)]))
    return queries


def half_typed(query: str, chance: random.Random) -> str:
    earlier, space, last = query.rpartition(" ")
    return earlier + space + last[: chance.randint(2, 4)]


def centiles(engine: LocalEngine, queries: list[str], options: Options) -> tuple[float, float]:
    """The p50 and p95, in milliseconds."""
    times = []
    for query in queries:
        started = time.perf_counter()
        engine.search(query, 10, 0, options)
        times.append(1000 * (time.perf_counter() - started))
    cuts = statistics.quantiles(times, n=100)
    return cuts[49], cuts[94]


def main(site: str = "jdk") -> None:
    chance = random.Random(0)
    with opened(site) as engine:
        queries = sample_queries(engine, chance)
        unfinished = [half_typed(query, chance) for query in queries]
        urls = [document["url"] for document in engine.documents()]
        readers = engine.for_reader(ANONYMOUS, chance.sample(urls, len(urls) // 10))
        modes = {
            "`all`": partial(centiles, engine, queries, Options(match="all")),
            "`best`": partial(centiles, engine, queries, Options(match="best")),
            "`best --typing`": partial(centiles, engine, unfinished, Options(match="best", typing=True)),
            "`all`, a reader": partial(centiles, readers, queries, Options(match="all")),
            "`best`, a reader": partial(centiles, readers, queries, Options(match="best")),
        }
        alternate(modes, 1)  # Warms the page cache.
        runs = alternate(modes, RUNS)
    all_p50, all_p95 = zip(*runs["`all`"], strict=True)
    rows = []
    for mode, results in runs.items():
        p50, p95 = zip(*results, strict=True)
        rows.append([mode, spread(p50, " ms"), ratio(p50, all_p50), spread(p95, " ms"), ratio(p95, all_p95)])
    print_table(["Mode", "p50", "Against `all`", "p95", "Against `all`"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
