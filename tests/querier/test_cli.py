"""The querier as a command: for scripts, and at a terminal."""

import json
import os
import pty
import select
import subprocess
import sys

import pytest

from tests.commands import tse
from tests.corpus import PROJECT, SITE, indexed
from tests.servers import eventually


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    pages = {str(n): f"<title>Tale {n}</title>otter number{n}" for n in range(12)}
    pages["codes"] = "<title>\x1b]0;owned\x07Red \x9b31m</title><h2 id='a\x1bb'>x</h2>stoat \x1b[2J\u202eend"
    return indexed(tmp_path_factory.mktemp("cli"), pages)


def test_each_line_of_input_gets_one_line_of_json(index):
    lines = "\ufeffnumber3\r\n\r\n  \n" + "(" * 50 + "\notter"
    first, refused, last = map(json.loads, tse("query", index, "--json", stdin=lines).stdout.splitlines())
    assert first.keys() == {"query", "total", "took_ms", "suggestion", "hits", "near", "match"}
    assert (
        first["hits"][0].items()
        >= {"doc": 4, "url": SITE + "3", "link": SITE + "3", "title": "Tale 3"}.items()
    )
    assert refused.keys() == {"query", "error"}
    assert (last["total"], len(last["hits"])) == (12, 10)


def test_one_query_as_text(index):
    shown = tse("query", index.with_name("pages"), index, "-q", "otter", "--limit", 1, "--explain").stdout
    assert shown.startswith("12 results for otter")
    assert f" 1. Tale 0\n    {SITE}0\n    otter number0\n    Score " in shown and " 2. " not in shown


def test_plain_output_is_best_and_json_is_all_unless_asked(index):
    shown = tse("query", index, "-q", "ottre walrus -number1", "--facets").stdout
    assert "Showing results for otter walrus -number1" in shown and "Lacks: walrus" in shown
    assert "Leaving out the pages with number1" in shown and "type: html (" in shown
    assert json.loads(tse("query", index, "-q", "ottre", "--json").stdout)["total"] == 0
    typing = tse("query", index, "--json", "--match", "best", "--typing", stdin="ot\not \n").stdout
    assert [json.loads(line)["total"] for line in typing.splitlines()] == [12, 0]


def test_a_page_without_a_title_shows_its_url_once(tmp_path):
    assert tse("query", indexed(tmp_path, {"note": "otter"}), "-q", "otter").stdout.count(SITE) == 1


def test_crawled_text_cannot_steer_the_terminal(index):
    shown = tse("query", index, "-q", "stoat \x1b").stdout
    assert "stoat" in shown and shown.replace("\n", "").isprintable()


def test_failures_name_their_cause(index, tmp_path):
    assert "brackets" in tse("query", index, "-q", "(" * 50, status=1).stderr
    assert "not a date" in tse("query", index, "--filter", "after=soon", status=1).stderr
    assert "no TSE index" in tse("query", tmp_path / "absent", status=1).stderr
    assert "Index it first" in tse("query", index.with_name("pages"), status=1).stderr


def test_a_hit_shows_its_trail_further_sections_and_fields(tmp_path):
    page = (
        '<title>Pumps</title><meta property="article:tag" content="Gear"><h1>Pumps</h1><h2 id=f>Fitting</h2>'
        "<h3 id=h>Hoses</h3><p>Clamp each hose.<h2 id=w>Winter</h2><p>Take off the hose, and then its clamp."
    )
    index = indexed(tmp_path, {"p": page})
    shown = tse("query", index, "-q", "clamp hose").stdout
    assert " 1. Pumps › Fitting › Hoses\n" in shown and "↳ Winter  #w\n" in shown and "tag: Gear" in shown
    shown = tse("query", index, "-q", "clamp and qzxv").stdout
    assert all(text in shown for text in ("No results", "No page has qzxv", "Closest pages", "Lacks: qzxv"))


def test_the_owner_can_search_as_another_reader(tmp_path):
    index = indexed(tmp_path, {"a": "otter one", "hr/b": "otter two"}, readers={"/hr/": ["hr"]})
    readers = [[], ["--as", "everyone"], ["--as", "sales"], ["--as", "HR,sales"]]
    answers = [tse("query", index, "--json", "-q", "otter", *reader).stdout for reader in readers]
    assert [json.loads(answer)["total"] for answer in answers] == [2, 1, 1, 2]


def test_export_writes_every_document(index):
    documents = [json.loads(line) for line in tse("export", index).stdout.splitlines()]
    assert len(documents) == 13
    assert documents[0].items() >= {
        "doc": 1, "url": SITE + "0", "title": "Tale 0", "language": "en", "text": "otter number0",
        "sections": [{"link": SITE + "0", "heading": ""}],
    }.items()  # fmt: skip


def test_a_conversation_at_the_prompt(index, tmp_path):
    ours, theirs = pty.openpty()
    environment = os.environ | {
        "XDG_STATE_HOME": str(tmp_path),
        "TERM": "xterm",
        "PROMPT_TOOLKIT_NO_CPR": "1",
    }
    command = [sys.executable, "-m", "querier", index, "--limit", "10"]

    def exchange(keys, expected):
        """Types, then reads until the screen has shown these texts in this order."""
        os.write(ours, keys.encode())
        screen = bytearray()

        def shown():
            screen.extend(os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b"")
            rest = bytes(screen)
            return all(rest := rest.partition(text.encode())[2] for text in expected)

        eventually(shown)

    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=PROJECT, env=environment
    ) as prompt:
        try:
            exchange("", ["13 documents", "tse>"])
            exchange("?\r", ["the phrase", "tse>"])
            exchange("ot\t", ["ter"])
            exchange("\r", ["12 results", "2 left", "tse>"])
            exchange("\r", ["12. ", "tse>"])
            exchange("stota\r", ["Showing results for", "1 result", "tse>"])
            exchange(":match all\r", ["Did you mean", "tse>"])
            exchange("\r", ["1 result", "tse>"])
            os.write(ours, b"\x04")
            assert prompt.wait(30) == 0
        finally:
            prompt.kill()
    assert "+otter" in (tmp_path / "tse/history").read_text()
