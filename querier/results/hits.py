"""Makes hits: a document's titles, link, trail and snippets, for either engine."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from querier.ranking.blending import Passage
from querier.ranking.sections import TOP
from querier.results.answer import Hit, Marks, SectionHit, Variant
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


def shown_title(stored: dict[str, Any]) -> str:
    return str(stored.get("display_title") or stored["title"])


def make_hit(snippets: Snippets, match: Match, is_best: bool, **ranked: Any) -> Hit:
    """`ranked` are the fields of the hit that its ranking gives, such as its score."""
    document, stored, address, best, passage, pin = match
    title, display_title = stored["title"], shown_title(stored)
    sections = quotable_sections(snippets.places.sections(document), stored)
    offset = 0
    if passage and passage.section < len(sections):
        best, offset = [sections[passage.section]], passage.offset
    if best[0] == TOP:
        link, heading, trail = address.url, "", list[str]()
        snippet = snippets.opening(document, sections)
    else:
        link, heading, trail = _locate(snippets, match, sections, best[0])
        snippet = snippets.snippet(document, sections, best[0], offset)
    if pin is not None:
        link, heading, trail = link_to(address.url, pin), "", []
        if pin and pin in (anchors := stored["fragments"][: len(sections)]):
            _, heading, trail = _locate(snippets, match, sections, sections[anchors.index(pin)])

    further: list[SectionHit] = []
    for section in best[1:] if is_best else ():
        located = _locate(snippets, match, sections, section)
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


def _locate(snippets: Snippets, match: Match, sections: range, section: int) -> tuple[str, str, list[str]]:
    """A section's link, its heading unless that only repeats the title, and its trail."""
    places, stored = snippets.places, match.stored
    titles = f"{stored['title']}\n{shown_title(stored)}".casefold()
    heading = snippets.heading(match.document, section)
    trail, top = [heading], section
    levels = places.levels[sections.start : sections.stop].tobytes()
    # A page's only `h1` is its title, even if `<title>` has other words.
    main = sections.start + levels.index(1) if levels.count(1) == 1 else None
    while (parent := places.parents.item(top)) >= 0 and parent != main:
        trail.insert(0, snippets.heading(match.document, top := parent))
    is_first = not any(map(places.of_heading, range(sections.start, top)))
    if top == main or (is_first and trail[0].casefold() in titles):
        del trail[0]
    link = link_to(match.address.url, stored["fragments"][section - sections.start])
    return link, "" if heading.casefold() in titles else heading, list(filter(None, trail))


def _marks_within(marks: Marks, start: int, length: int) -> Marks:
    """The marks of a part of a text."""
    shifted = [(max(left - start, 0), min(right - start, length)) for left, right in marks]
    return [(left, right) for left, right in shifted if left < right]
