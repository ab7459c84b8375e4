"""The front door, end to end."""

import re
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from querier.local_engine import LocalEngine
from tests.corpus import PROJECT, run
from tests.servers import Answer, Website, eventually, page
from tests.tse_scrapy.importing.importing import write_files
from tse.cli import COMMANDS, main
from tse.sample import QUERIES


def test_the_sample_site_answers_its_own_suggestions():
    done = run("tse", "run", stdin="\n".join(QUERIES))
    answers = re.split(r"(?m)^(?:No|\d+) results? for ", done.stdout)[1:]
    assert len(answers) == len(QUERIES)
    firsts = [re.search(r"http://127.0.0.1:\d+/(\w+)", answer)[1] for answer in answers]
    assert firsts == ["ranking", "pagerank", "indexing"]


def test_run_then_why_then_update(tmp_path):
    pages, shy = tmp_path / "pages", page("hidden", head="<meta name=robots content=noindex>")
    with Website({"/": page("winter <i>advert</i>", "/shy"), "/shy": shy}) as site:
        assert "1 result for winter" in run("tse", "run", site.url, "--out", pages, stdin="winter").stdout
        assert "noindex" in run("tse", "queue", pages, "why", site.url + "/shy").stdout

        run("tse", "index", pages, tmp_path / "elsewhere", "--ignore", "i")
        site.routes["/"] = page("summer <i>advert</i>")
        run("tse", "update", pages)
    engine = LocalEngine(tmp_path / "elsewhere")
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
                eventually(lambda: LocalEngine(tmp_path / "pages.index").search("summer").total)
            finally:
                updater.terminate()


def test_run_opens_the_files_of_a_folder_and_update_reads_it_again(tmp_path):
    site = write_files(tmp_path / "my site", {"guide/index.html": page("winter")})
    done = run("tse", "run", site, "--out", tmp_path / "pages", stdin="winter")
    assert (site / "guide/index.html").as_uri() in done.stdout
    write_files(site, {"guide/index.html": page("summer")})
    run("tse", "update", tmp_path / "pages")
    assert LocalEngine(tmp_path / "pages.index").search("summer").total == 1
    assert "depth is for a crawl" in run("tse", "run", site, "--depth", 1, status=1).stderr


def test_an_update_that_keeps_pages_exits_with_3_and_prune_confirms_it(tmp_path):
    routes = {f"/{n}": page(f"winter day{n}") for n in range(20)}
    with Website({"/": page("autumn", *routes)} | routes) as site:
        run("tse", "run", site.url, "--out", tmp_path / "pages")
        site.routes = {"/": page("spring")}
        assert "--prune" in run("tse", "update", tmp_path / "pages", status=3).stderr.splitlines()[-1]
        assert LocalEngine(tmp_path / "pages.index").search("winter").total == 20
        run("tse", "update", tmp_path / "pages", "--prune")
    assert len(LocalEngine(tmp_path / "pages.index")) == 1


@pytest.mark.parametrize("arguments", [["run"], ["--help"], ["query", "index"]])
def test_without_fcntl_and_resource_as_on_windows_one_sentence_says_to_use_wsl(arguments):
    program = (
        "import sys; sys.modules['fcntl'] = sys.modules['resource'] = None; import tse.cli; tse.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "Error: TSE needs Linux or macOS, so on Windows run it in WSL.\n",
    )


def test_help_lists_every_command_in_a_group_and_the_everyday_ones_first():
    text = CliRunner().invoke(main, ["--help"]).output.partition("Everyday:")[2]
    assert re.findall(r"(?m)^  (\w+) ", text) == list(COMMANDS)
    assert text.split()[0] == "run"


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
