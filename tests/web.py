"""Our two servers as real processes, a plain client for them, and a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
from playwright import sync_api as playwright

TSE = [sys.executable, "-m", "tse"]


def run_tse(*arguments, check=True):
    done = subprocess.run([*TSE, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    assert done.returncode == 0 or not check, done.stderr
    return done


def index_pages(folder, pages):
    """Indexes {URL: body} into the folder's "index", which it replaces, and gives that path."""
    source = folder / "pages"
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    (source / ".crawler").touch()
    for number, (url, body) in enumerate(pages.items(), 1):
        content = body.encode() if isinstance(body, str) else body
        (source / str(number)).write_bytes(f"{url}\n0\n".encode() + content)
    run_tse("index", source, folder / "index")
    return folder / "index"


@dataclass
class Reply:
    status: int
    headers: Message
    text: str

    def json(self):
        return json.loads(self.text)


@dataclass
class Server:
    port: int
    greeting: str  # What it printed when it started.

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def get(self, path, headers=(), **query):
        return self._ask("GET", path, headers, query)

    def post(self, path, headers=(), **query):
        return self._ask("POST", path, headers, query)

    def _ask(self, method, path, headers, query):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, f"{path}?{urlencode(query)}", headers=dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())


@contextmanager
def serving(*arguments, **environment):
    """Runs `tse serve` or `tse watch` on a free port. It must log no traceback."""
    command = [*TSE, *map(str, arguments), "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            greeting = ""
            while "Ctrl-C" not in greeting and (line := process.stderr.readline()):
                greeting += line
            port = re.search(r"http://127.0.0.1:(\d+)", greeting)
            assert port, greeting
            yield Server(int(port[1]), greeting)
        finally:
            process.terminate()
        log = process.stderr.read()
        assert "Traceback" not in log, log


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    playwright.expect.set_options(timeout=30_000)
    with (
        playwright.sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=program)) as browser,
    ):
        yield browser


@contextmanager
def tab_in(browser, **options):
    """A fresh tab. No script may fail in it, or break the Content Security Policy."""
    problems = []
    with closing(browser.new_context(**options)) as context:
        tab = context.new_page()
        tab.on("pageerror", problems.append)
        tab.on("console", lambda message: "Security Policy" in message.text and problems.append(message.text))
        yield tab
    assert problems == []


def scrolls_sideways(tab):
    return tab.locator("html").evaluate("page => page.scrollWidth > page.clientWidth")
