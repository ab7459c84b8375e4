"""Reads and renders an imported file that has no address on the web.

A file is read from the copy that the import stored, so that no file or link since put in its place is sent.
"""

import os
from typing import BinaryIO, NamedTuple
from urllib.parse import urlencode

from markdown_it import MarkdownIt
from markupsafe import Markup

from querier.engine import Engine, Indexed, SourceFile
from querier.results.answer import PageText
from tse_common.errors import TseError
from tse_common.kinds import kind_of
from tse_common.kinds.decoding import plain_text_of
from tse_common.kinds.markdown import MAX_MARKDOWN_BYTES
from tse_common.pages import DamagedPageError, Facts, Page, open_page, read_facts

MAX_SHOWN_CHARACTERS = 2**22  # A longer text is a download.
_STRUCTURED = ("html", "markdown", "gemtext")
_PLAIN = ("text", "csv")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """The stock rule refuses links to files."""
        return url.startswith(("#", "file:", "http:", "https:", "gemini:", "mailto:"))


_MARKDOWN = _Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"])


class FilePage(NamedTuple):
    title: str
    language: str
    html: Markup


def shown_path(file: SourceFile) -> str:
    return os.fsencode(file.path).decode(errors="replace")


def file_link(link: str, download: bool = False) -> str:
    """The relative address at which this server shows or hands out a hit."""
    url, mark, fragment = link.partition("#")
    return f"file?{urlencode({'url': url})}{'&download=true' if download else mark + fragment}"


def open_stored(target: Indexed) -> tuple[Facts, BinaryIO] | None:
    """Opens its page file. None if that has gone, or an import since the build found the file restricted."""
    file = target.file
    if not (file and file.pages):
        return None
    try:
        facts = read_facts(file.pages, file.number)
        url, _, body = open_page(file.pages, file.number)
    except (TseError, DamagedPageError):
        return None
    if url == file.url and not (facts.restricted and facts.checked_at > target.checked_at):
        return facts, body
    body.close()
    return None


def as_page(engine: Engine, target: Indexed) -> FilePage | None:
    """Renders a text file from the index, so that none of its own markup or code is sent. Else None."""
    url, language = target.address.url, target.address.language
    kind = kind_of(url, "")
    if not (kind and kind.name in (*_STRUCTURED, *_PLAIN) and (page := engine.page(url))):
        return None
    if kind.name in _STRUCTURED and len(page.markdown) <= MAX_MARKDOWN_BYTES:
        return FilePage(page.title, language, _rendered(page))
    text = page.text
    if kind.name in _PLAIN and (stored := open_stored(target)):  # It has its own line breaks and spaces.
        facts, body = stored
        with body:
            text = plain_text_of(Page(url, body.read(), facts))
    is_short = len(text) <= MAX_SHOWN_CHARACTERS
    return FilePage(page.title, language, Markup("<pre>{}</pre>").format(text)) if is_short else None


def _rendered(page: PageText) -> Markup:
    """Headings get the ids that hits link to, and links to other files lead through the server."""
    tokens = _MARKDOWN.parse(page.markdown)
    headings = [token for token in tokens if token.type == "heading_open" and token.level == 0]
    for token, entry in zip(headings, page.outline, strict=False):
        if anchor := entry.link.partition("#")[2]:
            token.attrs["id"] = anchor
    for token in (child for parent in tokens for child in parent.children or ()):
        if token.type == "image":  # Images are not indexed, so there is only their description.
            token.type = "text"
        elif (link := str(token.attrs.get("href", ""))).startswith("file:"):
            token.attrs["href"] = file_link(link)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
