"""What a page says about itself: its title, description, language, date and other addresses."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from indexer.extract.dates import Dated, day_in, labelled_day
from indexer.extract.fields import FieldValue, named, split_list
from indexer.extract.html.tree import BLOCKS, Tags, Tree, ancestors, base_url, is_inside, label_of, names_of
from tse_common.directives import AGENT, forbids
from tse_common.kinds.html import link_targets
from tse_common.pages import Page
from tse_common.urls import route_of

MAX_DESCRIPTION_LENGTH = 1000

# Names of meta tags, the most trusted first.
_PUBLISHED = (
    "article:published_time", "og:published_time", "datepublished", "citation_publication_date",
    "citation_date", "dcterms.issued", "dc.date.issued", "pubdate", "publish-date", "publish_date",
)  # fmt: skip
_OTHER_DATES = (
    "date", "dc.date", "dcterms.date", "dcterms.created", "dc.date.created", "dc.created",
    "article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "dc.date.modified",
    "last-modified", "revised",
)  # fmt: skip
_LANGUAGES = ("content-language", "dc.language", "dcterms.language", "language", "og:locale")
_DESCRIPTIONS = ("description", "og:description", "twitter:description", "dc.description")
_SITE_NAMES = ("og:site_name", "application-name")
_LISTED = {
    **dict.fromkeys(
        ("author", "article:author", "citation_author", "dc.creator", "dcterms.creator"), "author"
    ),
    **dict.fromkeys(("article:tag", "og:article:tag", "book:tag", "video:tag", "tags"), "tag"),
    **dict.fromkeys(("keywords", "news_keywords", "citation_keywords", "dc.subject"), "keywords"),
}
_MOST_KEYWORDS_AS_TAGS = 10  # A longer list was written for search engines.

_MARKED_AS_PUBLISHED = re.compile(r"publish|pubdate|entry-date|post-date")
_ABOUT_SOMETHING_ELSE = re.compile(r"\b(aside|nav|td|comments?|reply|related|recent|sidebar|event)\b")
_BYLINE = re.compile(r"header|footer|meta|date|byline|info|updated")
_MOST_TIMES = 200  # A page with more is a list.
_MOST_FOOTERS = 3
_MARGIN = 600  # Characters at each end of a text.


class Metadata:
    """Reads scripts, footers and the head, so it comes before any element is removed. It keeps no element."""

    def __init__(self, page: Page, tree: Tree) -> None:
        self._metas: dict[str, str] = {}
        self._robots = []
        self._listed: list[FieldValue] = []  # Meta tags of which a page may have several.
        self.refresh = ""
        for meta in tree.tags["meta"]:
            tag = meta.attributes
            name = tag.get("name") or tag.get("property") or tag.get("http-equiv") or tag.get("itemprop")
            name = (name or "").lower()
            content = (tag.get("content") or "").strip()
            self._metas.setdefault(name, content)
            if name in _LISTED:
                self._listed.append((_LISTED[name], content))
            elif name in ("robots", AGENT):
                self._robots.append(content)
            elif name == "refresh" and not is_inside(meta, ("noscript",)):
                self.refresh = self.refresh or content

        titles = (title for title in tree.tags["title"] if not is_inside(title, ("svg",)))
        self.title = next((title.text() for title in titles), "")
        self.base = base_url(page, tree.tags["base"])
        self.description = " ".join(self._first(_DESCRIPTIONS)[:MAX_DESCRIPTION_LENGTH].split())
        self.site_name = self._first(_SITE_NAMES)
        self.canonical = ""
        self.alternates: list[str] = []
        self.language = _marked_language(tree.tags) or self._first(_LANGUAGES)
        self._read_links(page, tree)
        self._things = list(_json_ld_things(tree.tags))
        self.declared_date = self._declared_date(tree.tags)
        self._footers = [footer.text_lexbor()[:_MARGIN] for footer in tree.tags["footer"][:_MOST_FOOTERS]]

    def forbids(self, directive: str) -> bool:
        return forbids(directive, self._robots)

    def keyword_lists(self) -> list[str]:
        """The lists of keywords that the author wrote. Javadoc only repeats the page's headings there."""
        if self._metas.get("generator", "").startswith("javadoc"):
            return []
        return [content for name, content in self._listed if name == "keywords"]

    def fields(self, own_keywords: list[str]) -> list[FieldValue]:
        """Tags and authors. A page without tags takes them from its list of keywords, if that is short."""
        tags = [tag for name, content in self._listed if name == "tag" for tag in split_list(content)]
        authors = [content for name, content in self._listed if name == "author"]
        for thing in self._things:
            tags += [tag for text in _names_in(thing.get("keywords")) for tag in split_list(text)]
            authors += _names_in(thing.get("author"), self._things)
        if not tags and len(own_keywords) <= _MOST_KEYWORDS_AS_TAGS:
            tags = own_keywords
        return named("tag", tags) + named("author", (name for name in authors if "://" not in name))

    def written_date(self, content: str) -> Dated | None:
        """The date in a line such as "Last edited on 2 June 2024", in a margin or a footer."""
        margins = [content] if len(content) <= 2 * _MARGIN else [content[:_MARGIN], content[-_MARGIN:]]
        return labelled_day("\n".join(margins + self._footers))

    def _declared_date(self, tags: Tags) -> Dated | None:
        """The date in meta tags, JSON-LD or the markup of a byline."""
        described = self._things
        published = [*map(self._metas.get, _PUBLISHED), *(each.get("datePublished") for each in described)]
        others = [*map(self._metas.get, _OTHER_DATES), *(each.get("dateModified") for each in described)]
        if day := _first_day(published):
            return Dated(day, is_publication=True)
        day = _first_day(others)
        return _byline_date(tags) or (Dated(day, is_publication=False) if day else None)

    def _first(self, names: tuple[str, ...]) -> str:
        return next(filter(None, map(self._metas.get, names)), "")

    def _read_links(self, page: Page, tree: Tree) -> None:
        for link in tree.tags["link"] + translation_links(tree):
            attributes = link.attributes
            relations = (attributes.get("rel") or "").lower().split()
            href = attributes.get("href")
            if "canonical" in relations and "href" in attributes and link.tag == "link":
                target = self._target(page, href or "")
                # One without a route belongs to the shell that all the routes share.
                if route_of(target) or not route_of(page.url):
                    self.canonical = self.canonical or target
            elif "alternate" in relations and href and (language := attributes.get("hreflang")):
                target = self._target(page, href)
                if target == page.url and language != "x-default":
                    self.language = self.language or language
                elif target and target != page.url and "type" not in attributes:
                    self.alternates.append(target)

    def _target(self, page: Page, href: str) -> str:
        return link_targets(page, self.base, [href])[href] or ""


def translation_links(tree: Tree) -> list[LexborNode]:
    """The links in the body that lead to the page's translations."""
    links = [node for node in tree.having["hreflang"] if node.tag == "a"]
    return [link for link in links if "alternate" in (link.attrs.get("rel") or "")]


def _marked_language(tags: Tags) -> str:
    """The language of the innermost element that wraps the whole content."""
    mains = tags["main"] if len(tags["main"]) == 1 else []
    articles = tags["article"] if len(tags["article"]) == 1 else []
    for node in articles + mains + tags["body"] + tags["html"]:
        attributes = node.attributes
        if language := attributes.get("lang") or attributes.get("xml:lang"):
            return language
    return ""


def _json_ld_things(tags: Tags) -> Iterator[dict[str, Any]]:
    """The top-level things in JSON-LD. Nested ones are comments, reviews or the items of a list."""
    for script in tags["script"]:
        if "ld+json" not in (script.attrs.get("type") or "").lower():
            continue
        with suppress(ValueError, RecursionError):
            data = json.loads(script.text(), strict=False)
            things = data.get("@graph", data) if isinstance(data, dict) else data
            for thing in things if isinstance(things, list) else [things]:
                if isinstance(thing, dict) and thing.get("@type") not in ("Comment", "WebSite"):
                    yield thing


def _byline_date(tags: Tags) -> Dated | None:
    """The date of the page's one article. A page that lists several has none of its own."""
    times = [(node, node.attrs.get("datetime") or node.text()) for node in tags["time"]]
    times += [(node, node.attrs.get("title") or "") for node in tags["abbr"] if _is_published(node)]
    if not 0 < len(times) <= _MOST_TIMES:
        return None
    bylines = [(node, day) for node, text in times if (day := day_in(text)) and _is_byline(node)]
    if len({_item_of(node) for node, _ in bylines}) > 1:
        bylines = [(node, day) for node, day in bylines if _is_in_titled_article(node)]
    published = [(node, day) for node, day in bylines if _is_published(node)] or bylines
    is_one_item = len({_item_of(node) for node, _ in published}) == 1
    if not is_one_item or len({day for _, day in published}) > 2:
        return None
    node, day = published[0]
    return Dated(day, is_publication=_is_published(node) or is_inside(node, ("article",)))


def _names_in(value: Any, things: Sequence[dict[str, Any]] = ()) -> list[str]:
    """The names in a value of JSON-LD: text, a thing, a reference to one of `things`, or a list of those."""
    names = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            same = (thing for thing in things if "@id" in item and thing.get("@id") == item["@id"])
            item = item.get("name") or next(same, item).get("name")
        if isinstance(item, str):
            names.append(unescape(item))
    return names


def _first_day(values: list[Any]) -> str:
    return next(filter(None, (day_in(value) for value in values if isinstance(value, str))), "")


def _is_published(node: LexborNode) -> bool:
    return bool(_MARKED_AS_PUBLISHED.search(" ".join(map(str, node.attributes.items())).lower()))


def _is_byline(time: LexborNode) -> bool:
    """Whether a time dates the text around it, and is not one that a sentence or a comment mentions."""
    around = [above for above in ancestors(time) if above.tag not in ("body", "html")]
    content = next((at for at, above in enumerate(around) if above.tag == "main"), len(around))
    if any(_ABOUT_SOMETHING_ELSE.search(names_of(above)) for above in around[: min(content, 6)]):
        return False
    if _is_published(time) or any(_BYLINE.search(names_of(node)) for node in [time, *around[:2]]):
        return True
    block = next((above for above in ancestors(time) if above.tag in BLOCKS), time)
    before = label_of(block).partition(label_of(time) or "\0")[0]
    if (
        time.parent
        and time.parent.mem_id == block.mem_id
        and block.tag != "p"
        and not block.text(deep=False).strip()
    ):
        return True
    return len(before.split()) <= 1 or bool(re.search(r"publish|posted|written|updated|^by ", before, re.I))


def _item_of(time: LexborNode) -> int:
    """Identifies the article or the list item that a time belongs to. 0 stands for the page."""
    for above in ancestors(time):
        if above.tag == "article" or (above.tag == "li" and above.css_first("a[href]")):
            return above.mem_id
    return 0


def _is_in_titled_article(time: LexborNode) -> bool:
    article = next((above for above in islice(ancestors(time), 20) if above.tag == "article"), None)
    return bool(article and article.css_first("h1:not(:has(a))"))
