import sqlite3
from contextlib import closing

import pytest

from querier.web import statistics
from querier.web.database import SUFFIX, Database
from tests.servers import page
from tests.web import index_pages, serving
from tse_common.errors import TseError


@pytest.fixture
def counts(tmp_path):
    with closing(Database(tmp_path / "index")) as database:
        yield statistics.Statistics(database)


def test_typing_a_query_counts_once_and_asking_again_counts_again(counts):
    for query, hits in [("t", 0), ("ti", 0), ("moon", 0), ("tid", 0), ("Tide", 4), ("tide ", 4)]:
        counts.count_search(query, hits)
    report = counts.report()
    assert (report.searches, report.days[-1], report.fruitless) == (3, 3, 1)
    assert (report.top, report.nothing_found) == ([("tide", 2), ("moon", 1)], [("moon", 1)])


def test_a_longer_query_some_time_later_is_another_search(counts, monkeypatch):
    monkeypatch.setattr(statistics, "TYPING_SECONDS", 0)
    counts.count_search("tide", 4)
    counts.count_search("tide tables", 1)
    assert counts.report().top == [("tide", 1), ("tide tables", 1)]


def test_the_rarest_queries_are_forgotten_and_the_total_is_not(counts, monkeypatch):
    monkeypatch.setattr(statistics, "MAX_QUERIES", 10)
    for query in ["common", "common", *(f"rare {number}." for number in range(50))]:
        counts.count_search(query, 1)
    report = counts.report()
    assert (report.searches, len(report.top), report.top[0]) == (52, 10, ("common", 2))


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    (tmp_path / f"damaged{SUFFIX}").write_text("not a database" * 100)
    with closing(sqlite3.connect(tmp_path / f"newer{SUFFIX}")) as newer:
        newer.execute("PRAGMA user_version = 99")
    for name in ("damaged", "newer"):
        with pytest.raises(TseError, match=f"{name}.*{name}"):
            Database(tmp_path / name)


def test_where_nothing_can_be_written_the_counts_are_kept_in_memory(tmp_path, capsys):
    with closing(Database(tmp_path / "absent" / "index")) as database:
        counts = statistics.Statistics(database)
        counts.count_search("tide", 1)
        assert counts.report().searches == 1
    assert "Cannot write" in capsys.readouterr().err


def test_statistics_outlive_the_server_and_the_index_and_can_be_turned_off(tmp_path):
    pages = {"http://sea.test/": page("tide")}
    index = index_pages(tmp_path, pages)
    with serving("serve", index) as server:
        server.get("/", {"User-Agent": "Telltale"}, q="<kept>")
        server.get("/", q="paged", page=2)
        server.get("/results", q="halfway")
    index_pages(tmp_path, pages)
    with serving("serve", index, "--no-stats") as server:
        server.get("/api/search", q="unrecorded")
        assert server.get("/stats").status == 404
    with serving("serve", index) as server:
        shown = server.get("/stats").text
    assert "&lt;kept&gt;" in shown
    stored = b"".join(file.read_bytes() for file in tmp_path.glob(f"*{SUFFIX}*"))
    assert not any(
        word in stored for word in (b"paged", b"halfway", b"unrecorded", b"Telltale", b"127.0.0.1")
    )
