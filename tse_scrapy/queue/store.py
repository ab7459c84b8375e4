"""The page files, and their rows in the queue.

A page that has changed is staged: its new copy waits beside the old one until the crawl ends, when it is
plain whether the site has changed or broken.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, fields, replace
from itertools import islice
from pathlib import Path

from tse_common.pages import SELECT_FACTS, DamagedPageError, Facts, Page, read_page
from tse_scrapy.items import Content
from tse_scrapy.queue.directory import mark_private, write_whole
from tse_scrapy.queue.entry import LINK, ORPHAN, UNREACHED, Entry, depth_of
from tse_scrapy.queue.graph import LinkGraph

STAGED = ".{}.new"  # The file that holds the body of a page's new copy.
DISTRUST_DATE_SECONDS = 30 * 24 * 3600

# `PageStore._record` gives their parameters.
_ADD_PAGE = """
    REPLACE INTO pages (number, id, depth, size, content_type, robots, full_size, etag, modified, checked_at)
    VALUES (:number, :id, :depth, :size, :content_type, :robots, :full_size, :etag, :modified, :now)
"""
_ADD_DETAILS = """
    REPLACE INTO page_details (number, language, file_name, canonical, refresh, last_modified, ignore_robots,
                               shell, blocked_hosts, is_new)
    VALUES (:number, :language, :file_name, :canonical, :refresh, :modified, :ignore_robots,
            :shell, :blocked_hosts, 1)
"""
_SET_ACCESS = "REPLACE INTO page_access VALUES (:number, :private, :restricted)"
_SET_HEADERS = (
    """INSERT INTO page_details
           (number, language, file_name, canonical, refresh, last_modified, ignore_robots)
       VALUES (:number, :language, :file_name, :canonical, :refresh, :modified, :ignore_robots)
       ON CONFLICT (number) DO UPDATE SET language = :language, file_name = :file_name, refresh = :refresh,
           canonical = :canonical, last_modified = :modified, ignore_robots = :ignore_robots
    """,
    """UPDATE pages SET content_type = :content_type, robots = :robots, full_size = :full_size,
           checked_at = :now, etag = :etag,
           modified = (SELECT CASE WHEN doubted_until > :now THEN '' ELSE :modified END
                       FROM page_details WHERE number = :number)
       WHERE number = :number
    """,
    _SET_ACCESS,
)
_SET_CONTENT = (
    *_SET_HEADERS,
    "UPDATE pages SET size = :size WHERE number = :number",
    "UPDATE page_details SET shell = :shell, blocked_hosts = :blocked_hosts WHERE number = :number",
)
_FACTS = [field.name for field in fields(Facts)]


def header_lines(url: str, depth: int) -> bytes:
    """What a page file has before the body."""
    return f"{url}\n{depth}\n".encode()


class PageStore:
    def __init__(self, folder: Path, graph: LinkGraph) -> None:
        self.folder = folder
        self.write_whole: Callable[..., None] = write_whole  # An import puts off the writing.
        self._graph = graph
        self._db = graph.db
        self._is_marked_private = False
        self._last_number = 0  # No page number up to this one is free.
        self.changes: Counter[str] = Counter()  # What this run did: "new", "changed", "unchanged", "gone".

    # The files alone.

    def read_file(self, number: int) -> Page:
        """A file that is missing or damaged gives an empty URL and body."""
        try:
            return read_page(self.folder, number)
        except DamagedPageError:
            return Page("", b"")

    def write_file(self, number: int, url: str, depth: int, body: bytes) -> None:
        self.write_whole(self.folder, str(number), header_lines(url, depth), body)

    def staged_file(self, entry: Entry) -> Path:
        return self.folder / STAGED.format(entry.number)

    # Reading.

    def count(self) -> int:
        """The pages that have not gone."""
        return int(self._db.value("SELECT count(*) FROM pages WHERE NOT gone"))

    def count_old(self) -> int:
        """Of those, the ones that were already stored when a crawl last ended."""
        query = "SELECT count(*) FROM pages LEFT JOIN page_details USING (number)"
        return int(self._db.value(f"{query} WHERE NOT gone AND is_new IS NOT 1"))

    def count_by_host(self) -> Counter[str]:
        query = "SELECT host, count(*) FROM pages JOIN urls USING (id) WHERE NOT gone GROUP BY host"
        return Counter(dict(self._db.run(query)))

    def restricted_urls(self) -> set[str]:
        """Not those of adopted files, which have no details and are restricted only as a precaution."""
        tables = "page_access JOIN page_details USING (number) JOIN pages USING (number) JOIN urls USING (id)"
        return {url for (url,) in self._db.run(f"SELECT url FROM {tables} WHERE restricted")}

    def facts(self, entry: Entry) -> Facts:
        return Facts.from_row(self._db.run(f"{SELECT_FACTS} WHERE number = ?", entry.number).fetchone())

    def read(self, entry: Entry) -> Page:
        """The stored copy."""
        return Page(entry.url, self.read_file(entry.number).body, self.facts(entry))

    def read_latest(self, entry: Entry) -> Page:
        """The staged copy if there is one, and otherwise the stored one."""
        content = self._staged_content(entry)
        return content.as_page(entry.url) if content else self.read(entry)

    def sample(self, count: int) -> Iterator[Page]:
        """About so many stored pages, evenly spread."""
        step = self.count() // count + 1
        return map(self.read, islice(self._graph.select(f"stored AND number % {step} = 0"), 2 * count))

    def staged(self) -> Iterator[Entry]:
        return self._graph.select("id IN (SELECT id FROM staged JOIN pages USING (number))")

    def new_pages(self) -> Iterator[Entry]:
        """The pages that were first stored since a crawl last ended."""
        return self._graph.select(
            "id IN (SELECT id FROM page_details JOIN pages USING (number) WHERE is_new AND NOT gone)"
        )

    def depth(self, entry: Entry) -> int:
        """In a refresh, a page that no path has reached yet keeps the depth that its file has."""
        depth = depth_of(self._graph.distances[entry.id])
        return self._depth_in_file(entry) if depth is None else depth

    def describe_changes(self) -> str:
        """What this run did, as in " (2 changed, 1 new)". Empty if every page is new."""
        changes = +self.changes
        if not changes or changes == Counter(new=self.count()):
            return ""
        return " ({})".format(", ".join(f"{count:,} {change}" for change, count in sorted(changes.items())))

    # Writing, while the crawl runs.

    def save(self, entry: Entry, content: Content) -> int:
        """Stores a new page or stages a changed one, and returns its number.

        Call it before the page's links are replaced.
        """
        self._protect(content.facts)
        if not entry.stored:
            return self._add(entry, content)
        self.discard_staged(entry)
        old = self.read_file(entry.number)
        if (old.body, self.facts(entry).robots) == (content.body, content.facts.robots):
            self._record(_SET_CONTENT, entry.number, content)
            if old.url and old.url != entry.url:  # It is now fetched in another spelling.
                self.write_file(entry.number, entry.url, old.depth, old.body)
            self.changes["unchanged"] += 1
        else:
            self._stage(entry, content)
            self.changes["changed"] += 1
        return entry.number

    def confirm(self, entry: Entry, facts: Facts, etag: str) -> None:
        """Records a 304: the stored copy is current, and has these headers now."""
        self._protect(facts)
        self.discard_staged(entry)
        self._record(_SET_HEADERS, entry.number, Content(b"", facts, etag))
        self.changes["unchanged"] += 1

    def confirm_saved(self) -> None:
        """Records that the stored copy of every saved page is current."""
        update = "UPDATE pages SET checked_at = ? WHERE id IN (SELECT id FROM urls WHERE state = 'saved')"
        self._db.run(update, time.time())

    def forget_validators(self, entry: Entry | None = None) -> None:
        """Makes the next request for one page, or for all, unconditional."""
        where = f"WHERE id = {entry.id}" if entry else ""
        self._db.run(f"UPDATE pages SET etag = '', modified = '' {where}")

    def link_orphans(self) -> None:
        """Follows the links of the stored pages that no seed leads to any more. They keep their depths."""
        query = "SELECT id, depth FROM pages JOIN urls USING (id) WHERE NOT gone AND distance = ?"
        with self._db.transaction():
            for id, depth in self._db.run(f"{query} ORDER BY depth", UNREACHED).fetchall():
                self._graph.propagate([id], ORPHAN + depth * LINK)

    def _protect(self, facts: Facts) -> None:
        """Marks the directory before a private page is written, so that no crash leaves that readable."""
        if facts.private and not self._is_marked_private:
            mark_private(self.folder)
            self._is_marked_private = True

    def _add(self, entry: Entry, content: Content) -> int:
        number = entry.number or self._free_number()
        depth = self.depth(entry)
        self.write_file(number, entry.url, depth, content.body)
        self._record((_ADD_PAGE, _ADD_DETAILS, _SET_ACCESS), number, content, id=entry.id, depth=depth)
        self.changes["new"] += 1
        return number

    def _free_number(self) -> int:
        """The lowest number that no page has, so that even a file lost with its row leaves no gap."""
        self._last_number += 1
        while self._db.value("SELECT 1 FROM pages WHERE number = ?", self._last_number):
            self._last_number += 1
        return self._last_number

    def _stage(self, entry: Entry, content: Content) -> None:
        self.write_whole(self.folder, STAGED.format(entry.number), content.body)
        if content.facts.private:  # Now, as a crash may come between replacing the file and its row.
            self._record((_SET_ACCESS,), entry.number, content)
        described = asdict(replace(content, links=[]))
        size = len(described.pop("body"))
        links = self._db.run("SELECT redirect, targets FROM links WHERE source = ?", entry.id).fetchone()
        insert = "INSERT INTO staged VALUES (?, ?, ?, ?, ?)"
        self._db.run(insert, entry.number, json.dumps(described), size, *(links or (False, b"")))

    def _record(self, statements: tuple[str, ...], number: int, content: Content, **more: int) -> None:
        """Runs statements with the columns of a copy."""
        columns = {name: getattr(content.facts, name) for name in _FACTS} | {
            "number": number,
            "size": len(content.body),
            "etag": content.etag,
            "now": time.time(),
            "shell": content.is_shell,
            "blocked_hosts": " ".join(content.blocked_hosts),
            **more,
        }
        for statement in statements:
            self._db.execute(statement, columns)

    # Writing, when the crawl ends.

    def accept_staged(self, entry: Entry) -> None:
        """Replaces the stored copy with the staged one."""
        content = self._staged_content(entry)
        assert content
        self._rewrite(entry.number, entry.url, self.depth(entry), content.body)
        self._record(_SET_CONTENT, entry.number, content)
        self._unstage(entry)

    def discard_staged(self, entry: Entry) -> None:
        """Goes back to the stored copy and its links, if a new copy was staged."""
        restore = "REPLACE INTO links SELECT ?, redirect, targets FROM staged WHERE number = ?"
        if self._db.run(restore, entry.id, entry.number).rowcount:
            self._unstage(entry)
            self.changes -= Counter(changed=1)

    def distrust_date(self, entry: Entry) -> None:
        """Sends no If-Modified-Since for a while.

        If this copy is a stand-in, the real page may come back with an older date, and get a 304 for ever.
        """
        until = time.time() + DISTRUST_DATE_SECONDS
        self._db.run("UPDATE page_details SET doubted_until = ? WHERE number = ?", until, entry.number)
        self._db.run("UPDATE pages SET modified = '' WHERE number = ?", entry.number)

    def drop(self, entry: Entry) -> None:
        """Marks a page as gone. Its file keeps its two lines and loses its body."""
        self.discard_staged(entry)
        self.write_file(entry.number, entry.url, self._depth_in_file(entry), b"")
        self._db.run(
            "UPDATE pages SET gone = 1, size = 0, full_size = 0, etag = '', modified = '' WHERE number = ?",
            entry.number,
        )
        if self._db.value("SELECT is_new FROM page_details WHERE number = ?", entry.number):
            self.changes -= Counter(new=1)
        else:
            self.changes["gone"] += 1

    def end_crawl(self) -> None:
        """Corrects the files whose shortest path was found after they were saved, and makes all pages old."""
        query = f"""SELECT number, url, distance % {ORPHAN} / {LINK} AS shortest
                    FROM pages JOIN urls USING (id) WHERE distance != {UNREACHED} AND depth != shortest"""
        for number, url, depth in self._db.run(query).fetchall():
            self._rewrite(number, url, depth, self.read_file(number).body)
        self._db.run("UPDATE page_details SET is_new = 0 WHERE is_new")

    def _rewrite(self, number: int, url: str, depth: int, body: bytes) -> None:
        self.write_file(number, url, depth, body)
        self._db.run("UPDATE pages SET depth = ? WHERE number = ?", depth, number)

    def _unstage(self, entry: Entry) -> None:
        self._db.run("DELETE FROM staged WHERE number = ?", entry.number)
        self.staged_file(entry).unlink(missing_ok=True)

    def _staged_content(self, entry: Entry) -> Content | None:
        text = self._db.value("SELECT content FROM staged WHERE number = ?", entry.number)
        if not text:
            return None
        described = json.loads(text)
        described.pop("rendered", None)  # An older TSE wrote it.
        described["facts"] = Facts(**described["facts"])
        return Content(self.staged_file(entry).read_bytes(), **described)

    def _depth_in_file(self, entry: Entry) -> int:
        return int(self._db.value("SELECT depth FROM pages WHERE id = ?", entry.id))
