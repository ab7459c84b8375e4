"""What a run starts from, when the seeds or the rules have changed since the last one."""

import sqlite3
from contextlib import closing

import pytest

from tests.tse_scrapy.crawling import depths, figures
from tests.tse_scrapy.simulation import SITE, Web
from tse_common.pages import QUEUE, read_crawl_record
from tse_common.urls import identity
from tse_scrapy.queue import graph


def test_an_edited_file_of_seeds_is_read_again_in_a_refresh(tmp_path):
    seeds = tmp_path / "seeds.txt"
    web = Web(tmp_path / "p", {"/a": ["/a1"], "/a1": [], "/b": [], "/c": [], "/typed": []})
    seeds.write_text(f"{SITE}/a\n{SITE}/b")
    web.crawl(seed=f"{SITE}/typed", seeds=seeds)
    seeds.write_text(f"{SITE}/a\n{SITE}/b\n{SITE}/c")
    web.crawl(seed=None)
    assert set(web.fetched) == set(web.pages)
    seeds.write_text(f"{SITE}/b\n{SITE}/c")
    web.crawl(seed=None)
    assert set(depths(web.folder)) == {"/b", "/c", "/typed"}
    seeds.unlink()
    web.crawl(seed=None)
    assert set(web.fetched) == {"/b", "/c", "/typed"}


@pytest.mark.parametrize(("lower", "left"), [({"depth": 1}, 3), ({"max_pages": 2}, 2), ({"depth": 5}, 4)])
def test_forget_leaves_what_a_new_crawl_would_have(tmp_path, lower, left):
    web = Web(tmp_path, {"/": ["/a", "/b"], "/a": ["/c"], "/b": [], "/c": []})
    web.crawl(exclude="/b")
    web.crawl(forget=1, **lower)
    assert len(depths(tmp_path)) == left


def test_a_version_1_queue_is_read_as_it_is_and_loses_its_session_ids_in_a_crawl(tmp_path, monkeypatch):
    copies = [f"/a?PHPSESSID={n}" for n in range(20)]
    web = Web(tmp_path, {"/": copies, **{path: [] for path in copies}})
    monkeypatch.setattr(graph, "identity", lambda url: url)
    web.crawl()
    monkeypatch.setattr(graph, "identity", identity)
    with closing(sqlite3.connect(tmp_path / QUEUE)) as db:
        tables = ("page_details", "staged", "permanent_redirects", "robots_files", "page_access")
        db.executescript("".join(f"DROP TABLE {table};" for table in tables))
        db.executescript("DELETE FROM notes; PRAGMA user_version = 1")
    before = (tmp_path / QUEUE).read_bytes()
    assert figures(tmp_path)["pages"] == len(read_crawl_record(tmp_path).facts) == 21
    assert (tmp_path / QUEUE).read_bytes() == before
    web.pages = {"/": ["/a"], "/a": []}
    assert web.crawl().held == 0
    assert depths(tmp_path) == {"/": 0, "/a": 1}
