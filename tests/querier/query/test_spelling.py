"""A word is replaced only when it is very likely a typo."""

import pytest

from querier.query.options import Options
from tests.corpus import engine_for, names
from tse_common.index.recipe import Curation

PAGES = {
    "hull": "<title>Hull care</title>Yearly maintenance keeps the core dry, and each curve fair.",
    "upper": "<title>Upper deck</title>The upper deck has a radius of two metres, and a cache of rope.",
    "thanks": "<title>Thanks</title>To Berkoff, who will retry anything, and to the catalogue's printer.",
    "permit": "<title>Permit MRN-4815</title>Granted for the north quay.",
    "torch": "<title>Night kit</title>Bring a flashlight after dusk.",
    "vacuum": "<title>Vacuum</title>It works explicitly, explicitly and only explicitly.",
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    synonyms = [["headlamp", "flashlight"], ["zeppelin", "airship"]]
    return engine_for(tmp_path_factory.mktemp("spelling"), PAGES, curation=Curation(synonyms=synonyms))


def ask(engine, line, **options):
    return engine.search(line, options=Options(match="best", **options))


@pytest.mark.parametrize(
    "line", ["cors", "upsert", "redis cache", "curfew", "carve", "MRN-4817", "retry and backoff", "cat"]
)
@pytest.mark.parametrize("typing", [False, True])
def test_a_real_word_or_a_code_is_left_alone(engine, line, typing):
    assert ask(engine, line, typing=typing).corrected is None


@pytest.mark.parametrize(
    ("line", "suggestion"), [("curse", "curve"), ("MRN-4817", "MRN-4815"), ("qzxv", None)]
)
def test_a_word_that_no_page_has_is_named_and_may_get_a_suggestion(engine, line, suggestion):
    answer = ask(engine, line)
    assert (answer.total, answer.unknown, answer.suggestion) == (0, [line], suggestion)


@pytest.mark.parametrize(
    ("line", "corrected"),
    [
        ("vacume", "vacuum"),
        ("maintenence", "maintenance"),
        ("maintenanc", "maintenance"),
        ("flashlught", "flashlight"),
        ("explicitely", "explicitly"),
        ("Uppre dekc", "Upper deck"),
    ],
)
def test_a_likely_typo_is_replaced(engine, line, corrected):
    assert ask(engine, line).corrected == corrected


@pytest.mark.parametrize("line", ["maintena", "yearly mainte", "maintena "])
def test_a_last_word_that_only_begins_a_word_is_a_prefix(engine, line):
    answer = ask(engine, line)
    assert (names(answer.hits), answer.hits[0].lacks, answer.corrected) == (["hull"], [], None)


@pytest.mark.parametrize("line", ["cat", "maintena qzxv", '"maintena"', "MRN-481"])
def test_no_other_word_is_a_prefix(engine, line):
    assert ask(engine, line).total == 0


@pytest.mark.parametrize(("line", "typing"), [("haedlamp", False), ("headla", False), ("headla", True)])
def test_spelling_knows_the_synonyms(engine, line, typing):
    assert names(ask(engine, line, typing=typing).hits) == ["torch"]


def test_a_synonym_is_offered_only_if_a_page_has_its_group(engine):
    assert engine.completions("headl") == ["headlamp"]
    assert (engine.completions("zepp"), ask(engine, "zepeplin").corrected) == ([], None)
