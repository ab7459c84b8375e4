"""Makes the tree hold what a browser shows: brings in what is kept elsewhere, and removes what is hidden."""

import re
from functools import lru_cache
from itertools import filterfalse

from selectolax.lexbor import LexborNode

from indexer.extract.html.classes import ClassRole
from indexer.extract.html.tree import (
    Tree,
    ancestors,
    names_of,
    parse_source,
    remove,
    tagged,
)

MAX_NESTING = 8  # Of shadow roots and inline frames within each other.
_LONGEST_NOTICE = 500  # Characters.
_MOST_SELECTORS = 50

_NEVER_SHOWN = (
    "audio", "datalist", "desc", "iframe", "noembed", "noframes", "rp", "script", "style", "template",
    "title", "video",
)  # fmt: skip
_FALLBACKS = ("noscript", "canvas", "object")
_ABOUT_SCRIPTS = re.compile(r"java ?script|\bscript(s|ing)?\b|\bjs\b|browser", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_OPENS_ON_CLICK = re.compile(r"(?<![a-z])tab(?!le)|accordion|collaps|spoiler|answer|carousel|slide")
_SHOWN_ON_WIDE_SCREENS = re.compile(r"\b(sm|md|lg|xl)[:-](block|flex|grid|inline|table|contents)")
_REVEALS = re.compile(r"""hidden\s*=\s*(false|!1)|removeAttribute|display\s*=\s*["'](?!none)|\.show\(""")
_AT_RULE = re.compile(r"@[^{};@]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}")
# A call whose first arguments may be ids, as in $RC("B:0","S:0").
_PLACING_CALL = re.compile(r"""\$\w{1,20}\(((?:\s*["']?[\w:.-]+["']?\s*,?){1,3}+)""")


def assemble(tree: Tree) -> None:
    """Moves streamed content, shadow roots and inline frames to where a reader sees them."""
    changed = _place_streamed(tree)
    for _ in range(MAX_NESTING):
        if changed:
            tree.index()
        changed = _open_shadow_roots(tree) | _open_inline_frames(tree)
        if not changed:
            break


def reveal(tree: Tree, selectors: str) -> None:
    """Keeps the elements that the user asked for from being taken as hidden."""
    for wanted in tree.parser.css(selectors):
        for node in (wanted, *ancestors(wanted)):
            for name in node.attributes.keys() & {"hidden", "style"}:
                del node.attrs[name]
    tree.index()


def remove_hidden(tree: Tree) -> None:
    hidden = [node for node in tree.tags["dialog"] if "open" not in node.attrs]
    hidden += [node for node in tree.having["hidden"] if node.attrs["hidden"] != "until-found"]
    hidden += [node for node in tree.having["style"] if _HIDING_STYLE.search(node.attrs["style"] or "")]
    hidden = [node for node in hidden if not _is_shown_by_next_script(node)]
    remove(tagged(tree.tags, _NEVER_SHOWN), gap="")
    fallbacks = tagged(tree.tags, _FALLBACKS) + tree.with_class(ClassRole.SCRIPT_NOTICE)
    remove(filter(_is_notice, fallbacks))
    remove(tree.having["data-pagefind-ignore"])
    remove(_out_of_view(hidden, tree))


def unquotable_elements(tree: Tree) -> list[LexborNode]:
    """What may be searched but not quoted: the page asks for that, or its style probably hides it."""
    probably_hidden = tree.with_class(ClassRole.OFF_SCREEN) + tree.with_class(ClassRole.HIDDEN)
    for sheet in tree.tags["style"]:
        if selectors := "media" not in sheet.attrs and _hidden_by(sheet.text()):
            probably_hidden += tree.parser.css(selectors)
    return [
        *tree.having["data-nosnippet"],
        *tree.tags["rt"],
        *_out_of_view(list(filterfalse(_is_shown_despite_class, probably_hidden)), tree),
    ]


def _place_streamed(tree: Tree) -> bool:
    """A server that streams sends a placeholder, then the content hidden, then a script that swaps them."""
    calls = [call for script in tree.tags["script"] for call in _placing_calls(script)]
    by_id = {node.id or "": node for node in tree.parser.css("[id]")} if calls else {}
    placed = False
    for names in calls:
        nodes = [by_id.pop(name) for name in names if name in by_id]
        content = next(filter(_holds_streamed_content, nodes), None)
        if content is None:
            continue
        # Where the call names no placeholder, its id is usually the content's with a prefix.
        others = [node for node in nodes if node is not content]
        placeholder = others[0] if others else by_id.get(f"pl-{content.id}", content)
        if placeholder.parent and all(above.mem_id != content.mem_id for above in ancestors(placeholder)):
            waiting = _waiting_text(placeholder)
            _move_children(content, before=placeholder)
            remove([placeholder, *waiting], gap="")
            placed = True
    return placed


def _placing_calls(script: LexborNode) -> list[list[str]]:
    source = script.text()
    return [re.findall(r"[\w:.-]+", call) for call in _PLACING_CALL.findall(source)] if "$" in source else []


def _holds_streamed_content(node: LexborNode) -> bool:
    if node.tag == "template":
        return bool(_children(node))
    wrappers = [node, *ancestors(node)][:4]  # Rows and cells come inside a hidden table.
    return bool(node.first_child) and any("hidden" in each.attrs for each in wrappers)


def _waiting_text(placeholder: LexborNode) -> list[LexborNode]:
    """The "Loading" that follows a placeholder, up to the comment that closes the pair."""
    opens_pair = placeholder.prev and placeholder.prev.comment_content == "$?"
    nodes: list[LexborNode] = []
    node = placeholder.next if opens_pair or (placeholder.id or "").startswith("pl-") else None
    while node:
        if node.is_comment_node and node.comment_content in ("/$", placeholder.id):
            return nodes
        nodes.append(node)
        node = node.next
    return []


def _open_shadow_roots(tree: Tree) -> bool:
    roots = [
        template
        for template in tree.tags["template"]
        if template.parent and ("shadowrootmode" in template.attrs or "shadowroot" in template.attrs)
    ]
    for root in roots:
        slots = {slot.attrs.get("name") or "": slot for slot in root.template_fragments()[0].css("slot")}
        filled = {}
        for child in _children(root.parent) if root.parent else ():
            name = (child.is_element_node and child.attrs.get("slot")) or ""
            if name in slots and child.mem_id != root.mem_id:
                slots[name].insert_before(child, move=True)
                if not child.is_empty_text_node:
                    filled[name] = slots[name]
        remove(filled.values(), gap="")  # What is left in a slot is its default content.
        _move_children(root, before=root)
        remove([root], gap="")
    return bool(roots)


def _open_inline_frames(tree: Tree) -> bool:
    frames = [frame for frame in tree.tags["iframe"] if frame.attrs.get("srcdoc")]
    for frame in frames:
        body = parse_source(f"<div>{frame.attrs['srcdoc']}".encode()).body
        for child in body.iter(include_text=True) if body and "hidden" not in frame.attrs else ():
            frame.insert_before(child)
        remove([frame], gap="")
    return bool(frames)


def _children(node: LexborNode) -> list[LexborNode]:
    parent = node.template_fragments()[0] if node.tag == "template" else node
    return list(parent.iter(include_text=True))


def _move_children(parent: LexborNode, before: LexborNode) -> None:
    for child in _children(parent):
        before.insert_before(child, move=True)


def _is_notice(node: LexborNode) -> bool:
    """Whether it only asks for JavaScript or for another browser."""
    text = " ".join(node.text().split())
    is_page = node.tag in ("html", "body", "main")
    return not is_page and len(text) <= _LONGEST_NOTICE and bool(_ABOUT_SCRIPTS.search(text))


def _is_shown_by_next_script(node: LexborNode) -> bool:
    script = node.next.next if node.next and node.next.is_empty_text_node else node.next
    is_named = node.id and script and script.tag == "script" and node.id in script.text()
    return bool(is_named and script and _REVEALS.search(script.text()))


def _out_of_view(hidden: list[LexborNode], tree: Tree) -> list[LexborNode]:
    """Leaves out what is one click from being seen, and the page itself if it waits for a script."""
    if not hidden:
        return []
    body = tree.parser.body
    long_enough = max(_LONGEST_NOTICE, len(body.text(strip=True)) / 2 if body else 0)
    controlled = _controlled_ids(tree) if any(node.id for node in hidden) else set()

    def comes_into_view(node: LexborNode) -> bool:
        role = node.attrs.get("role")
        if node.tag == "dialog" or role in ("dialog", "alertdialog", "menu", "listbox", "tooltip"):
            return False
        if role == "tabpanel" or node.id in controlled or _OPENS_ON_CLICK.search(names_of(node)):
            return True
        holds_content = node.css_first("body, main, [role=main], article") is not None
        return holds_content or len(node.text(strip=True)) > long_enough

    return list(filterfalse(comes_into_view, hidden))


def _controlled_ids(tree: Tree) -> set[str]:
    """The ids of the elements that a tab, a button or a link opens."""
    controls = tree.parser.css("[aria-controls]")
    ids = {name for node in controls for name in (node.attrs["aria-controls"] or "").split()}
    return ids | {(link.attrs["href"] or "")[1:] for link in tree.parser.css('a[href^="#"]')}


def _is_shown_despite_class(node: LexborNode) -> bool:
    return node.tag == "h1" or bool(_SHOWN_ON_WIDE_SCREENS.search(names_of(node)))


@lru_cache(16)
def _hidden_by(sheet: str) -> str:
    """The selectors of one class or id that a style sheet hides, and that no other rule mentions."""
    if not _HIDING_STYLE.search(sheet):
        return ""
    hidden = []
    for rule in _AT_RULE.sub("", sheet).split("}"):
        selectors, _, declarations = rule.partition("{")
        if _HIDING_STYLE.search(declarations):
            hidden += [each.strip() for each in selectors.split(",")]
    simple = [each for each in hidden if re.fullmatch(r"[.#][A-Za-z_][\w-]*", each)]
    return ", ".join(each for each in simple[:_MOST_SELECTORS] if sheet.count(each) == 1)
