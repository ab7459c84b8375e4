"""Builds on a real OpenSearch node, which takes requests of up to 10 MiB."""

import json
import secrets
import shutil
from contextlib import closing

import pytest

from indexer.cluster import writer
from indexer.cluster.feeding import feed_cluster
from querier.opening import open_engine
from tests import opensearch
from tests.commands import tse
from tests.corpus import SITE, finds, run, store_pages, write_page
from tests.servers import Website, page
from tse_common.cluster import connection
from tse_common.cluster.address import locate_index
from tse_common.cluster.schema import DEFINITION
from tse_common.errors import KeptOldError, TseError
from tse_common.index.recipe import Curation, Recipe, Selection
from tse_common.readers import ANONYMOUS, reader_as

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not opensearch.is_installed(), reason=opensearch.MISSING)]


@pytest.fixture(scope="module")
def node():
    with opensearch.cluster(settings={"http.max_content_length": "10mb"}) as (started,):
        yield started


@pytest.fixture
def index(node, monkeypatch):
    monkeypatch.setattr(writer, "GRACE_SECONDS", 0)
    return locate_index(f"http://{node.host}/t{secrets.token_hex(4)}")


def numbered(folder, word, count=3, prefix="p"):
    return store_pages(
        folder, {f"{prefix}{n}": page(f"{word} {n}", title=f"{prefix} {n}") for n in range(count)}
    )


def found(index, query, reader=None, **options):
    with closing(open_engine(index)) as engine:
        return sorted(finds(engine.for_reader(reader) if reader else engine, query, **options))


def test_update_sends_a_crawl_where_it_went_before(index, tmp_path):
    with Website({"/": page("winter <i>advert</i>")}) as site:
        run("tse", "crawl", site.url, "--out", tmp_path / "pages")
        tse("index", tmp_path / "pages", index, "--ignore", "i")
        site.routes["/"] = page("summer <i>advert</i>")
        run("tse", "update", tmp_path / "pages")
    answers = tse("query", index, "--json", stdin="summer\nwinter\nadvert").stdout.splitlines()
    assert [json.loads(answer)["total"] for answer in answers] == [1, 0, 0]


def test_a_later_build_sends_only_changes_and_leaves_other_directories_alone(node, index, tmp_path):
    pages = numbered(tmp_path / "a", "otter")
    feed_cluster(pages, index, Recipe())
    feed_cluster(numbered(tmp_path / "b", "otter", prefix="q"), index, Recipe())
    write_page(pages, 2, "p1", page("stoat"))
    write_page(pages, 3, "p2", "")
    moved = shutil.copytree(pages, tmp_path / "elsewhere/a")
    assert feed_cluster(moved, index, Recipe()).documents_written == 1
    assert (found(index, "otter"), found(index, "stoat")) == (["p0", "q0", "q1", "q2"], ["p1"])
    assert node.ask("GET", f"/{index.name}/_count")["count"] == 5 + 2  # The records, and the feeds.


def test_a_directory_with_a_new_first_page_still_replaces_its_own_documents(index, tmp_path):
    pages = numbered(tmp_path / "a", "otter")
    feed_cluster(pages, index, Recipe())
    write_page(pages, 1, "new", page("otter"))
    feed_cluster(pages, index, Recipe())
    assert found(index, "otter") == ["new", "p1", "p2"]


def test_one_build_feeds_several_directories_and_removes_one_that_it_no_longer_names(index, tmp_path):
    first, second = numbered(tmp_path / "a", "otter", 1), numbered(tmp_path / "b", "otter", 1, "q")
    recipe = Recipe(curation=Curation(synonyms=[["lutra", "otter"]]))
    assert feed_cluster({first: Selection(), second: Selection(name="Second")}, index, recipe).pages == 2
    tse("index", first, index)
    assert found(index, "lutra", match="best") == ["p0", "q0"]
    assert found(index, "second") == ["q0"]
    feed_cluster({first: Selection()}, index, recipe)
    assert found(index, "otter") == ["p0"]


def test_all_pages_have_one_list_of_readers(index, tmp_path):
    first, second = numbered(tmp_path / "a", "otter", 2), numbered(tmp_path / "b", "otter", 1, "q")
    with pytest.raises(TseError, match="one list of readers"):
        feed_cluster(first, index, Recipe(readers={"p1": ["hr"]}))
    assert feed_cluster({first: Selection(readers=("hr",))}, index, Recipe()).private == 2
    with pytest.raises(TseError, match="one list of readers"):
        feed_cluster(second, index, Recipe())
    assert (found(index, "otter", ANONYMOUS), found(index, "otter", reader_as("hr"))) == ([], ["p0", "p1"])


def test_an_older_index_is_fed_in_place_and_then_refused_by_older_releases(node, index, tmp_path):
    older = json.loads(json.dumps(DEFINITION))
    older["mappings"]["_meta"]["tse_format"] = 1
    older["mappings"]["_source"]["excludes"].remove("values")
    del older["mappings"]["properties"]["values"]
    node.ask("PUT", f"/{index.name}.tse1", older)
    feed_cluster(numbered(tmp_path / "a", "otter", 1), index, Recipe())
    assert found(index, "otter") == ["p0"]
    (stored,) = node.ask("GET", f"/{index.name}/_mapping").values()
    assert stored["mappings"]["_meta"]["tse_format"] == 2 and "values" in stored["mappings"]["properties"]


@pytest.mark.parametrize("megabytes", [4, 20])
def test_a_page_that_is_too_large_costs_only_itself(index, tmp_path, megabytes):
    pages = numbered(tmp_path / "pages", "otter")
    write_page(pages, 2, "huge.txt", "An otter swam by the quay.\n" * (megabytes * 40_000))
    report = feed_cluster(pages, index, Recipe())
    assert report.warnings == [f"Skipped {SITE}huge.txt: it is too large for OpenSearch."]
    assert (report.pages, found(index, "otter")) == (2, ["p0", "p2"])


def test_a_build_that_stops_leaves_the_old_answers(index, tmp_path, monkeypatch):
    def interrupted_build():
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(writer.IndexWriter, "publish", lambda target, feed: target.refresh() or 1 / 0)
            feed_cluster(pages, index, Recipe())

    pages = numbered(tmp_path / "pages", "otter")
    interrupted_build()
    with pytest.raises(TseError, match="no index at"):
        open_engine(index)
    feed_cluster(pages, index, Recipe())
    write_page(pages, 2, "p1", page("stoat"))
    interrupted_build()
    assert (found(index, "otter"), found(index, "stoat")) == (["p0", "p1", "p2"], [])
    write_page(pages, 2, "p1", page("vole"))
    feed_cluster(pages, index, Recipe())
    assert (found(index, "stoat"), found(index, "vole")) == ([], ["p1"])


def test_a_build_that_would_lose_most_documents_needs_confirming(index, tmp_path):
    pages = numbered(tmp_path / "pages", "otter", count=20)
    feed_cluster(pages, index, Recipe())
    for number in range(2, 21):
        write_page(pages, number, f"p{number - 1}", "")
    with pytest.raises(KeptOldError, match="19 "):
        feed_cluster(pages, index, Recipe())
    assert len(found(index, "otter")) == 20
    feed_cluster(pages, index, Recipe(), prune=True)
    assert found(index, "otter") == ["p0"]


def damage(pages, numbers):
    for number in numbers:
        (pages / str(number)).write_bytes(b"junk")


def test_a_loss_that_lasts_is_accepted(index, tmp_path):
    pages = numbered(tmp_path / "pages", "otter", count=30)
    feed_cluster(pages, index, Recipe())
    for number in range(1, 16):
        write_page(pages, number, f"p{number - 1}", "")
    with pytest.raises(KeptOldError, match="15 pages would go"):
        feed_cluster(pages, index, Recipe(), hold=1e-6)
    assert feed_cluster(pages, index, Recipe(), hold=1e-6).pages == len(found(index, "otter")) == 15


def test_withdrawals_and_new_readers_do_not_wait_for_a_held_build(index, tmp_path):
    pages = numbered(tmp_path / "pages", "otter", count=40)
    feed_cluster(pages, index, Recipe())
    write_page(pages, 1, "p0", "")
    damage(pages, range(20, 35))
    with pytest.raises(KeptOldError, match="15 pages could not be read"):
        feed_cluster(pages, index, Recipe(readers={"/p20$": ["hr"]}))
    assert {f"p{n}" for n in range(40)} - set(found(index, "otter")) == {"p0", "p20"}
    with closing(open_engine(index)) as engine:
        assert len(engine) == 38
    with pytest.raises(KeptOldError):
        feed_cluster({pages: Selection(readers=("hr",))}, index, Recipe())
    assert (found(index, "19", ANONYMOUS), found(index, "19", reader_as("hr"))) == ([], ["p19"])


def test_private_pages_stay_private_while_all_of_them_are_held(index, tmp_path):
    pages = numbered(tmp_path / "pages", "otter")
    private = {pages: Selection(readers=("hr",))}
    feed_cluster(private, index, Recipe())
    damage(pages, range(1, 4))
    with pytest.raises(KeptOldError):
        feed_cluster(private, index, Recipe())
    assert found(index, "otter", ANONYMOUS) == []
    assert found(index, "otter", reader_as("hr")) == ["p0", "p1", "p2"]


def test_a_full_cluster_refuses_the_build_and_still_answers(node, index, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_WAITS", ())
    pages = numbered(tmp_path / "pages", "otter")
    feed_cluster(pages, index, Recipe())
    node.ask("PUT", f"/{index.name}/_settings", {"index.blocks.write": True})
    write_page(pages, 2, "p1", page("stoat"))
    with pytest.raises(TseError, match="is blocked"):
        feed_cluster(pages, index, Recipe())
    assert found(index, "otter") == ["p0", "p1", "p2"]


def test_another_programs_index_is_left_alone(node, index, tmp_path):
    node.ask("PUT", f"/{index.name}")
    with pytest.raises(TseError, match="not a TSE index"):
        feed_cluster(numbered(tmp_path / "pages", "otter"), index, Recipe())
    with pytest.raises(TseError, match="not a TSE index"):
        open_engine(index)
