"""A parsed page, with quick ways to find and remove its elements.

A CSS query walks the whole tree, so each one adds to the time of every page. Here the elements are grouped
by tag and by attribute once, and a query for a class runs only if the page's source has that class.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, cast

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from indexer.extract.html.classes import ClassRole, roles_in
from tse_common.kinds import html
from tse_common.markup.marks import CONTROLS_TO_SPACE, LINE_BREAK, WORD_BREAK
from tse_common.pages import DamagedPageError, Page

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# A browser lays these out apart from the text around them. Any other tag may stand inside a word.
BLOCKS = frozenset({
    *HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header",
    "hgroup", "legend", "li", "listing", "main", "menu", "nav", "noscript", "ol", "option", "p", "pre",
    "search", "section", "summary", "table", "text", "textarea", "ul", "xmp",
})  # fmt: skip
WORD = re.compile(r"\w")
MAX_DEPTH = 64  # How far to look up or down the tree. Tags that are never closed make it very deep.

_CLASS_ATTRIBUTE = re.compile(rb"""class=("[^"]*|'[^']*|[^ >]*)""")
_ATTRIBUTES = ("hidden", "hreflang", "role", "style")
_DATA_ATTRIBUTE = re.compile(rb"data-(?:nosnippet|tse-filter|pagefind-(?:body|filter|ignore))")
_SNIFFED_BYTES = 1024
_BINARY = bytes([*range(9), *range(0x0E, 0x1B)])  # A twelfth of random bytes, and next to none of a text.
# A reference to a control character other than white space, which would be taken for a mark.
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01])(?!\d)|[xX]0*(?:[1-8bcefBCEF]|1[\da-fA-F])(?![\da-fA-F]));?"
)
# As Pygments, Rouge and Chroma write a token, less their line numbers, and as Sphinx writes inline code.
_TOKEN = re.compile(rb'<span class="(?!ln|gl)[a-z][a-z0-9]{0,2}">(?!\s*\d)([^<]*+)</span>')
_LITERAL_WORD = re.compile(rb'<span class="pre">([^<]*+)</span>')

# Each method takes several types. To name the type saves the dispatch, which is half the time of a call.
insert_before: Callable[[LexborNode, bytes], None] = cast(Any, LexborNode.insert_before)["bytes"]
insert_after: Callable[[LexborNode, bytes], None] = cast(Any, LexborNode.insert_after)["bytes"]

Tags = defaultdict[str | None, list[LexborNode]]  # Elements by tag, each list in the page's order.


class Tree:
    def __init__(self, page: Page, with_tokens: bool = True) -> None:
        """Without tokens, code loses the elements of its highlighting. May raise DamagedPageError."""
        source = _source_of(page)
        self.parser = parse_source(source if with_tokens else _without_tokens(source))
        self.permalinks: set[str] = set()  # The ids that the page's headings link to.
        self.source: bytes = self.parser.raw_html  # As UTF-8.
        self._class_selectors = defaultdict(set)
        for value in set(_CLASS_ATTRIBUTE.findall(self.source)):
            for role, name in roles_in(value):
                self._class_selectors[role].add(f'[class~="{name}"]')
        self.index()

    def index(self) -> None:
        """Sets `tags` and `having`. An element stays in them after it is removed."""
        self.tags = by_tag(cast(LexborNode, self.parser.root))
        self.having: Tags = defaultdict(list)
        data = _DATA_ATTRIBUTE.findall(self.source) if b"data-" in self.source else ()
        names = [*_ATTRIBUTES, *map(bytes.decode, set(data))]
        for node in distinct(self.parser.css(f"[{'], ['.join(names)}]")):
            for name in node.attributes:
                self.having[name].append(node)

    def with_class(self, role: ClassRole, within: LexborNode | None = None) -> list[LexborNode]:
        """The elements that have a class with this meaning."""
        selectors = self._class_selectors.get(role)
        return distinct((within or self.parser).css(", ".join(selectors))) if selectors else []

    def gather(self, nodes: Iterable[LexborNode]) -> LexborNode:
        """Moves elements into a new one, each on a line of its own."""
        box = self.parser.create_node("div")
        for node in nodes:
            box.insert_child(node, move=True)
            box.insert_child(LINE_BREAK)
        return box


def parse(page: Page) -> LexborHTMLParser:
    """May raise DamagedPageError."""
    return parse_source(_source_of(page))


def _source_of(page: Page) -> bytes:
    source = html.markup_of(page).encode(errors="replace")
    start = source[:_SNIFFED_BYTES]
    if len(start) - len(start.translate(None, _BINARY)) > _SNIFFED_BYTES // 32:
        raise DamagedPageError("it is binary data, not HTML")
    return source


def _without_tokens(source: bytes) -> bytes:
    """A span for each token of code makes most of a manual's elements, and each costs every later step."""
    if b'"pre">' in source:
        source = b"".join(_LITERAL_WORD.split(source))
    if b"highlight" not in source:
        return source
    first, *blocks = source.split(b"<pre")
    parts = [first]
    for block in blocks:
        code, end, rest = block.partition(b"</pre>")
        parts += [b"<pre", *(_TOKEN.split(code) if end else [code]), end, rest]
    return b"".join(parts)


def parse_source(source: bytes) -> LexborHTMLParser:
    """Parses UTF-8, with a space for each control character, since those serve as marks."""
    source = _CONTROL_REFERENCE.sub(b" ", source.translate(CONTROLS_TO_SPACE))
    return LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)


def base_url(page: Page, bases: Iterable[LexborNode]) -> str:
    """The URL that the page's links are relative to, given its <base> elements."""
    hrefs = (base.attrs["href"] for base in bases if "href" in base.attrs)
    return html.base_url(page, next(hrefs, None))


def by_tag(root: LexborNode) -> Tags:
    by_id = defaultdict(list)  # A tag's number is much quicker to get than its name.
    for node in root.traverse():
        by_id[node.tag_id].append(node)
    return defaultdict(list, {nodes[0].tag: nodes for nodes in by_id.values()})


def tagged(tags: Tags, names: Iterable[str]) -> list[LexborNode]:
    found: list[LexborNode] = []
    for name in names:
        if name in tags:
            found += tags[name]
    return found


def distinct(nodes: list[LexborNode]) -> list[LexborNode]:
    """A query gives an element once for each selector that it matches."""
    return list({node.mem_id: node for node in nodes}.values())


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """The elements around a node, innermost first."""
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def siblings(node: LexborNode) -> Iterator[LexborNode]:
    """The nodes after this one, and then those before it, the nearest first."""
    after, before = node.next, node.prev
    while after:
        yield after
        after = after.next
    while before:
        yield before
        before = before.prev


def is_inside(node: LexborNode, names: Container[str | None], levels: int = MAX_DEPTH) -> bool:
    """Whether one of the nearest elements around a node has one of these tags."""
    for _ in range(levels):
        if (parent := node.parent) is None:
            break
        if parent.tag in names:
            return True
        node = parent
    return False


def is_beside_text(first: LexborNode, last: LexborNode) -> bool:
    """Whether bare text, other than brackets, comes just before the first node or just after the last."""
    neighbours = (node.text_content or "" for node in (first.prev, last.next) if node)
    return any(text.strip(f"[] \t\r\n{LINE_BREAK}{WORD_BREAK}") for text in neighbours)


def outermost(nodes: Iterable[LexborNode]) -> list[LexborNode]:
    unique = {node.mem_id: node for node in nodes}
    return [node for node in unique.values() if not any(above.mem_id in unique for above in ancestors(node))]


def remove(nodes: Iterable[LexborNode], gap: str = WORD_BREAK) -> None:
    for node in list(nodes):
        if node.parent and node.tag != "html":
            if gap:
                node.insert_before(LINE_BREAK if node.tag in BLOCKS else gap)
            node.decompose(recursive=False)


def empty(node: LexborNode) -> None:
    """Takes out an element's content, and leaves its id."""
    for child in list(node.iter(include_text=True)):
        child.decompose(recursive=False)
    node.insert_child(WORD_BREAK)


def mark_each(nodes: list[LexborNode], before: str, after: str = "") -> None:
    """Puts text before each node, and after it."""
    if nodes:
        start, end = before.encode(), after.encode()
        for node in nodes:
            insert_before(node, start)
            if end:
                insert_after(node, end)


def surround(node: LexborNode, gap: str) -> None:
    if node.parent:
        mark_each([node], gap, gap)


def names_of(node: LexborNode) -> str:
    """An element's tag, id and classes, in lower case."""
    return f"{node.tag} {node.id or ''} {node.attrs.get('class') or ''}".lower()


def label_of(node: LexborNode) -> str:
    """An element's text on one line, without marks."""
    return " ".join(node.text_lexbor().replace(WORD_BREAK, "").split())


def runs_of(node: LexborNode) -> list[str]:
    """The runs of text between tags that have a word in them."""
    return list(filter(WORD.search, filter(None, node.text(separator="\0", strip=True).split("\0"))))


def text_nodes(node: LexborNode) -> Iterator[tuple[str, LexborNode]]:
    """The same runs with their nodes, one by one. This is slower, unless the first few settle a question."""
    for inner in node.traverse(include_text=True, skip_empty=True):
        if (text := inner.text_content) and WORD.search(text):
            yield text.strip(), inner


def has_words(node: LexborNode) -> bool:
    return any(text_nodes(node))


def text_before(node: LexborNode) -> str:
    """The text of the node just before this one, or before the inline elements that this one opens."""
    while node.prev is None and node.parent and node.parent.tag not in BLOCKS:
        node = node.parent
    return node.prev.text_lexbor() if node.prev else ""
