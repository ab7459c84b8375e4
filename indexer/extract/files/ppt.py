"""Edits a ppt file for the library, which would show hidden shapes, and drop headers and footers.

The names of the records are those of Microsoft's specifications [MS-PPT] and [MS-ODRAW].
"""

import struct
from collections.abc import Iterator

from olefile import OleFileIO

from indexer.extract.files.contents import text

STREAM = "PowerPoint Document"

_HEADER = struct.Struct("<HHI")  # A record's version and instance, its type, and the size of its data.
_CONTAINER = 0xF  # The version of a record that holds records.
_SLIDE, _SHOW_INFO, _HEADERS_FOOTERS, _STRING = 0x3EE, 0x3F9, 0xFD9, 0xFBA
_GROUP, _SHAPE, _PROPERTY_TABLES = 0xF003, 0xF004, (0xF00B, 0xF122)
_SLIDE_IS_HIDDEN = 0x04
_GROUP_SHAPE_FLAGS, _SHAPE_IS_HIDDEN = 0x3BF, 0x20002  # fUsefHidden and fHidden

_Record = tuple[int, int, memoryview]  # Its version and instance, its type, and its data.


def edit(compound: OleFileIO) -> list[str]:
    """Erases the hidden shapes. Returns the headers and footers of the slides that are shown."""
    stream = bytearray(compound.openstream(STREAM).read())
    margins = list(_walk(memoryview(stream)))
    compound.write_stream(STREAM, bytes(stream))
    return margins


def _walk(container: memoryview, parent: int = 0) -> Iterator[str]:
    for version, kind, data in _records(container):
        if _is_hidden(kind, data):
            if kind != _SLIDE:  # The library counts hidden slides, and leaves them out itself.
                data[:] = _HEADER.pack(0, 0, len(data) - _HEADER.size).ljust(len(data), b"\0")
        elif version & _CONTAINER == _CONTAINER:
            yield from _walk(data, kind)
        elif (parent, kind) == (_HEADERS_FOOTERS, _STRING):
            yield text(str(data, "utf-16-le", "replace"))


def _is_hidden(kind: int, container: memoryview) -> bool:
    for version, child, data in _records(container) if kind in (_SLIDE, _GROUP, _SHAPE) else ():
        if kind == _GROUP:  # Its first shape has the properties of the whole.
            return _is_hidden(child, data)
        if child == _SHOW_INFO:
            return bool(data[10] & _SLIDE_IS_HIDDEN)
        if child in _PROPERTY_TABLES:
            properties = dict(struct.iter_unpack("<HI", data[: 6 * (version >> 4)]))
            if properties.get(_GROUP_SHAPE_FLAGS, 0) & _SHAPE_IS_HIDDEN == _SHAPE_IS_HIDDEN:
                return True
    return False


def _records(data: memoryview) -> Iterator[_Record]:
    while len(data) >= _HEADER.size:
        version, kind, size = _HEADER.unpack_from(data)
        yield version, kind, data[_HEADER.size :][:size]
        data = data[_HEADER.size + size :]
