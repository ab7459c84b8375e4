"""The front door, end to end."""

import re
import subprocess
import sys

import click
import pytest

from querier.engine import Engine
from tests.corpus import PROJECT, run
from tests.servers import Answer, Website, eventually, page
from tse.cli import COMMANDS, main
from tse.sample import QUERIES


def test_the_sample_site_answers_its_own_suggestions(tmp_path):
    done = run("tse", "run", stdin="\n".join(QUERIES))
    answers = re.split(r"(?m)^(?:No|\d+) results? for ", done.stdout)[1:]
    assert len(answers) == len(QUERIES)
    assert all("http://127.0.0.1" in answer or "Did you mean" in answer for answer in answers)


def test_run_then_why_then_update(tmp_path):
    pages, shy = tmp_path / "pages", page("hidden", head="<meta name=robots content=noindex>")
    with Website({"/": page("winter <i>advert</i>", "/shy"), "/shy": shy}) as site:
        assert "1 result for winter" in run("tse", "run", site.url, "--out", pages, stdin="winter").stdout
        assert "noindex" in run("tse", "queue", pages, "why", site.url + "/shy").stdout

        run("tse", "index", pages, tmp_path / "elsewhere", "--ignore", "i")
        site.routes["/"] = page("summer <i>advert</i>")
        run("tse", "update", pages)
    engine = Engine(tmp_path / "elsewhere")
    assert [engine.search(word).total for word in ("summer", "winter", "advert")] == [1, 0, 0]


def test_a_failed_crawl_ends_the_run(tmp_path):
    with Website() as site:
        assert "404" in run("tse", "run", site.url, "--out", tmp_path / "pages", status=1).stderr
    assert not (tmp_path / "pages.index").exists()


def test_updates_go_on_after_one_has_failed(tmp_path):
    pages = tmp_path / "pages"
    with Website({"/": page("winter")}) as site:
        run("tse", "run", site.url, "--out", pages)
        site.routes["/"] = Answer(status=403)
        command = [sys.executable, "-m", "tse", "update", pages, "--every", "1s"]
        with subprocess.Popen(command, cwd=PROJECT, stderr=subprocess.PIPE, text=True) as updater:
            try:
                assert any(line.startswith("Next update") for line in updater.stderr)
                site.routes["/"] = page("summer")
                eventually(lambda: Engine(tmp_path / "pages.index").search("summer").total)
            finally:
                updater.terminate()


@pytest.mark.parametrize("every", ["6", "0h", "soon"])
def test_an_interval_needs_a_unit(tmp_path, every):
    assert "--every" in run("tse", "update", tmp_path, "--every", every, status=1).stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_in_the_manual(name):
    manual = "".join(path.read_text() for path in (PROJECT / "docs").glob("*.md"))
    assert f"tse {name}" in (PROJECT / "docs/commands.md").read_text()
    options = [each for each in main.get_command(None, name).params if isinstance(each, click.Option)]
    missing = [
        each.name for each in options if each.opts[-1] not in manual and f"`{each.name}`" not in manual
    ]
    assert not missing
