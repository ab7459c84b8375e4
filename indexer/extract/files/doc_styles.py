"""Blanks the text of a doc file that a style hides. The library knows only of text that is hidden directly.

The names of the structures are those of Microsoft's specification [MS-DOC].
"""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise

from olefile import OleFileIO

from indexer.extract.files.contents import LockedFileError

_WORD_97 = 0xC0  # The first version with these structures.
_FLAGS, _IS_ENCRYPTED, _USES_TABLE_1 = 0x0B, 0x01, 0x02
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = (
    0xA2,
    0xFA,
    0x102,
    0x1A2,
)  # Where the Fib points to each.
_PAGE = 512
_VANISH = re.compile(rb"\x3c\x08([\x00\x01\x81])")  # sprmCFVanish: off, on, or the opposite of the base.
_CHARACTER_STYLE = re.compile(rb"\x30\x4a(..)", re.DOTALL)  # sprmCIstd
_IS_NARROW = 1 << 30  # Of a piece of text that has one byte a character.


def blank_hidden(compound: OleFileIO) -> None:
    stream = bytearray(compound.openstream("WordDocument").read())
    if stream[_FLAGS] & _IS_ENCRYPTED:
        raise LockedFileError
    if _short(stream, 2) < _WORD_97:
        return
    table = compound.openstream("1Table" if stream[_FLAGS] & _USES_TABLE_1 else "0Table").read()

    def structure(pointer: int) -> bytes:
        start, size = struct.unpack_from("<II", stream, pointer)
        return bytes(table[start : start + size])

    if not (hiding := _hiding_styles(structure(_STYLES))):
        return
    hidden = [
        (start, end)
        for start, end, properties in _runs(stream, structure(_PARAGRAPH_PAGES), entry_size=13)
        if properties and _short(properties, 1 if properties[0] else 2) in hiding
    ]
    for start, end, properties in _runs(stream, structure(_CHARACTER_PAGES), entry_size=1):
        style = _CHARACTER_STYLE.search(properties[: properties[0] + 1]) if properties else None
        hidden += [(start, end)] if style and _short(style[1], 0) in hiding else []
    for first, last, width in _pieces(structure(_PIECES)):
        for start, end in hidden:
            for at in range(max(start, first), min(end, last), width):
                if int.from_bytes(stream[at : at + width], "little") > ord(" "):
                    stream[at : at + width] = b" \0"[:width]
    compound.write_stream("WordDocument", bytes(stream))


def _hiding_styles(sheet: bytes) -> set[int]:
    styles = []
    at = 2 + _short(sheet, 0)
    for _ in range(_short(sheet, 2)):
        styles.append(sheet[at + 2 : at + 2 + _short(sheet, at)])
        at += 2 + len(styles[-1])

    def hides(number: int, depth: int = 0) -> bool:
        if number >= len(styles) or not styles[number] or depth > 20:
            return False
        own = _VANISH.search(styles[number], _short(sheet, 4))
        return own[1] != b"\0" if own else hides(_short(styles[number], 2) >> 4, depth + 1)

    return set(filter(hides, range(len(styles))))


def _runs(stream: bytearray, index: bytes, entry_size: int) -> Iterator[tuple[int, int, bytearray]]:
    """Where each paragraph or run lies in the stream, and the bytes from its properties on."""
    count = len(index) // 8
    for number in struct.unpack_from(f"<{count}I", index, 4 * count + 4):
        page = stream[number * _PAGE : (number + 1) * _PAGE]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run, (start, end) in enumerate(pairwise(bounds)):
            offset = 2 * page[4 * len(bounds) + run * entry_size]
            yield start, end, page[offset:] if offset else bytearray()


def _pieces(clx: bytes) -> Iterator[tuple[int, int, int]]:
    """Where each piece of the text lies in the stream, and how many bytes its characters have."""
    at = 0
    while clx[at] == 1:
        at += 3 + _short(clx, at + 1)
    count = (len(clx) - at - 9) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", clx, at + 5)
    for number, (first, last) in enumerate(pairwise(bounds)):
        (place,) = struct.unpack_from("<I", clx, at + 5 + 4 * len(bounds) + 8 * number + 2)
        start, width = ((place - _IS_NARROW) // 2, 1) if place & _IS_NARROW else (place, 2)
        yield start, start + (last - first) * width, width


def _short(data: bytes | bytearray, at: int) -> int:
    return int.from_bytes(data[at : at + 2], "little")
