"""`tse up`."""

import os
import signal
import socket
import sys
import threading
from pathlib import Path

import pytest

from tests.corpus import run
from tests.servers import Answer, Website, accepts, eventually, page, unused_port
from tests.tse.running import found, service
from tests.tse_scrapy.importing.importing import write_files

pytestmark = pytest.mark.slow


def up(tmp_path):
    return service([sys.executable, "-m", "tse", "up", tmp_path], tmp_path / "log")


def settings(port, every="1d"):
    return f'every = "{every}"\n[serve]\nport = {port}\nworkers = 1\n'


def test_it_refreshes_and_serves_through_a_failure_until_sigterm(tmp_path):
    port = unused_port()
    with Website({"/": page("winter")}) as site:
        (tmp_path / "tse.toml").write_text(settings(port, "1s") + f'[[site]]\nurl = "{site.url}"')
        with up(tmp_path) as process:
            eventually(lambda: found(port, "winter"))
            site.routes["/"] = Answer(status=403)
            eventually(lambda: "Kept the old pages" in (tmp_path / "log").read_text())
            assert found(port, "winter")
            site.routes["/"] = page("summer")
            eventually(lambda: found(port, "summer"))
    assert process.returncode == 0
    assert not accepts(port)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux stops a child when its parent dies")
def test_it_follows_edits_of_the_file_and_leaves_no_orphan(tmp_path):
    first, second = unused_port(), unused_port()
    site = '[[site]]\nfolder = "site"\nreaders = ["everyone"]\n'
    write_files(tmp_path, {"site/a.html": page("vacation"), "tse.toml": settings(first) + site})
    with up(tmp_path) as process:
        eventually(lambda: found(first, "vacation"))
        write_files(tmp_path, {"site/a.html": page("not read yet"), "tse.toml": "synonym = []"})
        eventually(lambda: "Did you mean synonyms" in (tmp_path / "log").read_text())
        write_files(tmp_path, {"tse.toml": 'synonyms = [["pto", "vacation"]]\n' + settings(second) + site})
        eventually(lambda: found(second, "pto"))
        assert not accepts(first)
        process.kill()
        eventually(lambda: not accepts(second))


@pytest.mark.skipif(sys.platform != "linux", reason="It finds the server's process in /proc")
def test_a_server_that_dies_during_a_crawl_is_started_again(tmp_path):
    port, release = unused_port(), threading.Event()
    with Website({"/": page("winter")}) as site:
        (tmp_path / "tse.toml").write_text(settings(port, "1s") + f'[[site]]\nurl = "{site.url}"')
        run("tse", "build", tmp_path)
        site.routes["/"] = lambda request: release.wait() and page("summer")
        with up(tmp_path) as process:
            eventually(lambda: found(port, "winter"))
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            (server,) = (pid for pid in children if "\0serve\0" in Path(f"/proc/{pid}/cmdline").read_text())
            os.kill(int(server), signal.SIGKILL)
            eventually(lambda: "started again" in (tmp_path / "log").read_text())
            eventually(lambda: found(port, "winter"))
            release.set()


def test_new_readers_apply_during_a_crawl_which_then_resumes(tmp_path):
    port, asked, release = unused_port(), threading.Event(), threading.Event()
    with Website({"/": page("winter", "/pay"), "/pay": page("salaries")}) as site:
        text = settings(port) + f'[[site]]\nurl = "{site.url}"\n'
        (tmp_path / "tse.toml").write_text(text)
        run("tse", "build", tmp_path)
        site.routes["/"] = lambda request: asked.set() or (release.wait() and page("summer", "/pay"))
        with up(tmp_path):
            eventually(lambda: asked.is_set() and found(port, "salaries"))
            (tmp_path / "tse.toml").write_text(text + "[readers]\n'/pay' = ['hr']")
            eventually(lambda: not found(port, "salaries"))
            assert found(port, "winter")
            release.set()
            eventually(lambda: found(port, "summer"))


def test_it_ends_when_the_server_cannot_run(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        text = settings(taken.getsockname()[1]) + '[[site]]\nfolder = "site"'
        write_files(tmp_path, {"site/a.html": page("alder"), "tse.toml": text})
        assert "in use" in run("tse", "up", tmp_path, status=1).stderr
