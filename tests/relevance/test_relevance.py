"""A floor under the ranking as a whole, on a small manual. The queries' answers are model-labelled."""

import re
from pathlib import Path
from statistics import mean

import pytest
from markdown_it import MarkdownIt

from querier.query.options import Options
from querier.ranking.scores import WEIGHTS
from tests.corpus import SITE, engine_for, names

HERE = Path(__file__).parent
JUDGED = [line.split("\t") for line in (HERE / "queries.tsv").read_text().splitlines()]
LEAST_MRR = 0.93


def as_html(markdown):
    body = MarkdownIt().render(markdown)
    body = re.sub(
        r"<h2>(.*)<", lambda found: f"<h2 id={found[1].lower().replace(' ', '-')}>{found[1]}<", body
    )
    return f"<html lang=en><title>{markdown.splitlines()[0].lstrip('# ')}</title>{body}"


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    _, *parts = re.split(r"^=== (.*)\n", (HERE / "site.md").read_text(), flags=re.MULTILINE)
    pages = dict(zip(parts[::2], map(as_html, parts[1::2]), strict=True))
    return engine_for(tmp_path_factory.mktemp("manual"), pages)


def hits(engine, query):
    return engine.search(query, options=Options(match="best")).hits


def mean_reciprocal_rank(engine):
    found = [(names(hits(engine, query)), link.partition("#")[0]) for query, link in JUDGED]
    return mean(1 / (pages.index(right) + 1) if right in pages else 0 for pages, right in found)


def test_relevance_stays_above_its_floor(engine):
    assert mean_reciprocal_rank(engine) >= LEAST_MRR


def test_the_right_page_opens_at_the_right_section(engine):
    for query, link in JUDGED:
        if "#" in link:
            assert SITE + link in [hit.link for hit in hits(engine, query)], query


@pytest.mark.parametrize(
    "flattened",
    [
        dict.fromkeys(WEIGHTS, 1),
        {name: WEIGHTS[name] / 10 for name in sorted(WEIGHTS, key=WEIGHTS.get)[-3:]},
    ],
    ids=["all equal", "the three largest cut tenfold"],
)
def test_relevance_falls_below_the_floor_with_flattened_weights(engine, monkeypatch, flattened):
    for name, weight in flattened.items():
        monkeypatch.setitem(WEIGHTS, name, weight)
    assert mean_reciprocal_rank(engine) < LEAST_MRR
