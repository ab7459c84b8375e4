"""Finds a page's content among the boilerplate around it: menus, sidebars and footers.

To lose content is worse than to keep boilerplate, so an element goes only on evidence: the page's own
markup says what it is, or the site repeats it from page to page.
"""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from indexer.extract.html.classes import ClassRole
from indexer.extract.html.metadata import translation_links
from indexer.extract.html.tree import (
    WORD,
    Tree,
    ancestors,
    has_words,
    is_inside,
    label_of,
    names_of,
    outermost,
    remove,
    runs_of,
    text_nodes,
)

_EDGE = 5  # Boilerplate is among the first or last few children of a container.
_DEEPEST = 10
_LINK_WRAPPERS = 5  # How many elements may stand between a link and its text.
_LONGEST_LABEL = 100  # Characters. A longer run of a page's own text is prose.

_NAVIGATION_ROLES = {"navigation", "search", "contentinfo"}
_CONTAINERS = {"div", "table", "tbody", "tr", "td", "center", "font", "form", "span", "header", "aside"}
_PROSE = {"p", "h1"}
_BOXES = _CONTAINERS | _PROSE | {"ul", "ol", "dl", "address", "small", "noscript", "section", "article", "a"}
_BOILERPLATE_NAME = re.compile(
    r"nav|menu|side-?bar|crumb|foot(?!note)|header|banner|masthead|aside|address|copyright|pagination"
    r"|cookie|consent"
)
_BREADCRUMB_SEPARATOR = re.compile(r"\s[>»›]\s")
_COPYRIGHT = re.compile(r"©|\(c\)|copyright|all rights reserved", re.IGNORECASE)


def main_content(tree: Tree, repeated: Set[str], title: str) -> list[LexborNode]:
    """The elements that hold the content, in order, with the boilerplate taken out of them.

    `repeated` is the text that the site's template has, and `title` the page's own part of its title.
    """
    body = tree.parser.body
    if body is None:
        return []
    with_roles = [(node, node.attrs["role"]) for node in tree.having["role"]]
    navigation = tree.tags["nav"] + [node for node, role in with_roles if role in _NAVIGATION_ROLES]
    navigation += [
        footer
        for footer in tree.tags["footer"]
        if not is_inside(footer, ("article", "blockquote", "figure", "main"))
    ]
    navigation += filter(_links_only_within_page, outermost(tree.with_class(ClassRole.TABLE_OF_CONTENTS)))
    navigation += _language_switchers(tree)
    marked = tree.having["data-pagefind-body"]
    mains = marked or tree.tags["main"] + [node for node, role in with_roles if role == "main"]
    # An element whose end tag is missing swallows the rest of the page.
    landmarks = mains + tree.tags["article"] + [h1 for h1 in tree.tags["h1"] if not h1.css_first("a")]
    around_content = {node.mem_id for landmark in landmarks for node in (landmark, *ancestors(landmark))}
    remove(node for node in navigation if node.mem_id not in around_content and node.tag != "body")

    classifier = _Classifier(repeated, title, body)
    mains = outermost(node for node in mains if _is_in_page(node) and has_words(node))
    if marked or (mains and not classifier.has_more_prose_outside(mains)):
        # Many sites put the page's heading above <main>, and as many their own name.
        above = [] if any(node.css_first("h1") for node in mains) else body.css("h1:not(:has(a))")
        return outermost([node for node in above if any(classifier.own(node))] + mains)
    if any(classifier.own(body)):
        remove(classifier.boilerplate(body, depth=0, at_edge=True))
    return [body]


def _is_in_page(node: LexborNode) -> bool:
    """False once it, or an element around it, has been removed."""
    return any(above.tag == "html" for above in ancestors(node))


def _links_only_within_page(node: LexborNode) -> bool:
    links = node.css("a[href]")
    return (
        bool(links) and all((link.attrs["href"] or "").startswith("#") for link in links) and _is_links(node)
    )


def _language_switchers(tree: Tree) -> list[LexborNode]:
    """The rows and lists of links to the page's translations."""
    links = translation_links(tree)
    rows = (
        next((above for above in ancestors(link) if above.tag in ("p", "div", "ul")), link) for link in links
    )
    return list(filter(_is_links, outermost(rows)))


def _is_links(node: LexborNode) -> bool:
    """Whether it has nothing but links and a short label."""
    return _length(runs_of(node)) - _linked_length(node) < _LONGEST_LABEL / 3


class _Box(NamedTuple):
    node: LexborNode
    first_own: LexborNode | None  # Its first text node that is not template.


@dataclass(frozen=True)
class _Classifier:
    """Tells a page's own text from its site's. It reads no more of an element than it needs to."""

    repeated: Set[str]
    title: str
    body: LexborNode

    def own(self, node: LexborNode) -> Iterator[str]:
        return (run for run, _ in text_nodes(node) if run not in self.repeated)

    def has_more_prose_outside(self, mains: list[LexborNode]) -> bool:
        """Whether <main> is only a small part of the content, such as a banner above the article."""
        with_text = [node for node in _beside(mains) if has_words(node)]
        outside = [node for node in with_text if not _is_named_as_boilerplate(node)]
        least = 0 if any(node.css_first("article") for node in outside) else _LONGEST_LABEL
        # A wrapper may be named for what is beside the article, as "has-sidebar" is.
        outside += [
            node for node in with_text if _is_named_as_boilerplate(node) and node.css_first("article, h1")
        ]
        own = [run for node in outside for run in runs_of(node) if run not in self.repeated]
        prose = _length(own) - sum(map(_linked_length, outside))
        return prose > least and prose > sum(_length(runs_of(main)) for main in mains)

    def boilerplate(self, parent: LexborNode, depth: int, at_edge: bool) -> list[LexborNode]:
        """The boilerplate among the descendants of an element, on a page without <main>."""
        children = [node for node in parent.iter() if node.is_element_node]
        if len(children) < 2 and not (children and children[0].tag in _BOXES):
            return []
        remaining = iter(children)
        boxes = list(islice(filter(None, map(self._box, remaining)), _EDGE))
        if len(boxes) == _EDGE:
            boxes += list(islice(filter(None, map(self._box, reversed(list(remaining)))), _EDGE))[::-1]
        content = [index for index, box in enumerate(boxes) if box.first_own]
        content_tags = {boxes[at].node.tag for at in content}
        content_is_boxed = bool(content) and content_tags <= _BOXES - _PROSE
        found = []
        for index, box in enumerate(boxes):
            node = box.node
            if node.tag not in _BOXES:
                continue
            is_inner = bool(content) and content[0] < index < content[-1]
            is_outer = at_edge and not is_inner
            in_margin = is_outer and not box.first_own and (content_is_boxed or _is_set_apart(node))
            if self._is_boilerplate(box, in_margin) and (len(content) > 1 or self._has_own_text_outside(box)):
                found.append(node)
            # A box between paragraphs of the page's own is a part of its text.
            elif node.tag in _CONTAINERS and depth < _DEEPEST and not (is_inner and "p" in content_tags):
                found += self.boilerplate(node, depth + 1, is_outer)
        return found

    def _box(self, node: LexborNode) -> _Box | None:
        """None for an element without words."""
        first = node.first_child
        opening = (first.text_content or "").strip() if first else ""
        if WORD.search(opening) and opening not in self.repeated:  # As in most paragraphs.
            return _Box(node, first)
        box = None
        for run, text in text_nodes(node):
            if run not in self.repeated:
                return _Box(node, text)
            box = _Box(node, None)
        return box

    def _has_own_text_outside(self, box: _Box) -> bool:
        inside = _length(self.own(box.node)) if box.first_own else 0
        return any(length > inside for length in accumulate(map(len, self.own(self.body))))

    def _is_boilerplate(self, box: _Box, in_margin: bool) -> bool:
        node, first_own = box
        is_named = _is_named_as_boilerplate(node)
        if first_own and not is_named and not is_inside(first_own, ("a",), _LINK_WRAPPERS):
            return False
        own = []
        for run in self.own(node) if first_own else ():
            if len(run) > _LONGEST_LABEL:
                return False
            own.append(run)
        inner = node.css("a[href], h1, h2, main")
        links = [each for each in inner if each.tag == "a"]
        headings = [each for each in inner if each.tag != "a"]
        if any(each.tag == "main" for each in headings):
            return False
        # On a small blog, lists quote a post so often that all of it looks repeated.
        if any(label_of(heading) == self.title for heading in headings):
            return False
        if not own:
            return is_named or in_margin or bool(links)
        if len(links) < 2 or any(any(self.own(heading)) for heading in headings):
            return False
        # A bar of "previous" and "next" names its neighbours, so only a part of it repeats.
        repeated_share = 1 - len(own) / len(runs_of(node))
        linked = {run for link in links for run in runs_of(link)}
        if linked.issuperset(own):
            is_trail = len(_BREADCRUMB_SEPARATOR.findall(node.text())) >= len(links) - 1
            return is_named or is_trail or (repeated_share >= 1 / 2 and not linked.issubset(own))
        is_bar_of_links = "nav" in names_of(node) and _length(own) < _LONGEST_LABEL
        return is_bar_of_links or (is_named and repeated_share >= 1 / 3 and _length(own) < 4 * _LONGEST_LABEL)


def _beside(mains: list[LexborNode]) -> Iterator[LexborNode]:
    """The largest elements of the body that hold none of these."""
    around = {above.mem_id: above for main in mains for above in ancestors(main)}
    excluded = around.keys() | {main.mem_id for main in mains}
    for parent in around.values():
        if parent.tag != "html":
            yield from (
                node for node in parent.iter() if node.is_element_node and node.mem_id not in excluded
            )


def _is_named_as_boilerplate(node: LexborNode) -> bool:
    return _is_boilerplate_name(names_of(node))


@lru_cache(2**12)
def _is_boilerplate_name(names: str) -> bool:
    return bool(_BOILERPLATE_NAME.search(names))


def _is_set_apart(node: LexborNode) -> bool:
    """False for a plain paragraph among others, which is content even if every page has it."""
    before = node.prev
    while before and before.is_empty_text_node:
        before = before.prev
    follows_rule = before is not None and before.tag == "hr"
    return node.tag not in _PROSE or follows_rule or bool(_COPYRIGHT.search(node.text()))


def _length(runs: Iterable[str]) -> int:
    return sum(map(len, runs))


def _linked_length(node: LexborNode) -> int:
    return sum(_length(runs_of(link)) for link in node.css("a[href]"))
