"""The Python API for searching, and what the package exposes."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import pytest

import tse
from indexer.cli import build_and_report
from tests.corpus import PROJECT, SITE, indexed
from tests.servers import page

PAGES = {
    "kiln": page(
        '<h2 id="fire">Firing</h2><p>Heat the kiln.</p><h2 id="cool">Cooling</h2><p>Wait.</p>', title="Kiln"
    ),
    "clay": page("<p>Wedge the clay before it goes in the kiln.</p>", title="Clay"),
}

RESULTS = [tse.Answer, tse.Hit, tse.Section, tse.Page, tse.Heading]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with tse.open_index(indexed(tmp_path_factory.mktemp("api"), PAGES)) as opened:
        yield opened


def test_a_question_with_a_typo_leads_to_a_section_and_its_text(index):
    answer = index.search("how do I heat the klin")
    assert (answer.corrected, answer.total) == ("how do I heat the kiln", 2)
    hit = answer.hits[0]
    assert (hit.title, hit.link, hit.heading, hit.type) == ("Kiln", SITE + "kiln#fire", "Firing", "html")
    assert "Heat" in index.page(hit.link).text
    assert "Wait" not in index.page(hit.link).text
    assert "Wait" in index.page(hit.url).text


def test_a_page_is_found_by_its_address_as_a_person_writes_it(tmp_path):
    with tse.open_index(indexed(tmp_path, {"caf%C3%A9%20menu": page("Soup.")})) as index:
        assert index.page(f" {SITE.upper()}café menu\n").text == "Soup."


def test_the_options_reach_the_engine(index):
    assert index.search("heat clay", match="all").total == 0
    assert index.search("wed", typing=True).hits[0].title == "Clay"
    assert index.search("kiln", filters="site=elsewhere.test").total == 0
    assert index.search("wedge", facets=True).facets["site"] == {"docs.test": 1}
    assert index.facets()["site"] == {"docs.test": 2}
    assert [hit.title for hit in index.search("kiln", limit=1, offset=1).hits] == ["Clay"]


def test_documents_are_pages(index):
    assert len(index) == 2
    assert {each.url: each.text for each in index.documents()} == {
        SITE + name: index.page(SITE + name).text for name in PAGES
    }


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda index: index.search("a", match="most"), "match must be one of"),
        (lambda index: index.search("a", sort="size"), "sort must be one of"),
        (lambda index: index.search("a", offset=-1), "0 or more"),
        (lambda index: index.search("a", filters=["colour=red"]), "colour"),
        (lambda index: index.search("a " * 100_000), "limit|long|at most"),
        (lambda index: index.page(SITE + "absent"), "no page"),
        (lambda index: tse.open_index("absent.index"), "absent.index"),
    ],
)
def test_a_failure_is_a_tse_error(index, call, cause):
    with pytest.raises(tse.TseError, match=cause):
        call(index)


def test_an_index_follows_rebuilds_until_it_is_closed(tmp_path, monkeypatch):
    indexed(tmp_path, PAGES)
    monkeypatch.chdir(tmp_path)
    with tse.open_index("index") as index, ThreadPoolExecutor(4) as threads:
        monkeypatch.chdir(PROJECT)
        (tmp_path / "pages/3").write_text(f"{SITE}glaze\n1\n{page('glaze for the kiln')}")
        build_and_report(tmp_path / "pages", tmp_path / "index")
        assert list(threads.map(lambda _: index.search("kiln").total, range(8))) == [3] * 8
    with pytest.raises(tse.TseError, match="closed"):
        index.search("kiln")


def test_results_hold_only_public_classes(index):
    def classes(value):
        parts = (
            [*value.values()] if isinstance(value, dict) else value if type(value) in (list, tuple) else []
        )
        parts = [*vars(value).values()] if hasattr(value, "__dict__") else parts
        return {type(value)}.union(*map(classes, parts))

    found = classes([index.search("kiln", facets=True), index.page(SITE + "kiln"), *index.documents()])
    assert {each for each in found if each.__module__ != "builtins"} <= set(RESULTS)


def test_the_manual_names_the_whole_api():
    manual = set(re.findall(r"\w+", (PROJECT / "docs/python.md").read_text()))
    methods = [name for name in vars(tse.Index) if not name.startswith("_")]
    attributes = [field.name for each in RESULTS for field in fields(each)]
    assert {*tse.__all__, *methods, *attributes} <= manual


def test_importing_the_package_loads_no_library():
    program = "import sys; before = set(sys.modules); import tse; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=PROJECT, text=True).split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"tse", "tse_common"}
