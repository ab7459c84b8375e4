"""Mends what a crash, a power cut or a deleted file left out of step, by having it fetched again.

A file is written before its row is committed, so a crash leaves at worst a file that the queue does not
know. Such a file is taken in under the number that it has.
"""

import sqlite3
from dataclasses import dataclass

from tse_common.urls import resolve
from tse_scrapy.queue.directory import SCRATCH
from tse_scrapy.queue.entry import UNREACHED
from tse_scrapy.queue.numbered_files import NumberedFiles, has_size
from tse_scrapy.queue.paths import ShortestPaths
from tse_scrapy.queue.store import PageStore


@dataclass(frozen=True)
class Recovery:
    db: sqlite3.Connection
    files: NumberedFiles
    paths: ShortestPaths
    store: PageStore

    def run(self) -> None:
        (self.files.folder / SCRATCH).unlink(missing_ok=True)  # It may hold text that is later withdrawn.
        self._check_staged_copies()
        rows = self.db.execute("SELECT number, id, url, depth, size FROM pages JOIN urls USING (id)")
        unknown = set(self.files.numbers())
        broken = []
        for number, id, url, depth, size in rows:
            unknown.discard(number)
            if not self.files.is_whole(number, url, depth, size):
                broken.append((number, id, url, depth))
        for number, id, url, depth in broken:
            body = self.files.body(number)
            self.files.write(number, url, depth, body)
            self._take_in(number, id, depth, body)
        for number in sorted(unknown):
            self._adopt(number)

    def _check_staged_copies(self) -> None:
        sizes = dict(self.db.execute("SELECT number, size FROM staged"))
        strays = self.files.all_staged()
        for entry in self.store.staged():
            file = self.files.staged(entry.number)
            strays.discard(file)
            if not has_size(file, sizes[entry.number]):
                # The crash may have come after the new copy was accepted, so the validators may not fit.
                self.store.discard_staged(entry)
                self.store.forget_validators(entry)
                self.paths.rejudge(entry)
        for file in strays:
            file.unlink()

    def _adopt(self, number: int) -> None:
        page = self.files.read(number)
        url = page and resolve(page.url, page.url, routes=True)
        if page and url:
            (id,) = self.paths.add([url], UNREACHED, None)
            if not self.paths.entry(id).number:
                self.paths.respell(id, url)
                self._take_in(number, id, page.depth, page.body)

    def _take_in(self, number: int, id: int, depth: int, body: bytes) -> None:
        """Gives a file a row without validators, and queues its URL."""
        insert = "INSERT OR IGNORE INTO pages (number, id, depth, size) VALUES (?, ?, ?, 0)"
        self.db.execute(insert, (number, id, depth))
        update = "UPDATE pages SET size = ?, gone = ?, etag = '', modified = '' WHERE number = ?"
        self.db.execute(update, (len(body), not body, number))
        self.paths.rejudge(self.paths.entry(id))
