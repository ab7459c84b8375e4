"""The versions that URLs show, `/v2/faq`, `v2.example.org` or `faq?version=2`, and which one is current."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from indexer.corpus.editions.translations import Translations
from indexer.corpus.editions.url_slots import SlotMatch, SlotPatterns, twins
from indexer.corpus.sketch import word_overlap
from indexer.corpus.summary import PageTable
from tse_common.arrays import Array

UNMARKED = "current"  # The version of `/faq`, where the site also has `/v1/faq`.
ALIKE = 0.6  # The least overlap in words of two versions of a page.

_RELEASED = ("stable", "current", "release", "latest", "lts")  # The one to prefer comes first.
_UNRELEASED = (
    "next", "beta", "preview", "dev", "devel", "develop", "development", "main", "master", "trunk",
    "nightly", "edge", "unstable", "snapshot",
)  # fmt: skip
_RETIRED = ("old", "legacy", "previous", "oldstable")
_NAME = "|".join(_RELEASED + _UNRELEASED + _RETIRED)
_STAGE = r"(?:[-.]?(?:alpha|beta|rc|pre|dev|preview|snapshot|a|b|m)[-.]?\d*)?"
_FINAL = r"[-.](?:release|final|ga)"
_DOTTED = rf"(?:\d+(?:\.(?:\d+|x))+|\d\d?(?:_\d+)+)(?:{_FINAL}|{_STAGE})"
_PREFIXED = rf"v\d{{1,4}}(?:[._-](?:\d+|x))*{_STAGE}"
_ANY = rf"(?P<value>{_NAME}|{_PREFIXED}|{_DOTTED}|[1-9]\d?)"
_SLOTS = SlotPatterns(
    rf"(?i)[/=_@-](?:v\d|version|\d[\w.-]*(?:[/&]|$)(?<!\.html)|(?:{_NAME})\b)",  # The prefilter.
    rf"(?i)(?P<folder>(?<=[^/]/))(?:version[-_]?)?{_ANY}/",
    rf"(?i)(?P<folder>(?<=[a-z])(?<!/version))[-_@](?P<value>{_PREFIXED}|{_DOTTED})(?=/)",
    rf"(?i)(?<=://)(?P<value>{_NAME}|{_PREFIXED})[.-](?=[^/]+\.)",
    rf"(?i)-(?P<value>{_PREFIXED})(?=\.[^/]+\.[^/]+/)",
    rf"(?i)(?<=[?&])(?:v|ver|version|release)={_ANY}(?:&|$)",
    rf"(?i)(?<=[?&])view=[a-z-]+-(?P<value>{_DOTTED})(?:&|$)",
)
# Folders whose numbers count something else: pages, parts, records or days.
_COUNTS = re.compile(
    r"""/(?: (?: p | page | chapter | ch | section | part | lesson | step | unit | day | week | vol | volume
               | issue | item | id | post | product | user | season | episode | release | changelog | news
               | blog | archive | download | tag ) s? | (?:19|20)\d\d (?:/\d\d?)? ) /?$""",
    re.VERBOSE | re.IGNORECASE,
)
# Under any other folder, plain numbers that start at 1 count things too, as in `/floor/1/`.
_HOLDS_VERSIONS = re.compile(
    r"(?://[^/]+|/(?:v|versions?|docs?|documentation|api|manual|guide|help|reference))/$", re.IGNORECASE
)
_NUMBERED = re.compile(r"v?((?:[._-]?(?:\d+|x))+)(.*)", re.IGNORECASE)


class Versions(NamedTuple):
    """Each has an item for each page."""

    names: list[str]  # The URL less its language and version, which all editions of the page share.
    labels: list[str]  # The version, or "".
    ranks: Array  # 0 for the current version or none, 1 for the next best, and so on.


def find_versions(pages: PageTable, translations: Translations, canonicals: Mapping[int, int]) -> Versions:
    """`canonicals` gives, for a page, the page that it names as canonical."""
    names = translations.names
    found = Versions(names.copy(), [""] * pages.size, np.zeros(pages.size, np.uint16))
    slots = _SLOTS.find(names)
    editions = list(zip(names, translations.url_languages, strict=True)) if slots else []
    by_edition = {edition: page for page, edition in enumerate(editions)}
    # A longer slot goes first, so that the pages of a project are not taken for unmarked ones of its site.
    for slot, matches in sorted(slots.items(), key=lambda pair: (-len(pair[0]), pair[0])):
        free = [each for each in matches if not found.labels[each.page]]
        unmarked = {by_edition.get((each.rest, editions[each.page][1]), -1) for each in free} - {-1}
        free += [SlotMatch(page, "", names[page]) for page in sorted(unmarked) if not found.labels[page]]
        values = _versions_among(slot, free, pages, translations.url_languages)
        if not values:
            continue
        members = [each for each in free if each.value in values]
        if "" in values and slot.endswith("/"):  # The folder's other pages are in the unmarked version too.
            inside = {page for page, name in enumerate(names) if name.startswith(slot)}
            others = inside - {each.page for each in members}
            members += [SlotMatch(page, "", names[page]) for page in sorted(others) if not found.labels[page]]
        order = _best_first(members, canonicals)
        for page, value, rest in members:
            found.names[page] = rest if "" in values else f"{rest} {slot}"
            found.labels[page] = value or UNMARKED
            found.ranks[page] = order[value]
    return found


def without_version(url: str) -> str:
    """The URL less all that may be a version, but for plain numbers, which more often count things."""
    return _SLOTS.remove(url, lambda value: not value.isdigit())


def _versions_among(
    slot: str, matches: Sequence[SlotMatch], pages: PageTable, languages: Sequence[str]
) -> set[str]:
    """The values of a slot that are versions, because they have similar pages at the same paths."""
    groups = (
        sorted(own, key=lambda each: (languages[each.page], age_of(each.value))) for own in twins(matches)
    )
    pairs = [
        (left, right)
        for group in groups
        for left, right in pairwise(group)
        if left.value != right.value and languages[left.page] == languages[right.page]
    ]
    if not pairs:
        return set()
    lefts, rights = (pages.sketches[[each.page for each in side]] for side in zip(*pairs, strict=True))
    same_title = lefts["title"] == rights["title"]
    alike = word_overlap(lefts, rights) >= ALIKE
    is_numbered_from_one = slot.endswith("/") and any(each.value == "1" for each in matches)
    counts_things = _COUNTS.search(slot) or (is_numbered_from_one and not _HOLDS_VERSIONS.search(slot))

    compared: Counter[str] = Counter()
    agreeing: Counter[str] = Counter()
    paths: dict[str, set[str]] = {}
    for pair, has_title, has_text in zip(pairs, same_title.tolist(), alike.tolist(), strict=True):
        needs_both = counts_things or not any(map(_looks_like_version, (pair[0].value, pair[1].value)))
        agrees = (has_title and has_text) if needs_both else (has_title or has_text)
        for _, value, rest in pair:
            compared[value] += 1
            agreeing[value] += agrees
            # Folders with only an index page each are release notes, or pages of a list.
            if agrees and rest != slot:
                paths.setdefault(value, set()).add(rest)

    def paths_needed(value: str) -> float:
        if counts_things:
            return math.inf if value.isdigit() else 3
        return 2 if value.isdigit() and slot.endswith("/") else 1

    proven = {
        value
        for value, own in paths.items()
        if len(own) >= paths_needed(value) and 2 * agreeing[value] >= compared[value]
    }
    if len(proven) < 2:
        return set()
    # A version may share no page with the others. Beside them, a number needs no proof, but a word does.
    has_integers = any(map(str.isdigit, proven))
    numbers = {each.value for each in matches if _NUMBERED.fullmatch(each.value)}
    return proven | {value for value in numbers if has_integers or not value.isdigit() or value in paths}


def _looks_like_version(value: str) -> bool:
    return bool(value) and not value.isdigit() and value.lower() not in _UNRELEASED + _RETIRED


def _best_first(members: Sequence[SlotMatch], canonicals: Mapping[int, int]) -> dict[str, int]:
    """The rank of each version. The one that the others' canonical links name is current."""
    values = {each.page: each.value for each in members}
    named = Counter(
        values[canonicals[page]]
        for page, own in values.items()
        if values.get(canonicals.get(page, -1), own) != own
    )
    canonical = named.most_common(1)[0][0] if named else None
    ordered = sorted(set(values.values()), key=lambda value: (value != canonical, age_of(value), value))
    return {value: rank for rank, value in enumerate(ordered)}


def age_of(value: str) -> tuple[float, ...]:
    """A key that sorts the stable version first, then releases from the newest, then the unreleased."""
    value = value.lower() or UNMARKED
    if value in _RELEASED:
        return 0, _RELEASED.index(value)
    numbered = _NUMBERED.fullmatch(value)
    if not numbered:
        return (4,) if value in _RETIRED else (3,)
    # `3` and `3.x` mean the newest 3.y, so they come before 3.12.
    numbers = [-int(number) for number in re.findall(r"\d+", numbered[1])]
    is_released = not numbered[2] or re.fullmatch(_FINAL, numbered[2])
    return 1 if is_released else 2, *numbers
