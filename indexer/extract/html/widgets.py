"""Widgets: boilerplate inside the content, such as a wiki's tagline, "[edit]" or "Was this helpful?".

Sampled pages offer every small element that stands apart from the sentences around it. Those that the
site repeats are then found on each page by their selectors.
"""

import re
from collections.abc import Iterator, Set
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from indexer.extract.html.tree import (
    BLOCKS,
    HEADINGS,
    MAX_DEPTH,
    WORD,
    ancestors,
    is_beside_text,
    label_of,
    remove,
)
from indexer.extract.template import Candidate, Widget
from tse_common.markup.marks import WORD_BREAK
from tse_common.urls import resolve

_LONGEST_WIDGET = 600  # Characters.
_EDGE = 8  # Only so many children at each end of an element are offered.
_CANDIDATES = {
    "a", "aside", "button", "details", "div", "footer", "form", "header", "p", "section", "small", "span",
    "ul",
}  # fmt: skip
# Code and data, where the same word on many pages is still content.
_STRUCTURED = ("code", "dl", "math", "pre", "table")
_STABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")  # One with digits may be generated for each use.
_URL = re.compile(r"(https?://[^/\s]+/)\S*")


def candidates(roots: list[LexborNode], url: str) -> dict[Widget, Candidate]:
    found: dict[Widget, Candidate] = {}
    pending: list[tuple[LexborNode, Widget | None, int]] = [(root, None, 0) for root in roots]
    while pending:
        parent, container, depth = pending.pop()
        children = [node for node in parent.iter() if node.is_element_node and node.tag not in _STRUCTURED]
        edge = _EDGE if parent.tag not in ("ul", "ol") else 1
        del children[edge:-edge]
        for node in children:
            widget = _as_widget(node, url)
            if widget in found:
                found[widget] = found[widget]._replace(recurs=True)
            elif widget:
                found[widget] = Candidate(_target(node, url), container)
            if depth < MAX_DEPTH:
                pending.append((node, widget or container, depth + 1))
    return found


def remove_widgets(roots: list[LexborNode], widgets: Set[Widget], url: str) -> None:
    """Leaves them all if the page has no other text below its headings."""
    selectors = ", ".join({widget.selector for widget in widgets})
    matches = [node for root in roots for node in root.css(selectors)] if selectors else []
    texts = {widget.text for widget in widgets}
    found = [node for node in matches if _text(node, url) in texts and _as_widget(node, url) in widgets]
    found = [node for node in found if not any(above.tag in _STRUCTURED for above in _inside(node, roots))]
    if found and _has_other_words(roots, found):
        remove(found)


def _as_widget(node: LexborNode, url: str) -> Widget | None:
    if node.tag not in _CANDIDATES or not node.parent:
        return None
    if node.tag not in BLOCKS and is_beside_text(node, node) and node.parent.tag not in HEADINGS:
        return None
    text = _text(node, url)
    if len(text) > _LONGEST_WIDGET or not WORD.search(text) or text.endswith(":"):
        return None
    if node.css_first("code, pre, table, h1, [role=tab], .tab, .tabs"):
        return None
    is_control = bool(node.css_first("a[href], button, input"))
    if node.tag not in BLOCKS and not (is_control and _stands_apart(node)):
        return None
    selector = _selector(node)
    if selector == "p" and (not is_control or WORD.search(node.text(deep=False))):
        return None  # A plain paragraph is content, even if every page has it.
    return Widget(selector if selector != node.tag else f"{_selector(node.parent)} > {selector}", text)


def _stands_apart(control: LexborNode) -> bool:
    """Whether an inline control is no part of a sentence or a list, and not all the text of a heading."""
    line = [control, *takewhile(lambda above: above.tag not in BLOCKS, islice(ancestors(control), MAX_DEPTH))]
    block = line[-1].parent
    if block and block.tag in HEADINGS:
        return label_of(block) != label_of(control)
    return not any(is_beside_text(node, node) for node in line)


def _text(node: LexborNode, url: str) -> str:
    """An element's text without the site's own URLs, since 'Retrieved from URL' differs only in those."""
    text = " ".join(node.text_lexbor()[: 8 * _LONGEST_WIDGET].replace(WORD_BREAK, "").split())
    if "://" not in text:
        return text
    return _URL.sub(lambda address: "" if url.startswith(address[1]) else address[0], text)


def _selector(node: LexborNode) -> str:
    tag = node.tag if node.tag and node.tag.isalnum() else "*"
    names = [f".{name}" for name in (node.attrs.get("class") or "").split()] + [f"#{node.id or ''}"]
    return tag + next((name for name in names if _STABLE_NAME.fullmatch(name[1:])), "")


def _target(node: LexborNode, url: str) -> str:
    """Where an element's first control leads. A button acts on its own page."""
    control = node.css_first("a[href], button, input[type=submit]")
    return (resolve(url, control.attrs.get("href") or "") or "") if control else ""


def _inside(node: LexborNode, roots: list[LexborNode]) -> Iterator[LexborNode]:
    """The elements between a node and its root."""
    root_ids = {root.mem_id for root in roots}
    for above in ancestors(node):
        if above.mem_id in root_ids:
            break
        yield above


def _has_other_words(roots: list[LexborNode], widgets: list[LexborNode]) -> bool:
    ids = {widget.mem_id for widget in widgets}
    pending = list(roots)
    while pending:
        node = pending.pop()
        if node.is_text_node and WORD.search(node.text_content or ""):
            return True
        if node.is_element_node and node.mem_id not in ids and node.tag not in HEADINGS:
            pending += node.iter(include_text=True)
    return False
