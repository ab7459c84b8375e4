"""Markdown, as site generators and note-taking programs write it."""

from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from tse_common.kinds import file_name
from tse_common.kinds.decoding import plain_text_of
from tse_common.kinds.markdown import dialects, front_matter
from tse_common.pages import Facts, Page

MAX_MARKDOWN_BYTES = 2**18  # The parser is slow, so a larger file is read as plain text.


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["strikethrough", "table"])
    return parser.use(deflist_plugin).use(footnote_plugin, inline=False)


_PARSER = _parser()
_MDX_PARSER = _parser().disable("code")  # There, indentation only shows how components nest.


class Rendered(NamedTuple):
    page: Page  # As HTML.
    front_matter: dict[str, Any]
    hashtags: list[str]


def source_of(page: Page) -> tuple[dict[str, Any], str]:
    """The front matter, and the text after it. A no-break space, as a Mac types after "#", is a space."""
    return front_matter.split(plain_text_of(page).replace("\xa0", " "))


def render(page: Page) -> Rendered:
    declared, source = source_of(page)
    name = (page.facts.file_name or file_name(page.url)).lower()
    is_mdx = name.endswith(".mdx") or "mdx" in page.facts.content_type or dialects.has_imports(source)
    source, hashtags = dialects.to_commonmark(source, is_mdx)
    html = (_MDX_PARSER if is_mdx else _PARSER).render(source)
    # As in XHTML, any element may be closed in its start tag.
    facts = Facts("application/xhtml+xml; charset=utf-8")
    return Rendered(Page(page.url, html.encode(errors="replace"), facts), declared, hashtags)
