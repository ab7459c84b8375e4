"""A page's whole text, for reading and for export."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from querier.results.answer import PageText, SectionLink
from querier.storage.addresses import Address
from tse_common.index.sections import DESCRIPTION_ID, Section
from tse_common.markup import to_markdown
from tse_common.urls import section_url

_TERM_LEVEL = 7  # From here on, a section is a defined term and not a heading.


class StoredPage(NamedTuple):
    """All that either engine holds of a page."""

    address: Address
    stored: dict[str, Any]  # Whoosh's stored fields.
    sections: Sequence[Section]
    stemmer: str


def page_text(page: StoredPage, fragment: str) -> PageText | None:
    """The whole page, or the section that the fragment leads to with its children. None if there is none."""
    url = page.address.url
    quotable = [section for section in page.sections if section.quotable]
    chosen = _subtree(quotable, unquote(fragment)) if fragment else slice(None)
    if chosen is None:
        return None
    sections = quotable[chosen]
    content = [each for each in sections if DESCRIPTION_ID not in each.ids] or sections
    blocks = (to_markdown(each.heading, each.level, each.text, each.markup, url) for each in content)
    return PageText(
        url=link_to(url, fragment),
        title=page.stored.get("display_title") or page.stored["title"],
        text="\n\n".join(filter(None, (section.span.strip() for section in sections))),
        markdown="\n\n".join(filter(None, blocks)),
        outline=[
            SectionLink(link_to(url, own), each.heading, each.level)
            for each, own in zip(sections, _own_ids(quotable)[chosen], strict=True)
            if each.heading
        ],
    )


def exported(page: StoredPage) -> dict[str, Any]:
    address, stored, sections, stemmer = page
    if stored.get("keywords"):  # The last section only makes its fields and its file's name searchable.
        sections = sections[:-1]
    return {
        "url": address.url,
        "title": stored["title"],
        "doc": address.page,
        **{name: stored[name] for name in ("artist", "album") if name in stored},
        "language": address.language or stored.get("language") or stemmer,
        "type": address.type or None,
        "date": address.date or None,
        "fields": address.fields,
        "text": " ".join(word for section in sections for word in section.span.split()),
        "sections": [
            {"link": link_to(address.url, each.anchor), "heading": each.heading} for each in sections
        ],
    }


def link_to(url: str, fragment: str) -> str:
    return section_url(url, quote(fragment, safe="/?:@!$&'()*+,;=%")) if fragment else url


def _own_ids(sections: Sequence[Section]) -> list[str]:
    """A section with no anchor repeats the one above it. Then its first id is one that the indexer made."""
    seen = {""}
    own = []
    for section in sections:
        own.append(section.ids[0] if section.anchor in seen and section.ids else section.anchor)
        seen.add(section.anchor)
    return own


def _subtree(sections: Sequence[Section], fragment: str) -> slice | None:
    """The section that has this id, and its children.

    A hit in a section that repeats the anchor links here, so such sections come too.
    """
    anchors = [unquote(section.anchor) for section in sections]
    holders = [number for number, section in enumerate(sections) if fragment in section.ids]
    if fragment not in anchors and not holders:
        return None
    first = last = anchors.index(fragment) if fragment in anchors else holders[0]
    level = sections[first].level
    for following in sections[first + 1 :] if level >= _TERM_LEVEL else ():
        if sections[last].text or following.level != level:
            break
        last += 1  # Several terms may share one definition.

    def is_inside(number: int) -> bool:
        own = sections[number].level
        is_child = own > level if own else DESCRIPTION_ID not in sections[number].ids
        return anchors[number] == fragment or (level > 0 and is_child)

    return slice(first, next((each for each in range(last + 1, len(sections)) if not is_inside(each)), None))
