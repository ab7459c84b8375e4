"""Real servers on loopback, for tests to crawl."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest


def page(text="", *hrefs, title="", head=""):
    """An HTML page with this text and these links."""
    anchors = " ".join(f'<a href="{href}">{href}</a>' for href in hrefs)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{text} {anchors}</body></html>"
    )


def linking(*hrefs):
    return page("", *hrefs)


@dataclass
class Answer:
    """A body that is neither text nor bytes is an iterable of chunks, sent with no stated length."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str = "text/html"
    pause: float = 0


def moved(location, status=302, **headers):
    return Answer(status=status, headers={"Location": location, **headers})


def in_turn(*answers):
    """A route that gives each answer once, and then the last for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


class Asked(NamedTuple):
    path: str
    headers: Message
    at: float  # By time.monotonic.


class Website:
    """Serves {path: text, bytes, an Answer, or a function from an Asked to one of them}.

    The route "*" takes every other path but robots.txt. Routes may be changed while it runs.
    """

    def __init__(self, routes=None, tls=None):
        self.routes = {} if routes is None else routes
        self.requests = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    @property
    def paths(self):
        """What was asked for, in order, apart from robots.txt."""
        return [request.path for request in self.requests if request.path != "/robots.txt"]

    def answer(self, request):
        self.requests.append(request)
        missing = Answer(status=404)
        otherwise = missing if request.path == "/robots.txt" else self.routes.get("*", missing)
        route = self.routes.get(request.path, otherwise)
        answer = route(request) if callable(route) else route
        return answer if isinstance(answer, Answer) else Answer(answer)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # Crawlers hang up, and are killed.
            super().handle()

    def do_GET(self):
        answer = self.server.site.answer(Asked(self.path, self.headers, time.monotonic()))
        time.sleep(answer.pause)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        whole = isinstance(body, bytes)
        framing = {"Content-Length": len(body)} if whole else {"Connection": "close"}
        self.send_response(answer.status)
        for name, value in {"Content-Type": answer.type, **framing, **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.writelines([body] if whole else body)

    do_HEAD = do_GET

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.do_GET()

    def log_message(self, *message):
        pass


class Redis:
    """A redis-server that keeps nothing on disk. It skips the test if there is none to run."""

    def __init__(self, password="", *options):
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed")
        self._options = ["--requirepass", password, *options]
        self.port = unused_port()
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}"

    def __enter__(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *self._options]
        self._process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        eventually(lambda: accepts(self.port))
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.wait()

    def restart(self, after=0):
        self.__exit__()
        time.sleep(after)
        self.__enter__()


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def eventually(condition, seconds=60):
    """Waits for a true value, and gives it."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, f"still not so after {seconds} seconds"
        time.sleep(0.01)
    return value
