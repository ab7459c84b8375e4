"""Reads Excel workbooks with anydoc, which formats their cells and leaves out all that is hidden.

A workbook marks a row that a filter hides as it marks one hidden by hand. So the rows in the range of an
active filter are shown before the library reads the file.
"""

import re
import struct
from collections.abc import Iterator
from html import unescape

from olefile import OleFileIO

from indexer.extract.files import contents
from indexer.extract.files.contents import PART_LEVEL, Asides, LockedFileError, text
from indexer.extract.files.converted import with_anydoc
from indexer.extract.files.ooxml import Part
from indexer.extract.files.package import Package
from indexer.extract.sections import HEADING

STREAM = "Workbook"

# Sheets are large, so these are found without a parser.
_FILTER = re.compile(
    rb'<(?:\w+:)?autoFilter\b[^>]*\bref="\D*(\d+):\D*(\d+)"[^>]*(?<!/)>\s*<(?:\w+:)?filterColumn'
)
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\b(?=[^>]*\br="(\d+)")[^>]*\bhidden="(?:1|true)"')
_MARGIN = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(?:Header|Footer)\b[^>]*(?<!/)>([^<]*)")
# A code in a header or footer: for a font, a colour, a size, a place or a page number.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[\w+-]{6}|\d+|([A-Z&]))')
_CODE_TEXTS = {"&": "&", "L": " ", "C": " ", "R": " "}

# The records of an xls file that matter here.
_BOF, _SHEET, _NAME, _PASSWORD, _FILTER_MODE, _ROW = 0x809, 0x85, 0x18, 0x2F, 0x9B, 0x208
_HEADER, _FOOTER, _OBJECT, _TEXT_OBJECT, _CONTINUE = 0x14, 0x15, 0x5D, 0x1B6, 0x3C
_COMMENT = 0x19  # A type of object.
_FILTER_RANGE = b"\x00\x0d\x3b"  # The built-in name of a filter's range, and the start of its formula.
_ROW_HIDDEN = 0x20


def read_sheets(body: bytes, names: list[str]) -> str:
    """The library gives each sheet a heading only if there are several."""
    marked = with_anydoc(body, "xlsx")
    is_unnamed = len(names) == 1 and marked and not marked.startswith(HEADING)
    return contents.paragraph(text(names[0]), PART_LEVEL) + marked if is_unnamed else marked


def read_xlsx(package: Package, name: str, asides: Asides) -> str:
    relations = package.relations(name)
    sheets = [each for each in package.xml(name).iter("sheet") if each.get("state", "visible") == "visible"]
    edited = {}
    for sheet in sheets:
        part = relations[sheet.attrib["r:id"]]
        source = package.read(part)
        tables = map(package.read, package.targets(part, "table"))
        if filters := [each for xml in (source, *tables) for each in _FILTER.findall(xml)]:
            edited[part] = _with_rows_shown(source, filters)
        asides.margins += [_margin(unescape(coded.decode())) for coded in _MARGIN.findall(source)]
        asides.margins += map(Part(package, part, asides).related, package.targets(part, "drawing"))
    return read_sheets(package.edited(edited), [sheet.get("name", "") for sheet in sheets])


def _with_rows_shown(sheet: bytes, filters: list[tuple[bytes, bytes]]) -> bytes:
    def shown(row: re.Match[bytes]) -> bytes:
        is_filtered = any(int(first) <= int(row[1]) <= int(last) for first, last in filters)
        return row[0].rpartition(b"hidden=")[0] if is_filtered else row[0]

    return _HIDDEN_ROW.sub(shown, sheet)


def edit_xls(compound: OleFileIO, asides: Asides) -> list[str]:
    """Returns the names of the sheets that are shown."""
    stream = bytearray(compound.openstream(STREAM).read())
    sheets: list[tuple[int, bool, str]] = []  # Where each starts, whether it is shown, and its name.
    filter_ranges: dict[int, range] = {}
    sheet = 0  # Counted from 1.
    is_filtered = is_comment = False
    previous = 0
    for kind, at, data in _records(stream):
        if kind == _PASSWORD:
            raise LockedFileError
        if kind == _SHEET:
            sheets.append((int.from_bytes(data[:4], "little") + 4, not data[4] & 3, _string(data[7:])))
        elif kind == _NAME and data[14:17] == _FILTER_RANGE:
            first, last = struct.unpack_from("<HH", data, 19)
            filter_ranges[int.from_bytes(data[8:10], "little")] = range(first, last + 1)
        elif kind == _BOF and (found := [number for number, each in enumerate(sheets, 1) if each[0] == at]):
            sheet, is_filtered = found[0], False
        elif kind == _FILTER_MODE:
            is_filtered = True
        elif (
            kind == _ROW
            and is_filtered
            and int.from_bytes(data[:2], "little") in filter_ranges.get(sheet, ())
        ):
            stream[at + 12] &= ~_ROW_HIDDEN
        elif kind == _OBJECT:
            is_comment = data[4] == _COMMENT
        elif data and sheet and sheets[sheet - 1][1]:
            if kind in (_HEADER, _FOOTER):
                asides.margins.append(_margin(_string(data[2:])))
            elif kind == _CONTINUE and previous == _TEXT_OBJECT and not is_comment:
                asides.margins.append(text(_string(data)))
        previous = kind
    compound.write_stream(STREAM, bytes(stream))
    return [name for _, is_shown, name in sheets if is_shown]


def _records(stream: bytearray) -> Iterator[tuple[int, int, bytearray]]:
    """The type of each record, where its data starts, and the data."""
    at = 4
    while at <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at - 4)
        yield kind, at, stream[at : at + size]
        at += size + 4


def _string(data: bytearray) -> str:
    """Text after a byte that tells its width."""
    return data[1:].decode("utf-16-le" if data[0] & 1 else "latin-1", "replace")


def _margin(coded: str) -> str:
    """A header or a footer in Excel's notation, in which "&L&BPrices" is bold and on the left."""
    return text(_MARGIN_CODE.sub(lambda code: _CODE_TEXTS.get(code[1], ""), coded))
