"""Where the index of a page directory is."""

import os
from contextlib import suppress
from pathlib import Path

from tse_common.cluster.address import ClusterIndex, Location, locate_index
from tse_common.pages import MARKER, QUEUE

_NOTE = ".index"


def location_from(folder: Path, index: str) -> str:
    """An index as the user named it, with a relative path taken from `folder`. A URL stays as it is."""
    return index if "://" in index else str(folder / Path(index).expanduser())


def default_index(pages: Path, suffix: str = ".index") -> Path:
    """The index beside a page directory, and named after it."""
    named = pages if pages.name not in ("", "..") else pages.resolve()
    return named.with_name(named.name + suffix)


def remember_index(pages: Path, index: Location) -> None:
    """Notes the index in the page directory, for `tse update` and `why`, unless it is bare or read-only."""
    if (pages / QUEUE).exists():
        with suppress(OSError):
            note = (
                os.path.relpath(index.resolve(), pages.resolve()) if isinstance(index, Path) else str(index)
            )
            (pages / _NOTE).write_bytes(os.fsencode(note))


def cluster_of(pages: Path) -> ClusterIndex | None:
    """The index on OpenSearch that these pages were sent to, unless a local one was built since."""
    with suppress(OSError):
        noted = locate_index(os.fsdecode((pages / _NOTE).read_bytes()))
        if isinstance(noted, ClusterIndex):
            return noted
    return None


def index_of(pages: Path) -> Path:
    """The index that was last built from these pages, if it is still there, or else the default one.

    A copy of a page directory has a copy of the note too, and must not take over the original's index.
    """
    noted = _noted_index(pages)
    if noted and noted != default_index(pages).resolve() and not _belongs_to_another(noted, pages.resolve()):
        return noted
    return default_index(pages)


def _noted_index(pages: Path) -> Path | None:
    with suppress(OSError):
        index = (pages / os.fsdecode((pages / _NOTE).read_bytes())).resolve()
        if index.is_dir():
            return index
    return None


def _belongs_to_another(index: Path, pages: Path) -> bool:
    """Whether the index was built from another directory, which is still there. So a renamed one keeps it."""
    from tse_common.index.format import built_from

    directories = built_from(index) or [_likeliest_directory(index, pages)]
    return pages not in directories and any((each / MARKER).exists() for each in directories)


def _likeliest_directory(index: Path, pages: Path) -> Path:
    """The page directory of a version 1 index, which does not record it.

    It is the one that the index is named after. Failing that, it is among the neighbours whose note leads
    to the index: the one whose note was written with the index, or the older of two with the same date.
    """
    namesake = index.with_suffix("")
    if index.suffix == ".index" and _noted_index(namesake) == index:
        return namesake
    built_at = index.stat().st_mtime

    def distance(folder: Path) -> tuple[float, int]:
        note = (folder / _NOTE).stat()
        return abs(note.st_mtime - built_at), note.st_ctime_ns

    neighbours = (note.parent.resolve() for note in pages.parent.glob(f"*/{_NOTE}"))
    claimants = [folder for folder in neighbours if _noted_index(folder) == index]
    return min(claimants, key=distance, default=pages)
