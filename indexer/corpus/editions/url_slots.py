"""Finds *slots*: the parts of URLs in which a site names a language or a version."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple


class SlotMatch(NamedTuple):
    """What one page's URL has in a slot."""

    page: int
    value: str
    rest: str  # The URL without it, as `page_name` spells it. The page's other editions have the same.


class SlotPatterns:
    """Each pattern matches the text to cut out of a URL, and has the group `value`.

    If it has the group `folder`, a slot is named by the URL up to there. Otherwise all its matches on one
    site are one slot. Most URLs fail the quick `prefilter`, so many builds never compile the patterns.
    """

    def __init__(self, prefilter: str, *patterns: str) -> None:
        self._may_match = re.compile(prefilter).search
        self._patterns = patterns

    def find(self, names: Sequence[str]) -> dict[str, list[SlotMatch]]:
        """The matches of each slot, given the `page_name` of each page."""
        slots = defaultdict(list)
        for page, name in enumerate(names):
            for pattern in self._patterns if self._may_match(name) else ():
                for match in re.finditer(pattern, name):
                    rest = name[: match.start()] + name[match.end() :]
                    is_folder = "folder" in match.re.groupindex
                    slot = name[: match.end("folder")] if is_folder else f"{rest.split('/')[2]} {pattern}"
                    slots[slot].append(SlotMatch(page, match["value"], page_name(rest.rstrip("?&"))))
        return slots

    def remove(self, url: str, is_edition: Callable[[str], bool]) -> str:
        for pattern in self._patterns if self._may_match(url) else ():
            url = re.sub(pattern, lambda match: "" if is_edition(match["value"]) else match[0], url)
        return url


def page_name(url: str) -> str:
    """The URL without what does not tell two pages apart: `www.` and a folder's `index.html`."""
    name = url.replace("://www.", "://", 1)
    return name.removesuffix("index.html") if name.endswith("/index.html") else name
