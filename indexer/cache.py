"""What one build keeps for the next. A file that is lost or damaged only costs the time to make it again."""

import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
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
        with path.open("rb") as file:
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


def worth_keeping(live: Sequence[int], written: Sequence[int], usual: float) -> list[bool]:
    """The merge policy: which segments or batches to keep, given the size of each and of its live part.

    The live part of the others is written again, with what is new, in pieces of the `usual` size.
    """
    kept = [size >= (1 - MOST_DEAD) * whole for size, whole in zip(live, written, strict=True)]
    small = [number for number, size in enumerate(live) if kept[number] and size < usual / 4]
    if len(small) > MOST_SMALL:
        for number in small:
            kept[number] = False
    return kept
