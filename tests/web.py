"""Our two servers as real processes, a plain client for them, a real proxy and a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from functools import cache
from html import unescape
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright import sync_api as playwright

from indexer.build import build_index
from tests.servers import accepts, eventually
from tse_common.index.recipe import Recipe

TSE = [sys.executable, "-m", "tse"]


def run_tse(*arguments, check=True):
    done = subprocess.run([*TSE, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    assert done.returncode == 0 or not check, done.stderr
    return done


def index_pages(folder, pages, **recipe):
    """Indexes {URL: body} into the folder's "index", which it replaces, and gives that path."""
    source = folder / "pages"
    shutil.rmtree(source, ignore_errors=True)
    source.mkdir()
    (source / ".crawler").touch()
    for number, (url, body) in enumerate(pages.items(), 1):
        content = body.encode() if isinstance(body, str) else body
        (source / str(number)).write_bytes(f"{url}\n0\n".encode() + content)
    build_index(source, folder / "index", Recipe(**recipe))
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
    process: subprocess.Popen

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def as_owner(self):
        token = re.search(r"token=(\S+)", self.greeting)
        return {"Authorization": f"Bearer {token[1]}"} if token else {}

    def get(self, path, headers=(), **query):
        return self._ask("GET", path, headers, query)

    def post(self, path, headers=(), **query):
        return self._ask("POST", path, headers, query)

    def head(self, path, headers=(), **query):
        return self._ask("HEAD", path, headers, query)

    def metric(self, name):
        return float(re.search(rf"^{name} (\S+)", self.get("/metrics", self.as_owner).text, re.MULTILINE)[1])

    def counts(self, heading):
        """{text: count} from one table of the statistics."""
        card = (
            self.get("/stats", self.as_owner).text.partition(f"<h2>{heading}")[2].partition("</section>")[0]
        )
        return {
            unescape(text): int(count) for text, count in re.findall(r">([^<]*)</td><td[^>]*>(\d+)<", card)
        }

    def _ask(self, method, path, headers, query):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, f"{path}?{urlencode(query, doseq=True)}", headers=dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())


@contextmanager
def serving(*arguments, **environment):
    """Runs `tse serve` or `tse watch` on a free port. It must log no traceback."""
    command = [*TSE, *map(str, arguments), "--port", "0"]
    if arguments[0] == "serve" and "--workers" not in arguments:
        command += ["--workers", "1"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            greeting = ""
            while "Ctrl-C" not in greeting and (line := process.stderr.readline()):
                greeting += line
            port = re.search(r"http://127.0.0.1:(\d+)", greeting)
            assert port, greeting
            yield Server(int(port[1]), greeting, process)
        finally:
            process.terminate()
        log = process.stderr.read()
        assert "Traceback" not in log, log


@contextmanager
def nginx(folder, port, locations, maps=""):
    """A real nginx on loopback, with these `location` blocks."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = " ".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
        f" http {{ access_log off; {scratch} {maps} server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            eventually(lambda: accepts(port))
            yield
        finally:
            process.terminate()


@contextmanager
def chromium():
    """A browser in which every name under .test is this machine."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    playwright.expect.set_options(timeout=30_000)
    with (
        playwright.sync_playwright() as driver,
        closing(
            driver.chromium.launch(
                executable_path=program, args=["--host-resolver-rules=MAP *.test 127.0.0.1"]
            )
        ) as browser,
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


def accessibility_faults(tab, within="html"):
    """What axe-core finds wrong with the page as it stands, or with a part of it."""
    if not (source := _axe_core()):
        pytest.skip("axe-core is not installed: npm install --no-save axe-core")
    tab.evaluate(source)
    violations = tab.evaluate("within => axe.run(within)", within)["violations"]
    return [(violation["id"], node["html"]) for violation in violations for node in violation["nodes"]]


@cache
def _axe_core():
    if not shutil.which("node"):
        return None
    command = ["node", "--print", "require.resolve('axe-core/axe.min.js')"]
    found = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parent)
    return None if found.returncode else Path(found.stdout.strip()).read_text()


def scrolls_sideways(tab):
    return tab.locator("html").evaluate("page => page.scrollWidth > page.clientWidth")
