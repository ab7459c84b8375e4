"""The page directory: numbered page files, and what the crawl queue knows about them."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

from tse_common.errors import TseError
from tse_common.guard import DEFAULT_HOLD, seconds_in
from tse_common.readers import Readers
from tse_common.urls import split

FORMAT_VERSION = 3
MARKER = ".crawler"
# The files that mark TSE's other output, which no import reads.
BUNDLE_MARKER = "tse-bundle.json"
INDEX_MARKER = ".tse-index"
PRIVATE_MARKER = ".private"  # An empty file, made before the first private page is written.
QUEUE = ".queue.sqlite"
MAX_BODY_BYTES = 32 * 2**20
OLDEST_SQLITE = (3, 24)

# The columns of Facts, in its order, for the pages that meet a condition which the caller adds.
SELECT_FACTS = """
    SELECT number, content_type, robots, full_size, checked_at,
           coalesce(language, ''), coalesce(file_name, ''), coalesce(canonical, ''), coalesce(refresh, ''),
           coalesce(last_modified, modified), ignore_robots, private, restricted
    FROM pages LEFT JOIN page_details USING (number) LEFT JOIN page_access USING (number)
"""
_UNCONFIRMED = ("gone", "redirect", "login", "robots", "failed", "refused", "incomplete", "held")
# The version that added each, and its columns. An older queue is read as if it had them, empty.
_LATER_TABLES = {
    "permanent_redirects": (2, "id"),
    "page_details": (2, "number, language, file_name, canonical, refresh, last_modified, ignore_robots"),
    "page_access": (3, "number, private, restricted"),
}


class DamagedPageError(Exception):
    """One page cannot be read. The message says why, and the other pages are not affected."""


@dataclass(frozen=True, slots=True)
class Facts:
    """A page's metadata, from the queue. All are empty in a bare directory from another crawler."""

    content_type: str = ""  # As served, with its parameters: a Content-Type or a Gemini meta.
    robots: str = ""  # The X-Robots-Tag headers, one a line.
    full_size: int = 0  # The size on the server if the stored body is partial, otherwise 0.
    checked_at: float = 0  # When the server last sent or confirmed the page, in Unix time.
    language: str = ""  # Content-Language as served, which may list several: "de, en".
    file_name: str = ""  # The file name in Content-Disposition, decoded.
    canonical: str = ""  # The absolute URL of a Link header with rel=canonical.
    refresh: str = ""  # The Refresh header as served, which reads like the content of a meta refresh.
    modified: str = ""  # Last-Modified as served: an HTTP date.
    ignore_robots: bool = False  # Whether the owner crawled it with robots=0, so that noindex does not count.
    private: bool = False  # Whether it is for the owner alone, unless its site's readers say otherwise.
    restricted: bool = False  # A private file, closed among open ones. Its site's readers do not open it.

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "Facts":
        """From a row of SELECT_FACTS."""
        values: list[Any] = [*row[1:-3], *map(bool, row[-3:])]
        return cls(*values)


@dataclass(frozen=True, slots=True)
class Page:
    """A page, fresh from the network or from its file. One that has gone has no body."""

    url: str
    body: bytes
    facts: Facts = Facts()
    depth: int = 0
    number: int = 0


@dataclass(frozen=True)
class LocalFolder:
    """An imported folder that has no public address."""

    path: str  # Absolute.
    url: str  # What its pages' URLs begin with: file://NAME/, or the whole path if an older TSE imported it.

    def path_of(self, url: str) -> str | None:
        """A page's path within the folder, to show. None if the URL is not one of this folder."""
        return unquote(url.removeprefix(self.url)) if url.startswith(self.url) else None


@dataclass(frozen=True)
class CrawlRecord:
    """What the indexer and the querier read of a crawl, apart from its page files."""

    facts: dict[int, Facts] = field(default_factory=dict)  # By page number.
    redirects: dict[str, str] = field(default_factory=dict)  # From one URL to the next.
    permanent: frozenset[str] = frozenset()  # The keys of `redirects` that answered 301 or 308.
    pruned_at: float = 0  # When the owner last gave --prune, in Unix time. 0: never.
    readers: Readers | None = None  # What --readers gave.
    source: str = ""  # The site's host, or the folder's name. Empty if each page's own host is the best name.
    folder: LocalFolder | None = None
    config: str = ""  # The tse.toml that last refreshed it, if one did.
    hold_seconds: float = seconds_in(DEFAULT_HOLD)
    has_private_pages: bool = False
    unrecorded: Facts = Facts()  # Of a file that a running or failed run has not recorded.
    # The pages whose loss the crawler's guard has let through. None if no such guard keeps the directory.
    withdrawn: frozenset[int] | None = None
    unconfirmed: frozenset[int] = frozenset()  # The pages that are kept though the last refresh missed them.

    def facts_of(self, number: int) -> Facts:
        return self.facts.get(number, self.unrecorded)


def page_numbers(folder: Path) -> list[int]:
    """The numbers of the page files in a page directory, in order."""
    if not folder.is_dir():
        raise TseError(f"{folder} is not a folder. Name the page directory that a crawl wrote.")
    if not (folder / MARKER).is_file():
        raise TseError(f"{folder} is not a page directory: it has no {MARKER} file. Crawl a site first.")
    names = os.listdir(folder)  # noqa: PTH208 (a Path for each is slow)
    return sorted(int(name) for name in names if name.isascii() and name.isdigit() and name[0] != "0")


def open_page(folder: Path, number: int) -> tuple[str, int, BinaryIO]:
    """A page's URL, its depth, and its file at the start of the body. Raises DamagedPageError."""
    with ExitStack() as closing_on_error:
        try:
            file = closing_on_error.enter_context((folder / str(number)).open("rb"))
            url, depth = _read_header(file)
        except OSError as error:
            raise DamagedPageError(error.strerror) from error
        closing_on_error.pop_all()
    return url, depth, file


def read_page(folder: Path, number: int, facts: Facts | None = None) -> Page:
    """Reads one page file, or raises DamagedPageError."""
    try:
        with open(f"{folder}/{number}", "rb") as file:  # noqa: PTH123 (a Path is slower)
            url, depth = _read_header(file)
            return Page(url, file.read(), facts or Facts(), depth, number)
    except OSError as error:
        raise DamagedPageError(error.strerror) from error


def _read_header(file: BinaryIO) -> tuple[str, int]:
    url = file.readline(2**16).decode(errors="replace").removeprefix("\ufeff").strip()
    depth = file.readline(32)
    if "://" not in url or not url.isprintable():
        raise DamagedPageError("line 1 is not a URL")
    if not re.fullmatch(rb"\s*[0-9]{1,9}\s*", depth) or (not depth.endswith(b"\n") and file.read(1)):
        raise DamagedPageError("line 2 is not a depth")
    return url, int(depth)


def read_only_uri(folder: Path) -> str:
    """How SQLite opens the queue only to read it."""
    # With no write-ahead log there is no writer, and SQLite then needs no right to write in the folder.
    mode = "mode=ro" if (folder / f"{QUEUE}-wal").exists() else "immutable=1"
    return f"{(folder / QUEUE).absolute().as_uri()}?{mode}"


def queue_error(folder: Path, error: sqlite3.Error) -> TseError:
    """A failure of SQLite as an error for the user. Only a file that is corrupt is called damaged."""
    path = folder / QUEUE
    code = getattr(error, "sqlite_errorname", "")
    again = "then run the same command again. Nothing is lost."
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return TseError(
            f"The crawl queue {path} is damaged ({error}). "
            "Delete it and crawl again: the pages and their numbers are kept."
        )
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return TseError(f"Cannot write {path}: {error}. See that its disk has room, {again}")
    if code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return TseError(f"Cannot open {path}: {error}. Let this user write in {folder}, {again}")
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return TseError(f"Another program has locked {path}. Close it, {again}")
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed = ".".join(map(str, OLDEST_SQLITE))
        return TseError(f"TSE needs SQLite {needed} or later, and this Python has {sqlite3.sqlite_version}.")
    return TseError(f"SQLite {sqlite3.sqlite_version} failed on {path}: {error}.")


def check_version(folder: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise TseError(f"{folder} was crawled by a newer TSE. Upgrade TSE to use it.")


def close_to_others(folder: Path) -> None:
    """Keeps other users of the machine out of a page directory. Later files take their mode from it."""
    checked = (folder, folder / QUEUE, folder / MARKER)
    if any(path.exists() and path.stat().st_mode & 0o077 for path in checked):
        for path in [folder, *(each for each in folder.iterdir() if not each.is_symlink())]:
            with suppress(FileNotFoundError):
                path.chmod(path.stat().st_mode & 0o700)


def has_private_pages(folder: Path) -> bool:
    """An older TSE left no marker. Its pages are private if it had a login, or a folder with no URL."""
    marker = _read_marker(folder)
    source = marker.get("source") or {}
    has_login = "login" in marker.get("arguments", ())
    return has_login or ("folder" in source and "url" not in source) or (folder / PRIVATE_MARKER).exists()


def unrecorded_facts(folder: Path) -> Facts:
    """A page file with no row is taken to be as closed as any page of its directory can be."""
    private = has_private_pages(folder)
    is_drive = "folder" in (_read_marker(folder).get("source") or {})
    return Facts(private=private, restricted=private and is_drive)


def read_crawl_record(folder: Path) -> CrawlRecord:
    """Reads the marker and the queue, also while a crawl runs. A bare directory has an empty record."""
    with _reading_queue(folder) as queue:
        record = _record_of_marker(folder)
        return _read_queue(queue, record) if queue else record


def read_facts(folder: Path, number: int) -> Facts:
    """The facts of one page, for its type and size. Only `read_crawl_record` tells who may read it."""
    with _reading_queue(folder) as queue:
        row = queue and queue.execute(f"{SELECT_FACTS} WHERE number = ?", (number,)).fetchone()
    return Facts.from_row(row) if row else Facts()


@contextmanager
def _reading_queue(folder: Path) -> Iterator[sqlite3.Connection | None]:
    """The queue with today's tables, or None if there is none yet."""
    if not (folder / QUEUE).exists():
        yield None
        return
    try:
        with closing(sqlite3.connect(read_only_uri(folder), uri=True)) as queue:
            queue.execute("PRAGMA temp_store = MEMORY")
            queue.execute("BEGIN")  # So that all the queries see one moment of a running crawl.
            version = queue.execute("PRAGMA user_version").fetchone()[0]
            check_version(folder, version)
            for table, (added_in, columns) in _LATER_TABLES.items():
                if version < added_in:
                    queue.execute(f"CREATE TEMP TABLE {table} ({columns})")
            yield queue if version else None
    except sqlite3.Error as error:
        raise queue_error(folder, error) from error


def _read_marker(folder: Path) -> dict[str, Any]:
    """The marker file's content. Empty if another crawler wrote the directory."""
    with suppress(FileNotFoundError, ValueError):
        marker = json.loads((folder / MARKER).read_bytes())
        if isinstance(marker, dict) and "seeds" in marker:
            return marker
    return {}


def base_url_of(source: dict[str, Any]) -> str:
    """What the URLs of a marker's imported folder begin with. An older TSE used the folder's whole path."""
    whole_path = "folder" in source and Path(source["folder"]).resolve().as_uri().removesuffix("/") + "/"
    return str(source.get("url") or source.get("base") or whole_path or "")


def _record_of_marker(folder: Path) -> CrawlRecord:
    marker = _read_marker(folder)
    source = marker.get("source") or {}
    arguments = (source or marker).get("arguments", {})
    hosts = {split(url)[1] for url in [*marker.get("seeds", ()), source.get("url")] if url}
    name = hosts.pop() if len(hosts) == 1 else ""
    local = None
    if "folder" in source and "url" not in source:
        path = Path(os.path.normpath(source["folder"]))
        local = LocalFolder(str(path), base_url_of(source))
        name = path.name
    return CrawlRecord(
        readers=tuple(arguments["readers"].split(",")) if "readers" in arguments else None,
        source=name,
        folder=local,
        config=marker.get("config", ""),
        hold_seconds=seconds_in(arguments.get("hold", DEFAULT_HOLD)),
        has_private_pages=has_private_pages(folder),
        unrecorded=unrecorded_facts(folder),
    )


def _read_queue(queue: sqlite3.Connection, record: CrawlRecord) -> CrawlRecord:
    def column(query: str) -> frozenset[Any]:
        return frozenset(value for (value,) in queue.execute(query))

    facts = {}
    for row in queue.execute(SELECT_FACTS):
        facts[row[0]] = Facts.from_row(row)
        if row[-2] is None and record.has_private_pages:  # An older TSE stored it, and did not mark it.
            facts[row[0]] = replace(facts[row[0]], private=True)
    unconfirmed = f"SELECT number FROM pages JOIN urls USING (id) WHERE NOT gone AND state IN {_UNCONFIRMED}"
    notes = {name: json.loads(value) for name, value in queue.execute("SELECT name, value FROM notes")}
    return replace(
        record,
        facts=facts,
        redirects=dict(queue.execute("SELECT source, target FROM redirects")),
        permanent=column("SELECT url FROM urls WHERE state = 'redirect' AND id IN permanent_redirects"),
        pruned_at=notes.get("pruned_at", 0),
        withdrawn=column("SELECT number FROM pages WHERE gone").union(notes.get("withdrawn", ())),
        unconfirmed=column(unconfirmed),
    )
