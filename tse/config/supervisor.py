"""`tse up`: one process that keeps a `tse serve` running, and starts a `tse build` whenever one is due."""

import signal
import time
from pathlib import Path

from tse.config.reading import read_config
from tse.options import Stage
from tse.processes import Child, announce_update
from tse.status.record import RecordFile
from tse_common.errors import TseError
from tse_common.index.format import Generation
from tse_common.terminal import say

POLL_SECONDS = 0.2
RESTART_SECONDS = 1  # So that a server which crashes as it starts does not take a whole core.


class Supervisor:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._last_mtime = self._mtime()
        self._config = read_config(path)
        self._server: Child | None = None
        self._builder: Child | None = None
        self._refreshed_at = 0.0  # When the last refresh of all the sites began, in Unix time.
        self._was_cut_off = False  # Whether an edit of the file has stopped that refresh.
        self._stopping = False

    def run(self) -> None:
        """Returns on SIGTERM or Ctrl-C. Raises TseError if the server cannot run."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        try:
            if self._has_index():
                self._serve()  # After a restart, people search the last index while the sites are crawled.
            self._start_build(crawl=True)
            while not self._stopping:
                self._watch_server()
                self._watch_builds()
                time.sleep(POLL_SECONDS)
        finally:
            for child in filter(None, (self._builder, self._server)):
                child.stop()

    def _has_index(self) -> bool:
        return not isinstance(self._config.index, Path) or bool(Generation.live(self._config.index))

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _watch_server(self) -> None:
        """Restarts a server that was killed or crashed. One that reported an error would only repeat it."""
        if not self._server or self._server.poll() is None or self._stopping:
            return
        has_reported_error = bool(self._server.error_message())
        self._server.stop()
        self._server = None
        if not has_reported_error:
            say("The server has died, so it is started again.")
            time.sleep(RESTART_SECONDS)
            self._serve()
        elif not self._builder:  # A running build may yet make the index that the server lacks.
            raise TseError("The server is not running, so tse up ends.")

    def _watch_builds(self) -> None:
        if self._mtime() != self._last_mtime:
            self._reload()
        elif self._builder:
            if self._builder.poll() is not None and not self._stopping:
                self._builder.stop()
                self._builder = None
                self._serve()
                announce_update(self._due())
        elif time.time() >= self._due():
            self._start_build(crawl=True)

    def _due(self) -> float:
        """A refresh that the owner started counts too."""
        if self._was_cut_off:
            return 0
        record = RecordFile(self._config.index).read()
        return max(self._refreshed_at, record.refreshed_at if record else 0) + self._config.every

    def _start_build(self, crawl: bool) -> None:
        if crawl:
            self._refreshed_at, self._was_cut_off = time.time(), False
        self._builder = Child(Stage("build", [self._path], {"crawl": crawl}))

    def _serve(self) -> None:
        """Starts the server, unless it is running with the file's options."""
        if self._server:
            if self._server.poll() is None and self._server.stage == self._config.serve:
                return
            self._server.stop()
        self._server = Child(self._config.serve)

    def _reload(self) -> None:
        """Builds at once, and crawls first only if what to crawl has changed.

        A running build is stopped, as it would publish pages to the readers of the old file.
        """
        self._last_mtime = self._mtime()
        try:
            config = read_config(self._path)
        except TseError as error:
            say(f"Error: {error}")
            say("Until that is mended, the index is served as it is.")
            return
        say(f"{self._path} has changed.")
        if self._builder:
            self._was_cut_off |= bool(self._builder.stage.options["crawl"])
            self._builder.stop()
        crawled = [site.stage for site in self._config.sites]
        self._config = config
        has_new_crawl = any(site.stage not in crawled for site in config.sites)
        self._start_build(crawl=has_new_crawl or (self._was_cut_off and not self._has_index()))

    def _mtime(self) -> int | None:
        try:
            return self._path.stat().st_mtime_ns
        except OSError:
            return None
