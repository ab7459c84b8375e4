"""The page files, kept in step with their rows in the queue.

A page that has changed is staged: its new copy waits beside the old one until the crawl ends, when it is
plain whether the site has changed or broken.
"""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from itertools import islice

from tse_common.pages import SELECT_FACTS, Facts, Page
from tse_scrapy.items import Content
from tse_scrapy.queue.directory import mark_private
from tse_scrapy.queue.entry import UNREACHED, Entry, depth_of, select_entries
from tse_scrapy.queue.numbered_files import NumberedFiles
from tse_scrapy.queue.paths import ShortestPaths

DOUBT_SECONDS = 30 * 24 * 3600

# Their parameters come from `_columns`.
_ADD_PAGE = """
    REPLACE INTO pages (number, id, depth, size, content_type, robots, full_size, etag, modified, checked_at)
    VALUES (:number, :id, :depth, :size, :content_type, :robots, :full_size, :etag, :date, :now)
"""
_ADD_DETAILS = """
    REPLACE INTO page_details (number, language, file_name, canonical, refresh, last_modified, ignore_robots,
                               shell, blocked_hosts, is_new)
    VALUES (:number, :language, :file_name, :canonical, :refresh, :modified, :ignore_robots,
            :shell, :blocked_hosts, 1)
"""
_SET_DETAILS = """
    INSERT INTO page_details (number, language, file_name, canonical, refresh, last_modified, ignore_robots)
    VALUES (:number, :language, :file_name, :canonical, :refresh, :modified, :ignore_robots)
    ON CONFLICT (number) DO UPDATE SET language = :language, file_name = :file_name, canonical = :canonical,
        refresh = :refresh, last_modified = :modified, ignore_robots = :ignore_robots
"""
_SET_HEADERS = """
    UPDATE pages SET content_type = :content_type, robots = :robots, full_size = :full_size,
        checked_at = :now, etag = :etag,
        modified = (SELECT CASE WHEN doubted_until > :now THEN '' ELSE :date END
                    FROM page_details WHERE number = :number)
    WHERE number = :number
"""
_SET_ACCESS = "REPLACE INTO page_access VALUES (:number, :private, :restricted)"
_FACTS = [field.name for field in fields(Facts)]


class PageStore:
    def __init__(self, files: NumberedFiles, db: sqlite3.Connection, paths: ShortestPaths) -> None:
        self._files = files
        self._db = db
        self._paths = paths
        self._has_private_pages = False
        self._last = 0  # No page number up to this one is free.
        self.changes: Counter[str] = Counter()  # What this run did: "new", "changed", "unchanged", "gone".

    # Reading.

    def count(self) -> int:
        """The pages that have not gone."""
        return int(self._db.execute("SELECT count(*) FROM pages WHERE NOT gone").fetchone()[0])

    def count_new(self) -> int:
        query = "SELECT count(*) FROM page_details JOIN pages USING (number) WHERE is_new AND NOT gone"
        return int(self._db.execute(query).fetchone()[0])

    def count_by_host(self) -> Counter[str]:
        query = "SELECT host, count(*) FROM pages JOIN urls USING (id) WHERE NOT gone GROUP BY host"
        return Counter(dict(self._db.execute(query)))

    def facts(self, entry: Entry) -> Facts:
        row = self._db.execute(f"{SELECT_FACTS} WHERE number = ?", (entry.number,)).fetchone()
        return Facts.from_row(row)

    def read(self, entry: Entry) -> Page:
        """The stored copy. A file that cannot be read gives no body."""
        assert entry.number
        return Page(entry.url, self._files.body(entry.number), self.facts(entry))

    def read_latest(self, entry: Entry) -> Page:
        """The staged copy if there is one, and otherwise the stored one."""
        content = self._staged_content(entry)
        return Page(entry.url, content.body, content.facts) if content else self.read(entry)

    def sample(self, count: int) -> Iterator[Page]:
        """About so many stored pages, evenly spread."""
        step = self.count() // count + 1
        spread = f"stored AND number % {step} = 0"
        return map(self.read, islice(select_entries(self._db, spread), 2 * count))

    def staged(self) -> Iterator[Entry]:
        return select_entries(self._db, "id IN (SELECT id FROM staged JOIN pages USING (number))")

    def new_pages(self) -> Iterator[Entry]:
        """The pages that were first stored since a crawl last ended."""
        new = "SELECT id FROM page_details JOIN pages USING (number) WHERE is_new AND NOT gone"
        return select_entries(self._db, f"id IN ({new})")

    def orphans(self) -> list[tuple[int, int]]:
        """The id and depth of each stored page that no path has reached, the shallowest first."""
        query = "SELECT id, depth FROM pages JOIN urls USING (id) WHERE NOT gone AND distance = ?"
        return self._db.execute(f"{query} ORDER BY depth", (UNREACHED,)).fetchall()

    def depth(self, entry: Entry) -> int:
        """In a refresh, a page that no path has reached yet keeps the depth that its file has."""
        distance = self._paths.distances[entry.id]
        return self._depth_in_file(entry) if distance == UNREACHED else depth_of(distance)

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
        self._note_privacy(content.facts)
        if not entry.stored:
            return self._add(entry, content)
        assert entry.number
        self.discard_staged(entry)
        old = self.read(entry)
        if (old.body, old.facts.robots) == (content.body, content.facts.robots):
            self._set_content(entry.number, content)
            self._mend_url(entry)
            self.changes["unchanged"] += 1
        else:
            self._stage(entry, content)
            self.changes["changed"] += 1
        return entry.number

    def confirm(self, entry: Entry, facts: Facts, etag: str) -> None:
        """Records that the stored copy is current, and the headers that it has now."""
        assert entry.number
        self._note_privacy(facts)
        self.discard_staged(entry)
        self._set_headers(_columns(entry.number, Content(b"", facts, etag)))
        self.changes["unchanged"] += 1

    def confirm_saved(self) -> None:
        """Records that the stored copy of every saved page is current."""
        saved = "SELECT id FROM urls WHERE state = 'saved'"
        self._db.execute(f"UPDATE pages SET checked_at = ? WHERE id IN ({saved})", (time.time(),))

    def forget_validators(self, entry: Entry | None = None) -> None:
        """Has one page, or all, sent whole the next time."""
        forget = "UPDATE pages SET etag = '', modified = ''"
        if entry:
            self._db.execute(f"{forget} WHERE id = ?", (entry.id,))
        else:
            self._db.execute(forget)

    def _note_privacy(self, facts: Facts) -> None:
        """Comes before a private page is written, so that no crash leaves it readable or unmarked."""
        if facts.private and not self._has_private_pages:
            mark_private(self._files.folder)
            self._has_private_pages = True

    def _add(self, entry: Entry, content: Content) -> int:
        number = entry.number or self._free_number()
        depth = self.depth(entry)
        self._files.write(number, entry.url, depth, content.body)
        values = _columns(number, content) | {"id": entry.id, "depth": depth}
        self._db.execute(_ADD_PAGE, values)
        self._db.execute(_ADD_DETAILS, values)
        self._db.execute(_SET_ACCESS, values)
        self.changes["new"] += 1
        return number

    def _free_number(self) -> int:
        """The lowest number that no page has, so that even a file lost with its row leaves no gap."""
        self._last += 1
        while self._db.execute("SELECT 1 FROM pages WHERE number = ?", (self._last,)).fetchone():
            self._last += 1
        return self._last

    def _stage(self, entry: Entry, content: Content) -> None:
        self._files.stage(entry.number, content.body)
        if content.facts.private:  # Now, as a crash may come between replacing the file and its row.
            self._db.execute(_SET_ACCESS, _columns(entry.number or 0, content))
        described = asdict(replace(content, body=b"", links=[]))
        del described["body"]
        links = self._db.execute("SELECT redirect, targets FROM links WHERE source = ?", (entry.id,))
        self._db.execute(
            "INSERT INTO staged VALUES (?, ?, ?, ?, ?)",
            (entry.number, json.dumps(described), len(content.body), *(links.fetchone() or (False, b""))),
        )

    def _mend_url(self, entry: Entry) -> None:
        """Rewrites line 1 if the URL has been respelled. A file is otherwise left untouched."""
        assert entry.number
        page = self._files.read(entry.number)
        if page and page.url != entry.url:
            self._files.write(entry.number, entry.url, page.depth, page.body)

    def _set_content(self, number: int, content: Content) -> None:
        values = _columns(number, content)
        self._set_headers(values)
        self._db.execute("UPDATE pages SET size = :size WHERE number = :number", values)
        self._db.execute(
            "UPDATE page_details SET shell = :shell, blocked_hosts = :blocked_hosts WHERE number = :number",
            values,
        )

    def _set_headers(self, values: dict[str, object]) -> None:
        self._db.execute(_SET_DETAILS, values)
        self._db.execute(_SET_HEADERS, values)
        self._db.execute(_SET_ACCESS, values)

    # Writing, when the crawl ends.

    def accept_staged(self, entry: Entry) -> None:
        """Replaces the stored copy with the staged one."""
        content = self._staged_content(entry)
        assert content and entry.number
        depth = self.depth(entry)
        self._files.write(entry.number, entry.url, depth, content.body)
        self._db.execute("UPDATE pages SET depth = ? WHERE number = ?", (depth, entry.number))
        self._set_content(entry.number, content)
        self._db.execute("DELETE FROM staged WHERE number = ?", (entry.number,))
        self._files.staged(entry.number).unlink()

    def discard_staged(self, entry: Entry) -> None:
        """Goes back to the stored copy and its links, if a new copy was staged."""
        number = entry.number
        links = self._db.execute(
            "SELECT redirect, targets FROM staged WHERE number = ?", (number,)
        ).fetchone()
        if links:
            self._db.execute("REPLACE INTO links VALUES (?, ?, ?)", (entry.id, *links))
            self._db.execute("DELETE FROM staged WHERE number = ?", (number,))
            self._files.staged(entry.number).unlink(missing_ok=True)
            self.changes -= Counter(changed=1)

    def distrust_date(self, entry: Entry) -> None:
        """Sends no If-Modified-Since for a while.

        If this copy is a stand-in, the real page may come back with an older date, and get a 304 for ever.
        """
        until = time.time() + DOUBT_SECONDS
        self._db.execute("UPDATE page_details SET doubted_until = ? WHERE number = ?", (until, entry.number))
        self._db.execute("UPDATE pages SET modified = '' WHERE number = ?", (entry.number,))

    def drop(self, entry: Entry) -> None:
        """Marks a page as gone. Its file keeps its two lines and loses its body."""
        assert entry.number
        self.discard_staged(entry)
        self._files.write(entry.number, entry.url, self._depth_in_file(entry), b"")
        self._db.execute(
            "UPDATE pages SET gone = 1, size = 0, full_size = 0, etag = '', modified = '' WHERE number = ?",
            (entry.number,),
        )
        was_new = "SELECT 1 FROM page_details WHERE number = ? AND is_new"
        if self._db.execute(was_new, (entry.number,)).fetchone():
            self.changes -= Counter(new=1)
        else:
            self.changes["gone"] += 1

    def end_crawl(self) -> None:
        """Rewrites the files whose shortest path was found after they were saved. No page is new after it."""
        rows = self._db.execute("SELECT number, url, depth, distance FROM pages JOIN urls USING (id)")
        moved = [
            (number, url, depth_of(distance))
            for number, url, depth, distance in rows
            if distance != UNREACHED and depth != depth_of(distance)
        ]
        for number, url, depth in moved:
            self._files.write(number, url, depth, self._files.body(number))
            self._db.execute("UPDATE pages SET depth = ? WHERE number = ?", (depth, number))
        self._db.execute("UPDATE page_details SET is_new = 0 WHERE is_new")

    def _staged_content(self, entry: Entry) -> Content | None:
        row = self._db.execute("SELECT content FROM staged WHERE number = ?", (entry.number,)).fetchone()
        if not row:
            return None
        described = json.loads(row[0])
        described["facts"] = Facts(**described["facts"])
        return Content(self._files.staged(entry.number).read_bytes(), **described)

    def _depth_in_file(self, entry: Entry) -> int:
        return int(self._db.execute("SELECT depth FROM pages WHERE id = ?", (entry.id,)).fetchone()[0])


def _columns(number: int, content: Content) -> dict[str, object]:
    """What the queue keeps of a copy. `etag` and `date` are the validators to send next time."""
    return {name: getattr(content.facts, name) for name in _FACTS} | {
        "number": number,
        "size": len(content.body),
        "etag": "" if content.rendered else content.etag,
        "date": "" if content.rendered else content.facts.modified,
        "now": time.time(),
        "shell": content.is_shell,
        "blocked_hosts": " ".join(content.blocked_hosts),
    }
