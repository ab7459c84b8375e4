"""A built site on disk, read as a web server would serve it."""

import mimetypes
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from tse_common.index.format import MARKER as INDEX_MARKER
from tse_common.kinds import kind_of
from tse_common.pages import MARKER, Facts
from tse_scrapy.importing.source import Source, stored_content
from tse_scrapy.items import Content, NoPage, Outcome, Redirect
from tse_scrapy.states import State

_FOLDER_PAGES = ("index.html", "index.htm", "index.xhtml", "index.gmi")  # The first that exists is used.
_UNESCAPED = "/!$&'()*+,;=:@"  # As browsers leave them in a link.
_TYPES = mimetypes.MimeTypes()  # Python's own table, so that every machine imports the same files.
_TYPES.add_type("application/xhtml+xml", ".xhtml")
_SNIFFED_BYTES = 256


def read_folder(source: Source) -> Iterator[tuple[str, Outcome]]:
    """Each URL of the site, with its page or the reason why it has none."""
    assert source.folder
    root = source.folder.resolve()
    base = source.url or root.as_uri().removesuffix("/") + "/"
    # All are listed first, so that a folder which cannot be listed stops the import before any page goes.
    for folder_url, files in list(_walk(root, root, base, behind_link=False)):
        folder_page = next((name for name in _FOLDER_PAGES if name in files), None)
        for name, path in files.items():
            url = folder_url + _escape(name)
            aliases = []
            if name == folder_page:
                # Links spell a folder's page in three ways. A browser opens a local one only by its file.
                aliases = [url, folder_url] if folder_url == base else [url, folder_url, folder_url[:-1]]
                url = folder_url if source.url else url
            if outcome := _read_file(source, path, url):
                yield url, outcome
                if isinstance(outcome, Content):
                    yield from ((alias, Redirect(url, permanent=True)) for alias in aliases if alias != url)


def _walk(root: Path, folder: Path, url: str, behind_link: bool) -> Iterator[tuple[str, dict[str, Path]]]:
    """The URL of each folder and its files by name, in a fixed order. `folder` has no symbolic link in it."""
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    if folder != root and any(entry.name in (MARKER, INDEX_MARKER) for entry in entries):
        return  # Our own output, as after `tse import .`
    files = {}
    subfolders = []
    for entry in entries:
        is_link = entry.is_symlink()
        path = Path(os.path.realpath(entry) if is_link else entry)
        if entry.name.startswith(".") or (is_link and not _is_public(root, path)):
            continue
        if path.is_file():
            files[entry.name] = path
        # A path goes through one linked folder at most, and never back up, so links cannot multiply a site.
        elif path.is_dir() and not (is_link and (behind_link or folder.is_relative_to(path))):
            subfolders.append((path, f"{url}{_escape(entry.name)}/", behind_link or is_link))
    yield url, files
    for subfolder in subfolders:
        yield from _walk(root, *subfolder)


def _is_public(root: Path, path: Path) -> bool:
    """Whether a link's target is inside the site, and not hidden there."""
    return path.is_relative_to(root) and not any(part[0] == "." for part in path.relative_to(root).parts)


def _escape(name: str) -> str:
    return quote(os.fsencode(name), safe=_UNESCAPED)


def _read_file(source: Source, path: Path, url: str) -> Outcome | None:
    """None for a file that is no kind of page, such as an image or a style sheet."""
    try:
        content_type = _content_type(path)
        kind = kind_of(url, content_type)
        if not kind:
            return None
        if refusal := source.refusal(url):
            return refusal
        if not source.arguments.keeps(kind):
            return NoPage(State.TYPE, content_type)
        with path.open("rb") as file:
            return stored_content(file, os.fstat(file.fileno()).st_size, kind, Facts(content_type))
    except OSError as error:
        return NoPage(State.FAILED, f"{path}: {error.strerror}")


def _content_type(path: Path) -> str:
    """The type of a file by its extension. One with no known extension is HTML if it begins as HTML does."""
    if known := _TYPES.types_map[True].get(path.suffix.lower()):
        return known
    with path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    is_html = start.startswith((b"<!doctype html", b"<html"))
    return "text/html" if is_html else "application/octet-stream"
