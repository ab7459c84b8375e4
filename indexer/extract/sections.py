"""Cuts marked text into sections, each with its level and the ids that lead into it."""

import re
from collections.abc import Callable, Iterable, Set

from indexer.extract.document import Section
from tse_common.markup.marks import LINE_BREAK, VALUE, unmark

HEADING = "\0"  # Starts a heading. The character after it gives the level.
HEADING_END = "\x1c"
ID = "\x1d"  # A pair of these encloses an id, where its element starts.
TERM_LEVEL = 7  # Of a defined term that has an id. Each enclosing term adds one.

_NO_TEXT = re.compile(rf"(?:[\x02-\x20\xa0]++|{VALUE}[^{VALUE}]*+{VALUE})*+")
_NOT_IN_SLUG = re.compile(r"[^\w\s\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff-]")


def heading_start(level: int) -> str:
    return HEADING + chr(ord("0") + level)


def heading(level: int, marked: str) -> str:
    return f"{heading_start(level)}{marked}{HEADING_END}"


def slug(text: str) -> str:
    """The anchor that GitHub gives a heading."""
    return _NOT_IN_SLUG.sub("", text.strip().lower()).replace(" ", "-")


def sections_of(
    marked: str, permalinks: Set[str] = frozenset(), tidy: Callable[[str], str] = str
) -> list[Section]:
    """A heading's anchor is the id that one of the `permalinks` names, or else the nearest id.

    A section without one gets the anchor above it. `tidy` is applied to each heading.
    """
    parts = f"0{HEADING_END}{marked}".split(HEADING)
    # Each part has a heading and a body. Split at ID, each of those has text, an id, text, and so on.
    halves = [
        half.replace(HEADING_END, LINE_BREAK).split(ID)
        for part in parts
        for half in part[1:].partition(HEADING_END)[::2]
    ]
    unmarked = unmark(["".join(half[::2]) for half in halves])
    sections: list[Section] = []
    anchor = ""
    before: list[str] = []  # The ids that no text separates from the next heading.
    for part, head, body, (title, _), (text, markup) in zip(
        parts, halves[::2], halves[1::2], unmarked[::2], unmarked[1::2], strict=True
    ):
        title = tidy(" ".join(title.split()))
        if not title and not text:
            before += head[1::2] + body[1::2]
            continue
        nearest = head[1::2] + before[::-1]
        own = next(filter(permalinks.__contains__, nearest), nearest[0]) if nearest else ""
        anchor = own or anchor
        end = len(body)
        while end > 1 and _NO_TEXT.fullmatch(body[end - 1]):
            end -= 2
        before = body[end::2]
        ids = tuple(filter(own.__ne__, nearest + body[1:end:2]))
        sections.append(
            Section(anchor, title, text, True, ord(part[0]) - ord("0") if title else 0, ids, markup)
        )
    if sections and before:
        sections[-1] = sections[-1]._replace(ids=(*sections[-1].ids, *before))
    return with_made_ids(sections)


def top_heading(sections: Iterable[Section]) -> str:
    """The first of the highest headings."""
    headed = (section for section in sections if section.level)
    return min(headed, key=lambda section: section.level, default=Section("", "", "")).heading


class UniqueNames:
    """Numbers a name that is taken, as GitHub does: "tides", "tides-1", "tides-2"."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._counts = dict.fromkeys(taken, 0)

    def is_free(self, name: str) -> bool:
        return name not in self._counts

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self._counts:
            self._counts[wanted] += 1
            name = f"{wanted}-{self._counts[wanted]}"
        self._counts[name] = 0
        return name


def with_made_ids(sections: list[Section]) -> list[Section]:
    """Gives each heading that has no anchor of its own a first id, by which it can be asked for."""
    above = ["", *(section.anchor for section in sections)]
    lacking = [at for at, section in enumerate(sections) if section.level and section.anchor == above[at]]
    if lacking:
        names = UniqueNames(above + [name for section in sections for name in section.ids])
        for at in lacking:
            made = names.take(slug(sections[at].heading) or "section")
            sections[at] = sections[at]._replace(ids=(made, *sections[at].ids))
    return sections
