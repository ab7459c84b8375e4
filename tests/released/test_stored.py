"""What users stored with a release opens whole."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests import opensearch
from tests.commands import tse
from tests.corpus import run
from tests.models import real_meaning
from tests.released.record import MEANING_QUERIES, PROJECT_QUERIES, QUERIES, send
from tests.servers import Website, page
from tests.web import serving
from tse_common.pages import page_numbers, read_page


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def fields_of(recorded, current):
    """`current`, less the fields that were added since `recorded`."""
    if isinstance(recorded, dict):
        return {name: fields_of(value, current[name]) for name, value in recorded.items()}
    if isinstance(recorded, list) and any(isinstance(each, dict) for each in recorded):
        return [fields_of(*pair) for pair in zip(recorded, current, strict=True)]
    return current


def essence(answer):
    """What a better ranking or a better snippet must not change."""
    hits, near = (
        sorted((hit["doc"], hit["url"], hit["title"]) for hit in answer[name]) for name in ("hits", "near")
    )
    return answer["query"], answer["total"], answer["suggestion"], hits, near


def pages_in(folder):
    return [read_page(folder, number) for number in page_numbers(folder)]


def answers_of(index, queries=QUERIES, *options):
    return tse("query", index, "--json", *options, stdin="\n".join(queries))


def assert_answers_as_recorded(file, index, queries=QUERIES, *options):
    recorded = json_lines(file.read_text())
    answers = json_lines(answers_of(index, queries, *options).stdout)
    assert list(map(essence, answers)) == list(map(essence, recorded))
    return recorded, answers


@pytest.fixture
def site(released):
    """The sample site as the release saw it, and the environment of a crawl that reaches it."""
    routes = {stored.url: stored.body for stored in pages_in(released / "finished")}
    with Website(routes) as proxy:
        yield proxy, os.environ | {"http_proxy": proxy.url}


def test_an_index_answers_as_it_did_without_its_pages(released):
    (released / "finished").rename(released / "elsewhere")
    recorded, answers = assert_answers_as_recorded(released / "answers.jsonl", released / "finished.index")
    for old, new in zip(recorded, answers, strict=True):
        assert old.keys() <= new.keys()
        assert all(hit.keys() <= new["hits"][0].keys() for hit in old["hits"][:1])


def test_an_older_index_asks_for_a_rebuild_once(released):
    index = released / "finished.index"
    assert answers_of(index).stderr.lower().count("rebuild") == 1
    tse("index", released / "finished")
    assert answers_of(index).stderr == ""


def test_an_index_exports_as_it_did(released):
    recorded = json_lines((released / "export.jsonl").read_text())
    exported = json_lines(tse("export", released / "finished.index").stdout)
    assert fields_of(recorded, exported) == recorded


def test_a_rebuild_keeps_the_hits_the_selectors_and_the_wrapper(released):
    def found(answers):
        return [sorted(hit["url"] for hit in answer["hits"]) for answer in json_lines(answers)]

    tse("index", released / "finished")
    rebuilt = answers_of(released / "finished.index").stdout
    assert found(rebuilt) == found((released / "answers.jsonl").read_text())


def test_a_wrapper_file_finds_its_tracks(released):
    tse("index", released / "finished", released / "new", "--wrapper", released / "wrapper.toml")
    (hit,) = json.loads(tse("query", released / "new", "--json", "-q", "artist:ada").stdout)["hits"]
    assert (hit["title"], hit["album"]) == ("Low Tide", "Harbour Songs")


def test_a_finished_crawl_reports_as_it_did(released):
    recorded = json.loads((released / "status.json").read_text())
    for host in recorded["hosts"]:
        del host["seen"], host["processed"]  # These count the last minute.
    status = json.loads(tse("queue", released / "finished", "status", "--json").stdout)
    assert fields_of(recorded, status) == recorded


def test_a_finished_crawl_is_refreshed_under_the_same_numbers(released, site):
    proxy, environment = site
    pages, before = released / "finished", pages_in(released / "finished")
    proxy.routes[before[1].url] = page("narwhal")
    run("tse", "update", pages, env=environment)
    assert [stored.url for stored in pages_in(pages)] == [stored.url for stored in before]
    answer = json.loads(tse("query", released / "finished.index", "--json", "-q", "narwhal").stdout)
    assert [hit["doc"] for hit in answer["hits"]] == [2]
    with closing(sqlite3.connect(pages / ".queue.sqlite")) as queue:
        facts = queue.execute("SELECT * FROM page_facts")
        columns = [column[0] for column in facts.description]
        assert columns == ["number", "content_type", "robots", "full_size", "checked_at"]
        assert len(facts.fetchall()) == len(before)
        assert queue.execute("SELECT source, target FROM redirects").fetchall() == []


def test_a_killed_crawl_goes_on_from_where_it_stopped(released, site):
    proxy, environment = site
    pages, before = released / "interrupted", pages_in(released / "interrupted")
    run("tse", "crawl", "--out", pages, env=environment)
    after = pages_in(pages)
    assert after[: len(before)] == before
    assert {stored.url for stored in after} == {url for url in proxy.routes if not url.endswith("album")}
    assert not {stored.url for stored in before} & set(proxy.paths)


def test_statistics_are_still_shown(released):
    with serving("serve", released / "finished.index", TSE_TOKEN="owner") as server:
        shown = server.get("/stats", {"Authorization": "Bearer owner"}).text
    assert "ptarmigan" in shown
    assert "crawler" in shown


def test_a_project_keeps_its_synonyms_pins_boosts_versions_and_facets(second_release):
    project, options = second_release / "project", ["--match", "best", "--facets"]
    shutil.rmtree(project / "data")
    file = second_release / "project-answers.jsonl"
    recorded, answers = assert_answers_as_recorded(file, project / "all.index", PROJECT_QUERIES, *options)
    for old, new in zip(recorded, answers, strict=True):
        assert old["facets"].items() <= new["facets"].items()
        firsts = [[(hit["url"], hit["pinned"]) for hit in each["hits"][:1]] for each in (old, new)]
        assert firsts[0] == firsts[1]
    pto = [other["url"].removeprefix("https://docs.test") for other in answers[0]["hits"][0]["others"]]
    assert pto == ["/v1/en/leave.html", "/v2/de/leave.html"]


def test_a_project_is_refreshed_where_it_now_lies(second_release):
    project = second_release / "project"
    (project / "site/ferry.html").write_text(page("The harbour ferry sails at dawn.", title="Ferry"))
    run("tse", "build", project)
    harbour, pto = json_lines(answers_of(project / "all.index", ["harbour", "pto"], "--match", "best").stdout)
    assert sorted(hit["title"] for hit in harbour["hits"]) == ["Canteen", "Ferry", "Tide notes", "Wages"]
    assert [hit["link"] for hit in pto["hits"]] == ["https://docs.test/v2/en/leave.html#rule"]


def test_a_directory_that_remembers_a_login_is_private_at_once(second_release):
    tse("index", second_release / "closed")
    query = ["query", second_release / "closed.index", "--json", "-q", "search"]
    assert json.loads(tse(*query).stdout)["total"] == 1
    assert json.loads(tse(*query, "--as", "signed-in").stdout)["total"] == 0


@pytest.mark.slow
def test_an_index_with_meaning_answers_by_meaning(second_release):
    real_meaning()
    index, options = second_release / "meaning.index", ["--match", "best"]
    for _ in ("as it was stored", "rebuilt"):
        courtesy, _ = json_lines(answers_of(index, MEANING_QUERIES, *options).stdout)
        recorded, _ = json_lines((second_release / "meaning-answers.jsonl").read_text())
        found = [{hit["url"]: hit["by_meaning"] for hit in each["hits"]} for each in (recorded, courtesy)]
        assert found[0] == found[1]
        assert any(found[1].values())
        tse("index", second_release / "finished", index)


@pytest.mark.slow
@pytest.mark.skipif(not opensearch.is_installed(), reason=opensearch.MISSING)
def test_an_index_on_opensearch_answers_as_it_did_and_is_fed_again(second_release):
    with opensearch.cluster() as (node,):
        for write in json.loads((second_release / "opensearch-writes.json").read_text()):
            assert send(node, *write)[0] < 300
        index = f"http://{node.host}/sample"
        assert_answers_as_recorded(second_release / "opensearch-answers.jsonl", index)
        tse("index", second_release / "finished", index)
        assert_answers_as_recorded(second_release / "opensearch-answers.jsonl", index)
