"""Recognises an empty shell: a page that has no content until its scripts run. It needs no browser."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tse_common.kinds.html import markup_of
from tse_common.pages import Page

MAX_SHELL_TAGS = 400  # Start and end tags. A page with more is not parsed.
MAX_SHELL_CHARACTERS = 1000  # Of text around an empty mount point, such as a banner.

_SCRIPT_TAG = re.compile(rb"<script", re.IGNORECASE)
# Matches from the start of a page with too many tags. A script or a style counts as one, whatever it holds.
_MANY_TAGS = re.compile(
    rb"(?:[^<]*+<(?:script(?:[^<]++|<(?!/script))*+|style(?:[^<]++|<(?!/style))*+)?+){%d}+" % MAX_SHELL_TAGS,
    re.IGNORECASE,
)
_RUNNING_SCRIPTS = 'script:not([type]), script[type=""], script[type="module" i], script[type*="script" i]'
_NOT_CONTENT = "script, style, noscript, template, svg, nav, header, footer, aside"
# The elements that frameworks fill.
_MOUNT_POINTS = (
    "#app, #root, #main, #content, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #swagger-ui, #react-root, "
    "main, app-root, redoc, router-view, router-outlet, [ng-view], [ui-view], [data-app]"
)
_CONTAINERS = "div[id], section[id], article[id], ul[id], p[id]"
# A short notice that stands in for the content. One that trails off is taken for such in any language.
_PLACEHOLDER = re.compile(r"(?:loading|please wait)\b|.*javascript|.*(?:\.\.\.|…)$", re.IGNORECASE)
_ERROR_WORD = re.compile(r"\b(?:[45]\d\d|error|failed|not found|unavailable|wrong)\b", re.IGNORECASE)
_MAX_NOTICE_CHARACTERS = 120


def has_scripts(page: Page) -> bool:
    return bool(_SCRIPT_TAG.search(page.body))


def is_shell(page: Page) -> bool:
    """Whether an HTML page has a script, and either no text or an empty mount point and little text."""
    if not has_scripts(page):
        return False
    tree = _small_tree(page)
    return bool(tree and tree.css_first(_RUNNING_SCRIPTS) and _lacks_content(tree, any_container=True))


def is_empty(page: Page) -> bool:
    """Whether a page has no text, or an empty mount point and little text."""
    tree = _small_tree(page)
    return bool(tree and _lacks_content(tree))


def is_error_notice(page: Page) -> bool:
    """Whether all that a page says, apart from its menus, is that something went wrong."""
    tree = _small_tree(page)
    text = _text(_content(tree.body)) if tree and tree.body else ""
    return len(text) <= _MAX_NOTICE_CHARACTERS and bool(_ERROR_WORD.search(text))


def _small_tree(page: Page) -> LexborHTMLParser | None:
    """The parsed page, or None if it has too many tags to be empty. Most pages with content do."""
    return None if _MANY_TAGS.match(page.body) else LexborHTMLParser(markup_of(page))


def _content(body: LexborNode) -> LexborNode:
    for element in reversed(body.css(_NOT_CONTENT)):
        element.decompose()
    return body


def _lacks_content(tree: LexborHTMLParser, any_container: bool = False) -> bool:
    """With `any_container`, a page with one line of text may have its mount point under any id."""
    if not tree.body:
        return False
    content = _content(tree.body)
    length = len(_text(content))
    if length > MAX_SHELL_CHARACTERS:
        return False
    candidates = [content, *content.css(_MOUNT_POINTS)]
    if any_container and length <= _MAX_NOTICE_CHARACTERS:
        # A theme's own empty elements lie outside the main content.
        candidates += (content.css_first('main, [role="main"]') or content).css(_CONTAINERS)
    return any(map(_is_blank, candidates))


def _is_blank(element: LexborNode) -> bool:
    text = _text(element)
    if not text:
        return not element.css_first("a[href], iframe[src], audio, video")
    return len(text) <= _MAX_NOTICE_CHARACTERS and bool(_PLACEHOLDER.match(text))


def _text(element: LexborNode) -> str:
    return " ".join(element.text().split())
