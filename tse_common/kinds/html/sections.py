"""Content to text, cut at its headings."""

import re

from selectolax.lexbor import LexborNode

from tse_common.document import Section

# Tags that a browser lays out apart from the text around them. Any other tag may stand inside a word.
_BLOCKS = (
    "div, td, li, p, dd, dt, tr, th, br, pre, section, ul, ol, dl, table, caption, blockquote, hr, address,"
    "article, aside, header, footer, nav, main, figure, figcaption, details, summary, dialog, form, fieldset,"
    "legend, button, option, textarea, center, img, text, menu, xmp"
)
_HEADINGS = "h1, h2, h3, h4, h5, h6, dt[id]"
_WRAPPERS = 5  # How many elements may stand between a heading and the element that has its id.
# Noncharacters, which Unicode sets aside for marks like these.
_HEADING_START, _HEADING_END = "\ufdd0", "\ufdd1"
_PERMALINK = re.compile(r"\s*(?:[¶§🔗]|(?<!\b\w)#)\s*$")


def sections(roots: list[LexborNode]) -> tuple[Section, ...]:
    """Marks the tree and takes its text in one call, which is many times faster than a walk in Python."""
    anchors: list[str] = []
    for root in roots:
        for heading in root.css(_HEADINGS):
            anchors.append(_anchor(heading))
            if first := heading.first_child:
                first.insert_before(f"{_HEADING_START}{len(anchors) - 1} ")
                heading.insert_child(_HEADING_END)
        for block in root.css(_BLOCKS):
            block.insert_before(" ")
            block.insert_after(" ")
    opening, *marked = " ".join(root.text() for root in roots).split(_HEADING_START)
    by_number = {str(number): anchor for number, anchor in enumerate(anchors)}
    found = [Section("", "", opening)] if opening.strip() else []
    for part in marked:
        number, _, rest = part.partition(" ")
        name, _, text = rest.partition(_HEADING_END)
        name = _PERMALINK.sub("", " ".join(name.split()))
        found.append(Section(by_number.get(number, ""), name, text.replace(_HEADING_END, " ")))
    return tuple(found)


def _anchor(heading: LexborNode) -> str:
    """The id of the heading, of something in it, of an empty element before it, or of what it opens."""
    if name := _name(heading):
        return name
    if inner := heading.css_first("[id], a[name]"):
        return _name(inner)
    node: LexborNode | None = heading
    for _ in range(_WRAPPERS):
        if node is None or node.tag in ("body", "main"):
            break
        if name := _name(node):
            return name
        before = node.prev
        while before:
            if not before.is_comment_node and before.text().strip():
                return ""
            if before.tag in ("a", "span") and (name := _name(before)):
                return name
            before = before.prev
        node = node.parent
    return ""


def _name(node: LexborNode) -> str:
    return node.id or (node.tag == "a" and node.attributes.get("name")) or ""
