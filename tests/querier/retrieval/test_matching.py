"""Hits against a brute-force search of random corpora, and against Whoosh's own searcher."""

import random
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import index, query

from querier.local_engine import LocalEngine
from querier.query.options import Options
from tests.corpus import SITE, engine_for, finds, indexed

# No two are forms of one word.
WORDS = ["ant", "antler", "bee", "beech", "cod", "doe", "elk", "fox", "gnu"]


class Case(NamedTuple):
    line: str
    count: object  # From a title and a body to the classic score, or to None if they do not match.
    stock: query.Query


def occurrences(row, words):
    return sum(words[start : start + len(row)] == row for start in range(len(words)))


def phrase(row):
    def count(title, body):
        return occurrences(row, body) if occurrences(row, body) + occurrences(row, title) else None

    kind = query.Phrase if len(row) > 1 else lambda field, row: query.Term(field, row[0])
    line = f'"{" ".join(row)}"' if len(row) > 1 else row[0]
    return Case(line, count, query.Or([kind(field, row) for field in ("title", "body")]))


def prefix(start):
    def count(title, body):
        found = [word.startswith(start) for word in body]
        return sum(found) if any(found) or any(word.startswith(start) for word in title) else None

    return Case(f"{start}*", count, query.Or([query.Prefix(field, start) for field in ("title", "body")]))


def both(one, other):
    def count(*page):
        counts = one.count(*page), other.count(*page)
        return None if None in counts else min(counts)

    return Case(f"({one.line} {other.line})", count, query.And([one.stock, other.stock]))


def either(one, other):
    def count(*page):
        counts = [each for each in (one.count(*page), other.count(*page)) if each is not None]
        return sum(counts) if counts else None

    return Case(f"({one.line} or {other.line})", count, query.Or([one.stock, other.stock]))


def without(one, other):
    def count(*page):
        return one.count(*page) if other.count(*page) is None else None

    # Whoosh's own "and not" can return a page that has the unwanted word, so it is no judge of this.
    return Case(f"({one.line} -{other.line})", count, query.NullQuery)


def cases(*operators):
    leaves = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(phrase)
    leaves |= st.sampled_from(["a", "ant", "bee", "z"]).map(prefix)
    return st.recursive(
        leaves, lambda inner: st.one_of(st.builds(each, inner, inner) for each in operators), max_leaves=5
    )


@pytest.fixture(scope="module", params=[1, 2])
def corpus(request, tmp_path_factory):
    chance = random.Random(request.param)
    pages = [
        ([*chance.choices(WORDS, k=2), f"n{n}"], chance.choices(WORDS, k=chance.randrange(14)))
        for n in range(60)
    ]
    markup = {
        str(n): f"<title>{' '.join(title)}</title>{' '.join(body)}" for n, (title, body) in enumerate(pages)
    }
    folder = indexed(tmp_path_factory.mktemp("corpus"), markup, segment_bytes=10_000)
    with index.open_dir(folder).searcher() as searcher:
        yield pages, LocalEngine(folder), searcher


@settings(derandomize=True, max_examples=150, deadline=None)
@given(case=cases(both, either, without))
def test_hits_and_counts_equal_a_brute_force_search(corpus, case):
    pages, engine, _ = corpus
    scores = {number: case.count(*page) for number, page in enumerate(pages, 1)}
    expected = sorted((-score, number) for number, score in scores.items() if score is not None)
    counted = engine.search(case.line, 100, 0, Options(rank="count"))
    assert [(-hit.score, hit.doc) for hit in counted.hits] == expected
    ranked = engine.search(case.line, limit=100)
    assert ranked.total == len(expected)
    assert sorted(hit.doc for hit in ranked.hits) == sorted(number for _, number in expected)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(case=cases(both, either))
def test_hits_equal_the_stock_searchers(corpus, case):
    _, engine, searcher = corpus
    stock = {hit["url"].removeprefix(SITE) for hit in searcher.search(case.stock, limit=None)}
    assert set(finds(engine, case.line)) == stock


SCRAPS = [
    *WORDS[:3],
    *' ()"-*:._',
    " or ",
    " and ",
    "title:",
    "site:",
    "url:",
    "artist:",
    "C++",
    "中文",
    "->",
    "🚀",
    "lang:",
    "ภาษาไทย",
    "the ",
    "\ud800",
]


@settings(derandomize=True, max_examples=250, deadline=None)
@given(
    line=st.lists(st.sampled_from(SCRAPS) | st.characters(), max_size=14).map("".join),
    match=st.sampled_from(["all", "any", "best"]),
    typing=st.booleans(),
)
def test_any_line_gets_an_answer(corpus, line, match, typing):
    rank = "count" if len(line) % 2 else "relevance"
    options = Options(match=match, typing=typing, rank=rank, explain=True, facets=True)
    answer = corpus[1].search(line, options=options)
    assert len(answer.hits) == min(answer.total, 10)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    pages = {
        "code": "Call django.db.Model.get_absolute_url or readAllBytes with --force and -v in C++ 3.11.2",
        "prose": "<title>The runner</title>She was running to the absolute end, in C, for 11 or 3 days",
        "de": "<html lang=de>Die alten Häuser",
        "en": "<html lang=en>Doctor Hauser",
        "zh": "<html lang=zh>这是数据\n库的索引，用PostgreSQL写",
        "ja": "<html lang=ja><p>東京都</p><p>大学で検索する</p>",
        "http://wiki.docs.test:81/A%20B/c": "elsewhere",
        "http://notdocs.test/": "elsewhere too",
    }
    return engine_for(tmp_path_factory.mktemp("words"), pages)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("get_absolute_url", "code"), ("Model.get_absolute_url", "code"), ("absolute_url", "code"),
        ("absolute", "code prose"), ("url_absolute", ""), ("get_abs*", "code"), ("db.mod*", "code"),
        ("READALLBYTES", "code"), ("bytes", "code"), ("--force", "code"), ("force", "code"), ("-v", "code"),
        ("c++", "code"), ("c", "prose"), ("3.11", "code"), ("11.3", ""),
        ("runs", "prose"), ('"runs"', ""), ('"was running to the"', "prose"), ('"runner she"', ""),
        ("title:runner", "prose"), ("title:running", ""),
        ("haus", "de"), ("hauser", "de en"),
        ("数据库", "zh"), ("索", "ja zh"), ("数据索引", ""), ("postgresql", "zh"),
        ("検索", "ja"), ("都大", ""),
        ("elsewhere site:docs.test", "http://wiki.docs.test:81/A%20B/c"),
        ("elsewhere site:docs.test:82", ""),
        ('url:"a b"', "http://wiki.docs.test:81/A%20B/c"),
        ("elsewhere -site:wiki.docs.test/a", "http://notdocs.test/"),
    ],
)  # fmt: skip
def test_what_a_word_matches(engine, line, expected):
    assert sorted(finds(engine, line)) == expected.split()
