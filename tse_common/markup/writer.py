"""Writes a section as CommonMark with tables. Whatever its text holds, it reads back as that text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from tse_common.markup import marks
from tse_common.markup.marks import CELL, CODE_BLOCK, DEFINITION, HEADER_CELL, ITEM, LIST, ROW, TABLE, TERM
from tse_common.urls import resolve

MAX_NESTING = 18  # Blocks that lie deeper are written at this depth. Parsers stop at about twenty.
MAX_SPAN = 100  # Of a cell, in columns.

_CONTAINERS = (LIST, TABLE, CODE_BLOCK, marks.QUOTE)
_SPANS = (marks.LINK, marks.CODE, marks.STRONG, marks.EMPHASIS)
_PARENTS = {ITEM: LIST, TERM: LIST, DEFINITION: LIST, ROW: TABLE, CELL: ROW, HEADER_CELL: ROW}
_EMPHASIS = {marks.STRONG: "**", marks.EMPHASIS: "*"}
_SCHEMES = ("http", "https", "gemini", "mailto", "tel", "ftp")
_SYNTAX = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|~(?=~)|(?<=~)~")
_BLOCK_SYNTAX = re.compile(r"^(\d*)((?<=\d)[.)](?!\S)|(?<!\d)[#>+=:|-])", re.MULTILINE)
_LONGEST_TITLE = 60  # Of an admonition.


class _Run(NamedTuple):
    """Text in one style."""

    text: str
    href: str = ""
    emphasis: str = ""
    is_code: bool = False


_HARD_BREAK = _Run("\n")


@dataclass
class _Block:
    mark: str = ""
    value: str = ""
    children: list["_Block | list[_Run]"] = field(default_factory=list)  # A list of runs is a paragraph.

    def blocks(self) -> Iterator["_Block"]:
        return (child for child in self.children if isinstance(child, _Block))


def to_markdown(heading: str, level: int, text: str, markup: str, url: str) -> str:
    """One section, with its links made absolute against the page's `url`. A blank line joins two.

    Without markup, as in an older index, each line is a paragraph.
    """
    blocks = _written(_parsed(text, markup, url))
    if title := _escaped(" ".join(heading.split())):
        title = f"{title[:-1]}\\#" if title.endswith("#") else title
        blocks.insert(0, f"{'#' * min(level or 2, 6)} {title}")
    return "\n\n".join(blocks)


def _parsed(text: str, markup: str, url: str) -> _Block:
    """A section may start or end inside a list or a table, so marks need not come in pairs."""
    path = [_Block()]
    styles = [_Run("")]
    for mark, value, start, end in marks.pieces(text, markup):
        piece = text[start:end]
        if mark in _SPANS:
            styles.append(_styled(styles[-1], mark, value, url))
        elif mark == marks.END_SPAN:
            del styles[max(len(styles) - 1, 1) :]
        elif mark == marks.END:
            while len(path) > 1 and path.pop().mark not in _CONTAINERS:
                pass
        elif mark in _CONTAINERS or mark in _PARENTS:
            _open(path, _Block(mark, value))
        children = path[-1].children
        if path[-1].mark == CODE_BLOCK:
            children.append([_Run(piece.removeprefix("\n"))])
            continue
        if mark == marks.HARD_BREAK and children and isinstance(children[-1], list):
            children[-1].append(_HARD_BREAK)
        for number, line in enumerate(piece.split("\n")):
            last = children[-1] if children else None
            if not isinstance(last, list) or (number and last[-1:] != [_HARD_BREAK]):
                children.append(last := [])
            if line:
                last.append(styles[-1]._replace(text=line))
    return path[0]


def _open(path: list[_Block], block: _Block) -> None:
    """Adds a block to the innermost open one. A part first ends the part before it."""
    if parent := _PARENTS.get(block.mark):
        while path[-1].mark not in ("", parent, *_CONTAINERS):
            path.pop()
    path[min(len(path), MAX_NESTING) - 1].children.append(block)
    path.append(block)


def _styled(style: _Run, mark: str, value: str, url: str) -> _Run:
    if mark == marks.LINK:
        return style._replace(href=_destination(url, value))
    if mark == marks.CODE:
        return style._replace(is_code=True)
    return style._replace(emphasis=style.emphasis or _EMPHASIS[mark])


def _destination(url: str, href: str) -> str:
    """A link's absolute address, or "" if it would run a script or open a file."""
    target = (href and resolve(url, href)) or ""
    if target.partition(":")[0] not in (*_SCHEMES, url.partition(":")[0]):
        return ""
    fragment = href.strip().partition("#")[2]
    target = quote(f"{target}#{fragment}" if fragment else target, "%/:?#[]@!$&'()*+,;=")
    target = re.sub(r"&(?=#?\w+;)", r"\\&", target)
    return f"<{target}>" if "(" in target or ")" in target else target


def _written(block: _Block) -> list[str]:
    """The Markdown of each thing in a block that has any text."""
    written: list[str] = []
    for child in block.children:
        if isinstance(child, list):
            written.append(_BLOCK_SYNTAX.sub(r"\1\\\2", _inline(child)).replace("\n", "\\\n"))
        elif child.mark == CODE_BLOCK:
            written.append(_fenced(child))
        elif child.mark == LIST:
            written.append(_list(child))
        elif child.mark == TABLE:
            written += _table(child)
        elif child.mark == marks.QUOTE:
            written.append(_quote(child))
        elif child.mark in (ITEM, TERM):
            written.append(_list(_Block(LIST, "", [child])))
        else:
            written += _written(child)
    return list(filter(None, written))


def _code_of(block: _Block) -> str:
    return "".join(run.text for child in block.children if isinstance(child, list) for run in child)


def _fenced(block: _Block) -> str:
    code = _code_of(block)
    fence = _backticks(code, least=3)
    return f"{fence}{block.value}\n{code}\n{fence}" if code else ""


def _backticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _list(block: _Block) -> str:
    """CommonMark has no definition lists, so a term is an item in bold, with its definitions inside."""
    items: list[list[str]] = []
    for child in block.children:
        mark = child.mark if isinstance(child, _Block) else ""
        if isinstance(child, _Block) and mark in (ITEM, TERM):
            items.append(_written(_in_bold(child) if mark == TERM else child))
        elif written := _written(_Block(children=[child])):
            if not items:
                items.append([])
            items[-1] += written
    first = int(block.value) if block.value else None
    lines = []
    for number, item in enumerate(items):
        bullet = "- " if first is None else f"{first + number}. "
        if item:
            lines.append(bullet + _indented("\n\n".join(item), " " * len(bullet))[len(bullet) :])
    return ("\n\n" if any(len(item) > 1 for item in items) else "\n").join(lines)


def _in_bold(block: _Block) -> _Block:
    """The block with its first paragraph in bold."""
    for at, child in enumerate(block.children):
        if isinstance(child, list) and child:
            bold = [run._replace(emphasis="**") for run in child]
            return _Block(children=[*block.children[:at], bold, *block.children[at + 1 :]])
    return block


def _quote(block: _Block) -> str:
    """An admonition is a quote that opens with its title in bold, or else with its kind."""
    written = _written(block)
    if block.value and written:
        first = written[0]
        if len(written) > 1 and len(first) <= _LONGEST_TITLE and not first.endswith((".", "`")):
            written = _written(_in_bold(block))
        elif block.value != marks.ANY_KIND and block.value not in first[:_LONGEST_TITLE].lower():
            written.insert(0, f"**{block.value.title()}**")
    return _indented("\n\n".join(written), "> ") if written else ""


def _indented(text: str, prefix: str) -> str:
    return "\n".join(prefix + line if line else prefix.rstrip() for line in text.split("\n"))


def _table(table: _Block) -> list[str]:
    """A cell in Markdown cannot hold a table or lines of code. Such a table is written cell after cell."""
    rows = [row for row in table.blocks() if row.mark == ROW]
    grid = _grid(rows)
    width = max(map(len, grid), default=0)
    if sum(bool(cell) for line in grid for cell in line) < 2 or _is_layout(table):
        return _written(table)
    opening = list(rows[0].blocks())
    has_header = all(cell.mark == HEADER_CELL or not _cell(cell) for cell in opening)
    header = grid.pop(0) if has_header else []
    rest = [line + [""] * (min(width, MAX_SPAN) - len(line)) for line in grid if line]
    lines = [header + [""] * (width - len(header)), ["---"] * width, *rest]
    caption = [child for child in table.children if isinstance(child, list) or child.mark != ROW]
    return [
        *_written(_Block(children=caption)),
        "\n".join(f"| {' | '.join(line)} |" for line in lines),
    ]


def _grid(rows: list[_Block]) -> list[list[str]]:
    """The text of each cell in its column. The other places that a cell spans are empty."""
    grid = []
    taken_until: dict[int, int] = {}  # For each column, the first row that no cell from above reaches.
    for number, row in enumerate(rows):
        line: list[str] = []
        for cell in row.blocks():
            while taken_until.get(len(line), 0) > number:
                line.append("")
            columns, height = map(int, (cell.value or "1 1").split())
            for text in [_cell(cell), *[""] * (min(columns, MAX_SPAN) - 1)]:
                taken_until[len(line)] = number + height
                line.append(text)
        grid.append(line)
    return grid


def _is_layout(block: _Block) -> bool:
    return any(
        inner.mark == TABLE or ("\n" in _code_of(inner) if inner.mark == CODE_BLOCK else _is_layout(inner))
        for inner in block.blocks()
    )


def _cell(cell: _Block) -> str:
    return " ".join(filter(None, map(_inline, _paragraphs(cell)))).replace("\n", " ").replace("|", "\\|")


def _paragraphs(block: _Block) -> Iterator[list[_Run]]:
    for child in block.children:
        if isinstance(child, _Block):
            yield from _paragraphs(child)
        else:
            yield [run._replace(is_code=True) for run in child] if block.mark == CODE_BLOCK else child


def _inline(runs: list[_Run]) -> str:
    """A paragraph, with a line feed at each hard break. Emphasis is dropped where it would not parse."""
    groups = [(stars, _linked(list(own))) for stars, own in groupby(runs, lambda run: run.emphasis)]
    written = ""
    for (stars, text), (next_stars, following) in zip(groups, [*groups[1:], ("", "")], strict=False):
        before, inner, after = _split_space(text)
        opens = (written[-1:] + before)[-1:] in ' \n("“'
        closes = (after + following)[:1] in ' \n.,;:)?"”' and (
            after or not next_stars or following[:1] == " "
        )
        if stars and inner and opens and closes and "\n" not in inner:
            text = f"{before}{stars}{inner}{stars}{after}"
        written = _joined(written, text)
    return re.sub(r" *\n\s*", "\n", written).strip()


def _linked(runs: list[_Run]) -> str:
    written = ""
    for href, own in groupby(runs, lambda run: run.href):
        styles = groupby(own, lambda run: run.is_code)
        text = "".join(_span("".join(run.text for run in same), is_code) for is_code, same in styles)
        before, inner, after = _split_space(text)
        written = _joined(written, f"{before}[{inner}]({href}){after}" if href and inner else text)
    return written


def _span(text: str, is_code: bool) -> str:
    before, inner, after = _split_space(re.sub("[ \t]+", " ", text))
    if not is_code or not inner:
        return before + _escaped(inner) + after
    ticks = _backticks(inner, least=1)
    padding = " " if "`" in inner else ""
    return f"{before}{ticks}{padding}{inner}{padding}{ticks}{after}"


def _joined(left: str, right: str) -> str:
    """Keeps the seam from making syntax: "!" before a link would make it an image."""
    if left.endswith("!") and right.startswith("["):
        return f"{left[:-1]}\\!{right}"
    return f"{left} {right}" if left.endswith("`") and right.startswith("`") else left + right


def _split_space(text: str) -> tuple[str, str, str]:
    """The white space that a text starts with, the rest, and the white space that it ends with."""
    inner = text.strip()
    before, _, after = text.partition(inner) if inner else (text, "", "")
    return before, inner, after


def _escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)
