"""The versions that URLs show, `/v2/faq`, `v2.example.org` or `faq?version=2`, and which one is current."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from indexer.corpus.editions.translations import Translations
from indexer.corpus.editions.url_slots import SlotMatch, SlotPatterns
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


def find_versions(
    pages: PageTable, translations: Translations, canonicals: Mapping[int, int]
) -> tuple[list[str], list[str], Array]:
    """For each page, its URL less its language and version, its version or "", and that version's rank.

    The current version has rank 0. `canonicals` gives, for a page, the page that it names as canonical.
    """
    names, languages, _ = translations
    shared_names, labels, ranks = names.copy(), [""] * pages.size, np.zeros(pages.size, np.uint16)
    slots = _SLOTS.find(names)
    by_name = {pair: page for page, pair in enumerate(zip(names, languages, strict=True))} if slots else {}
    # A longer slot goes first, so that the pages of a project are not taken for unmarked ones of its site.
    for slot, matches in sorted(slots.items(), key=lambda pair: (-len(pair[0]), pair[0])):
        free = [each for each in matches if not labels[each.page]]
        unmarked = {by_name.get((each.rest, languages[each.page]), -1) for each in free} - {-1}
        free += [SlotMatch(page, "", names[page]) for page in sorted(unmarked) if not labels[page]]
        values = _versions_among(slot, free, pages, languages)
        members = [each for each in free if each.value in values]
        if "" in values and slot.endswith("/"):  # The folder's other pages are in the unmarked version too.
            inside = {page for page, name in enumerate(names) if name.startswith(slot)}
            others = inside - {each.page for each in members}
            members += [SlotMatch(page, "", names[page]) for page in sorted(others) if not labels[page]]
        order = _best_first(members, canonicals)
        for page, value, rest in members:
            shared_names[page] = rest if "" in values else f"{rest} {slot}"
            labels[page] = value or UNMARKED
            ranks[page] = order.index(value)
    return shared_names, labels, ranks


def without_version(url: str) -> str:
    """The URL less all that may be a version, but for plain numbers, which more often count things."""
    return _SLOTS.remove(url, lambda value: not value.isdigit())


def _versions_among(
    slot: str, matches: Sequence[SlotMatch], pages: PageTable, languages: Sequence[str]
) -> set[str]:
    """The values of a slot that are versions, because they have similar pages at the same paths."""
    ordered = sorted(matches, key=lambda each: (each.rest, languages[each.page], age_of(each.value)))
    pairs = [  # Successive versions of one page.
        (left, right)
        for left, right in pairwise(ordered)
        if left.rest == right.rest
        and languages[left.page] == languages[right.page]
        and left.value != right.value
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
    paths = defaultdict(set)
    for pair, has_title, has_text in zip(pairs, same_title.tolist(), alike.tolist(), strict=True):
        needs_both = counts_things or not any(map(_looks_like_version, (pair[0].value, pair[1].value)))
        agrees = (has_title and has_text) if needs_both else (has_title or has_text)
        for _, value, rest in pair:
            compared[value] += 1
            agreeing[value] += agrees
            # Folders with only an index page each are release notes, or pages of a list.
            if agrees and rest != slot:
                paths[value].add(rest)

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


def _best_first(members: Sequence[SlotMatch], canonicals: Mapping[int, int]) -> list[str]:
    """The versions in order of rank. The one that the others' canonical links name is current."""
    values = {each.page: each.value for each in members}
    named = ((own, values.get(canonicals.get(page, page), own)) for page, own in values.items())
    votes = Counter(other for own, other in named if other != own)
    current = max(votes, key=votes.__getitem__, default=None)
    return sorted(set(values.values()), key=lambda value: (value != current, age_of(value), value))


@lru_cache(2**10)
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
