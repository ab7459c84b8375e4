"""How often the right page comes first, beside stock Whoosh, tantivy and SQLite FTS5.

python -m benchmarks.relevance [--signals | --modes] [MANUAL | FOLDER ...]

A manual is asked the entries of its own index, whose pages are left out of the corpus, and scored by
MRR@10, with TSE under `best`. A folder holds a judged collection, scored by nDCG@10 with any word matching:
queries.tsv (id, text), qrels.tsv (query, document, grade) and docs.jsonl (id, title, text). One without
docs.jsonl is about the manual that starts its name, as in jdk-questions.

With --signals, TSE runs alone, without each of its signals in turn. With --modes, it runs alone under each
--match, scored by MRR@10, and with --typing if the folder's name ends in -typing.
"""

import json
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from html import escape
from math import log2
from pathlib import Path
from statistics import mean
from typing import NamedTuple, get_args
from unittest.mock import patch

from benchmarks.support import peers
from benchmarks.support.judgments import read_judgments
from benchmarks.support.measure import print_table
from benchmarks.support.sites import manual
from querier.engine import Engine
from querier.local_engine import LocalEngine
from querier.query.options import Match, Options
from querier.ranking.scores import WEIGHTS

MOST_QUERIES = 600
# The page that the queries come from, and the pages that would give the answers away.
INDEXES = {
    "postgres": ("bookindex.html", ["bookindex.html"]),
    "django": ("genindex.html", ["genindex*.html", "py-modindex.html", "search.html"]),
    "python": ("genindex-all.html", ["genindex*.html", "py-modindex.html", "search.html"]),
    "octave": ("Concept-Index.html", ["*-Index.html"]),
    "sqlite": ("keyword_index.html", ["keyword_index.html", "doc_*.html"]),
}


class Collection(NamedTuple):
    pages: Iterator[tuple[str, bytes]]
    judged: list[tuple[str, dict[str, int]]]  # Each query, and the grade of each right page.
    questions: bool


def pages_of(name: str) -> Iterator[tuple[str, bytes]]:
    """A manual's pages, less those of its own index."""
    root = manual(name)
    patterns = INDEXES[name][1] if name in INDEXES else []
    left_out = {path for pattern in patterns for path in root.glob(pattern)}
    paths = sorted(set(root.rglob("*.html")) - left_out)
    return ((str(path.relative_to(root)), path.read_bytes()) for path in paths if path.exists())


def from_manual(name: str) -> Collection:
    judged = sorted(read_judgments(manual(name) / INDEXES[name][0]).items())
    sample = random.Random(0).sample(judged, min(len(judged), MOST_QUERIES))
    return Collection(
        pages_of(name), [(query, dict.fromkeys(right, 1)) for query, right in sample], questions=False
    )


def from_folder(folder: Path) -> Collection:
    def rows(name: str) -> list[list[str]]:
        return [line.split("\t") for line in (folder / name).read_text().splitlines()]

    grades: dict[str, dict[str, int]] = defaultdict(dict)
    for query, document, grade in rows("qrels.tsv"):
        grades[query][document] = int(grade)
    judged = [(text, grades[key]) for key, text in rows("queries.tsv") if key in grades]
    if not (folder / "docs.jsonl").exists():
        return Collection(pages_of(folder.name.partition("-")[0]), judged, questions=True)
    documents = map(json.loads, filter(None, (folder / "docs.jsonl").read_text().split("\n")))
    return Collection(
        ((str(document["id"]), _as_html(document)) for document in documents), judged, questions=True
    )


def _as_html(document: dict[str, str]) -> bytes:
    head = f"<html lang={document.get('lang', 'en')}><meta charset=utf-8>"
    return f"{head}<title>{escape(document['title'])}</title><p>{escape(document['text'])}".encode()


def quality(collection: Collection, rankings: list[list[str]]) -> str:
    scores, plain = [], []
    for (query, grades), urls in zip(collection.judged, rankings, strict=True):
        gains = [grades.get(url.split("/", 3)[3], 0) for url in urls]
        if collection.questions:
            scores.append(_discounted(gains) / _discounted(sorted(grades.values(), reverse=True)[:10]))
        else:
            scores.append(max(bool(gain) / rank for rank, gain in enumerate([*gains, 0], 1)))
            if all(word.isalpha() and (word.islower() or word.istitle()) for word in query.split()):
                plain.append(scores[-1])
    return f"{mean(scores):.3f}" + (f" ({mean(plain):.3f})" if plain else "")


def _discounted(gains: list[int]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains, 1))


def tse_rankings(
    collection: Collection, engine: Engine, match: Match | None, typing: bool = False
) -> list[list[str]]:
    """By default under `best`, which people get, or with any word matching where the peers match so."""
    options = Options(match=match or ("any" if collection.questions else "best"), typing=typing)
    return [[hit.url for hit in engine.search(query, 10, 0, options).hits] for query, _ in collection.judged]


def beside_peers(collection: Collection, pages: Path, engine: Engine) -> Iterator[str]:
    yield quality(collection, tse_rankings(collection, engine, None))
    queries = [query for query, _ in collection.judged]
    for peer in list(peers.ENGINES)[1:]:
        peers.build(peer, pages, pages.with_name(peer))
        replies, _ = peers.answer(peer, pages.with_name(peer), queries, collection.questions)
        yield quality(collection, [reply.urls for reply in replies])


def without_each_signal(collection: Collection, engine: Engine) -> Iterator[str]:
    for change in ({}, *({signal: 0} for signal in WEIGHTS)):
        with patch.dict(WEIGHTS, change):
            yield quality(collection, tse_rankings(collection, engine, None))


def under_each_mode(collection: Collection, engine: Engine, typing: bool) -> Iterator[str]:
    for match in get_args(Match):
        rankings = tse_rankings(collection, engine, match, typing and match == "best")
        yield quality(collection._replace(questions=False), rankings)


def row(name: str, flags: Sequence[str]) -> list[str]:
    collection = from_manual(name) if name in INDEXES else from_folder(Path(name))
    with tempfile.TemporaryDirectory() as scratch:
        pages = peers.write_pages(Path(scratch, "pages"), collection.pages)
        peers.build("TSE", pages, pages.with_name("TSE"))
        with closing(LocalEngine(pages.with_name("TSE"))) as engine:
            if "--modes" in flags:
                cells = under_each_mode(collection, engine, typing=Path(name).name.endswith("-typing"))
            elif "--signals" in flags:
                cells = without_each_signal(collection, engine)
            else:
                cells = beside_peers(collection, pages, engine)
            return [Path(name).name, *cells]


def main(*arguments: str) -> None:
    flags = [argument for argument in arguments if argument.startswith("--")]
    names = [argument for argument in arguments if argument not in flags] or list(INDEXES)
    columns = list(peers.ENGINES)
    if "--modes" in flags:
        columns = list(get_args(Match))
    elif "--signals" in flags:
        columns = ["all", *(f"no {signal}" for signal in WEIGHTS)]
    print_table(["Collection", *columns], (row(name, flags) for name in names))
    print("\nIn brackets: the queries of plain words alone.")


if __name__ == "__main__":
    main(*sys.argv[1:])
