"""Reads an HTML page as a document, or as evidence of its site's template."""

import re
from collections.abc import Callable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from indexer.extract import display_titles
from indexer.extract.dates import labelled_day, own_day
from indexer.extract.document import ContentRules, Document, Link, Section
from indexer.extract.fields import (
    FILTER_ATTRIBUTES,
    FieldValue,
    filter_values,
    grouped,
    selected_values,
    split_list,
)
from indexer.extract.html import layout, noise, shown, widgets
from indexer.extract.html.content import main_content
from indexer.extract.html.metadata import Metadata
from indexer.extract.html.outline import Marked, mark
from indexer.extract.html.tree import BLOCKS, Tree, ancestors, label_of, outermost, remove, runs_of, tagged
from indexer.extract.languages import language_of
from indexer.extract.sections import top_heading
from indexer.extract.template import Evidence, Template
from tse_common.index.sections import DESCRIPTION_ID
from tse_common.kinds.html import link_targets
from tse_common.markup.marks import LINE_BREAK, WORD_BREAK
from tse_common.pages import Page

_BODY_MARKER = "data-pagefind-body"
_INSTANT_REFRESH = re.compile(r"\s*0+(\.\d*)?\s*[;,]\s*\S")
_LONGEST_STAMP = 150  # Characters.
_EXCERPT_START = 30  # A description whose first characters the text has too was cut from that text.


class _Content(NamedTuple):
    shown: Marked
    unquotable: Marked | None  # The parts that a snippet may not show.
    outer_ids: list[str]  # Of the elements around it.

    @property
    def links(self) -> list[tuple[str, str]]:
        return self.shown.links + (self.unquotable.links if self.unquotable else [])

    def outline(self, template: Template) -> tuple[list[Section], list[str]]:
        """The sections, with the unquotable ones last, and the names."""
        sections, names = self.shown.outline()
        if sections:
            sections[0] = sections[0]._replace(ids=(*sections[0].ids, *self.outer_ids))
        hidden, hidden_names = self.unquotable.outline() if self.unquotable else ([], [])
        for section in hidden:
            text = "\n".join(line for line in section.text.split("\n") if line not in template.runs)
            if text or section.heading:
                sections.append(section._replace(text=text, quotable=False, markup=""))
        return sections, names + hidden_names


def start_reading(page: Page, rules: ContentRules) -> Callable[[], Document]:
    """Does the work that needs the page's tree, and gives the rest of it. May raise DamagedPageError."""
    template = rules.template
    tree = _parse(page, has_selectors=bool(rules.keep or rules.ignore or rules.fields))
    metadata = Metadata(page, tree)
    field_values = list(_field_values(tree, rules))
    if rules.ignore:
        remove(tree.parser.css(rules.ignore))
    if rules.keep:
        shown.reveal(tree, rules.keep)
    _clean(tree)

    short_title = display_titles.without_site_name(metadata.title, template, metadata.site_name)
    roots = outermost(tree.parser.css(rules.keep)) if rules.keep else []
    is_unmarked = not roots and _BODY_MARKER in template.markers and not tree.having[_BODY_MARKER]
    if not roots:
        roots = main_content(tree, template.runs, short_title)
        widgets.remove_widgets(roots, template.widgets, page.url)
    content = _content(tree, roots, template, metadata.base if metadata.base != page.url else "")
    is_list = len(tree.tags["h1"]) > 2  # One may be the site's name.

    def finish() -> Document:
        sections, names = content.outline(template)
        heading = "" if is_list else top_heading(sections)
        text = "\n".join([part for section in sections for part in (section.heading, section.text)])
        sections = _without_labels(sections, short_title)
        sections = _with_description(sections, text, metadata.description, template)
        if metadata.forbids("nosnippet"):
            sections = [section._replace(quotable=False) for section in sections]
        own_lists = filterfalse(template.runs.__contains__, metadata.keyword_lists())
        keywords = [word for each in own_lists for word in split_list(each)]
        return Document(
            title=metadata.title,
            sections=tuple(sections),
            links=_links(content.links, page, metadata.base),
            language=metadata.language,
            canonical=metadata.canonical,
            noindex=metadata.forbids("noindex"),
            forwards=is_instant(metadata.refresh),
            names=tuple(filter(None, dict.fromkeys(names))),
            display_title=display_titles.best_title(short_title, heading, sections, template),
            date=own_day(metadata.declared_date or metadata.written_date(text), template.days),
            alternates=tuple(dict.fromkeys(metadata.alternates)),
            fields=grouped(metadata.fields(keywords) + field_values),
            keywords=tuple(keywords),
            withheld=f"without {_BODY_MARKER}, which other pages have" if is_unmarked else "",
        )

    return finish


def read_converted(page: Page, rules: ContentRules, base: str = "") -> Document:
    """Reads HTML from another format, which has no boilerplate. Its title is its top heading."""
    tree = Tree(page)
    fields = grouped(_field_values(tree, rules))
    noindex = Metadata(page, tree).forbids("noindex")
    _clean(tree)
    content = _content(tree, tree.tags["body"], Template(), base)
    sections, _ = content.outline(Template())
    links = _links(content.links, page, page.url)
    return Document(top_heading(sections), tuple(sections), links, noindex=noindex, fields=fields)


def evidence(page: Page) -> Evidence | None:
    tree = _parse(page)
    metadata = Metadata(page, tree)
    is_unindexed = metadata.forbids("noindex") and not page.facts.ignore_robots
    body = tree.parser.body
    if body is None or is_unindexed or is_instant(metadata.refresh):
        return None
    _clean(tree)
    runs = runs_of(body)
    roots = main_content(tree, frozenset(), "")
    dated = metadata.declared_date or metadata.written_date(" ".join([label_of(root) for root in roots]))
    attribute_texts = map(layout.attribute_text, tagged(tree.tags, ("img", "input")))
    return Evidence(
        url=page.url,
        language=language_of(metadata.language or page.facts.language, runs),
        title=metadata.title,
        runs=frozenset(
            filter(None, [*runs, *attribute_texts, metadata.description, *metadata.keyword_lists()])
        ),
        candidates=widgets.candidates(roots, page.url),
        day=dated.day if dated else "",
        markers=frozenset([_BODY_MARKER] if tree.having[_BODY_MARKER] else ()),
    )


def is_instant(refresh: str) -> bool:
    """Whether a Refresh header or meta tag sends the reader elsewhere before the page can be read."""
    return bool(_INSTANT_REFRESH.match(refresh))


def _parse(page: Page, has_selectors: bool = False) -> Tree:
    tree = Tree(page, with_tokens=has_selectors)
    shown.assemble(tree)
    return tree


def _field_values(tree: Tree, rules: ContentRules) -> Iterator[FieldValue]:
    """As in Pagefind, a filter counts anywhere but in what `data-pagefind-ignore="all"` leaves out."""
    for node in tagged(tree.having, FILTER_ATTRIBUTES):
        if not any(each.attrs.get("data-pagefind-ignore") == "all" for each in (node, *ancestors(node))):
            yield from filter_values(node)
    yield from selected_values(tree.parser, rules.fields)


def _clean(tree: Tree) -> None:
    noise.simplify_formulas(tree)  # First, since the copy to keep may be a hidden one.
    shown.remove_hidden(tree)
    noise.remove_noise(tree)


def _content(tree: Tree, roots: list[LexborNode], template: Template, base: str) -> _Content:
    layout.separate_labels(tree)
    outer_ids = [root.id for root in roots if root.id and root.tag in ("main", "body")]
    for root in roots:
        if root.id in outer_ids:  # It would be a poor anchor for the first heading.
            del root.attrs["id"]
    parts = _unquotable_parts(roots, shown.unquotable_elements(tree))
    for part in parts:
        if part.tag != "rt":  # Ruby text stands inside a word.
            part.insert_before(LINE_BREAK if part.tag in BLOCKS else WORD_BREAK)
    moved = {part.mem_id for part in parts}
    unquotable = tree.gather(parts)
    quotable = tree.gather(root for root in roots if root.mem_id not in moved)
    marked = mark(quotable, tree, template.runs, base)
    return _Content(marked, mark(unquotable, tree, template.runs) if parts else None, outer_ids)


def _unquotable_parts(roots: list[LexborNode], unquotable: list[LexborNode]) -> list[LexborNode]:
    root_ids = {root.mem_id for root in roots}
    unquotable_ids = {node.mem_id for node in unquotable}
    parts = [node for node in unquotable if any(above.mem_id in root_ids for above in ancestors(node))]
    parts += [
        root for root in roots if any(node.mem_id in unquotable_ids for node in (root, *ancestors(root)))
    ]
    return outermost(parts)


def _without_labels(sections: list[Section], title: str) -> list[Section]:
    """Drops the title printed above the first heading, and a last line such as "Last modified: ..."."""
    if len(sections) > 1 and sections[0][1:3] == ("", title):
        sections = [sections[1]._replace(ids=sections[1].ids + sections[0].ids), *sections[2:]]
    if sections:
        text, _, last_line = sections[-1].text.rpartition("\n")
        if text and len(last_line) <= _LONGEST_STAMP and labelled_day(last_line):
            return [*sections[:-1], sections[-1]._replace(text=text)]
    return sections


def _with_description(
    sections: list[Section], text: str, description: str, template: Template
) -> list[Section]:
    """Adds the description if it is the page's own and no excerpt of `text`.

    It is quotable if it mostly says something new.
    """
    if not description or description in template.runs:
        return sections
    words = re.findall(r"\w+", description)
    new_words = [word for word in words if word not in text]
    is_cut_short = description.endswith(("...", "…"))
    if description[:_EXCERPT_START] in text and (is_cut_short or not new_words):
        return sections
    added = Section("", "", description, quotable=2 * len(new_words) >= len(words), ids=(DESCRIPTION_ID,))
    return sorted([*sections, added], key=lambda section: not section.quotable)


def _links(written: list[tuple[str, str]], page: Page, base: str) -> tuple[Link, ...]:
    unique = dict.fromkeys(written)
    urls = link_targets(page, base, [href for href, _ in unique])
    return tuple([(url, text) for href, text in unique if (url := urls[href])])
