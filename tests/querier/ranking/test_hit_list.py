"""The owner's synonyms, pins and boosts, and how filters, facets and dates shape the hits."""

from itertools import product

import pytest

from querier.query.options import Options
from querier.query.parser import QueryError
from querier.retrieval import lookup
from tests.corpus import SITE, engine_for, finds, names
from tse_common.errors import TseError
from tse_common.index.recipe import Curation


def dated(day, text):
    return f'<meta property="article:published_time" content="{day}">{text}'


PAGES = {
    "vests": "<title>Safety</title>Wear a buoyancy aid.",
    "shop": "<title>Shop</title>We sell a PFD, and an aid to buoyancy.",
    "dinghies": "Dinghies for hire.",
    "fees": "<h1>Money</h1>Pay at the office.<h2 id=rates>Rates</h2>Ten a night.",
    "news/berths": dated("2021-03-01", "<title>Berths</title>New berths are open."),
    "news/later": dated("2023-07-09", "More berths next year, we hope."),
    "plan": "A plan of the berths, with their depths at low water and the way to each of them.",
    "de": "<html lang=de>Die berths sind frei.",
}
CURATION = Curation(
    synonyms=[["pfd", "buoyancy aid"], ["tender", "dinghy"]],
    pins={"Berths": [SITE + "fees#rates", SITE + "gone", SITE + "plan"]},
    boosts={"/news/": 0.01},
)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return engine_for(tmp_path_factory.mktemp("curated"), PAGES, curation=CURATION)


def best(engine, line, **options):
    return engine.search(line, 100, 0, Options(match="best", **options))


def test_synonyms_are_words_in_any_form_or_phrases(engine):
    assert sorted(names(best(engine, "pfd").hits)) == ["shop", "vests"]
    assert [hit.lacks for hit in best(engine, "sell buoyancy aids").hits] == [[], ["sell"]]
    assert names(best(engine, "tenders and hire").hits) == ["dinghies"]
    assert (finds(engine, "pfd"), names(best(engine, '"pfd"').hits)) == (["shop"], ["shop"])


@pytest.mark.parametrize("line", ["berths", "the BERTHS", "bertsh"])
def test_pins_come_first_and_say_so(engine, line):
    hits = best(engine, line).hits
    assert [hit.link for hit in hits if hit.pinned] == [hit.link for hit in hits[:2]]
    assert [hit.link for hit in hits[:2]] == [SITE + "fees#rates", SITE + "plan"]


def test_a_pin_yields_to_what_binds_and_applies_only_under_best(engine):
    assert names(best(engine, "berths", filters=["lang=de"]).hits) == ["de"]
    assert "fees" not in names(best(engine, "berths -office").hits)
    assert "fees" not in finds(engine, "berths")


def test_a_boost_multiplies_a_score(engine):
    assert finds(engine, "berths")[0] == "news/berths"
    assert names(best(engine, "berths").hits)[-2:] == ["news/berths", "news/later"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"synonyms": [["alone"]]}, "two or more"),
        ({"pins": {"?": []}}, "no word"),
        ({"boosts": {"(": 2}}, "regular expression"),
        ({"boosts": {"a": 0}}, "above 0"),
    ],
)
def test_an_entry_that_could_never_apply_is_refused(entry, cause):
    with pytest.raises(TseError, match=cause):
        Curation(**entry)


def test_filters_facets_and_dates(engine):
    assert finds(engine, "berths", sort="date")[:2] == ["news/later", "news/berths"]
    assert finds(engine, "", filters=["after=2022"]) == ["news/later"]
    answer = engine.search("berths", options=Options(filters=["lang=de"], facets=True))
    assert (answer.total, answer.facets["lang"]["de"], answer.facets["type"]) == (1, 1, {"html": 1})
    with pytest.raises(QueryError, match="no filter 'colour'"):
        finds(engine, "berths", filters=["colour=red"])


def test_a_query_past_its_budget_is_refused_and_the_next_is_answered(engine, monkeypatch):
    monkeypatch.setattr(lookup, "BASE_BUDGET", 200_000)
    with pytest.raises(QueryError, match="too much work"):
        engine.search(" or ".join(f"url:{n}" for n in range(120)))
    assert engine.search("hire").total == 1


@pytest.mark.parametrize("match", ["all", "any", "best"])
def test_a_query_of_hundreds_of_words_is_answered(tmp_path, match):
    words = ["".join(letters) for letters in product("bdfgklm", "aeiou", "nprstvz", "ao")][:400]
    pages = {f"p{n}": " ".join(words[n::8]) for n in range(8)}
    misspelt = [word + "x" for word in words[:4]]
    answer = engine_for(tmp_path, pages).search(" ".join(words + misspelt), options=Options(match=match))
    assert len(answer.hits or answer.near) >= 5
