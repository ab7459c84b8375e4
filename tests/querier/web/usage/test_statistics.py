import re
import sqlite3
import tomllib
from contextlib import closing
from datetime import date, timedelta
from html import unescape

import pytest

from querier.query.options import Options
from querier.web.usage import statistics
from querier.web.usage.database import SUFFIX, Database
from querier.web.usage.report import Period
from querier.web.usage.statistics import Outcome, Statistics
from tests.querier.web.serving import OWNER, listed, served
from tests.servers import Website, page
from tests.web import index_pages
from tse_common.errors import TseError
from tse_common.index.recipe import Curation

BEST = Options(match="best")
LAST_WEEK = date.today() - timedelta(7)
OLD_TABLES = f"""
CREATE TABLE days (day TEXT PRIMARY KEY, searches INTEGER NOT NULL);
CREATE TABLE opened (url TEXT PRIMARY KEY, times INTEGER NOT NULL);
CREATE TABLE gone (url TEXT PRIMARY KEY, marked_at REAL NOT NULL);
INSERT INTO days VALUES ('{LAST_WEEK}', 5);
INSERT INTO opened VALUES ('http://a/', 4);
INSERT INTO gone VALUES ('http://b/', 1);
"""
VERSION_1 = """
CREATE TABLE queries (query TEXT PRIMARY KEY, searches INTEGER NOT NULL, hits INTEGER NOT NULL);
INSERT INTO queries VALUES ('tide', 3, 31), ('pto', 2, 0);
PRAGMA user_version = 1;
"""
VERSION_2 = """
CREATE TABLE queries (
    query TEXT PRIMARY KEY, searches INTEGER NOT NULL, fruitless INTEGER NOT NULL,
    unopened INTEGER NOT NULL DEFAULT 0, rephrased TEXT NOT NULL DEFAULT ''
);
INSERT INTO queries VALUES ('tide', 3, 0, 1, ''), ('pto', 2, 2, 0, 'vacation');
PRAGMA user_version = 2;
"""


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "index")) as database:
        yield database


@pytest.fixture
def counts(database):
    return Statistics(database)


@pytest.fixture
def week(database):
    return Period(database, 7, date.today())


@pytest.fixture(scope="module")
def site():
    with Website({"/": page("there")}) as site:
        yield site


def harbour(site, more=""):
    english = page(f"car cargo tide moon star wind lantern {more}").replace("<html>", '<html lang="en">')
    return {f"{site.url}/": english, f"{site.url}/de": page("Hafen").replace("<html>", '<html lang="de">')}


@pytest.fixture(scope="module")
def index(tmp_path_factory, site):
    return index_pages(tmp_path_factory.mktemp("statistics"), harbour(site))


@pytest.fixture
def server(index):
    with served(index) as server:
        yield server
    index.with_name(index.name + SUFFIX).unlink()


def on_day(monkeypatch, day):
    monkeypatch.setattr(statistics, "date", type("date", (date,), {"today": staticmethod(lambda: day)}))


def test_typing_on_replaces_a_search_and_another_visitors_does_not(counts, week):
    counts.count_search("ann", Outcome("car", True), BEST)
    counts.count_search("bob", Outcome("carg", False), BEST)
    counts.count_search("bob", Outcome("Cargo ", True), BEST)
    assert (week.totals()[:2], week.searches_by_day()[-1]) == ((2, 0), 2)
    assert (week.queries(), week.misses()) == ([("car", 1), ("cargo", 1)], [])


def test_a_period_stands_beside_the_one_before_it(counts, week, monkeypatch):
    for day, ranks in [(LAST_WEEK, [None, None, 0, 12]), (LAST_WEEK + timedelta(1), [None, 1, 1, 1, 3])]:
        on_day(monkeypatch, day)
        for number, rank in enumerate(ranks):
            counts.count_search(f"{day}{number}", Outcome("tide", rank is not None), BEST)
            if rank:
                counts.count_open("http://a/", rank=rank, search_id=f"{day}{number}")
                counts.count_open("http://b/", rank=rank + 5, search_id=f"{day}{number}")
    assert week.totals() == (5, 0.2, 0.8, {"1": 0.75, "2–3": 0.25, "4–10": 0, "11+": 0})
    assert week.previous.totals() == (4, 0.5, 0.25, {"1": 0, "2–3": 0, "4–10": 0, "11+": 1})
    assert week.previous.previous.totals()[:3] == (0, None, None)
    assert week.opened() == [("http://a/", 4), ("http://b/", 4)]


def test_old_days_are_dropped_while_the_server_runs(counts, database, monkeypatch):
    counts.count_search("ann", Outcome("tide", True), BEST)
    counts.count_open("http://a/", rank=1, search_id="ann")
    today = Period(database, 1, date.today())
    for days, is_kept in [(statistics.KEPT_DAYS - 1, True), (statistics.KEPT_DAYS, False)]:
        on_day(monkeypatch, date.today() + timedelta(days))
        counts.count_search(str(days), Outcome("moon", True), BEST)
        totals = today.totals()
        kept = [totals.searches, totals.by_rank["1"], today.queries(), today.opened()]
        assert list(map(bool, kept)) == [is_kept] * 4


def test_a_search_is_unopened_until_a_hit_of_its_own_is_opened(counts, week):
    for search_id in ("ann", "bob", "cy"):
        counts.count_search(search_id, Outcome("tide", True), BEST)
    counts.count_open("http://a/", search_id="ann")
    counts.count_open("http://b/", search_id="ann")
    assert week.unopened() == [("tide", 2)]
    counts.count_open("http://a/", "Tide")
    assert (week.unopened(), week.totals().searches) == ([("tide", 1)], 3)


def test_an_open_that_overtakes_its_search_counts_it_once(server, site):
    server.post("/open", url=f"{site.url}/", q="tide", id="ann", rank=1)
    server.post("/searched", q="tid", id="ann")
    assert (server.counts("Top queries"), listed(server, "unopened")) == ({"tide": 1}, [])


def test_a_withdrawn_search_leaves_no_trace(server):
    server.post("/searched", q="zzzz", id="ann")
    server.post("/searched", id="ann")
    assert listed(server, "queries") == listed(server, "missing") == []


@pytest.mark.parametrize(
    ("version", "unopened", "rephrased"), [(VERSION_1, [], ""), (VERSION_2, [("tide", 1)], "vacation")]
)
def test_an_older_file_is_migrated_with_all_its_counts_and_closed_to_others(
    tmp_path, version, unopened, rephrased
):
    path = tmp_path / f"index{SUFFIX}"
    with closing(sqlite3.connect(path)) as old:
        old.executescript(OLD_TABLES + version)
    path.chmod(0o644)
    for searches in (6, 7):
        with closing(Database(tmp_path / "index")) as database:
            Statistics(database).count_search("ann", Outcome("pto", False), BEST)
            month = Period(database, 30, date.today())
            assert month.totals()[:2] == (searches, 1)  # The old searches' outcomes have no days.
            assert dict(month.queries()) == {"tide": 3, "pto": searches - 3}
            assert month.misses() == [("pto", [], "best", searches - 3, rephrased)]
            assert (month.opened(), month.unopened()) == ([("http://a/", 4)], unopened)
            assert month.has_undated_counts()
            assert database.rows("SELECT url FROM gone") == [("http://b/",)]
            assert {file.stat().st_mode & 0o077 for file in tmp_path.iterdir()} == {0}


def test_requests_that_repeat_or_continue_a_search_do_not_count(server):
    server.get("/", q="moon")
    server.head("/", q="moon")
    server.get("/", {"Cache-Control": "max-age=0"}, q="moon")
    server.get("/", q="moon", page=1)
    server.get("/", {"Referer": f"{server.url}/?q=moon"}, q="moon", sort="date")
    server.get("/results", q="moon")
    server.head("/api/search", q="moon")
    server.get("/api/search", q="moon", offset=10)
    server.get("/api/search", q="moon", typing="true")
    assert server.counts("Top queries")["moon"] == 1


def test_one_programs_search_does_not_swallow_anothers(server):
    for query in ("car", "cargo"):
        server.get("/api/search", q=query)
    assert server.counts("Top queries") == {"car": 1, "cargo": 1}


def test_what_is_missing_is_listed_with_its_filters_until_it_is_mended(tmp_path, site):
    def missing():
        return {(row["query"], row["filters"]): row["finds"] for row in listed(server, "missing")}

    with served(index_pages(tmp_path, harbour(site))) as server:
        for query in ("zephyr", "tide quixotic", "lantren", "moon"):
            server.post("/searched", q=query, id=query)
        server.post("/searched", q="tide", filter="lang=de", id="box")
        server.post("/searched", q="tide", id="box")  # The visitor drops the filter.
        server.post("/open", url=f"{site.url}/", q="lanterm", id="opened")
        assert missing() == {
            ("zephyr", ""): "No hits",
            ("tide quixotic", ""): "Hits lack: quixotic",
            ("lantren", ""): "Corrected to: lantern",
            ("tide", "lang=de"): "No hits",
        }
        curation = Curation(synonyms=[["zephyr", "wind"]], pins={"lantren": [f"{site.url}/"]})
        index_pages(tmp_path, harbour(site, "quixotic"), curation=curation)
        assert missing() == {("tide", "lang=de"): "No hits"}


def test_all_the_offered_lines_can_be_pasted_together(server, site):
    server.post("/searched", q='zephyr "x\\', id="first")
    server.post("/open", url=f"{site.url}/", q="wind", id="second", previous="first")
    server.post("/searched", q="tide quixotic")
    for filters in ([], ["lang=en"]):
        server.post("/searched", q="star", filter=filters)
    shown = server.get("/stats", OWNER).text
    lines = [unescape(line) for line in re.findall(r'"fix"><code>(.*?)</code>', shown)]
    pairs = "\n".join(line for line in lines if line.startswith("["))
    pins = "\n".join(line for line in lines if not line.startswith("["))
    settings = tomllib.loads(f"synonyms = [{pairs}]\n[pins]\n{pins}")
    assert settings["synonyms"] == [["quixotic", "the site's word"], ['zephyr "x\\', "wind"]]
    assert set(settings["pins"]) == {"star", "tide quixotic"}


def test_a_list_is_paged_and_downloaded_whole(server):
    queries = [f"zq{number:02}xw" for number in range(30)]
    for query in queries:
        server.post("/searched", q=query)
    for name in ("missing", "queries"):
        first, second = (server.get("/stats", OWNER, list=name, page=page).text for page in (1, 2))
        assert ['rel="next"' in text for text in (first, second)] == [True, False]
        assert re.findall(r">(zq\w+)<", first + second) == queries
        assert [row["query"] for row in listed(server, name)] == queries


def test_in_a_spreadsheet_a_query_stays_text(server):
    for query in ("=1+1", "+tide", "-tide", "@sum(a1)", "007", 'a;=b,"c"', "größe"):
        server.post("/searched", q=query)
    cells = {row["query"] for row in listed(server, "queries")}
    assert cells == {"'=1+1", "'+tide", "'-tide", "'@sum(a1)", "'007", 'a;=b,"c"', "größe"}
    assert server.get("/stats.csv", list="queries").status == 401


def test_the_rarest_queries_are_forgotten_and_the_total_is_not(counts, week, monkeypatch):
    monkeypatch.setattr(statistics, "MAX_ROWS", 10)
    for number, query in enumerate(["common", "common", *(f"rare {number}." for number in range(50))]):
        counts.count_search(str(number), Outcome(query, True), BEST)
    assert (week.totals().searches, len(week.queries()), week.queries()[0]) == (52, 10, ("common", 2))


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    (tmp_path / f"damaged{SUFFIX}").write_text("not a database" * 100)
    with closing(sqlite3.connect(tmp_path / f"newer{SUFFIX}")) as newer:
        newer.execute("PRAGMA user_version = 99")
    for name in ("damaged", "newer"):
        with pytest.raises(TseError, match=f"{name}.*{name}"):
            Database(tmp_path / name)


def test_where_nothing_can_be_written_the_counts_are_kept_in_memory(tmp_path, capsys):
    with closing(Database(tmp_path / "absent" / "index")) as database:
        Statistics(database).count_search("ann", Outcome("tide", True), BEST)
        assert Period(database, 1, date.today()).totals().searches == 1
    assert "Cannot write" in capsys.readouterr().err


def test_statistics_outlive_the_server_and_the_index_and_can_be_turned_off(tmp_path):
    pages = {"http://sea.test/": page("tide")}
    index = index_pages(tmp_path, pages)
    with served(index, user_header="X-User") as server:
        server.get("/", {"User-Agent": "Telltale", "X-User": "Telltale"}, q="<kept>")
        server.get("/", q="paged", page=2)
        server.get("/results", q="halfway")
    index_pages(tmp_path, pages)
    with served(index, stats=False) as server:
        server.get("/api/search", q="unrecorded")
        assert server.get("/stats", OWNER).status == 404
    with served(index) as server:
        shown = server.get("/stats", OWNER).text
    assert "&lt;kept&gt;" in shown
    stored = b"".join(file.read_bytes() for file in tmp_path.glob(f"*{SUFFIX}*"))
    assert not any(
        word in stored for word in (b"paged", b"halfway", b"unrecorded", b"Telltale", b"127.0.0.1")
    )
