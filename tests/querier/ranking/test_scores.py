"""Each signal, on pages that no other signal tells apart. The right page comes last, so a tie would fail."""

from math import log

import pytest

from querier.query.options import Options
from querier.ranking.scores import WEIGHTS
from tests.corpus import engine_for, finds, names

FILLER = "and then some more words follow here "
PADDING = FILLER * 300  # What follows it is too late to count in the lead.


def sections(*texts):
    return PADDING + "".join(f"<h2>Part</h2>{text}" for text in texts)


def links(**texts):
    """A page that links to others, each with one text."""
    return " or ".join(f"<a href={target}>{text}</a>" for target, text in texts.items()) + f" {FILLER}"


# For each signal, a query and pages. Without the signal, `a` ties with `right` or beats it.
SIGNALS = {
    "page": ("tide", {"a": sections("tide", "x " * 300), "right": sections("tide", "x")}),
    "section": ("tide", {"a": sections("x tide x x x x x", "y"), "right": sections("x tide", "y y y y y y")}),
    "further sections": (
        "tide",
        {
            "a": sections("tide tide", "tide tide " + "x " * 400, "y y"),
            "right": sections("tide tide", "tide tide", "y y " + "x " * 400),
        },
    ),
    "passage": (
        "tide moon",
        {"a": sections("tide " + "x " * 30 + "moon"), "right": sections("tide x moon " + "x " * 29)},
    ),
    "nearness": (
        "tide table",
        {"a": sections("tide one table two"), "right": sections("tide table one two")},
    ),
    "lead": ("tide", {"a": FILLER * 20 + "tide", "right": "tide " + FILLER * 20}),
    "title": (
        "tide",
        {"a": "<title>Tide charts of the sea</title>a b", "right": "<title>Tide charts</title>a c"},
    ),
    "heading": (
        "tide",
        {"a": sections("x") + "<h2>Sea</h2>tide", "right": sections("x") + "<h2>Tide</h2>sea"},
    ),
    "trail": (
        "tide charts",
        {
            "a": "<title>Tide</title>" + sections("x") + "<h2>Old sea charts</h2>one",
            "right": "<title>Tide</title>" + sections("x") + "<h2>Sea charts</h2>old two",
        },
    ),
    "name": (
        "neap",
        {"a": sections("<li>neap <code>weak</code>"), "right": sections("<li><code>neap</code> wan")},
    ),
    "link label": (
        "tide",
        {
            "a": "tide one",
            "right": "tide two",
            "first": links(a="tide sea", right="tide"),
            "second": links(a="sand", right="sea sand"),
        },
    ),
    "links": (
        "tide",
        {
            "a": "tide one",
            "right": "tide two",
            "first": links(a="tide sea", right="tide sea"),
            "second": links(a="wet sand", right="tide sand"),
        },
    ),
    "inlinks": ("tide", {"a": "tide one", "right": "tide two", "from": links(a="sea", right="the wet sea")}),
    "pagerank": (
        "tide",
        {
            "a": "tide one",
            "right": "tide two",
            "first": links(a="sea", elsewhere="sand"),
            "second": links(right="sea"),
            "elsewhere": "sand",
        },
    ),
}
RULES = {
    "exact form": ("run", {"a": "they runs home", "right": "they run home"}),
    "identifier": ("max_size", {"a": "max size one", "right": "max_size two"}),
    "typed accent": ("cô", {"a": "một cố gái", "right": "một cô gái"}),
    "filler in capitals": (
        "what IS NULL in a query",
        {"a": "null in query one", "right": "is null query two", "other": "sea"},
    ),
    "title less the site's name": (
        "the tides",
        {
            "a": "<h1>Tides</h1>" + "the tides " * 9,
            "right": "<title>2.1. The tides | Sea guide</title>" + FILLER,
        },
    ),
    "whole title": (
        "Tides (2024)",
        {
            "a": "<title>Tides 2024 tides</title><h1>Tides 2024</h1>" + "tides 2024 " * 9,
            "from": "see <a href=a>tides 2024</a>",
            "right": "<title>Tides (2024)</title>" + FILLER * 30,
        },
    ),
}


@pytest.mark.parametrize("signal", WEIGHTS)
def test_a_signal_alone_puts_the_right_page_first(tmp_path, monkeypatch, signal):
    line, pages = SIGNALS[signal]
    engine = engine_for(tmp_path, pages)
    if signal == "trail":  # It ends in a heading, which would tell the pages apart too.
        monkeypatch.setitem(WEIGHTS, "heading", 0)
    assert finds(engine, line)[0] == "right"
    monkeypatch.setitem(WEIGHTS, signal, 0)
    scores = dict(zip(names(hits := engine.search(line).hits), (hit.score for hit in hits), strict=True))
    assert scores["a"] >= scores["right"] - 0.001


@pytest.mark.parametrize("rule", RULES)
def test_the_right_page_comes_first(tmp_path, rule):
    line, pages = RULES[rule]
    assert finds(engine_for(tmp_path, pages), line, match="best")[0] == "right"


def test_while_typing_a_name_that_is_the_whole_word_beats_one_that_only_begins_with_it(tmp_path):
    pages = {f"m{number}": f"a mode of travel n{number}" for number in range(6)}
    pages |= {
        "a": "<dfn>mode</dfn> " + "my mod " * 9,
        "right": sections("<dfn>mod</dfn> gives the remainder"),
    }
    assert finds(engine_for(tmp_path, pages), "mod", match="best", typing=True)[0] == "right"


def test_the_page_signal_is_bm25_and_the_shares_add_up(tmp_path):
    engine = engine_for(tmp_path, {"a": "tide tide sea", "b": "sea", "c": "sea sand sand sand sand"})
    (hit,) = engine.search("tide", options=Options(explain=True)).hits
    rarity, length_against_average = log(1 + 2.5 / 1.5), 3 / 3
    bm25 = rarity * 2 * 2.2 / (2 + 1.2 * (0.5 + 0.5 * length_against_average))
    assert hit.explain["page"] == pytest.approx(WEIGHTS["page"] * bm25, abs=1e-4)
    assert hit.explain.keys() == WEIGHTS.keys()
    for hit in engine.search("tide sand", options=Options(match="best", explain=True)).hits:
        assert hit.explain["missing words"] < 0
        assert sum(hit.explain.values()) == pytest.approx(hit.score, abs=1e-3)


def test_the_text_of_a_link_ranks_its_target_but_does_not_match_it(tmp_path):
    assert finds(engine_for(tmp_path, {"a": "see <a href=b>tide</a>", "b": "sea"}), "tide") == ["a"]


def test_pages_of_results_join_up_and_ties_go_by_number(tmp_path):
    engine = engine_for(tmp_path, {f"p{n}": f"{'tide ' * (n % 3 + 1)} w{n}" for n in range(700)})
    everything = engine.search("tide", limit=700).hits
    assert [(-hit.score, hit.doc) for hit in everything] == sorted(
        (-hit.score, hit.doc) for hit in everything
    )
    pages = [names(engine.search("tide", 100, offset).hits) for offset in range(0, 800, 100)]
    assert [name for page in pages for name in page] == names(everything)
