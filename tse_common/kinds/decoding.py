"""Decodes a page's body. Plain text and gemtext get a line feed at the end of each line."""

from frostwork.encoding import autodetect_encoding
from w3lib.encoding import html_to_unicode, http_content_type_encoding

from tse_common.pages import Page


def text_of(page: Page) -> str:
    """The text of HTML or XML, decoded as a browser does: by its BOM, headers, declaration or bytes."""
    return html_to_unicode(page.facts.content_type, page.body)[1]


def plain_text_of(page: Page) -> str:
    """The text of a body that has no markup, so that a <meta charset> that it quotes is ignored."""
    charset = http_content_type_encoding(page.facts.content_type) or autodetect_encoding(page.body)
    return _lines_of(page, f"text/plain; charset={charset}")


def gemtext_of(page: Page) -> str:
    """The text of gemtext, which is UTF-8 by definition unless the reply names a charset."""
    return _lines_of(page, f"{page.facts.content_type or 'text/gemini'}; charset=utf-8")


def _lines_of(page: Page, content_type: str) -> str:
    return html_to_unicode(content_type, page.body)[1].replace("\r\n", "\n").replace("\r", "\n")
