"""The building blocks of an index's files: readers, checksums, plain pickles, Zstandard and named arrays."""

import io
import math
import mmap
import os
import pickle
import struct
import sys
import weakref
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from tse_common.arrays import Array

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BlockError = zstd.ZstdError

_ALIGNMENT = 64  # NumPy copies an array that is not aligned before it searches it.
_TRAILER = struct.Struct("<Q")  # Where the list of arrays starts.


class OpenFile:
    """Reads parts of a file, even after it is deleted. It closes itself when it is garbage.

    A read takes one system call. From a `mapped` file it takes none, but each page's first use takes a page
    fault, which costs several times as much, and the page then counts as the process's memory.
    """

    def __init__(self, path: Path, mapped: bool = False) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        self._close = weakref.finalize(self, os.close, self._descriptor)
        self._status = os.fstat(self._descriptor)
        self.size = self._status.st_size
        self._map = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ) if mapped and self.size else None

    def read(self, start: int, size: int) -> bytes:
        return self._map[start : start + size] if self._map else os.pread(self._descriptor, size, start)

    def is_overwritten(self) -> bool:
        """Whether it was changed in place. A file that was deleted or replaced stays as it was."""
        status = os.fstat(self._descriptor) if self._close.alive else self._status
        return (status.st_size, status.st_mtime_ns) != (self.size, self._status.st_mtime_ns)

    def close(self) -> None:
        self._close()
        self._descriptor, self._map = -1, None


def checksum(path: Path) -> int | None:
    """A file's CRC-32, or None if it is missing."""
    crc = 0
    try:
        with path.open("rb") as file:
            while block := file.read(2**18):
                crc = zlib.crc32(block, crc)
    except FileNotFoundError:
        return None
    return crc


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def load_plain(data: bytes) -> Any:
    """Loads numbers, strings and built-in containers. It can run no code, as it refuses any other name."""
    return _PlainUnpickler(io.BytesIO(data)).load()


def dump_plain(value: object) -> bytes:
    """Equal values give equal bytes, whichever of their parts are one object."""
    file = io.BytesIO()
    pickler = pickle.Pickler(file, protocol=5)
    pickler.fast = True
    pickler.dump(value)
    return file.getvalue()


def compress(blocks: Iterable[bytes | bytearray], level: int = 1) -> list[bytes]:
    option = zstd.CompressionParameter
    compressor = zstd.ZstdCompressor(options={option.compression_level: level, option.checksum_flag: 1})
    return [compressor.compress(block, compressor.FLUSH_FRAME) for block in blocks]


def decompress(blocks: bytes) -> bytes:
    """The content of some blocks that lie end to end."""
    return zstd.decompress(blocks)


def decompress_block(block: bytes) -> bytes:
    """The same for one block, in half the time."""
    return zstd.ZstdDecompressor().decompress(block)


def write_arrays(path: Path, arrays: Mapping[str, Array | Iterable[Array]]) -> None:
    """Writes the arrays end to end, then a list of them. A long array may be given as a series of parts."""
    listed = {}
    with path.open("wb") as file:
        for name, parts in arrays.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            offset = file.tell()
            rows = 0
            for part in [parts] if isinstance(parts, np.ndarray) else parts:
                file.write(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
                rows += len(part)
                listed[name] = (dtype_to_descr(part.dtype), (rows, *part.shape[1:]), offset)
        file.write(dump_plain(listed) + _TRAILER.pack(file.tell()))


def read_arrays(path: Path) -> dict[str, Array]:
    """Maps what `write_arrays` wrote. The arrays are read-only, and outlive the file's deletion."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    (start,) = _TRAILER.unpack(content[-_TRAILER.size :])
    return {
        name: np.frombuffer(content, descr_to_dtype(descr), math.prod(shape), offset).reshape(shape)
        for name, (descr, shape, offset) in load_plain(content[start : -_TRAILER.size]).items()
    }


def page_releaser(array: Array) -> Callable[[], None]:
    """What hands back the pages that reading an array of `read_arrays` has added to the process's memory."""
    content = getattr(getattr(array.base, "base", None), "obj", None)
    if not isinstance(content, mmap.mmap):
        return lambda: None
    start = array.ctypes.data - np.frombuffer(content, np.uint8).ctypes.data
    return partial(content.madvise, mmap.MADV_DONTNEED, start - start % mmap.PAGESIZE, array.nbytes)
