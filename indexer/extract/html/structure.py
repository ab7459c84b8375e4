"""Marks what Markdown keeps of a page: lists, tables, code, quotes and emphasis."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise

from selectolax.lexbor import LexborNode

from indexer.extract.html.tree import HEADINGS, Tags, ancestors, mark_each, names_of, remove, tagged
from indexer.extract.sections import ID
from tse_common.markup import marks
from tse_common.markup.marks import END, HARD_BREAK, LINE_BREAK, WORD_BREAK, valued

_PARTS = {
    "li": marks.ITEM, "dt": marks.TERM, "dd": marks.DEFINITION, "tr": marks.ROW, "td": marks.CELL,
    "th": marks.HEADER_CELL,
}  # fmt: skip
_CONTAINERS = {marks.LIST: ("ul", "menu", "dir", "dl"), marks.TABLE: ("table",), marks.QUOTE: ("blockquote",)}
_SPANS = {marks.CODE: ("code", "kbd", "samp", "tt"), marks.STRONG: ("b", "strong"), marks.EMPHASIS: ("em",)}
_PREFORMATTED = ("pre", "listing", "xmp", "textarea")
# The tags that start a line through a mark of this module.
MARKED_TAGS = {*_PARTS, *_PREFORMATTED, "ol", *(tag for tags in _CONTAINERS.values() for tag in tags)}

_ADMONITION_KIND = re.compile(r"\b(note|tip|hint|warning|caution|important|attention|danger|info)\b")
_CODE_WRAPPERS = 3  # How far above <pre> its language or its label may be.
_LANGUAGE = re.compile(
    r"(?<!\S)(?:lang(?:uage)?-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#.-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,20}")
_NO_LANGUAGE = ("default", "none", "plaintext", "plain", "text", "txt", "wrapper")
_COMMON_LANGUAGES = re.compile(
    r"(ba|z)?sh|shell|console|c|c\+\+|cpp|c#|css|go|html|java|javascript|[jt]sx?|json|kotlin|php|py|python"
    r"|ruby|rust|sql|swift|toml|typescript|xml|ya?ml"
)
_END_OF_LINE = re.compile(f"[\n{HARD_BREAK}]?{LINE_BREAK}++(?:\n(?!{LINE_BREAK}))?|{HARD_BREAK}")
_IDS = re.compile(f"{ID}[^{ID}]*{ID}")


def mark_blocks(tags: Tags, admonitions: list[LexborNode]) -> None:
    for code in tagged(tags, _PREFORMATTED):
        code.replace_with(_code_block(code))
    for box in admonitions:
        if box.tag in ("div", "aside", "section", "details") and box.parent:
            kind = _ADMONITION_KIND.search(names_of(box))
            mark_each([box], valued(marks.QUOTE, kind[0] if kind else marks.ANY_KIND), END)
    for mark, names in _CONTAINERS.items():
        mark_each(tagged(tags, names), mark, END)
    for numbered in tags["ol"]:
        mark_each([numbered], valued(marks.LIST, str(_number(numbered, "start"))), END)
    for tag, mark in _PARTS.items():
        mark_each(tags[tag], mark)
    for cell in tagged(tags, ("td", "th")):
        if "colspan" in (attributes := cell.attributes) or "rowspan" in attributes:
            cell.insert_before(valued("", f"{_number(cell, 'colspan') or 1} {_number(cell, 'rowspan')}"))


def mark_spans(tags: Tags) -> None:
    for mark, names in _SPANS.items():
        mark_each(tagged(tags, names), mark, marks.END_SPAN)


def _number(node: LexborNode, attribute: str) -> int:
    digits = re.match(r"\s*([0-9]{1,8})", node.attrs.get(attribute) or "")
    return int(digits[1]) if digits else 1


def _code_block(code: LexborNode) -> str:
    """The marked text of a <pre> whose lines and ids are marked. Removes the label of its language."""
    text = code.text_lexbor()
    if "\n" not in text and HARD_BREAK not in text and LINE_BREAK not in text:
        lines = code.css("span[class*=line], span[style*=display]")
        if len(lines) > 1:  # Their style starts each on a new line.
            mark_each(lines, LINE_BREAK)
            text = code.text_lexbor()
    ids = "".join(_IDS.findall(text))
    text = _IDS.sub("", text).replace(WORD_BREAK, "")
    if LINE_BREAK in text or HARD_BREAK in text:
        text = _END_OF_LINE.sub("\n", text)
    wrappers = [code, *islice(ancestors(code), _CODE_WRAPPERS)]
    languages = (_language(node) for node in [*islice(code.iter(), 2), *wrappers] if node.is_element_node)
    language = next(filter(None, languages), "")
    for label in _neighbours(wrappers):
        name = _IDS.sub("", label.text_lexbor()).strip(f" \n\t{LINE_BREAK}{WORD_BREAK}").lower()
        is_named = _COMMON_LANGUAGES.fullmatch(name) or "lang" in names_of(label)
        if _LANGUAGE_NAME.fullmatch(name) and (name == language or is_named) and not label.css_first("pre"):
            remove([label])
            language = language or name
    return ids + marks.code_block(marks.literal(text), "" if language in _NO_LANGUAGE else language)


def _neighbours(wrappers: list[LexborNode]) -> Iterator[LexborNode]:
    """The other elements in the boxes that hold only a block of code and its controls."""
    for inner, box in pairwise(wrappers):
        others = [node for node in islice(box.iter(), 5) if node.mem_id != inner.mem_id]
        if len(others) > 3 or any(node.tag in ("p", "pre", *HEADINGS) for node in others):
            break
        yield from (node for node in others if node.tag in ("span", "div", "figcaption", "small", "header"))


def _language(node: LexborNode) -> str:
    attributes = node.attributes
    declared = attributes.get("data-language") or attributes.get("data-lang") or ""
    return (
        declared.lower() if _LANGUAGE_NAME.fullmatch(declared) else _in_class(attributes.get("class") or "")
    )


@lru_cache(2**10)
def _in_class(names: str) -> str:
    found = _LANGUAGE.search(names)
    return found[1].lower() if found else ""
