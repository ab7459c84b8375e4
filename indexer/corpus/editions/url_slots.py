"""The places in URLs where a site names an edition of its pages: a language or a version."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple


class SlotMatch(NamedTuple):
    """What one page's URL has in a slot."""

    page: int
    value: str
    rest: str  # The URL without it, as `page_name` spells it. The page's other editions have the same.


def find_slots(
    names: Iterable[tuple[int, str]], patterns: Sequence[re.Pattern[str]]
) -> dict[str, list[SlotMatch]]:
    """The matches of each slot, given each page with its name.

    A pattern matches the text to cut out, with the group `value`. If it has the group `folder`, the slot
    is known by the URL up to there. Otherwise all its matches on one site are one slot.
    """
    slots = defaultdict(list)
    for page, name in names:
        for pattern in patterns:
            for match in pattern.finditer(name):
                rest = name[: match.start()] + name[match.end() :]
                is_folder = "folder" in pattern.groupindex
                slot = name[: match.end("folder")] if is_folder else f"{rest.split('/')[2]} {pattern.pattern}"
                slots[slot].append(SlotMatch(page, match["value"], page_name(rest.rstrip("?&"))))
    return slots


def without_values(url: str, patterns: Sequence[re.Pattern[str]], is_edition: Callable[[str], bool]) -> str:
    for pattern in patterns:
        url = pattern.sub(lambda match: "" if is_edition(match["value"]) else match[0], url)
    return url


def twins(matches: Iterable[SlotMatch]) -> Iterator[list[SlotMatch]]:
    """The matches in groups whose URLs are otherwise the same."""
    groups = defaultdict(list)
    for match in matches:
        groups[match.rest].append(match)
    return iter(groups.values())


def page_name(url: str) -> str:
    """The URL without what does not tell two pages apart: `www.` and a folder's `index.html`."""
    name = url.replace("://www.", "://", 1)
    return name.removesuffix("index.html") if name.endswith("/index.html") else name
