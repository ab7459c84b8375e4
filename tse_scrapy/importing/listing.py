"""Lists the files of a folder, and says why each that nobody meant to publish is left out."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from stat import S_IROTH, S_IXOTH
from typing import TYPE_CHECKING, NamedTuple

from tse_common.pages import BUNDLE_MARKER, INDEX_MARKER, MARKER
from tse_scrapy.items import NoPage
from tse_scrapy.states import IGNORE_FILE, Ignored, State

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_IGNORE_FILES = (IGNORE_FILE, ".gitignore", ".ignore", ".git/info/exclude")
_OWN_OUTPUT = {MARKER, INDEX_MARKER, BUNDLE_MARKER}
# Each group is named for a member of Ignored. A folder's name ends with a slash.
_JUNK = re.compile(
    r"""
      (?P<TRASH> (?: \$?recycle[. ]bin | recycler | [\#@]recycle | \.trash(?:es|-[0-9]+)? | \#snapshot
                   | @eadir | @recently-snapshot | system\ volume\ information | lost\+found | __macosx
                   | network\ trash\ folder ) / )
    | (?P<DEPENDENCY> (?: node_modules | bower_components | __pycache__ | site-packages ) / )
    | (?P<LOCK> ~\$.* | \.~lock\..* | .*\.(?: lock | lck | laccdb ) | package-lock\.json | pnpm-lock\.yaml )
    | (?P<BACKUP> .*~ | \#.*\# | .*\.(?: bak | backup | bkp | old | orig ) /? | .*\.(?: bak | orig )\.\w+
                | .*\.(?: sw[op] | tmp | wbk | rej | save ) )
    | (?P<DRAFT> _drafts/ )
    | (?P<HIDDEN> \..* )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# Where hosts look for an error page: at the site's root, or in the folder of a language.
_ERROR_PAGE = re.compile(
    r"(?:[a-z]{2}(?:[-_][A-Za-z]{2,4})?/)?(?:40[1-4]|410|50[0-4x]|_?not-found)(?:/index)?\.html?"
)
_NO_ERROR = ("200", "301", "405")  # A folder with such pages is about the status codes, or is numbered.


class File(NamedTuple):
    path: str  # On disk, with no symbolic link in it.
    status: os.stat_result
    is_closed: bool  # Whether its mode, or a folder on the way from the root, keeps other users out.


@dataclass
class Listing:
    """Keys are paths within the folder, as "a/b.html". That of a subfolder ends with a slash."""

    files: dict[str, File] = field(default_factory=dict)
    left_out: dict[str, NoPage] = field(default_factory=dict)


class _Rules(NamedTuple):
    """One ignore file."""

    prefix: str  # The path of its folder.
    name: str
    patterns: "GitIgnoreSpec"


class _Folder(NamedTuple):
    path: str
    prefix: str = ""  # Its path within the root.
    rules: tuple[_Rules, ...] = ()  # The innermost first.
    is_behind_link: bool = False
    is_closed: bool = False


def list_folder(root: Path) -> Listing:
    """In a fixed order. Raises OSError if the root itself cannot be listed."""
    listing = Listing()
    top = _Folder(str(root.resolve()))
    pending = [top]
    while pending:
        folder = pending.pop()
        try:
            pending += reversed(list(_list(top.path, folder, listing)))
        except OSError as error:
            if folder is top:
                raise
            listing.left_out[folder.prefix] = unreadable(error)
    return listing


def unreadable(error: OSError) -> NoPage:
    """To close a file is to withdraw it. Any other error says nothing of the file."""
    return NoPage(State.LOGIN if isinstance(error, PermissionError) else State.FAILED, error.strerror or "")


def _list(root: str, folder: _Folder, listing: Listing) -> Iterator[_Folder]:
    """Adds one folder's files to the listing, and yields its subfolders."""
    entries = sorted(os.scandir(folder.path), key=lambda entry: entry.name)
    names = {entry.name for entry in entries}
    if names & _OWN_OUTPUT and (folder.prefix or BUNDLE_MARKER in names):
        listing.left_out[folder.prefix] = NoPage(State.IGNORED, Ignored.OUTPUT)
        return
    rules = (*_read_ignore_files(folder, entries), *folder.rules)
    for entry in entries:
        is_link = entry.is_symlink()
        path = os.path.realpath(entry) if is_link else entry.path
        if is_link and not _is_public(root, path):
            listing.left_out[folder.prefix + entry.name] = NoPage(State.IGNORED, Ignored.LINK)
            continue
        try:
            status = entry.stat()
        except OSError:
            continue  # A broken link, or a file that has just gone.
        name = entry.name + "/" * entry.is_dir()
        within = folder.prefix + name
        is_closed = folder.is_closed or (is_link and _is_in_closed_folder(root, path))
        if reason := _reason_to_ignore(within, name, path, rules):
            listing.left_out[within] = NoPage(State.IGNORED, reason)
        elif entry.is_file():
            listing.files[within] = File(path, status, is_closed or not status.st_mode & S_IROTH)
        # A path goes through one linked folder at most, and never back up, so links cannot multiply a site.
        elif entry.is_dir() and not (
            is_link and (folder.is_behind_link or Path(folder.path).is_relative_to(path))
        ):
            is_closed = is_closed or not status.st_mode & S_IXOTH
            yield _Folder(path, within, rules, folder.is_behind_link or is_link, is_closed)


def _is_public(root: str, target: str) -> bool:
    """Whether a link's target is inside the site, and not hidden there."""
    return not any(part.startswith(".") and part != "." for part in os.path.relpath(target, root).split("/"))


def _is_in_closed_folder(root: str, target: str) -> bool:
    above = (each for each in Path(target).parents if each.is_relative_to(root) and each != Path(root))
    return any(each.exists() and not each.stat().st_mode & S_IXOTH for each in above)


def _read_ignore_files(folder: _Folder, entries: Sequence[os.DirEntry[str]]) -> Iterator[_Rules]:
    names = {entry.name for entry in entries}
    for name in _IGNORE_FILES:
        if name.partition("/")[0] in names and (file := Path(folder.path, name)).is_file():
            patterns = _patterns(file.read_bytes())
            visible = (each.name + "/" * each.is_dir() for each in entries if not each.name.startswith("."))
            # A generator writes "*" into its output, to keep that out of git.
            names_everything = patterns.match_file("any name") and all(map(patterns.match_file, visible))
            if folder.prefix or not names_everything:
                yield _Rules(folder.prefix, name, patterns)


def _patterns(content: bytes) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow to import, and most built sites need none.

    encoding = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    valid = []
    for line in content.decode(
        encoding, "surrogateescape" if encoding == "utf-8-sig" else "replace"
    ).splitlines():
        with suppress(ValueError, re.error):  # As git does, it passes over a malformed line.
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def _reason_to_ignore(within: str, name: str, path: str, rules: Sequence[_Rules]) -> Ignored | None:
    """TSE's own ignore file has the last word, so that it can let anything in."""
    if (is_named := _is_named(within, rules, own=True)) is not None:
        return Ignored.NAMED if is_named else None
    if junk := _JUNK.fullmatch(name):
        return Ignored[str(junk.lastgroup)]
    if _is_named(within, rules, own=False):
        return Ignored.NAMED
    return Ignored.ERROR_PAGE if _ERROR_PAGE.fullmatch(within) and _is_error_page(Path(path)) else None


def _is_named(within: str, rules: Sequence[_Rules], own: bool) -> bool | None:
    """True if an ignore file names the path, False if one lets it in, and None if none speaks of it."""
    for each in rules:
        if (each.name == IGNORE_FILE) == own:
            verdict = each.patterns.check_file(within.removeprefix(each.prefix)).include
            if verdict is not None:
                return verdict
    return None


def _is_error_page(file: Path) -> bool:
    folder = file.parents[file.stem == "index"]
    return not any((folder / code).exists() or (folder / f"{code}.html").exists() for code in _NO_ERROR)
