"""Reads a Markdown file as a document: its text, the anchors of its headings, and its front matter."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from html import escape, unescape
from itertools import filterfalse
from typing import Any
from unicodedata import combining, normalize

from w3lib.html import remove_tags

from indexer.extract import plain_text
from indexer.extract.dates import day_in
from indexer.extract.document import ContentRules, Document
from indexer.extract.fields import FieldValue, grouped, named, split_list
from indexer.extract.html.reader import read_converted
from indexer.extract.sections import UniqueNames, slug
from tse_common.directives import forbids
from tse_common.kinds import markdown
from tse_common.pages import Page

_YES = frozenset({"true", "yes", "on", "y", "1"})
_NO = frozenset({"false", "no", "off", "n", "0"})
# Each reason to leave a note out, with the keys of its front matter and the values that give that reason.
_WITHHELD = {
    "marked as a draft": {
        **dict.fromkeys(("draft", "is_draft"), _YES),
        **dict.fromkeys(("status", "state", "visibility"), frozenset({"draft", "unpublished"})),
        "published": _NO,
    },
    "marked private": {
        **dict.fromkeys(("private", "is_private", "confidential"), _YES),
        **dict.fromkeys(("status", "visibility", "access"), frozenset({"private", "hidden", "confidential"})),
        **dict.fromkeys(("publish", "public"), _NO),
    },
}
_NOINDEX = {
    **dict.fromkeys(("noindex", "robots.noindex", "robots_noindex", "unlisted", "hidden"), _YES),
    **dict.fromkeys(("search.exclude", "search_exclude", "search_hidden"), _YES),
    **dict.fromkeys(("exclude_search", "exclude_from_search"), _YES),
    **dict.fromkeys(("robots.index", "search", "searchable", "pagefind", "in_search_index"), _NO),
}
_ROBOTS_TAG = {"name": frozenset({"robots"})}
_DATES = ("date", "pubdate", "publishdate", "published", "created", "date.created", "lastmod", "updated")
_TAGS = ("tags", "tag", "categories", "category", "taxonomies.tags", "taxonomies.categories")
_AUTHORS = ("author", "authors", "taxonomies.authors")
# A home page of VitePress or Starlight has its text in "hero" and "features".
_KEYWORDS = ("keywords", "aliases", "alias", "description", "summary", "subtitle", "hero", "features")
_NAME_KEYS = ("name", "label")
_TEXT_KEYS = (*_NAME_KEYS, "title", "text", "tagline", "details")
_MAX_VALUES = 1000

_HEADING = re.compile(r"<h([1-6])>((?:(?!<h[1-6]>).)*?)</h\1>", re.DOTALL)
_ATTRIBUTE_LIST = re.compile(r"\{(?::|/\*)?\s*+(?=[#.]|[\w-]++=)(?:[^{}#]*+#([^\s{}]++))?[^{}]*+\}\s*+$")
_WIKI_LINK = re.compile(r"^\[\[(?:[^|\]]*+\|)?([^\]]*+)\]\]$")
_BADGE = re.compile(r'<span class="badge">[^<]*</span>')
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def read(page: Page, rules: ContentRules) -> Document:
    hashtags: list[str] = []
    if len(page.body) > markdown.MAX_MARKDOWN_BYTES:
        front_matter, source = markdown.source_of(page)
        document = plain_text.document_of(_COMMENT.sub("", source), page)
    else:
        rendered, front_matter, hashtags = markdown.render(page)
        body = _with_anchors(rendered.body.decode()).encode()
        document = read_converted(replace(rendered, body=body), rules)
    own_fields = [(name, value) for name, values in document.fields.items() for value in values]
    robots = _texts(front_matter, "robots") + _robots_in_head(front_matter)
    keywords = _texts(front_matter, *_KEYWORDS, inner=_TEXT_KEYS)
    return document._replace(
        title="".join(_texts(front_matter, "title")[:1]) or _title(document, page),
        language="".join(_texts(front_matter, "lang", "language")[:1]),
        date=next(filter(None, map(day_in, _texts(front_matter, *_DATES))), ""),
        fields=grouped([*_fields(front_matter, rules), *named("tag", hashtags), *own_fields]),
        keywords=tuple(word for word in keywords if not word.startswith("/")),
        noindex=document.noindex or _has_any(front_matter, _NOINDEX) or forbids("noindex", robots),
        withheld=next((reason for reason, marks in _WITHHELD.items() if _has_any(front_matter, marks)), ""),
    )


def _title(document: Document, page: Page) -> str:
    """A heading of a higher level than all others, or else the file's name, as note-taking apps do."""
    levels = [section.level for section in document.sections]
    top = min(filter(None, levels), default=0)
    if top == 1 or (top and levels[0] == top and levels.count(top) == 1):
        return document.title
    stem = plain_text.name_of(page).rpartition(".")[0]
    if stem.lower().strip("_") not in ("", "index", "readme"):
        return stem
    return document.title or plain_text.guess_title(document.sections[0].text if levels else "", page)


def _with_anchors(html: str) -> str:
    """Gives each heading the id that its author wrote, or else GitHub's. Other hosts' ids lead to it too."""
    parts = _HEADING.split(html)  # Other markup, a level, a heading's content, other markup, and so on.
    names = UniqueNames()
    headings = []
    for level, content in zip(parts[1::3], parts[2::3], strict=True):
        attributes = _ATTRIBUTE_LIST.search(content)
        content = content[: attributes.start()] if attributes else content
        text = unescape(remove_tags(_BADGE.sub("", content))).strip()
        anchor = names.take(unescape((attributes and attributes[1]) or "") or slug(text) or "section")
        headings.append((f'<h{level} id="{escape(anchor)}">{content}</h{level}>', text))
    marked_up = [parts[0]]
    for (heading, text), following in zip(headings, parts[3::3], strict=True):
        others = [names.take(name) for name in _other_slugs(text) if name and names.is_free(name)]
        marked_up += [*(f'<a id="{name}"></a>' for name in others), heading, following]
    return "".join(marked_up)


def _other_slugs(text: str) -> list[str]:
    """As MkDocs and GitLab make them, which drop punctuation, and Zola and VitePress, which put a hyphen."""
    plain = "".join(filterfalse(combining, normalize("NFKD", text.lower())))
    slugs = (slug(text), slug(plain), re.sub(r"[\W_]", "-", plain))
    return list(dict.fromkeys(re.sub("-+", "-", each).strip("-") for each in slugs))


def _fields(front_matter: dict[str, Any], rules: ContentRules) -> Iterator[FieldValue]:
    for key in _TAGS:
        tags = _texts(front_matter, key)
        if tags and isinstance(_lookup(front_matter, key), str):
            # Jekyll and Obsidian also take "tags: tides moon".
            tags = tags[0].split() if key == "tags" and "," not in tags[0] else split_list(tags[0])
        yield from named("tag", (tag.lstrip("#") for tag in tags))
    yield from named("author", _texts(front_matter, *_AUTHORS))
    for name in rules.fields:
        yield from named(name, _texts(front_matter, name, f"taxonomies.{name}"))


def _has_any(front_matter: dict[str, Any], marks: Mapping[str, frozenset[str]]) -> bool:
    return any(text.lower() in values for key, values in marks.items() for text in _texts(front_matter, key))


def _robots_in_head(front_matter: dict[str, Any]) -> list[str]:
    """The content of a robots meta tag, as VitePress, Starlight and VuePress each list it."""
    listed = _listed(_at(front_matter, "head")) + _listed(_at(front_matter, "meta"))
    tags = [tag[1] if isinstance(tag, list) and tag[1:] else _at(tag, "attrs") or tag for tag in listed]
    return [text for tag in tags if _has_any(tag, _ROBOTS_TAG) for text in _texts(tag, "content")]


def _texts(front_matter: dict[str, Any], *keys: str, inner: tuple[str, ...] = _NAME_KEYS) -> list[str]:
    """The values of these keys as text. Each may be a list, and of a table the `inner` keys are taken."""
    items = (item for key in keys for item in _listed(_lookup(front_matter, key)))
    values = (each for item in items for each in (map(item.get, inner) if isinstance(item, dict) else [item]))
    texts = (str(value).strip() for value in values if not isinstance(value, dict | list | None))
    return [_WIKI_LINK.sub(r"\1", text) for text in texts if text not in ("", "~", "null")]


def _lookup(front_matter: dict[str, Any], key: str) -> Any:
    """Zola keeps a site's own keys under "extra", Hugo may under "params", and themes under "seo"."""
    found = (
        reduce(_at, f"{table}{key}".split("."), front_matter) for table in ("", "extra.", "params.", "seo.")
    )
    return next((value for value in found if value is not None), None)


def _at(table: Any, key: str) -> Any:
    """A key's value, however it is spelled: "noIndex", "no-index" or "no_index"."""
    entries = table.items() if isinstance(table, dict) else ()
    return next((value for name, value in entries if _folded(name) == _folded(key)), None)


def _folded(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")


def _listed(value: Any) -> list[Any]:
    return value[:_MAX_VALUES] if isinstance(value, list) else [value]
