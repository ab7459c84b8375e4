"""Robots directives, from meta tags and X-Robots-Tag headers."""

import re
from collections.abc import Iterable

AGENT = "tse"
# The value of "max-image-preview: none" is no rule.
_LIMIT_RULE = re.compile(r"max-[\w-]++\s*+:\s*+[\w-]*")
# A word, and the colon after it if it names a robot. A colon before a number, as in a time, names none.
_WORD = re.compile(r"(?<![\w-])(?!unavailable[_-]after)([\w-]++)(?:/[\d.]++)?\s*+(:(?!\s*-?[0-9]))?")


def forbids(directive: str, lines: Iterable[str]) -> bool:
    """Whether the lines have "noindex" or "nofollow" for us. "otherbot: noindex" is for another robot."""
    for line in lines:
        agent = AGENT
        for word, colon in _WORD.findall(_LIMIT_RULE.sub("", line.lower())):
            if colon:
                agent = word
            elif agent in (AGENT, "robots", "all") and word in (directive, "none"):
                return True
    return False
