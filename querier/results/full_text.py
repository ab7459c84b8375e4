"""A document's whole text, for reading and for export."""

from typing import Any, Protocol
from urllib.parse import quote, unquote

from querier.filters.addresses import Address
from querier.results.answer import PageText, SectionLink
from querier.storage.places import Places
from tse_common.index.format import Field
from tse_common.urls import section_url

HEADING_WORDS = 24
_EXPORTED_FIELDS = ("url", "title", "doc", "artist", "album")


class IndexedText(Protocol):
    """The text of some documents, as an engine holds it."""

    @property
    def places(self) -> Places: ...

    def words(self, start: int, stop: int, lines: bool = False) -> list[str]:
        """The words at these places of one document, each with what stands between it and the next."""


def page_text(
    index: IndexedText, document: int, stored: dict[str, Any], url: str, fragment: str
) -> PageText | None:
    """The text of the sections that the fragment leads to, or of all. None if no section has the fragment."""
    anchors = dict(zip(quotable_sections(index, document, stored), stored["fragments"], strict=False))
    if fragment:
        anchors = {
            section: anchor for section, anchor in anchors.items() if unquote(anchor) == unquote(fragment)
        }
        if not anchors:
            return None
    return PageText(
        url=link_to(url, fragment),
        title=stored.get("display_title") or stored["title"],
        text="\n\n".join(filter(None, (_section_text(index, section) for section in anchors))),
        markdown="\n\n".join(filter(None, (_section_text(index, section) for section in anchors))),
        outline=[
            SectionLink(link_to(url, anchor), heading_of(index, section), 0)
            for section, anchor in anchors.items()
        ],
    )


def exported(
    index: IndexedText, document: int, stored: dict[str, Any], address: Address, stemmer: str
) -> dict[str, Any]:
    """All that the index holds of a document."""
    sections = zip(index.places.sections(document), stored["fragments"], strict=True)
    return {name: stored[name] for name in _EXPORTED_FIELDS if name in stored} | {
        "language": address.language or stored.get("language") or stemmer,
        "type": address.type or None,
        "date": address.date or None,
        "text": _text(index, index.places.of_slot(Field.BODY, document)),
        "sections": [
            {"link": link_to(stored["url"], anchor), "heading": heading_of(index, section)}
            for section, anchor in sections
        ],
    }


def quotable_sections(index: IndexedText, document: int, stored: dict[str, Any]) -> range:
    """The sections that the page allows in snippets. The others come last."""
    return index.places.sections(document)[: stored.get("quotable")]


def heading_of(index: IndexedText, section: int) -> str:
    return _text(index, index.places.of_heading(section)[:HEADING_WORDS])


def link_to(url: str, fragment: str) -> str:
    return section_url(url, quote(fragment, safe="/?:@!$&'()*+,;=%"))


def _section_text(index: IndexedText, section: int) -> str:
    return _text(index, index.places.of_span(section), lines=True)


def _text(index: IndexedText, places: range, lines: bool = False) -> str:
    return "".join(index.words(places.start, places.stop, lines)).strip()
