"""Edits a doc file for the library, which would show hidden text, and drop ruby and drop-down lists.

The names of the structures are those of Microsoft's specification [MS-DOC].
"""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise

from olefile import OleFileIO

from indexer.extract.files.contents import Asides, LockedFileError, hiding_styles, text

STREAM = "WordDocument"

_WORD_97 = 0xC0  # The first version with these structures.
_FLAGS, _IS_ENCRYPTED, _USES_TABLE_1 = 0x0B, 0x01, 0x02
# Where the Fib points to each.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 0xA2, 0xFA, 0x102, 0x1A2
_PAGE = 512
_VANISH, _DELETED, _CHARACTER_STYLE = 0x083C, 0x0800, 0x4A30  # sprmCFVanish, sprmCFRMarkDel, sprmCIstd
_DATA_OFFSET, _HAS_FIELD_DATA = 0x6A03, 0x0806  # sprmCPicLocation, sprmCFData
_ON, _OPPOSITE_OF_STYLE = 0x01, 0x81
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # By the top bits of a Sprm. At 0, the next byte gives it.
_VANISH_IN_STYLE = re.compile(rb"\x3c\x08([\x00\x01\x81])")
_DROP_DOWN, _DEFAULT_CHOICE = 2, 25
_SOFT_HYPHEN = "\x1f"  # Fills the place of a character, and reads as nothing.
# The field that lays a reading over its base text.
_RUBY = re.compile(r"\x13 ?EQ [^\x13\x15]{0,200}?\\up ?\d+\(([^()]*)\)[,;]([^()]*)\)[^\x13\x15]{0,200}\x15")
_IS_NARROW = 1 << 30  # Of a piece of text that has one byte a character.


def edit(compound: OleFileIO, asides: Asides) -> None:
    stream = bytearray(compound.openstream(STREAM).read())
    if stream[_FLAGS] & _IS_ENCRYPTED:
        raise LockedFileError
    if _short(stream, 2) < _WORD_97:
        return
    table = compound.openstream("1Table" if stream[_FLAGS] & _USES_TABLE_1 else "0Table").read()

    def structure(pointer: int) -> bytes:
        start, size = struct.unpack_from("<II", stream, pointer)
        return bytes(table[start : start + size])

    data = compound.openstream("Data").read() if compound.exists("Data") else b""
    hiding = _hiding_styles(structure(_STYLES))
    hidden = bytearray(len(stream))  # 1 for each byte of hidden text.
    for start, end, paragraph in _runs(stream, structure(_PARAGRAPH_PAGES), entry_size=13):
        if paragraph and _short(paragraph, 1 if paragraph[0] else 2) in hiding:
            hidden[start:end] = b"\1" * len(hidden[start:end])
    for start, end, run in _runs(stream, structure(_CHARACTER_PAGES), entry_size=1):
        own = dict(_properties(run[1 : run[0] + 1])) if run else {}
        if _VANISH in own or own.get(_CHARACTER_STYLE) in hiding or own.get(_DELETED):
            by_style = own.get(_CHARACTER_STYLE) in hiding or any(hidden[start : start + 1])
            toggle = {0: False, _ON: True, _OPPOSITE_OF_STYLE: not by_style}
            vanishes = toggle.get(own.get(_VANISH, -1), by_style)
            is_deleted = own.get(_DELETED) in (_ON, _OPPOSITE_OF_STYLE)
            hidden[start:end] = bytes([vanishes or is_deleted]) * len(hidden[start:end])
        if own.get(_HAS_FIELD_DATA) and not hidden[start]:
            asides.margins.append(text(_choice(data, own.get(_DATA_OFFSET, 0))))

    def base_of(ruby: re.Match[str]) -> str:
        asides.readings.append(text(ruby[1]))
        return ruby[2].rjust(len(ruby[0]), _SOFT_HYPHEN)

    for first, last, width in _pieces(structure(_PIECES)):
        # A character for each unit of the stream, so that the length is kept.
        units = stream[first:last] if width == 1 else memoryview(stream[first:last]).cast("H")
        shown = "".join(
            _SOFT_HYPHEN if is_hidden and unit >= ord(" ") else chr(unit)
            for unit, is_hidden in zip(units, hidden[first:last:width], strict=True)
        )
        encoding = "latin-1" if width == 1 else "utf-16-le"
        stream[first:last] = _RUBY.sub(base_of, shown).encode(encoding, "surrogatepass")
    compound.write_stream(STREAM, bytes(stream))


def _properties(grpprl: bytearray) -> Iterator[tuple[int, int]]:
    """Each Sprm of a run, and its operand."""
    at = 0
    while at + 2 < len(grpprl):
        sprm = _short(grpprl, at)
        end = at + 2 + (_OPERAND_SIZES[sprm >> 13] or 1 + grpprl[at + 2])
        yield sprm, int.from_bytes(grpprl[at + 2 : end], "little")
        at = end


def _choice(data: bytes, at: int) -> str:
    """The chosen entry of a drop-down list, from the FFData in a NilPICFAndBinData. "" for other fields."""
    at += _short(data, at + 4)
    if data[at : at + 4] != b"\xff" * 4 or data[at + 4] & 3 != _DROP_DOWN:
        return ""
    chosen = data[at + 4] >> 2 & 0x1F
    at += 14 + 2 * _short(data, at + 10)  # To the end of its name.
    chosen = _short(data, at) if chosen == _DEFAULT_CHOICE else chosen
    at += 2
    for _ in range(5):  # Its format, help and macros.
        at += 4 + 2 * _short(data, at)
    if chosen >= _short(data, at + 2):
        return ""
    at += 6
    for _ in range(chosen):
        at += 2 + 2 * _short(data, at)
    return data[at + 2 : at + 2 + 2 * _short(data, at)].decode("utf-16-le", "replace")


def _hiding_styles(sheet: bytes) -> set[int]:
    parents, hides = {}, {}
    at = 2 + _short(sheet, 0)
    for number in range(_short(sheet, 2)):
        if style := sheet[at + 2 : at + 2 + _short(sheet, at)]:
            parents[number] = _short(style, 2) >> 4
        if vanish := _VANISH_IN_STYLE.search(style, _short(sheet, 4)):
            hides[number] = vanish[1] != b"\0"
        at += 2 + len(style)
    return hiding_styles(parents, hides)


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
