"""What a query gets back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from querier.query.options import Match

Marks = list[tuple[int, int]]  # The start and end of each run of characters to highlight.
_ONLY_UNDER_BEST = ("sections", "lacks", "others", "pinned", "by_meaning")


@dataclass(frozen=True)
class Variant:
    """Another version or translation of a hit's page."""

    url: str
    language: str | None
    version: str | None


@dataclass(frozen=True)
class SectionHit:
    """A further section of a hit's page that matches well."""

    link: str
    heading: str
    trail: list[str]
    snippet: str
    snippet_marks: Marks


@dataclass
class Hit:
    doc: int  # The number of the page file.
    url: str
    link: str  # The URL of the section that matches.
    title: str  # The page's own, or its URL if it has none.
    score: float
    snippet: str
    title_marks: Marks
    snippet_marks: Marks
    heading: str  # Of that section. Empty if it has none, or only repeats the title.
    display_title: str = ""  # The title to show: without the site's name. Empty if the page has no title.
    display_title_marks: Marks = field(default_factory=list)
    language: str | None = None
    type: str | None = None  # Such as "html" or "pdf".
    date: str | None = None  # Such as "2024-06-02".
    artist: str | None = None  # None unless it is a track.
    album: str | None = None
    path: str | None = None  # Of a file with no address on the web: where it is within its source.
    trail: list[str] = field(default_factory=list)  # The headings from below the title down to the section.
    fields: dict[str, list[str]] = field(default_factory=dict)  # Such as its tags and authors.
    sections: list[SectionHit] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)  # The query's content words that the page does not have.
    others: list[Variant] = field(default_factory=list)
    pinned: bool = False  # The site's owner put it first for this query.
    by_meaning: bool = False  # It has none of the words. Its snippet is the passage nearest in meaning.
    explain: dict[str, float] = field(default_factory=dict)  # Each signal's share of the score, on request.

    def as_json(self, match: Match) -> dict[str, Any]:
        """Leaves out the fields that do not apply."""
        optional = ["explain", *(() if match == "best" else _ONLY_UNDER_BEST)]
        absent = [name for name in optional if not getattr(self, name)]
        absent += [name for name in ("artist", "album", "path") if getattr(self, name) is None]
        fields = vars(self) | {name: list(map(vars, getattr(self, name))) for name in ("others", "sections")}
        return {name: value for name, value in fields.items() if name not in absent}


class Findings(NamedTuple):
    """An engine's part of an answer."""

    hits: list[Hit]
    total: int
    facets: dict[str, dict[str, int]] | None
    dated: bool = False


@dataclass(frozen=True)
class Answer:
    query: str
    total: int
    took_ms: float
    suggestion: str | None  # Another query to offer: "Did you mean ...?"
    hits: list[Hit]
    near: list[Hit]
    match: Match = "all"
    corrected: str | None = None  # The query as it was searched, if its spelling was changed.
    excluded: list[str] = field(default_factory=list)  # The negations that applied, each without its minus.
    facets: dict[str, dict[str, int]] | None = None  # On request: how many hits have each value.
    unknown: list[str] = field(default_factory=list)  # The query's content words that no page has.
    dated: bool = False  # Whether any of all the hits has a date. In JSON it goes with the facets.
    rewrite: list[str] = field(default_factory=list)  # On request: what each word was searched as.

    def as_json(self) -> dict[str, Any]:
        """Leaves out the fields that do not apply."""
        optional = ["rewrite"] if self.match == "best" else ["rewrite", "corrected", "excluded", "unknown"]
        absent = [name for name in optional if not getattr(self, name)]
        absent += ["facets", "dated"] if self.facets is None else []
        lists = {name: [hit.as_json(self.match) for hit in getattr(self, name)] for name in ("hits", "near")}
        return {name: value for name, value in (vars(self) | lists).items() if name not in absent}


@dataclass(frozen=True)
class SectionLink:
    """An entry of a page's outline."""

    link: str
    heading: str
    level: int  # 1 to 6 for a heading, more for a defined term, and 0 where the index does not say.


@dataclass(frozen=True)
class PageText:
    """The text of an indexed page, or of one of its sections. A line holds a paragraph or a line of code."""

    url: str
    title: str
    text: str
    markdown: str
    outline: list[SectionLink]
