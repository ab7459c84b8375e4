"""Search by meaning, with the real model."""

import json
import os

import pytest

from querier.local_engine import LocalEngine
from querier.query.options import Options
from tests.corpus import SITE, finds, indexed, run
from tests.models import real_meaning
from tests.servers import page
from tse_common.readers import ANONYMOUS

pytestmark = pytest.mark.slow

FILLER = "<p>The office has desks, lamps and a printer on each floor.</p>" * 12
PAGES = {
    "leave": page("Ask your manager for vacation two weeks ahead. Holidays are paid.", title="Leave"),
    "pay": page("Salaries go out on the 25th of each month.", title="Payroll"),
    "parking": page("Cars may be left in the garage under the building.", title="Parking"),
    "handbook": page(
        f"{FILLER}<h2 id=health>Health</h2>"
        "<p>If you are ill, stay in bed and phone a doctor about a fever.</p>",
        title="Handbook",
    ),
    "function": page("Call get_row() to read a row.", title="Reference"),
    "german": '<html lang="de"><title>Urlaub</title><p>Beantrage deinen Urlaub zwei Wochen vorher.',
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return indexed(tmp_path_factory.mktemp("meaning"), PAGES, meaning=real_meaning())


@pytest.fixture(scope="module")
def engine(index):
    return LocalEngine(index)


def best(engine, query, **options):
    return engine.search(query, options=Options(match="best", **options))


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("taking time off work", "leave"),
        ("when are wages transferred", "pay"),
        ("where to put an automobile", "parking"),
    ],
)
def test_a_page_is_found_in_other_words(engine, query, path):
    assert finds(engine, query, match="best")[0] == path
    assert finds(engine, query, match="all") == []


def test_a_hit_by_meaning_alone_says_so_and_shows_its_passage(engine):
    hit = best(engine, "feeling sick, influenza symptoms").hits[0]
    assert (hit.by_meaning, hit.link) == (True, SITE + "handbook#health")
    assert hit.snippet.startswith("If you are ill")
    assert not best(engine, "vacation").hits[0].by_meaning


def test_an_identifier_finds_its_own_page_first(engine):
    assert finds(engine, "get_row", match="best")[0] == "function"


@pytest.mark.parametrize(
    "query", ["qzxv jkwq", "asdfgh", "xkcdq vbnm zzqp wrtx", "the migration of arctic terns"]
)
def test_nonsense_and_other_subjects_find_nothing(engine, query):
    assert best(engine, query).total == 0


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("taking time off work -manager", {}),
        ('taking time off work "each month"', {}),
        ("taking time off work url:parking", {}),
        ("taking time off work", {"filters": ["lang=de"]}),
    ],
)
def test_what_binds_still_binds(engine, query, options):
    assert "leave" not in finds(engine, query, match="best", **options)


def test_a_reader_gets_by_meaning_what_an_index_of_only_their_pages_gives(tmp_path):
    recipe = {"meaning": real_meaning(), "readers": {"leave|handbook": ["hr"]}}
    engine = LocalEngine(indexed(tmp_path / "whole", PAGES, **recipe)).for_reader(ANONYMOUS)
    expected = LocalEngine(indexed(tmp_path / "own", PAGES | {"leave": "", "handbook": ""}, **recipe))
    queries = ["taking time off work", "when are wages transferred", "feeling sick", "money for a car"]
    found = [[finds(each, query, match="best") for query in queries] for each in (engine, expected)]
    assert found[0] == found[1] and any(found[0])


def test_a_facet_counts_the_hits_by_meaning_that_a_click_gives(engine):
    counts = best(engine, "Urlaub wages", facets=True).facets["lang"]
    assert counts == {
        tag: best(engine, "Urlaub wages", filters=[f"lang={tag}"]).total for tag in ("en", "de")
    }


def test_a_page_in_another_language_is_found_by_its_words_alone(engine):
    (hit,) = best(engine, "Urlaub", explain=True).hits
    assert not hit.explain.get("meaning")


def test_the_share_of_meaning_is_explained_and_is_larger_for_a_sentence(engine):
    def share(query):
        hit = best(engine, query, explain=True).hits[0]
        assert sum(hit.explain.values()) == pytest.approx(hit.score, abs=0.01)
        return hit.explain["meaning"] / hit.score

    assert 0 < share("vacation") < share("how do I ask for vacation")


def test_without_the_model_a_search_uses_words_and_says_so_once(index, tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = run("tse", "query", index, "--json", "--match", "best", stdin="vacation\nautomobile", env=offline)
    assert [json.loads(line)["total"] for line in done.stdout.splitlines()] == [1, 0]
    assert done.stderr.count("by words alone") == 1
    assert "hf download" in done.stderr
