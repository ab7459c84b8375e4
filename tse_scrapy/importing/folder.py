"""A built site or a drive on disk, read as a web server would serve it."""

# ruff: noqa: PTH122, PTH123 (pathlib is slow beside the rest of the work on a file)

import mimetypes
import os
import time
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from functools import cache
from stat import S_IROTH

from tse_common.kinds import kind_of
from tse_common.pages import Facts
from tse_common.urls import escape_path
from tse_scrapy.importing.clean_urls import find_clean_urls
from tse_scrapy.importing.listing import File, list_folder, unreadable
from tse_scrapy.importing.source import Source, stored_content
from tse_scrapy.importing.writer import NO_KIND
from tse_scrapy.items import Content, NoPage, NotModified, Outcome, Redirect
from tse_scrapy.states import State

SETTLED_SECONDS = 2  # Some disks keep times no finer, so a younger file may change and keep its times.

_FOLDER_PAGES = ("index.html", "index.htm", "index.xhtml", "index.gmi")  # The first that exists is used.
_TYPES = mimetypes.MimeTypes()  # Python's own table, so that every machine imports the same files.
_TYPES.add_type("application/xhtml+xml", ".xhtml")
_TYPES.add_type("audio/x-wav", ".wav")  # Python 3.14 calls it otherwise.
_TYPES.types_map[True].pop(".php", None)  # Python 3.14 knows it, but in a mirrored site it holds HTML.
_UNKNOWN_TYPE = "application/octet-stream"
_SNIFFED_BYTES = 256
_UNCHANGED = NotModified()


def read_folder(
    source: Source, etags: Mapping[str, str], were_restricted: Container[str] = ()
) -> Iterator[tuple[str, Outcome]]:
    """Each URL of the site, with its page or the reason why it has none.

    `etags` holds the validators of the stored pages. A file that matches its own is not opened.
    One that was restricted stays so while it is closed, also if the open files around it have gone.
    """
    assert source.folder
    base = source.base
    listing = list_folder(source.folder)
    yield from ((base + escape_path(within), reason) for within, reason in listing.left_out.items())
    files = {base + escape_path(within): file for within, file in listing.files.items()}
    clean = find_clean_urls(base, {url: file.path for url, file in files.items()})
    restricted = _closed_among_open(files)
    usual = Facts(private=not source.url, ignore_robots=not source.arguments.robots)
    closed = replace(usual, private=True, restricted=True)
    for own_url, file in files.items():
        spellings = _spellings(own_url, base, files, own_url in clean)
        # A file with no public address is opened by its own name.
        url = spellings[0] if source.url else own_url
        facts = closed if own_url in restricted or (url in were_restricted and file.is_closed) else usual
        outcome = source.refusal(*spellings) or _read_file(source, file, own_url, facts, etags.get(url))
        yield url, outcome
        if isinstance(outcome, Content | NotModified):
            yield from ((alias, Redirect(url, permanent=True)) for alias in spellings if alias != url)


def _spellings(url: str, base: str, files: Mapping[str, File], is_clean: bool) -> list[str]:
    """The URLs by which links may name a file. The first is the one that its host serves."""
    folder, _, name = url.rpartition("/")
    if name in _FOLDER_PAGES and name == next(each for each in _FOLDER_PAGES if f"{folder}/{each}" in files):
        return [f"{folder}/", url] if f"{folder}/" == base else [f"{folder}/", url, folder]
    return [url.removesuffix(".html"), url] if is_clean else [url]


def _closed_among_open(files: Mapping[str, File]) -> set[str]:
    """The files that other users may not read, where half or more are open: in all, or in their folder."""
    margins: Counter[str] = Counter()
    for url, file in files.items():
        margins[url.rpartition("/")[0]] += 1 if file.status.st_mode & S_IROTH else -1
    is_mostly_open = margins.total() >= 0
    return {
        url
        for url, file in files.items()
        if file.is_closed and (is_mostly_open or margins[url.rpartition("/")[0]] >= 0)
    }


def _read_file(source: Source, file: File, url: str, facts: Facts, stored_etag: str | None) -> Outcome:
    status = file.status
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    etag = repr((version, facts.private, facts.restricted, facts.ignore_robots, source.arguments.also))
    if etag == stored_etag and not source.arguments.full:
        return _UNCHANGED
    try:
        content_type = _content_type(file.path, url)
        kind = kind_of(url, content_type)
        if not kind:
            return NO_KIND
        if not source.arguments.keeps(kind):
            return NoPage(State.TYPE, content_type)
        has_settled = status.st_ctime < time.time() - SETTLED_SECONDS
        facts = _with_type(facts, content_type)
        with open(file.path, "rb", buffering=0) as opened:
            return stored_content(opened, status.st_size, kind, facts, etag if has_settled else "")
    except OSError as error:
        return unreadable(error)


@cache
def _with_type(facts: Facts, content_type: str) -> Facts:
    return replace(facts, content_type=content_type)


def _content_type(path: str, url: str) -> str:
    """The type of a file by its extension. One with no known extension is HTML if it begins as HTML does."""
    if known := _TYPES.types_map[True].get(os.path.splitext(path)[1].lower()):
        return known
    if kind_of(url, _UNKNOWN_TYPE):
        return _UNKNOWN_TYPE
    with open(path, "rb") as file:
        start = file.read(_SNIFFED_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    return "text/html" if start.startswith((b"<!doctype html", b"<html")) else _UNKNOWN_TYPE
