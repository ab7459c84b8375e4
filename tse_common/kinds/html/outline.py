"""Content to text: its sections, its links and the names that it defines, in one pass over its elements.

Blocks and headings are marked in the tree, and then one call takes all the text. That is several times
faster than to visit each text node from Python.
"""

import re
from dataclasses import dataclass, field
from itertools import chain

from selectolax.lexbor import LexborNode

from tse_common.document import Section

# A browser lays these out apart from the text around them. Any other tag may stand inside a word.
_BLOCKS = {
    "address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "details",
    "dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "img",
    "legend", "li", "main", "menu", "nav", "noscript", "ol", "option", "p", "pre", "section", "summary",
    "table", "td", "text", "textarea", "th", "tr", "ul", "xmp",
}  # fmt: skip
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_SET_OFF = {"b", "code", "em", "i", "strong", "tt", "var"}
_ITEMS = {"dt", "li", "td"}
_LONGEST_NAME = 80
_WRAPPERS = 5  # How many elements may stand between a heading and the element that has its id.
_BLOCK_GAP = b"\f"  # White space that is never taken for the end of a wrapped line.
# Noncharacters, which Unicode sets aside for marks like these.
_HEADING_START, _HEADING_END = "\ufdd0", "\ufdd1"
_PERMALINK = re.compile(r"(?:[¶§🔗]|(?<!\b\w)#)$")
_ID_WORD = re.compile(r"[^\W\d_]{2,}")  # Generated ids are mostly digits.


@dataclass
class Outline:
    sections: list[Section] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)  # Each href and its text.
    names: list[str] = field(default_factory=list)


def outline(roots: list[LexborNode]) -> Outline:
    found, anchors = Outline(), {}
    blocks, headings = [], []
    for node in chain.from_iterable(root.css("*") for root in roots):
        tag = node.tag
        if tag in _BLOCKS:
            blocks.append(node)
            if tag in _ITEMS:
                _note_item(node, found)
            if tag == "dt" and node.id:
                headings.append(node)
        elif tag == "a" and (href := node.attrs.get("href")):
            found.links.append((href, node.text() or _alternative_text(node)))
        elif tag in ("a", "span") and node.first_child is None:
            _note_target(node, found)
        elif tag in _HEADINGS:
            blocks.append(node)
            headings.append(node)
        elif tag == "dfn":
            _note_name(node, found)

    for number, heading in enumerate(headings):
        anchors[str(number)] = anchor = _anchor(heading)
        found.names.append(_id_words(anchor))
        if first := heading.first_child:
            first.insert_before(f"{_HEADING_START}{number} ")
            heading.insert_child(_HEADING_END)
    for block in blocks:
        block.insert_before(_BLOCK_GAP)
        block.insert_after(_BLOCK_GAP)
    found.sections = _sections(" ".join(root.text() for root in roots), anchors)
    return found


def _sections(marked: str, anchors: dict[str, str]) -> list[Section]:
    opening, *parts = marked.split(_HEADING_START)
    sections = [Section("", "", opening)] if opening.strip() else []
    for part in parts:
        number, _, rest = part.partition(" ")
        heading, _, text = rest.partition(_HEADING_END)
        heading = _PERMALINK.sub("", " ".join(heading.split())).rstrip()
        sections.append(Section(anchors.get(number, ""), heading, text.replace(_HEADING_END, " ")))
    return sections


def _note_item(item: LexborNode, found: Outline) -> None:
    """A list item or a table row that starts with a term in bold or in code is where it is explained."""
    if item.tag == "td" and _neighbour(item.prev, backwards=True):
        return
    first = _neighbour(item.first_child)
    if first and first.tag in ("p", "span"):
        first = _neighbour(first.first_child)
    if first and first.tag in _SET_OFF:
        _note_name(first, found)


def _note_target(empty: LexborNode, found: Outline) -> None:
    """An empty element with an id is there to be linked to, and so is the term that follows it."""
    if name := _id(empty):
        found.names.append(_id_words(name))
        if (term := _neighbour(empty.next)) and term.tag in _SET_OFF:
            _note_name(term, found)


def _note_name(node: LexborNode, found: Outline) -> None:
    if len(name := node.text()) <= _LONGEST_NAME:
        found.names.append(name)


def _neighbour(node: LexborNode | None, backwards: bool = False) -> LexborNode | None:
    """The node, or its sibling if it is only white space."""
    if node and node.is_empty_text_node:
        return node.prev if backwards else node.next
    return node


def _alternative_text(link: LexborNode) -> str:
    image = _neighbour(link.first_child)
    return (image and image.tag == "img" and image.attributes.get("alt")) or ""


def _anchor(heading: LexborNode) -> str:
    """The id of the heading, of something in it, of an empty element before it, or of what it opens."""
    if name := _id(heading) or next(filter(None, map(_id, heading.traverse())), ""):
        return name
    node: LexborNode | None = heading
    for _ in range(_WRAPPERS):
        if node is None or node.tag in ("body", "main"):
            break
        if name := _id(node):
            return name
        before = node.prev
        while before:
            if before.tag in _HEADINGS or (not before.is_comment_node and before.text().strip()):
                return ""
            if before.tag in ("a", "span") and (name := _id(before)):
                return name
            before = before.prev
        node = node.parent
    return ""


def _id(node: LexborNode) -> str:
    return node.id or (node.tag == "a" and node.attributes.get("name")) or ""


def _id_words(name: str) -> str:
    return " ".join(_ID_WORD.findall(name))
