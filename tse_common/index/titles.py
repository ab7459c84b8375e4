"""Splits a page's title into its own name and its site's."""

import re

# A dash or the like between spaces, a bar, a colon, or the space before a bracket.
TITLE_SEPARATOR = re.compile(r"\s+(?:[-–—|·•»«›‹/~]|::|--|>)\s+|[|｜]|:\s+|\s+(?=[\[(])")
_SECTION_NUMBER = re.compile(r"^(\w+ )?([A-Z]|[IVX]+|\d+)(\.\d+)*\. ")


def title_parts(title: str) -> list[str]:
    """A title split at its separators. A colon or a slash is taken as a part of the page's own name."""
    cuts = [
        cut for cut in TITLE_SEPARATOR.finditer(title) if cut.start() and cut[0].strip() not in (":", "/")
    ]
    starts = [0, *(cut.end() for cut in cuts)]
    ends = [*(cut.start() for cut in cuts), len(title)]
    return [title[start:end] for start, end in zip(starts, ends, strict=True)]


def short_title(title: str) -> str:
    """A title without its section number and what follows it: "2.1. Tides | Sea Guide" gives "Tides"."""
    return title_parts(_SECTION_NUMBER.sub("", title))[0]
