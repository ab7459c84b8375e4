"""Marks where a browser shows words or lines apart.

Marks are put in the tree, and then one call takes all the text. That is several times faster than to visit
each text node from Python.
"""

import re
from collections.abc import Set

from selectolax.lexbor import LexborNode

from indexer.extract.html.classes import ClassRole
from indexer.extract.html.structure import MARKED_TAGS
from indexer.extract.html.tree import (
    BLOCKS,
    WORD,
    Tags,
    Tree,
    is_beside_text,
    is_inside,
    mark_each,
    surround,
    tagged,
    text_before,
)
from tse_common.markup.marks import HARD_BREAK, LINE_BREAK, WORD_BREAK

_BOXES = ("button", "label", "select", "svg")  # Inline, but never a part of a word.
_SEPARATE_FROM_ELEMENTS = ("a", "cite", "code", "kbd", "small", "time")
_CODE = ("pre", "code")
_INPUTS_WITHOUT_TEXT = ("checkbox", "color", "file", "hidden", "image", "password", "radio", "range")
_LAID_OUT = re.compile(r"display\s*:\s*(block|flex|grid|inline-|list-item|table)|margin|padding", re.I)
_ROW_OF_ITEMS = re.compile(r"flex|grid|tab|tags|meta")
_NOT_A_DESCRIPTION = re.compile(r"\S+\.(png|jpe?g|gif|svg|webp|avif)|.*\\[A-Za-z]{2}.*|image|img|icon", re.I)


def separate_labels(tree: Tree) -> None:
    """Marks the ends of tabs, badges and the like, which only their style keeps from their neighbours."""
    labels = tree.with_class(ClassRole.BADGE) + tree.having["role"]
    labels += [node for node in tree.having["style"] if "display" in (node.attrs["style"] or "")]
    for node in labels:
        if node.tag in ("span", "a") and len(node.text_lexbor()) > 1 and not is_inside(node, _CODE):
            surround(node, WORD_BREAK)
    for mark in tree.with_class(ClassRole.NOTE_MARK):
        surround(mark, WORD_BREAK)


def add_attribute_text(tags: Tags, repeated: Set[str]) -> None:
    """Puts the alt text of pictures and the values of fields in the tree, unless the site repeats them."""
    previous = ""  # Lazy loading and dark themes write each picture twice.
    for node in tagged(tags, ("img", "input", "optgroup")):
        text = attribute_text(node)
        is_new = text and text != previous and text not in repeated
        node.insert_before(f" {text} " if is_new else WORD_BREAK)
        previous = text


def attribute_text(node: LexborNode) -> str:
    attributes = node.attributes
    if node.tag == "input":
        has_text = (attributes.get("type") or "").lower() not in _INPUTS_WITHOUT_TEXT
        return (has_text and attributes.get("value")) or ""
    text = (attributes.get("alt") or attributes.get("label") or "").strip()
    is_decoration = attributes.get("aria-hidden") == "true" or _NOT_A_DESCRIPTION.fullmatch(text[:500])
    return text if WORD.search(text) and not is_decoration else ""


def mark_lines(tags: Tags) -> None:
    mark_each(tagged(tags, BLOCKS.intersection(tags) - MARKED_TAGS), LINE_BREAK, LINE_BREAK)
    mark_each(tags["hr"], LINE_BREAK)
    mark_each(tags["br"], HARD_BREAK)


def separate_words(tags: Tags) -> None:
    for box in tagged(tags, _BOXES):
        surround(box, " " if box.tag != "svg" else WORD_BREAK)
    for node in _after_elements(tagged(tags, _SEPARATE_FROM_ELEMENTS)):
        if _element_touching(node):
            node.insert_before(WORD_BREAK)
    spans = [span for span in tags["span"] if (parent := span.parent) and parent.tag not in _CODE]
    for span in filter(_is_separate_span, _after_elements(spans)):
        span.insert_before(WORD_BREAK)
    for custom in tagged(tags, [tag for tag in tags if tag and "-" in tag[1:]]):
        surround(custom, WORD_BREAK)
    for line in tags["tspan"]:
        if "x" in line.attrs or "dy" in line.attrs:
            line.insert_before(WORD_BREAK)
    for raised in filter(_is_apart_from_word, tags["sup"]):
        surround(raised, WORD_BREAK)


def _after_elements(nodes: list[LexborNode]) -> list[LexborNode]:
    """Those that follow something other than text, which few do."""
    return [node for node in nodes if (before := node.prev) is not None and not before.is_text_node]


def _element_touching(node: LexborNode) -> LexborNode | None:
    """The element with text that ends where this one starts. A single letter is a drop cap or the like."""
    before = node.prev
    while before and before.is_comment_node:
        before = before.prev
    if (
        before
        and before.is_element_node
        and before.tag not in BLOCKS
        and (before.tag == "a" or len(before.text_lexbor()) > 1)
    ):
        return before
    return None


def _is_separate_span(second: LexborNode) -> bool:
    """Editors and highlighters cut words into spans, and frameworks write rows of labels as spans."""
    parent = second.parent
    first = _element_touching(second)
    if not parent or not first or first.tag not in ("span", "a"):
        return False
    left = first.text_lexbor()
    right = second.text_lexbor()
    if not (left[-1:].isalnum() and right[:1].isalnum()) or is_inside(second, _CODE):
        return False
    if first.tag == "a":
        return len(right) > 1
    if any(_LAID_OUT.search(node.attrs.get("style") or "") for node in (first, second)):
        return len(right) > 1
    if left[-1].islower() and (right[0].isupper() or right[0].isdigit()):
        return True
    if _ROW_OF_ITEMS.search(f"{parent.attrs.get('class')} {parent.attrs.get('style')}"):
        return True
    is_prose = parent.tag not in ("div", "li", "a", "td", "dd") or "style" in second.attrs
    return not is_prose and not is_beside_text(first, second)


def _is_apart_from_word(raised: LexborNode) -> bool:
    """True for "Paris¹" and "10³", and false for "km²" and "1st"."""
    text = raised.text_lexbor().strip()
    if text.isalpha() and text.islower() and not raised.css_first("a"):
        return False
    return not re.search(r"(?<![^\W\d])[^\W\d]{1,2}$", text_before(raised)[-3:])
