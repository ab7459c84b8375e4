"""Removes the marks that generators add to text: line numbers, permalinks, footnote marks and TeX source."""

import re
from itertools import filterfalse, islice, pairwise, takewhile
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from indexer.extract.html.classes import ClassRole
from indexer.extract.html.tree import (
    HEADINGS,
    WORD,
    Tree,
    ancestors,
    empty,
    is_inside,
    label_of,
    remove,
    siblings,
    surround,
    text_before,
)
from tse_common.markup.marks import WORD_BREAK

_NUMBERS = re.compile(r"[\s\x03]*+(?:\d++[.:|]?+[\s\x03]*+)++")
# Pilcrows, chains, arrows, zero-width spaces, and the private characters of icon fonts.
_GLYPHS = re.compile("[\\s¶§#🔗⚓∞⌘↩↵↑⤴^\u200b\ufe0e\ufe0f\ue000-\uf8ff]+")
_PERMALINK_WORDS = re.compile(r"\W*((direct |permanent |perma)?link( (to|for)\b.*)?|anchor)?\W*", re.I)
_FOOTNOTE_MARK = re.compile(r"[\[(]?(\d{1,3}|[*†‡]{1,3})[\])]?|\[(\w{1,4} )?\w{1,3}\]")
_COPY_BUTTON = re.compile("copy|clipboard", re.IGNORECASE)
_INVISIBLE_OPERATORS = ("\u2061", "\u2062", "\u2063")  # For "of", "times" and "and".
_FORMULA_WRAPPERS = 3  # How far above <math> the element may be that also holds its picture.


def remove_noise(tree: Tree) -> None:
    _remove_line_numbers(tree)
    remove(tree.with_class(ClassRole.ICON_FONT))
    remove(filter(_is_copy_button, tree.tags["button"]))
    for link in list(filter(_is_permalink, tree.with_class(ClassRole.PERMALINK))):
        tree.permalinks.add(unquote((link.attrs.get("href") or "").partition("#")[2]))
        if link.id:
            empty(link)
        else:
            remove([link])


def simplify_formulas(tree: Tree) -> None:
    """Keeps one copy of each formula, its MathML. Renderers put a picture and the source beside it."""
    remove(tree.tags["annotation"] + tree.tags["annotation-xml"] + tree.tags["mphantom"], gap="")
    for formula in tree.tags["math"]:
        _remove_picture_of(formula)
        surround(formula, WORD_BREAK)
    for token in tree.tags["mi"] + tree.tags["mtext"]:
        if len(token.text()) > 1:
            surround(token, WORD_BREAK)
    remove(operator for operator in tree.tags["mo"] if operator.text() in _INVISIBLE_OPERATORS)
    for fraction in tree.tags["mfrac"]:
        if numerator := next(fraction.iter(), None):
            numerator.insert_after("/")


def _remove_picture_of(formula: LexborNode) -> None:
    """Also shows the wrappers that hide the MathML because the picture stands in its place."""
    inner = formula
    for wrapper in islice(ancestors(formula), _FORMULA_WRAPPERS):
        children = list(islice(wrapper.iter(include_text=True, skip_empty=True), _FORMULA_WRAPPERS + 1))
        others = [child for child in children if child.mem_id != inner.mem_id and not child.is_comment_node]
        if others:
            remove(others if all(map(_is_picture, others)) else (), gap="")
            return
        if wrapper.tag in ("span", "div"):
            wrapper.attrs["style"] = ""
            wrapper.attrs["class"] = ""
        inner = wrapper


def _is_copy_button(button: LexborNode) -> bool:
    return any(_COPY_BUTTON.search(button.attrs.get(name) or "") for name in ("class", "title", "aria-label"))


def _is_picture(node: LexborNode) -> bool:
    return node.is_element_node and (node.attrs.get("aria-hidden") == "true" or node.tag in ("img", "svg"))


def _remove_line_numbers(tree: Tree) -> None:
    remove(node for node in tree.with_class(ClassRole.LINE_NUMBER) if _NUMBERS.fullmatch(node.text()))
    for code in tree.tags["pre"]:
        if code.text_lexbor().lstrip()[:1].isdigit():
            remove(_unnamed_line_numbers(code))


def _unnamed_line_numbers(code: LexborNode) -> list[LexborNode]:
    """Numbers that count up, in a cell beside the code or each in an element at the start of a line."""
    lines = code.text().strip().splitlines()
    if _NUMBERS.fullmatch(code.text()):
        cell = next((above for above in ancestors(code) if above.tag == "td"), None)
        is_gutter = cell and any(other.is_element_node and other.css_first("pre") for other in siblings(cell))
        return [code] if is_gutter and _count_up(lines) else []
    numbers = [
        span
        for span in code.css("span, a")
        if _NUMBERS.fullmatch(span.text()) and text_before(span)[-1:] in ("", "\n")
    ]
    numbers = [span for span in numbers if span.first_child and span.first_child.is_text_node]
    is_numbered = len(numbers) == len(lines) and _count_up([span.text() for span in numbers])
    is_certain = len(lines) > 1 or any("user-select" in (span.attrs.get("style") or "") for span in numbers)
    return numbers if is_numbered and is_certain else []


def _count_up(texts: list[str]) -> bool:
    numbers = [int(digits[:9]) for text in texts for digits in re.findall(r"\d+", text)]
    return all(later == earlier + 1 for earlier, later in pairwise(numbers))


def _is_permalink(node: LexborNode) -> bool:
    """A link named like a permalink may also be wrapped around the heading's own text."""
    if node.tag not in ("a", "button") or not (shown := label_of(node)):
        return False
    if len(shown) > 1:
        parts = filterfalse(_is_label_for_readers, node.iter(include_text=True))
        shown = "".join(part.text() for part in parts)
    return bool(_PERMALINK_WORDS.fullmatch(shown.strip())) and not _is_whole_heading(node)


def _is_label_for_readers(node: LexborNode) -> bool:
    return node.is_element_node and bool(re.search(ClassRole.OFF_SCREEN, node.attrs.get("class") or ""))


def is_mark(link: LexborNode) -> bool:
    """Whether a link within the page is a permalink's glyph, a footnote's mark or the way back from one."""
    text = link.text_lexbor().strip()
    if len(text) > len("[note 100]"):
        return False
    if _GLYPHS.fullmatch(text) or (text.lower() in ("link", "permalink") and is_inside(link, HEADINGS)):
        return not _is_whole_heading(link) and not link.css_first("code")
    if not _FOOTNOTE_MARK.fullmatch(text) or is_inside(link, ("code", "pre")):
        return False
    is_raised = link.css_first("sup") or is_inside(link, ("sup",))
    is_named = re.search("note|fn", f"{link.attrs.get('role')} {link.attrs.get('class')}")
    return bool(is_raised or is_named or WORD.match(text_before(link)[-1:]))


def _is_whole_heading(node: LexborNode) -> bool:
    if (node.prev and (node.prev.text_content or "").strip()) or not is_inside(node, HEADINGS):
        return False
    wrappers = takewhile(lambda above: above.tag not in HEADINGS, ancestors(node))
    beside = (other for inner in (node, *wrappers) for other in siblings(inner))
    return not any(label_of(other) for other in beside if not other.is_comment_node)
