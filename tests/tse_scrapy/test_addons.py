"""Scrapy's settings and commands, in real runs."""

import json
import subprocess
import sys

import pytest

from tests.servers import Website, linking, page
from tests.tse_scrapy.crawling import PROJECT, crawl, depths, refusal
from tests.tse_scrapy.simulation import Web
from tse_common.pages import MARKER, QUEUE


def test_depth_limit_limits_depth_and_0_is_no_limit(tmp_path):
    with Website({f"/{n}": linking(f"/{n + 1}") for n in range(6)}) as site:
        crawl("-sDEPTH_LIMIT=1", seed=f"{site.url}/0", out=tmp_path)
        assert depths(tmp_path) == {"/0": 0, "/1": 1}
        crawl("-sDEPTH_LIMIT=0", out=tmp_path)
    assert depths(tmp_path) == {f"/{n}": n for n in range(6)}


@pytest.mark.slow
def test_settings_are_remembered_until_emptied_but_never_a_secret(tmp_path):
    settings = [
        "-sUSER_AGENT=library",
        '-sDEFAULT_REQUEST_HEADERS={"X-Key": "s3cret"}',
        "-sFTP_PASSWORD=1234",
    ]
    with Website({"/": page()}) as site:
        first = crawl(
            *settings, "-sROBOTSTXT_OBEY=False", "-sHTTPCACHE_ENABLED=1", seed=site.url, out=tmp_path
        )
        marker = (tmp_path / MARKER).read_text()
        crawl(out=tmp_path)
        crawl("-sUSER_AGENT=", out=tmp_path)
    sent = [(asked.headers["User-Agent"], asked.headers["X-Key"]) for asked in site.requests[1::2]]
    assert sent == [("library", "s3cret"), ("library", None), ("tse (Tiny Search Engine)", None)]
    assert "s3cret" not in marker + first.stderr and "FTP" not in marker
    assert first.stderr.count("It is not remembered") == first.stderr.count("has no effect here") == 2


@pytest.mark.parametrize(
    ("setting", "wanted"), [("DOWNLOAD_TIMEOUT=soon", "a number"), ("RETRY_TIMES=1.5", "a whole number")]
)
def test_a_setting_that_is_no_number_is_refused(tmp_path, setting, wanted):
    message = refusal(f"-s{setting}", seed="localhost:1", out=tmp_path / "p")
    assert f"must be {wanted}" in message and not (tmp_path / "p").exists()


def test_a_queue_that_cannot_be_opened_gets_one_sentence(tmp_path):
    Web(tmp_path, {"/": []}).crawl()
    (tmp_path / QUEUE).write_bytes(b"junk" * 999)
    (line,) = refusal(out=tmp_path).splitlines()
    assert "is damaged" in line


@pytest.mark.parametrize("command", [["fetch"], ["fetch", "--spider=tse"], ["shell", "-c", "response.text"]])
@pytest.mark.slow
def test_scrapys_other_commands_work(command):
    with Website({"/": page("walrus")}) as site:
        argv = [sys.executable, "-m", "scrapy", *command, site.url]
        done = subprocess.run(argv, cwd=PROJECT, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "") and "walrus" in done.stdout


def test_a_page_directory_cannot_name_a_program_to_run(tmp_path):
    pytest.importorskip("playwright", reason="the extra render is not installed")
    program = tmp_path / "browser"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran")
    program.chmod(0o755)
    with Website({"/": page("<div id=app></div><script>0</script>")}) as site:
        crawl(f"-sCHROMIUM={program}", seed=site.url, out=tmp_path / "p")
        marker = json.loads((tmp_path / "p" / MARKER).read_text())
        assert "CHROMIUM" not in marker["settings"]
        marker["settings"]["CHROMIUM"] = str(program)
        (tmp_path / "p" / MARKER).write_text(json.dumps(marker))
        assert "is not a program" in refusal(out=tmp_path / "p", render=1, env={"TSE_CHROMIUM": "/absent"})
    assert not (tmp_path / "ran").exists()
