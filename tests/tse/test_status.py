"""/status: the owner sees which source failed or is held, and mends it from there."""

import re
import shutil
import subprocess
import sys
from html import unescape

import pytest

from tests.commands import tse
from tests.querier.web.serving import OWNER, served
from tests.servers import eventually, page
from tests.tse_scrapy.importing.importing import write_files
from tse.status.record import RecordFile
from tse.status.routes import status_routes

TOML = """\
index = "all.index"
[[site]]
name = "Docs"
url = "https://docs.test/"
folder = "docs"
also = ["pdf"]
[[site]]
name = "Wiki"
url = "https://wiki.test/"
folder = "wiki"
"""


@pytest.fixture
def server(tmp_path):
    pages = {f"{name}/{n}.html": page(f"{name} topic{n}") for name in ("docs", "wiki") for n in range(20)}
    write_files(tmp_path, pages | {"tse.toml": TOML, "docs/<b>.pdf": "%PDF-1.4 cut short"})
    tse("build", tmp_path)
    with served(tmp_path / "all.index", [status_routes]) as started:
        yield started


def sources(server):
    return {source["name"]: source for source in server.get("/api/status", OWNER).json()["sources"]}


def states(server):
    return [source["state"] for source in sources(server).values()]


def finish_build(server):
    eventually(lambda: server.get("/api/status", OWNER).json()["index"]["state"] != "refreshing")


def remove_most(folder):
    for number in range(15):
        (folder / f"{number}.html").unlink()


def test_only_the_owner_sees_it_or_acts(server):
    replies = [server.get(path) for path in ("/status", "/api/status", "/sources/0/", "/sources/9/x")]
    assert {reply.status for reply in [*replies, server.post("/status")]} == {401}
    assert server.post("/status", OWNER | {"Origin": "https://elsewhere.test"}).status == 403


def test_a_failed_source_keeps_the_time_of_its_last_good_refresh_until_it_is_mended(server, tmp_path):
    before = sources(server)["Wiki"]
    (tmp_path / "wiki").rename(tmp_path / "away")
    tse("build", tmp_path, status=1)
    assert states(server) == ["fresh", "failed"]
    assert sources(server)["Wiki"]["refreshed"] == before["refreshed"]
    assert str(tmp_path / "wiki") in sources(server)["Wiki"]["detail"]
    metrics = server.get("/metrics", OWNER).text
    assert re.findall(r'source="(\w+)",state="(\w+)"} 1', metrics) == [("Docs", "fresh"), ("Wiki", "failed")]

    (tmp_path / "away").rename(tmp_path / "wiki")
    assert server.post("/status", OWNER, source=1).status == 303
    finish_build(server)
    assert states(server) == ["fresh", "fresh"]
    assert sources(server)["Wiki"]["refreshed"] > before["refreshed"]


def test_no_source_is_fresh_after_a_build_that_was_killed(server, tmp_path):
    killed = (
        "import os, sys, tse.cli, tse.config.refresh as refresh;"
        "refresh.build_exactly = lambda *_, **__: os.kill(os.getpid(), 9);"
        "tse.cli.load_command('build')(sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", killed, tmp_path], check=False).returncode == -9
    assert states(server) == ["failed", "failed"]
    assert "stopped before its end" in sources(server)["Docs"]["detail"]
    tse("build", tmp_path)
    assert states(server) == ["fresh", "fresh"]


def test_a_source_that_never_worked_says_why(server, tmp_path):
    write_files(tmp_path, {"tse.toml": TOML + '[[site]]\nname = "New"\nfolder = "unbuilt"'})
    tse("build", tmp_path, status=1)
    new = sources(server)["New"]
    assert (new["state"], new["refreshed"], "unbuilt" in new["detail"]) == ("failed", None, True)


def test_confirming_takes_only_the_removal_that_was_shown(server, tmp_path):
    remove_most(tmp_path / "docs")
    remove_most(tmp_path / "wiki")
    tse("build", tmp_path, status=3)
    shown = server.get("/status", OWNER).text
    assert "<li>https://wiki.test/14.html</li>" in shown
    assert (shown.count("https://wiki.test/0.html"), shown.count("https://wiki.test/15.html")) == (1, 0)
    docs_digest, wiki_digest = re.findall(r"confirm=(\w+)", shown)

    assert server.post("/status", OWNER, source=1, confirm=docs_digest).status == 409
    assert server.post("/status", OWNER, source=1, confirm=wiki_digest).status == 303
    finish_build(server)
    assert states(server) == ["held", "fresh"]
    totals = [
        server.get("/api/search", q=f"topic* site:{name}.test").json()["total"] for name in ("docs", "wiki")
    ]
    assert totals == [20, 5]


def test_an_action_during_a_build_is_told_to_wait(server, tmp_path):
    with RecordFile(tmp_path / "all.index").building():
        assert "Wait until it ends" in server.post("/status", OWNER).json()["error"]


def test_the_page_lists_unreadable_files_and_a_mistake_in_the_file(server, tmp_path):
    write_files(tmp_path, {"tse.toml": "evry = 1\n" + TOML})
    shown = unescape(server.get("/status", OWNER).text)
    assert "https://docs.test/%3Cb%3E.pdf" in shown
    assert "Did you mean every?" in shown


def test_each_source_has_its_dashboard_and_says_why_a_page_is_missing(server):
    assert server.get("/sources/1/", OWNER).status == 200
    assert "page" in server.get("/sources/1/why", OWNER, url="https://wiki.test/3.html").json()[0]
    assert server.get("/sources/2/why", OWNER).status == 404


def test_a_project_that_was_moved_is_still_its_own(server, tmp_path, tmp_path_factory):
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("moved") / "project")
    file = RecordFile(moved / "all.index")
    assert file.resolve(file.read().config) == moved / "tse.toml"
