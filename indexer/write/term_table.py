"""Writes a segment's table of terms as Whoosh's `OrderedHashWriter` would, many terms at a time."""

import math
import struct
from array import array
from typing import Any
from zlib import crc32

import numpy as np
from whoosh.filedb.filetables import HashWriter

from tse_common.arrays import Array, bounds

_ROW_HEAD = struct.Struct("!ii")  # In the table of terms: the sizes of a key and its value.
_SLOT = np.dtype([("hash", ">u4"), ("row", ">i8")])
_LOAD_FACTOR = 0.75
_CRC32 = 1  # Whoosh's number for this hash function.


class TermTable(HashWriter):  # type: ignore[misc]
    def __init__(self, file: Any) -> None:
        super().__init__(file, hashtype=_CRC32)
        self._fields: dict[str, int] = {}
        self._hashes = array("I")
        self._rows = array("q")  # Where each term's row starts.

    def add_field(self, name: str, terms: list[str], info: Array) -> None:
        prefix = struct.pack("!H", self._fields.setdefault(name, len(self._fields)))
        keys = [prefix + term.encode() for term in terms]
        values = info.view(f"V{info.itemsize}").tolist()
        rows = [
            _ROW_HEAD.pack(len(key), info.itemsize) + key + value
            for key, value in zip(keys, values, strict=True)
        ]
        self._hashes.extend(map(crc32, keys))
        self._rows.extend((self.tell() + bounds(list(map(len, rows))))[:-1].tolist())
        self.dbfile.write(b"".join(rows))

    def _write_hashes(self) -> None:
        entries = np.zeros(len(self._rows), _SLOT)
        entries["hash"] = self._hashes
        entries["row"] = self._rows
        buckets = entries["hash"].astype(np.uint8)
        entries = entries.take(buckets.argsort(kind="stable"))
        for own in np.split(entries, np.bincount(buckets, minlength=256).cumsum()[:-1]):
            slots = _hash_slots(own)
            self.directory.append((self.tell(), len(slots)))
            self.dbfile.write(slots.tobytes())

    def _write_extras(self) -> None:
        self.extras |= {"fieldmap": self._fields, "indextype": "I", "indexlen": len(self._rows)}
        super()._write_extras()
        self.dbfile.write(np.array(self._rows, ">u4").tobytes())


def _hash_slots(entries: Array) -> Array:
    """Each entry goes in the first free slot from its home on, and after the last slot comes the first."""
    slots = np.zeros(math.ceil(len(entries) / _LOAD_FACTOR), _SLOT)
    if not len(slots):
        return slots
    homes = (entries["hash"] >> 8) % len(slots)
    by_home = homes.argsort()
    rank = np.arange(len(entries))
    chosen = np.maximum.accumulate(homes[by_home] - rank) + rank
    beyond = chosen >= len(slots)
    if beyond.any():
        is_free = np.ones(len(slots), bool)
        is_free[chosen[~beyond]] = False
        chosen[beyond] = np.flatnonzero(is_free)[: beyond.sum()]
    slots[chosen] = entries[by_home]
    return slots
