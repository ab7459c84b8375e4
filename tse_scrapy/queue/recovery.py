"""Crash recovery: any page whose file and row disagree is queued to be fetched again.

A file is written before its row is committed, so a kill leaves at worst a file that the queue does not
know. Such a file is adopted under the number that it has. A power cut may also truncate or lose a file.
"""

import os
from pathlib import Path

from tse_common.pages import page_numbers, unrecorded_facts
from tse_common.urls import resolve
from tse_scrapy.queue.directory import SCRATCH
from tse_scrapy.queue.entry import UNREACHED
from tse_scrapy.queue.graph import LinkGraph
from tse_scrapy.queue.store import STAGED, PageStore, header_lines


def reconcile(graph: LinkGraph, store: PageStore) -> None:
    folder, db = store.folder, graph.db

    def adopt(number: int, id: int, depth: int, body: bytes) -> None:
        """Gives a file a row without validators, and queues its URL."""
        db.run("INSERT OR IGNORE INTO pages (number, id, depth, size) VALUES (?, ?, ?, 0)", number, id, depth)
        update = "UPDATE pages SET size = ?, gone = ?, etag = '', modified = '' WHERE number = ?"
        db.run(update, len(body), not body, number)
        graph.refilter(graph.entry(id))

    (folder / SCRATCH).unlink(missing_ok=True)  # It may hold text that is later withdrawn.
    _check_staged_copies(graph, store)
    unknown = set(page_numbers(folder))
    broken = []
    for number, id, url, depth, size in db.run(
        "SELECT number, id, url, depth, size FROM pages JOIN urls USING (id)"
    ):
        unknown.discard(number)
        if not _has_size(f"{folder}/{number}", len(header_lines(url, depth)) + size):
            broken.append((number, id, url, depth))
    for number, id, url, depth in broken:
        body = store.read_file(number).body
        store.write_file(number, url, depth, body)
        adopt(number, id, depth, body)
    for number in sorted(unknown):
        page = store.read_file(number)
        if url := resolve(page.url, page.url, routes=True):
            (id,) = graph.add_at([url], UNREACHED)
            if not graph.entry(id).number:
                graph.set_url(id, url)
                adopt(number, id, page.depth, page.body)
                if unrecorded_facts(folder).restricted:
                    db.run("REPLACE INTO page_access VALUES (?, 1, 1)", number)


def _check_staged_copies(graph: LinkGraph, store: PageStore) -> None:
    sizes = dict(graph.db.run("SELECT number, size FROM staged"))
    strays = set(store.folder.glob(STAGED.format("[0-9]*")))
    for entry in store.staged():
        file = store.staged_file(entry)
        strays.discard(file)
        if not _has_size(file, sizes[entry.number]):
            # The crash may have come after the new copy was accepted, so the validators may be stale.
            store.discard_staged(entry)
            store.forget_validators(entry)
            graph.refilter(entry)
    for file in strays:
        file.unlink()


def _has_size(file: Path | str, size: int) -> bool:
    try:
        return os.stat(file).st_size == size  # noqa: PTH116 (it is quicker)
    except FileNotFoundError:
        return False
