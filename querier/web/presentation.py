"""The artists of an index, arranged by their first letter."""

import string
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from tse_common.text.words import fold

LETTERS = (*string.ascii_uppercase, "#")


class Artist(NamedTuple):
    name: str
    tracks: int


def by_initial(artists: Mapping[str, int]) -> dict[str, list[Artist]]:
    """The artists under each letter that has any. Émile is under E, and in one row with EMILE."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for name, tracks in artists.items():
        spellings[" ".join(fold(name).split())][name] = tracks
    groups: dict[str, list[Artist]] = {letter: [] for letter in LETTERS}
    for key, names in sorted(spellings.items()):
        [(commonest, _)] = names.most_common(1)
        groups.get(key[:1].upper(), groups["#"]).append(Artist(commonest, names.total()))
    return {letter: group for letter, group in groups.items() if group}
