"""What one build keeps for the next. A file that is lost or damaged only costs the time to make it again.

A segment or a batch of cached pages is kept while most of it is up to date, so it may hold text that a site
has withdrawn. An *erasing* build keeps none that does.
"""

import shutil
import sys
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import Stemmer
from numpy.lib.format import descr_to_dtype, dtype_to_descr

import tse_common
from tse_common.errors import TseError
from tse_common.index.files import compress, decompress, dump_plain, load_plain

MOST_DEAD = 0.25  # The share of a segment, or of a batch of cached pages, that may be out of date.
MOST_SMALL = 8  # More small segments than this are merged, and so are batches.
ERASE_EVERY = 7 * 86400  # Seconds.

_ERASED_AT = "erased-at"


class DamagedCacheError(TseError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was removed or damaged during the build. Build the index again.")


def open_cache(root: Path, step: str) -> Path:
    """The folder for one step's files. What another version of TSE cached for that step is removed."""
    folder = root / f"{step}-{code_version()}"
    for other in root.glob(f"{step}-*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def code_version() -> str:
    """A digest of the code that reads pages and writes indexes, so that no release must declare a change."""
    digest = blake2b(f"{sys.version_info[:2]} {Stemmer.version()}".encode(), digest_size=8)
    for package in (Path(__file__).parent, Path(tse_common.__file__).parent):
        for path in sorted(package.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def save(path: Path, values: Iterable[object]) -> None:
    """Each value is plain data or an array."""
    rows = [
        (dtype_to_descr(value.dtype), value.tobytes(), value.shape)
        if isinstance(value, np.ndarray)
        else (None, value, None)
        for value in values
    ]
    path.write_bytes(compress([dump_plain(rows)])[0])


def load(path: Path) -> list[Any]:
    """The values that were saved. Raises DamagedCacheError."""
    return [
        np.frombuffer(value, descr_to_dtype(descr)).reshape(shape) if descr else value
        for descr, value, shape in load_frame(path)
    ]


def load_frame(path: Path, offset: int = 0, size: int = -1) -> Any:
    """The plain data in one compressed part of a file. Raises DamagedCacheError."""
    try:
        with path.open("rb", buffering=0) as file:
            file.seek(offset)
            return load_plain(decompress(file.read(size)))
    except MemoryError:
        raise
    except Exception as error:  # Damaged bytes can raise anything.
        raise DamagedCacheError(path) from error


def remove_others(folder: Path, stems: Collection[str]) -> None:
    for path in folder.iterdir():
        if path.stem not in stems:
            path.unlink()


def is_erasure_due(root: Path, asked_at: float) -> bool:
    """Whether the last erasing build is too long ago, or began before the owner asked for one."""
    with suppress(OSError, ValueError):
        erased_at = float((root / _ERASED_AT).read_text())
        return not max(asked_at, time.time() - ERASE_EVERY) < erased_at <= time.time()
    return True


def note_erasure(root: Path, began_at: float) -> None:
    (root / _ERASED_AT).touch(0o600)
    (root / _ERASED_AT).write_text(str(began_at))


def close_tree(folder: Path) -> None:
    """Keeps the machine's other users out of a folder, and out of each file in it."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink() and (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)


def worth_keeping(live: Sequence[int], written: Sequence[int], usual: float, *, erase: bool) -> list[bool]:
    """The merge policy: which segments or batches to keep, given the size of each and of its live part.

    The live part of the others is written again, with what is new, in pieces of the `usual` size.
    """
    most_dead = 0 if erase else MOST_DEAD
    kept = [size >= (1 - most_dead) * whole for size, whole in zip(live, written, strict=True)]
    small = [number for number, size in enumerate(live) if kept[number] and size < usual / 4]
    if len(small) > MOST_SMALL:
        for number in small:
            kept[number] = False
    return kept
