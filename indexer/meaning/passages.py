"""Chooses the passages of a document that are embedded."""

import re
from itertools import islice
from typing import NamedTuple

from indexer.extract.document import Document, Section
from tse_common.text.words import text_key

LEAD_CHARACTERS = 500
PASSAGE_CHARACTERS = 360
SHORTEST_PASSAGE = 40  # Characters. Less says too little to be worth a vector.
_HEADING_CHARACTERS = 120
# Whole sentences if they fill half of a passage, or else whole words, or else characters.
_PASSAGE = re.compile(
    rf".{{1,{PASSAGE_CHARACTERS}}}$"
    rf"|.{{{PASSAGE_CHARACTERS // 2},{PASSAGE_CHARACTERS}}}(?:[.!?] |。)"
    rf"|.{{{PASSAGE_CHARACTERS // 2},{PASSAGE_CHARACTERS}}} "
    rf"|.{{{PASSAGE_CHARACTERS}}}"
)


class Passage(NamedTuple):
    text: str  # What is embedded: it starts with the page's title or the section's heading.
    section: int = 0
    offset: int = 0  # How many words of the section come before it.


def passages_of(document: Document, limit: int) -> list[Passage]:
    """The lead, then the opening of each section, the longest first, then the second passage of each."""
    title = document.display_title or document.title
    lead = ""
    candidates = []
    for number, section in enumerate(document.sections if limit > 1 else ()):
        in_lead = LEAD_CHARACTERS - len(lead) - len(section.heading)
        for turn, match in enumerate(islice(_PASSAGE.finditer(_one_line(section.text, limit)), limit)):
            if match.end() > in_lead and len(match[0]) >= SHORTEST_PASSAGE:
                candidates.append((turn, -len(section.text), number, match))
        lead += section.heading + section.text[:LEAD_CHARACTERS]
    passages = [Passage(_lead(title, document.sections))]
    for *_, number, match in sorted(candidates, key=lambda candidate: candidate[:3])[: limit - 1]:
        heading = document.sections[number].heading
        offset = len(text_key(f"{heading} {match.string[: match.start()]}").split())
        passages.append(Passage(f"{heading[:_HEADING_CHARACTERS] or title}. {match[0]}", number, offset))
    return passages


def _lead(title: str, sections: tuple[Section, ...]) -> str:
    lead = ""
    for section in sections:
        heading = "" if section.heading in title else section.heading
        lead = _one_line(f"{lead} {heading} {section.text[: 8 * LEAD_CHARACTERS]}", 2)
        if len(lead) >= LEAD_CHARACTERS:
            break
    return f"{title}. {lead[:LEAD_CHARACTERS]}"


def _one_line(text: str, passages: int) -> str:
    """Enough of a text for so many passages, with single spaces."""
    return " ".join(text.split(maxsplit=passages * PASSAGE_CHARACTERS)[: passages * PASSAGE_CHARACTERS])
