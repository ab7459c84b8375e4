"""Checks in the background whether the hits that people open are dead links."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from queue import Full, Queue
from urllib.parse import urlsplit

from querier.web.usage.database import Database
from tse_common import gemini
from tse_common.directives import AGENT

CHECK_INTERVAL = 3600  # Seconds from one check of a URL to the next.
CHECK_TIMEOUT = 10
MAX_WAITING_CHECKS = 1000
_CHECKERS = 2
_FIRST_GEMINI_FAILURE = 40


class DeadLinks:
    """`on_change` gets the dead URLs at the start, and then whenever they change, from any thread."""

    def __init__(self, database: Database, on_change: Callable[[frozenset[str]], None]) -> None:
        self._on_change = on_change
        self._database = database
        self._lock = threading.Lock()
        self._checked_at: dict[str, float] = {}
        self._waiting: Queue[str] = Queue(MAX_WAITING_CHECKS)
        self._marked_at: dict[str, float] = dict(database.rows("SELECT url, marked_at FROM gone"))
        self.urls = frozenset(self._marked_at)
        on_change(self.urls)
        for _ in range(_CHECKERS):
            threading.Thread(target=self._check_forever, daemon=True).start()

    def check_soon(self, url: str) -> None:
        now = time.monotonic()
        if url not in self._checked_at or now - self._checked_at[url] > CHECK_INTERVAL:
            with suppress(Full):
                self._waiting.put_nowait(url)
                self._checked_at[url] = now

    def review(self, crawled_at: Mapping[str, float | None]) -> None:
        """Unmarks the URLs that a later crawl fetched, or that have left the index (None).

        A time of 0 means that no crawl fetches the URL, as with a track that a page only embeds. Such a
        URL is checked again here.
        """
        for url, fetched_at in crawled_at.items():
            if fetched_at is None or fetched_at > self._marked_at.get(url, 0):
                self._set_gone(url, False)
                self._checked_at.pop(url, None)
            elif not fetched_at:
                with suppress(Full):
                    self._waiting.put_nowait(url)

    def _check_forever(self) -> None:
        while True:
            url = self._waiting.get()
            if (gone := is_gone(url)) is not None:
                self._set_gone(url, gone)

    def _set_gone(self, url: str, gone: bool) -> None:
        with self._lock:
            if gone:
                self._marked_at[url] = time.time()
                self._database.write("REPLACE INTO gone VALUES (?, ?)", url, self._marked_at[url])
            elif url in self._marked_at:
                del self._marked_at[url]
                self._database.write("DELETE FROM gone WHERE url = ?", url)
            if self.urls != self._marked_at.keys():
                self.urls = frozenset(self._marked_at)
                self._on_change(self.urls)


def is_gone(url: str) -> bool | None:
    """True for 404 or 410, False for a success or a redirect, and None for any other outcome.

    No redirect is followed, so only this URL is ever asked for.
    """
    try:
        if url.startswith("gemini:"):
            status = asyncio.run(_gemini_status(url))
            gone = status in gemini.GONE
            is_there = status < _FIRST_GEMINI_FAILURE
        else:
            status = _http_status(url)
            gone = status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
            is_there = status < HTTPStatus.BAD_REQUEST
    except (OSError, ValueError, HTTPException, gemini.GeminiError):
        return None
    return gone if gone or is_there else None


async def _gemini_status(url: str) -> int:
    async with asyncio.timeout(CHECK_TIMEOUT), gemini.request(url) as reply:
        return reply.status


def _http_status(url: str) -> int:
    # Some servers answer HEAD with 404 for pages that they have. The body is left unread.
    with closing(connection_to(url)) as connection, get(connection, url) as response:
        return response.status


def connection_to(url: str) -> HTTPConnection:
    parts = urlsplit(url)
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    return connect(parts.netloc, timeout=CHECK_TIMEOUT)


def get(connection: HTTPConnection, url: str) -> HTTPResponse:
    """Asks with no credentials, and follows no redirect."""
    target = url.partition("#")[0].partition(urlsplit(url).netloc)[2] or "/"
    connection.request("GET", target, headers={"User-Agent": AGENT, "Accept": "*/*"})
    return connection.getresponse()
