"""Marked text, and its split into plain text and markup.

Readers write structure into a page's text as control characters, called marks. `unmark` separates the two
with a few passes in native code. The markup lists the marks, the number of visible characters between
them, and their values. White space is not counted, so it can be tidied without moving a mark.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from tse_common.arrays import Array

# White space, which leaves no markup.
LINE_BREAK = "\f"
WORD_BREAK = "\x03"  # Becomes a space if two words would otherwise run together.
_KEPT_SPACE = "\x02\x04\x05"  # A space, a line feed and a tab in a block of code.

# Blocks that last until their END.
LIST = "\x06"  # Its value is the first number, if it is numbered.
TABLE = "\x07"
CODE_BLOCK = "\x08"  # Its value is the language.
QUOTE = "\x0e"  # Its value is the kind of admonition, if it is one.
ANY_KIND = "-"
END = "\x0f"
# Parts of a list or a table, which last until the next part.
ITEM, TERM, DEFINITION, ROW = "\x10\x11\x12\x13"
CELL, HEADER_CELL = "\x14\x15"  # The value is "COLUMNS ROWS" for one that spans several.
HARD_BREAK = "\x16"
# Spans of text that last until their END_SPAN.
LINK, CODE, STRONG, EMPHASIS, END_SPAN = "\x17\x18\x19\x1a\x1b"
VALUE = "\x01"  # A pair of these encloses the value of the mark before them.

_BLOCK_MARKS = LIST + TABLE + CODE_BLOCK + QUOTE + END + ITEM + TERM + DEFINITION + ROW + HARD_BREAK
_SPAN_MARKS = (LINK + CODE + STRONG + EMPHASIS + END_SPAN + VALUE).encode()
_MARKS = (_BLOCK_MARKS + CELL + HEADER_CELL).encode() + _SPAN_MARKS
_LETTERS = b"LTPQ.IWDR/CHacse,="  # How stored markup spells each of _MARKS.

_TO_SPACE = bytes.maketrans(
    f"{_BLOCK_MARKS}{CELL}{HEADER_CELL}\t\r".encode(), LINE_BREAK.encode() * len(_BLOCK_MARKS) + b"    "
)
_TO_LETTER = bytes.maketrans(_MARKS, _LETTERS)
_FROM_LETTER = str.maketrans(_LETTERS.decode(), _MARKS.decode())
_SURROGATES = range(0xD800, 0xE000)
# White space, and all but the first byte of a character in UTF-8.
_UNCOUNTED = f" \t\r\n{LINE_BREAK}{WORD_BREAK}{_KEPT_SPACE}".encode() + bytes(range(0x80, 0xC0))
_CONTROLS = bytes(set(range(32)).difference(b"\t\n\r"))
CONTROLS_TO_SPACE = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))

_RUNNING_TOGETHER = re.compile(rf"{WORD_BREAK}(?<=[\w+#)\]!?%:]{WORD_BREAK}){WORD_BREAK}*+(?=\w)")
_WRAPPED_IDEOGRAPHS = re.compile(r"\n(?<=[\u3041-\u9fff]\n)[ \t]*(?=[\u3041-\u9fff])")
_BLANK_LINES = re.compile(r"\A\s*\n")


class Piece(NamedTuple):
    """A mark, and the text from there to the next mark. The text starts with the space around the mark."""

    mark: str
    value: str
    start: int
    end: int


def literal(text: str) -> str:
    """Text that is safe among marks: its own control characters become spaces."""
    return text.encode(errors="replace").translate(CONTROLS_TO_SPACE).decode()


def valued(mark: str, value: object) -> str:
    return f"{mark}{VALUE}{value}{VALUE}" if value else mark


def code_block(code: str, language: str = "") -> str:
    """Marked text that keeps every space and line of the code."""
    code = _BLANK_LINES.sub("", code.replace("\xa0", " ")).rstrip(" \t\r\n")
    for space, kept in zip(" \n\t", _KEPT_SPACE, strict=True):
        code = code.replace(space, kept)
    return f"{valued(CODE_BLOCK, language)}{code}{END}"


def link(marked: str, href: str | None) -> str:
    return f"{valued(LINK, literal(href))}{marked}{END_SPAN}" if href else marked


def listing(items: Iterable[str], first: int | None = None) -> str:
    """A list, which is numbered if it has a `first` number."""
    marked = "".join(ITEM + item for item in items)
    return f"{valued(LIST, '' if first is None else str(first))}{marked}{END}"


def table(rows: Iterable[Sequence[str]]) -> str:
    """Each row has a cell for each column. The first row with any text is the header."""
    marked: list[str] = []
    for row in rows:
        cells = [cell.replace(LINE_BREAK, " ").strip(" ") for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            mark = CELL if marked else HEADER_CELL
            marked.append(ROW + mark + mark.join(cells))
    return f"{TABLE}{''.join(marked)}{END}"


def unwrapped(text: str) -> str:
    """Joins Chinese and Japanese lines, which may be wrapped in the middle of a word."""
    return text if text.isascii() else _WRAPPED_IDEOGRAPHS.sub("", text)


def plain(marked: str) -> str:
    """The text without its marks, with a line for each block. A line feed in `marked` is a space."""
    return _text_of("".join(marked.split(VALUE)[::2]).replace("\xa0", " ").encode())


def unmark(parts: Sequence[str]) -> list[tuple[str, str]]:
    """The plain text and the markup of each part. A page's parts go together, as a call costs the most."""
    split = f"{LINE_BREAK}\0{LINE_BREAK}".join(parts).split(VALUE)
    body = VALUE.join(split[::2]).replace("\xa0", " ").encode()
    visible = np.frombuffer(b"\0" + body.translate(None, _UNCOUNTED), np.uint8)
    places = (visible < ord(" ")).nonzero()[0]
    letters = visible[places[1:]].tobytes().translate(_TO_LETTER).decode()
    counts = _count_characters(places[1:] - places[:-1] - 1)
    unmarked = []
    first_mark = 0
    first_value = 1
    for text, own in zip(_text_of(body).split("\0"), letters.split("\0"), strict=True):
        end_mark = first_mark + len(own)
        end_value = first_value + 2 * own.count("=")
        text = text.strip("\n")
        markup = [own, counts[first_mark:end_mark], *split[first_value:end_value:2]] if text and own else ()
        unmarked.append((text, VALUE.join(markup)))
        first_mark, first_value = end_mark + 1, end_value
    return unmarked


def _count_characters(counts: Array) -> str:
    """Each count as one character: from the space up, without the surrogates."""
    codes = counts + ord(" ")
    codes += (codes >= _SURROGATES.start) * len(_SURROGATES)
    return str(np.minimum(codes, sys.maxunicode).astype("<u4").data, "utf-32-le")


def _count_of(character: str) -> int:
    return ord(character) - ord(" ") - len(_SURROGATES) * (ord(character) > _SURROGATES.start)


def _text_of(body: bytes) -> str:
    text = unwrapped(body.translate(_TO_SPACE, _SPAN_MARKS).decode())
    if WORD_BREAK in text:
        text = _RUNNING_TOGETHER.sub(" ", text).replace(WORD_BREAK, "")
    lines = text.replace("\n", " ").split(LINE_BREAK)
    text = "\n".join(filter(None, map(str.strip, filter(None, lines), repeat(" "))))
    return text.replace(_KEPT_SPACE[0], " ").replace(_KEPT_SPACE[1], "\n").replace(_KEPT_SPACE[2], "\t")


def pieces(text: str, markup: str) -> Iterator[Piece]:
    """Puts the marks back. The first piece has none. Marks past the end of a shortened text get no text."""
    letters, counts, *values = markup.split(VALUE) if markup else ("", "")
    unused = iter(values)
    mark = value = ""
    start = 0
    for following, count in zip(letters.translate(_FROM_LETTER), map(_count_of, counts), strict=True):
        if following == VALUE:
            value = next(unused, "")
            continue
        end = _after_visible(text, start, count)
        yield Piece(mark, value, start, end)
        mark, value, start = following, "", end
    yield Piece(mark, value, start, len(text))


def code_share(text: str, markup: str) -> int:
    """The percentage of a section's visible characters that are in blocks of code."""
    letters, _, counts = markup.partition(VALUE)
    if "P" not in letters:
        return 0
    code = sum(_count_of(counts[block.end()]) for block in re.finditer("P=?+(?=.)", letters))
    return min(100, 100 * code // max(len(text) - sum(map(text.count, " \n\t")), 1))


def _after_visible(text: str, start: int, count: int) -> int:
    """The index that follows `count` more characters other than white space."""
    while count:
        passed = text[start : start + count]
        start += len(passed)
        count = sum(map(passed.count, " \n\t"))
    return start
