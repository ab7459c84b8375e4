"""Takes content from the tree as marked text, with its links and the names that it defines."""

import re
from collections.abc import Iterator, Set
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from indexer.extract.document import Section
from indexer.extract.html import layout, noise, structure
from indexer.extract.html.classes import ClassRole
from indexer.extract.html.tree import (
    HEADINGS,
    Tags,
    Tree,
    by_tag,
    empty,
    insert_after,
    insert_before,
    is_inside,
    tagged,
)
from indexer.extract.sections import HEADING, HEADING_END, ID, TERM_LEVEL, heading_start, sections_of
from tse_common.markup import marks
from tse_common.markup.marks import VALUE, WORD_BREAK
from tse_common.urls import resolve, without_anchor

_EMPHASIS = {"b", "code", "em", "i", "strong", "tt", "var"}
_LONGEST_NAME = 80
_DEEPEST_TERM = 8
_LINK = marks.LINK + VALUE
_END_SPAN = marks.END_SPAN.encode()
_MARKS = re.compile(rf"{HEADING}.|{ID}[^{ID}]*{ID}|{VALUE}[^{VALUE}]*{VALUE}|[\0-\x1f]")
_TRAILING_GLYPH = re.compile(r"\s*(?:[¶§🔗\u200b\ue000-\uf8ff]|(?<!\b\w)#)$")
_BRACKETED_WORD = re.compile(r"\[ ?([^\W\d]{3,20}) ?\]$")
_ID_WORD = re.compile(r"[^\W\d_]{2,}")  # Generated ids are mostly digits.
_ADMONITIONS = "note|tip|hint|warning|caution|important|attention|danger|info"
_ADMONITION_LABEL = re.compile(rf"\W*({_ADMONITIONS})\W*", re.IGNORECASE)
_ADMONITION_BOX = re.compile(rf"(?<!\S)({_ADMONITIONS}|admonition|callout|alert)(?!\S)")


class Marked(NamedTuple):
    """Content that has been taken from the tree."""

    text: str  # With marks.
    links: list[tuple[str, str]]  # Each link that leaves the page: its href without anchor, and its text.
    names: list[str]
    permalinks: set[str]

    def outline(self) -> tuple[list[Section], list[str]]:
        """The sections, and the names with those of the sections' anchors."""
        tidy = partial(_without_controls, {text for _, text in self.links})
        sections = sections_of(self.text, self.permalinks, tidy)
        anchors = dict.fromkeys(section.anchor for section in sections)
        return sections, [*self.names, *map(_id_words, anchors)]


def mark(content: LexborNode, tree: Tree, repeated: Set[str], base: str = "") -> Marked:
    """Changes the elements as it reads them. `repeated` is the text that the site's template has.

    `base` is the URL that links are relative to, if that is not the page's.
    """
    tags = by_tag(content)
    layout.add_attribute_text(tags, repeated)
    links = _links(tags["a"], tree.permalinks)
    targets = _targets(content, tags)
    headings = _headings(tags)
    names = list(_names(tags, targets))
    layout.separate_words(tags)

    # Marks pile up before an element in this order, so a heading's own id falls inside the heading.
    for node, level in headings:
        insert_before(node, heading_start(level).encode())
        insert_after(node, HEADING_END.encode())
    layout.mark_lines(tags)
    for node, name in targets:
        insert_before(node, f"{ID}{name}{ID}".encode())
    structure.mark_blocks(tags, tree.with_class(ClassRole.ADMONITION, content))
    leaving = []
    for link, href, address in links:
        if address:
            leaving.append((address, _link_text(link)))
        insert_before(link, f"{_LINK}{_absolute(base, href) if base else href}{VALUE}".encode())
        insert_after(link, _END_SPAN)
    structure.mark_spans(tags)
    return Marked(content.text_lexbor(), leaving, names, set(tree.permalinks))


def _links(nodes: list[LexborNode], permalinks: set[str]) -> list[tuple[LexborNode, str, str]]:
    """Each link, its href, and that without its anchor. Empties those that are only a glyph or a number."""
    links = []
    for link in nodes:
        if href := link.attrs.get("href"):
            address, _, anchor = href.partition("#")
            if anchor and anchor[0] in "/!":
                address = without_anchor(href)
            if not address:
                is_mark = noise.is_mark(link)
                if is_mark or is_inside(link, HEADINGS, levels=1):
                    permalinks.add(unquote(anchor))
                if is_mark:
                    empty(link)
                    continue
            links.append((link, href, address))
    return links


def _absolute(base: str, href: str) -> str:
    url = resolve(base, href)
    return url + "".join(href.partition("#")[1:]) if url else ""


def _link_text(link: LexborNode) -> str:
    text = link.text_lexbor()
    if text.isprintable():
        return text.strip()
    image = link.css_first("img")
    return _MARKS.sub(" ", text).strip() or (layout.attribute_text(image) if image else "")


def _targets(content: LexborNode, tags: Tags) -> list[tuple[LexborNode, str]]:
    """The elements that a fragment leads to, each with that fragment."""
    nodes = content.css("[id], a[name]" if tags["a"] else "[id]")
    named = {node.id or node.attributes.get("name"): node for node in reversed(nodes)}
    return [(node, name) for name, node in reversed(named.items()) if name]


def _headings(tags: Tags) -> list[tuple[LexborNode, int]]:
    """The elements that start a section, each with its level."""
    headings = [
        (node, level)
        for level, tag in enumerate(HEADINGS, 1)
        for node in tags[tag]
        if level == 1 or not _labels_admonition(node)
    ]
    return headings + [(term, _term_level(term)) for term in tags["dt"] if term.id]


def _term_level(term: LexborNode) -> int:
    depth = 0
    above = term.parent
    while above and above.tag in ("dl", "dd", "div") and depth < _DEEPEST_TERM:
        depth += above.tag == "dd"
        above = above.parent
    return TERM_LEVEL + depth


def _without_controls(link_texts: Set[str], heading: str) -> str:
    """Drops a permalink's glyph from the end of a heading, and a link such as "[source]" or "[edit]"."""
    if heading[-1:].isalnum() or heading.endswith(")"):
        return heading
    heading = _TRAILING_GLYPH.sub("", heading) or heading
    bracketed = _BRACKETED_WORD.search(heading) if heading.endswith("]") else None
    if bracketed and (bracketed[0] in link_texts or bracketed[1] in link_texts):
        return heading[: bracketed.start()].rstrip() or heading
    return heading


def _labels_admonition(heading: LexborNode) -> bool:
    """Whether it is the "Note" or "Tip" on a box, which interrupts a section and does not start one."""
    text = heading.text_lexbor()
    if len(text.split()) != 1:
        return False
    if _ADMONITION_LABEL.fullmatch(text):
        return True
    box = heading.parent
    return bool(box and not heading.id and _ADMONITION_BOX.search(box.attrs.get("class") or ""))


def _names(tags: Tags, targets: list[tuple[LexborNode, str]]) -> Iterator[str]:
    """An empty element with an id is there to be linked to, and so is the term that follows it."""
    first_cells = [cell for cell in tags["td"] if not _skip_space(cell.prev, backwards=True)]
    openings = list(map(_opening, tagged(tags, ("dt", "li")) + first_cells))
    for target, name in targets:
        if target.first_child is None and target.tag in ("span", "a") and "href" not in target.attrs:
            yield _id_words(name)
            openings.append(_skip_space(target.next))
    for term in tags["dfn"] + [node for node in openings if node and node.tag in _EMPHASIS]:
        if len(name := term.text_lexbor()) <= _LONGEST_NAME:
            yield name.replace(WORD_BREAK, " ")


def _opening(item: LexborNode) -> LexborNode | None:
    """The first node of a list item or table row. A term in bold or in code there is being explained."""
    first = _skip_space(item.first_child)
    return _skip_space(first.first_child) if first and first.tag in ("p", "span") else first


def _skip_space(node: LexborNode | None, backwards: bool = False) -> LexborNode | None:
    """The node, or its sibling if it is only white space."""
    if node and node.is_empty_text_node:
        return node.prev if backwards else node.next
    return node


def _id_words(name: str) -> str:
    return " ".join(_ID_WORD.findall(name))
