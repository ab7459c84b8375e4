"""Makes hits: a document's titles, link, trail and snippets, for either engine."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from querier.ranking.blending import Passage
from querier.ranking.sections import TOP
from querier.results.answer import Hit, Marks, SectionHit, Variant
from querier.results.excerpts import Excerpt
from querier.results.full_text import link_to
from querier.results.snippets import Snippets
from querier.storage.addresses import Address


class Match(NamedTuple):
    """What an engine has found of one hit."""

    document: int
    stored: dict[str, Any]  # Whoosh's stored fields.
    address: Address
    sections: Sequence[int]  # Those that match well, the best first. The first may be TOP.
    passage: Passage | None = None  # Where it is nearest in meaning, if it has none of the words.
    pin: str | None = None  # The fragment that its pin names, if it is pinned.


def quotable_sections(sections: range, stored: dict[str, Any]) -> range:
    """The sections that the page allows in snippets. The others come last."""
    return sections[: stored.get("quotable")]


def make_hit(snippets: Snippets, match: Match, is_best: bool, **ranked: Any) -> Hit:
    """`ranked` are the fields of the hit that its ranking gives, such as its score."""
    document, stored, address, best, passage, pin = match
    page = _Page(snippets, match)
    title, display_title, sections = page.title, page.display_title, page.sections
    offset = 0
    if passage and passage.section < len(sections):
        best, offset = [sections[passage.section]], passage.offset
    if best[0] != TOP:
        link, heading, trail = page.locate(best[0])
        snippet = snippets.snippet(document, sections, best[0], offset)
    else:
        link, heading, trail = address.url, "", []
        snippet = snippets.opening(document, sections) if sections else Excerpt("", [])
    if pin is not None:
        link, heading, trail = link_to(address.url, pin), *page.at_anchor(pin)

    further: list[SectionHit] = []
    for section in best[1:] if is_best else ():
        located = page.locate(section)
        if located[0] not in (link, *(each.link for each in further)):  # A section with no id shares a link.
            further.append(SectionHit(*located, *snippets.snippet(document, sections, section)))

    title_marks = snippets.title_marks(document, title)
    if display_title in title:
        display_marks = _marks_within(title_marks, title.index(display_title), len(display_title))
    else:
        display_marks = snippets.heading_marks(document, sections, display_title)
    return Hit(
        doc=address.page,
        url=address.url,
        link=link,
        title=title or address.url,
        snippet=snippet.text,
        title_marks=title_marks,
        snippet_marks=snippet.marks,
        heading=heading,
        display_title=display_title,
        display_title_marks=display_marks,
        language=address.language or None,
        type=address.type or None,
        date=address.date or None,
        artist=stored.get("artist"),
        album=stored.get("album"),
        path=address.path or None,
        trail=trail,
        fields=address.fields,
        sections=further,
        pinned=pin is not None,
        by_meaning=passage is not None,
        **ranked,
    )


def variant_of(address: Address) -> Variant:
    return Variant(address.url, address.language or None, address.version or None)


class _Page:
    """The headings of one hit's page."""

    def __init__(self, snippets: Snippets, match: Match) -> None:
        self._snippets = snippets
        self._places = snippets.places
        self._match = match
        self.title: str = match.stored["title"]
        self.display_title: str = match.stored.get("display_title") or self.title
        self.sections = quotable_sections(self._places.sections(match.document), match.stored)

    def locate(self, section: int) -> tuple[str, str, list[str]]:
        """A section's link, its heading unless that only repeats the title, and its trail."""
        anchor = self._match.stored["fragments"][section - self.sections.start]
        heading = self._snippets.heading(self._match.document, section)
        return (
            link_to(self._match.address.url, anchor),
            "" if self._is_in_title(heading) else heading,
            self._trail(section, heading),
        )

    def at_anchor(self, fragment: str) -> tuple[str, list[str]]:
        """The heading and the trail of the first section with an anchor."""
        anchors = self._match.stored["fragments"][: len(self.sections)]
        if not fragment or fragment not in anchors:
            return "", []
        return self.locate(self.sections[anchors.index(fragment)])[1:]

    def _trail(self, section: int, heading: str) -> list[str]:
        path = [section]
        while (parent := self._places.parents.item(path[0])) >= 0:
            path.insert(0, parent)
        if self._is_only_main_heading(path[0]):
            path.pop(0)
        document = self._match.document
        trail = [heading if each == section else self._snippets.heading(document, each) for each in path]
        if path and self._is_first_heading(path[0]) and self._is_in_title(trail[0]):
            trail.pop(0)
        return list(filter(None, trail))

    def _is_only_main_heading(self, section: int) -> bool:
        """Whether it is the page's one `h1`, and so its title, even if `<title>` has other words."""
        levels = self._places.levels[self.sections.start : self.sections.stop].tobytes()
        return levels[section - self.sections.start] == 1 and levels.count(1) == 1

    def _is_first_heading(self, section: int) -> bool:
        return not any(map(self._places.of_heading, range(self.sections.start, section)))

    def _is_in_title(self, heading: str) -> bool:
        return heading.casefold() in f"{self.title}\n{self.display_title}".casefold()


def _marks_within(marks: Marks, start: int, length: int) -> Marks:
    """The marks of a part of a text."""
    shifted = ((max(left - start, 0), min(right - start, length)) for left, right in marks)
    return [(left, right) for left, right in shifted if left < right]
