import pytest

from tests.tse_scrapy.crawling import explanation, stored
from tests.tse_scrapy.simulation import SITE, Web
from tse_common.errors import TseError
from tse_common.pages import Facts, read_crawl_record
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.importing.writer import open_writer
from tse_scrapy.items import Content, NoPage, Redirect
from tse_scrapy.states import State


def write(folder, outcomes, prune=False):
    with open_writer(folder, {"folder": "site", "arguments": {}}) as writer:
        for path, outcome in outcomes.items():
            writer.add(SITE + path, outcome)
        holds = writer.finish(Arguments(prune=prune))
        return sum(len(hold.urls) for hold in holds), dict(+writer.queue.pages.changes)


def test_a_second_import_changes_only_what_has_changed(tmp_path):
    write(tmp_path, {"/same": Content(b"same"), "/edited": Content(b"old"), "/gone": Content(b"gone")})
    untouched = (tmp_path / "1").stat().st_mtime_ns
    others = {"/old": Redirect(f"{SITE}/same", permanent=True), "/logo": NoPage(State.TYPE, "image/png")}
    done = write(tmp_path, {"/same": Content(b"same"), "/edited": Content(b"new"), **others})
    assert done == (0, {"unchanged": 1, "changed": 1, "gone": 1})
    assert [page.body for page in stored(tmp_path).values()] == [b"same", b"new", b""]
    assert (tmp_path / "1").stat().st_mtime_ns == untouched
    assert read_crawl_record(tmp_path).permanent == {f"{SITE}/old"}
    assert "image/png" in explanation(tmp_path, f"{SITE}/logo")
    assert "site had no page for" in explanation(tmp_path, "file:///site/missing.html")


@pytest.mark.parametrize(("prune", "held"), [(False, 20), (True, 0)])
def test_a_source_that_has_emptied_needs_confirming(tmp_path, prune, held):
    write(tmp_path, {f"/{n}": Content(b"text") for n in range(20)})
    assert write(tmp_path, {}, prune)[0] == held


def test_a_crawl_and_an_import_do_not_share_a_directory(tmp_path):
    write(tmp_path / "imported", {"/": Content(b"text")})
    with pytest.raises(TseError, match="was imported"):
        Web(tmp_path / "imported", {"/": []}).crawl()
    Web(tmp_path / "crawled", {"/": []}).crawl()
    with pytest.raises(TseError, match="holds a crawl"):
        write(tmp_path / "crawled", {})


def test_many_pages_are_all_written_and_a_failure_names_its_cause(tmp_path):
    pages = {f"/{n}": Content(b"%d" % n * 10_000) for n in range(300)}
    write(tmp_path / "whole", pages)
    assert [page.body for page in stored(tmp_path / "whole").values()] == [
        each.body for each in pages.values()
    ]

    with (
        pytest.raises(TseError, match="blocked: Is a directory"),
        open_writer(tmp_path / "blocked", {}) as writer,
    ):
        (tmp_path / "blocked/7").mkdir()
        for path, outcome in pages.items():
            writer.add(SITE + path, outcome)


def test_a_closed_file_stays_closed_after_an_import_that_failed(tmp_path):
    pages = {f"/{n}": Content(b"%d" % n * 10_000) for n in range(300)}
    closed = Content(b"salaries", Facts(private=True, restricted=True))
    with pytest.raises(TseError), open_writer(tmp_path, {"folder": "site", "arguments": {}}) as writer:
        (tmp_path / "7").mkdir()
        for path, outcome in {"/pay": closed, **pages}.items():
            writer.add(SITE + path, outcome)
    (tmp_path / "7").rmdir()
    assert read_crawl_record(tmp_path).facts_of(1).restricted

    write(tmp_path, {"/pay": NoPage(State.FAILED), **pages})  # The file is adopted, and not read again.
    facts = read_crawl_record(tmp_path).facts
    assert [number for number in facts if facts[number].restricted] == [1]
