"""Telling a page's content from its furniture: the menus, sidebars and footers around it.

To lose content is worse than to keep furniture, so an element goes only on evidence: the page's own
markup says what it is, or the site repeats it from page to page.
"""

import re
from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from tse_common.document import ContentRules
from tse_common.errors import TseError
from tse_common.kinds.html.tree import parse
from tse_common.pages import Page

TEMPLATE_SHARE = 0.25  # Text on this share of a site's pages, and on TEMPLATE_PAGES or more, is template.
TEMPLATE_PAGES = 3
_EDGE = 5  # Furniture is among the first or last few children of a container.
_DEEPEST = 10
_LONGEST_LABEL = 100  # Characters. A longer run of a page's own text is prose.

_UNSEEN = "script, style, template, iframe, noembed, datalist, rp, rt, title, desc"
_MAIN = "main, [role=main]"
_NAVIGATION = "nav, footer, [role], [hidden]"
_NAVIGATION_ROLES = {"navigation", "search", "contentinfo"}
_CONTAINERS = {"div", "table", "tbody", "tr", "td", "center", "font", "form", "span", "header", "aside"}
_BOXES = _CONTAINERS | {"ul", "ol", "dl", "p", "address", "small", "noscript", "section", "a", "h1"}
_FURNITURE_NAME = re.compile(
    r"nav|menu|side-?bar|crumb|foot(?!note)|header|banner|masthead|aside|address|copyright|pagination"
)
_COPYRIGHT = re.compile(r"©|\(c\)|copyright|all rights reserved", re.IGNORECASE)
_LETTER = re.compile(r"\w")


def check_selectors(selectors: str) -> None:
    try:
        LexborHTMLParser("").css(selectors)
    except SelectolaxError:
        raise TseError(f"{selectors!r} is not a CSS selector. Write one such as 'div.post, #main'.") from None


def learn_template(sample: Iterable[frozenset[int]]) -> frozenset[int]:
    """The fingerprints that a site's pages have in common."""
    pages = set(sample)  # Copies of one page are no evidence.
    counts = Counter(run for page in pages for run in page)
    least = max(TEMPLATE_PAGES, TEMPLATE_SHARE * len(pages))
    return frozenset(run for run, count in counts.items() if count >= least)


def fingerprints(page: Page) -> frozenset[int]:
    """One for each run of text on the page."""
    tree = parse(page)
    _remove(tree.css(_UNSEEN), gap="")
    return frozenset(map(_fingerprint, _runs(tree.body) if tree.body else ()))


def main_content(tree: LexborHTMLParser, rules: ContentRules) -> list[LexborNode]:
    """The elements that hold the content, in order, with the furniture taken out of them."""
    _remove(tree.css(_UNSEEN), gap="")
    if rules.ignore:
        _remove(node for node in tree.css(rules.ignore) if node.tag != "html")
    body = tree.body
    if body is None:
        return []
    if rules.keep and (kept := tree.css(rules.keep)):
        return _outermost(kept)
    _remove(filter(_is_marked_as_furniture, body.css(_NAVIGATION)))
    mains = [node for node in body.css(_MAIN) if _has_words(node)]
    if mains:
        # Many sites put the page's heading above <main>, and as many their own name.
        above = [] if any(node.css_first("h1") for node in mains) else body.css("h1:not(:has(a))")
        return _outermost([node for node in above if _own_runs(node, rules)] + mains)
    if own_text := sum(map(len, _own_runs(body, rules))):
        _remove(_furniture(body, rules, own_text, depth=0, at_edge=True))
    return [body]


def _is_marked_as_furniture(node: LexborNode) -> bool:
    attributes = node.attributes
    if "hidden" in attributes:
        # A tab or a folded section is one click from being seen.
        marked = attributes["hidden"] != "until-found" and attributes.get("role") != "tabpanel"
    elif node.tag == "footer":
        marked = not any(above.tag in ("article", "blockquote", "figure", "main") for above in _above(node))
    else:
        marked = node.tag == "nav" or attributes.get("role") in _NAVIGATION_ROLES
    # A tag that was never closed swallows the rest of the page.
    return marked and node.tag != "body" and not node.css_first("main, article, h1:not(:has(a))")


def _furniture(
    parent: LexborNode, rules: ContentRules, own_text: int, depth: int, at_edge: bool
) -> list[LexborNode]:
    """Furniture on a page without <main>. `own_text` is how much of the page is not template."""
    children = [node for node in parent.iter() if node.is_element_node and _has_words(node)]
    found: list[LexborNode] = []
    for index, node in enumerate(children):
        if node.tag not in _BOXES or _EDGE <= index < len(children) - _EDGE:
            continue
        outer = at_edge and index in (len(found), len(children) - 1)
        if _is_furniture(node, rules, own_text, outer):
            found.append(node)
        elif node.tag in _CONTAINERS and depth < _DEEPEST:
            found += _furniture(node, rules, own_text, depth + 1, outer)
    return found


def _is_furniture(node: LexborNode, rules: ContentRules, own_text: int, at_edge: bool) -> bool:
    runs = _runs(node)
    own = [run for run in runs if _fingerprint(run) not in rules.template]
    if sum(map(len, own)) == own_text or any(len(run) > _LONGEST_LABEL for run in own):
        return False
    attributes = node.attributes
    named = bool(
        _FURNITURE_NAME.search(f"{node.tag} {attributes.get('id')} {attributes.get('class')}".lower())
    )
    links = node.css("a[href]")
    if not own:
        set_apart = node.tag not in ("p", "h1") or _COPYRIGHT.search(node.text()) or _follows_rule(node)
        return named or bool(links) or bool(at_edge and set_apart)
    if any(_own_runs(heading, rules) for heading in node.css("h1, h2")):
        return False
    linked = {run for link in links for run in _runs(link)}
    only_links = linked.issuperset(own)
    repeated = 1 - len(own) / len(runs)
    # A bar of "previous" and "next" names its neighbours, so only a part of it repeats.
    bar = repeated >= 1 / 3 and len(links) > 1 and sum(map(len, own)) < 4 * _LONGEST_LABEL
    return (named and (bar or (only_links and len(links) > 1))) or (only_links and repeated >= 1 / 2)


def _follows_rule(node: LexborNode) -> bool:
    before = node.prev
    while before and before.is_empty_text_node:
        before = before.prev
    return before is not None and before.tag == "hr"


def _has_words(node: LexborNode) -> bool:
    return any(_LETTER.search(inner.text_content or "") for inner in node.traverse(include_text=True))


def _runs(node: LexborNode) -> list[str]:
    """The runs of text between tags that have a word in them."""
    return list(filter(_LETTER.search, node.text(separator="\0", strip=True).split("\0")))


def _own_runs(node: LexborNode, rules: ContentRules) -> list[str]:
    return [run for run in _runs(node) if _fingerprint(run) not in rules.template]


def _fingerprint(run: str) -> int:
    return crc32(run.encode())


def _above(node: LexborNode) -> Iterable[LexborNode]:
    while parent := node.parent:
        yield parent
        node = parent


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    unique = {node.mem_id: node for node in nodes}
    return [node for node in unique.values() if not any(above.mem_id in unique for above in _above(node))]


def _remove(nodes: Iterable[LexborNode], gap: str = " ") -> None:
    for node in list(nodes):
        node.insert_before(gap)
        node.decompose(recursive=False)
