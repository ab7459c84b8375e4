"""One Chromium for a crawler process. It has no network: all that a page gets is handed to it."""

import asyncio
import os
import re
import resource
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright import async_api as playwright
from scrapy.settings import BaseSettings

from tse_common.errors import TseError

MAX_TABS = 4
MAX_TAB_BYTES = 1536 * 2**20  # Of writable memory. An empty tab has reserved about 600 MB of it.
MAX_HEAP_MEGABYTES = 512  # JavaScript's objects, which is the only limit outside Linux.
OPEN_SECONDS = 60
CLOSE_SECONDS = 10
# The line of a failed start's log that says why.
_CAUSE = re.compile(r"(?:FATAL[^\]]*\] |error while |(?=Chromium sandboxing failed))(.{1,200})")
_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_FLAGS = (
    # No name or address resolves, so whatever is not intercepted, such as a WebSocket, goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--block-new-web-contents",
    "--disable-gpu",
    f"--js-flags=--max-old-space-size={MAX_HEAP_MEGABYTES}",
)


def find_chromium(named: str | None) -> str:
    """The program that the setting CHROMIUM names, or else the first one on the path."""
    for program in [named] if named else _PROGRAMS:
        if path := shutil.which(os.path.expanduser(program)):  # noqa: PTH111 (it may be a bare name)
            return path
    if named:
        raise TseError(f"{named}, given as CHROMIUM, is not a program that can be run.")
    raise TseError("Rendering needs Chromium, and none is on the path. Install it, or set TSE_CHROMIUM.")


class Browser:
    """Starts Chromium when the first tab is needed, and again if it has died.

    Chromium is a child of Playwright's driver, which ends it when this process ends, even by a kill.
    """

    def __init__(self, settings: BaseSettings) -> None:
        self._program = find_chromium(settings.get("CHROMIUM"))
        self._user_agent = settings["USER_AGENT"]
        self._free_tabs = asyncio.Semaphore(MAX_TABS)
        self._starting = asyncio.Lock()
        self._driver: playwright.Playwright | None = None
        self._chromium: playwright.Browser | None = None

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[playwright.Page]:
        """A tab that shares no storage and no process with any other.

        Raises TseError if the tab crashes, and ConnectionError, which is worth a retry, if Chromium dies.
        """
        async with self._free_tabs:
            chromium = await self._running()
            context = None
            try:
                async with asyncio.timeout(OPEN_SECONDS):
                    context = await self._new_context(chromium)
                    tab = await context.new_page()
                    await _limit_memory(chromium)
                yield tab
            except playwright.Error as error:
                if "crashed" in error.message:
                    raise TseError("it crashed the browser's tab, or used too much memory") from error
                raise ConnectionError("the browser ended while it was loading the page") from error
            finally:
                if context:
                    with suppress(playwright.Error, TimeoutError):
                        await asyncio.wait_for(context.close(), CLOSE_SECONDS)
                elif self._chromium is chromium:
                    self._chromium = None  # It is stuck or its driver has died, so the next tab starts anew.

    async def close(self) -> None:
        if driver := self._driver:
            self._driver = None
            with suppress(playwright.Error, TimeoutError):
                await asyncio.wait_for(driver.stop(), CLOSE_SECONDS)

    async def _running(self) -> playwright.Browser:
        async with self._starting:
            if not (self._chromium and self._chromium.is_connected()):
                await self.close()
                self._driver = await playwright.async_playwright().start()
                self._chromium = await self._launch(self._driver)
            return self._chromium

    async def _launch(self, driver: playwright.Playwright) -> playwright.Browser:
        try:
            return await driver.chromium.launch(
                executable_path=self._program,
                args=_FLAGS,
                chromium_sandbox=os.geteuid() != 0,  # As root, it refuses to start with the sandbox on.
                handle_sigint=False,  # On Ctrl-C the crawler lets the pages in flight finish.
            )
        except playwright.Error as error:
            cause = _CAUSE.search(error.message)
            raise TseError(f"{self._program} did not start{f': {cause[1]}' if cause else ''}") from error

    async def _new_context(self, chromium: playwright.Browser) -> playwright.BrowserContext:
        context = await chromium.new_context(
            user_agent=self._user_agent,
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        context.set_default_timeout(0)  # The crawl has its own limits.
        return context


async def _limit_memory(chromium: playwright.Browser) -> None:
    """Caps the memory of each tab's process, on Linux."""
    if sys.platform != "linux":
        return
    session = await chromium.new_browser_cdp_session()
    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    await session.detach()
    for process in processes:
        if process["type"] == "renderer" and process["id"]:
            with suppress(OSError, ValueError):  # It has ended, or has a lower limit.
                resource.prlimit(process["id"], resource.RLIMIT_DATA, (MAX_TAB_BYTES, MAX_TAB_BYTES))
