"""What a stemmer does to a word, as rules that the browser applies to a word that the site lacks.

The site's own words need none: the bundle lists their forms. The rules are found by trial. Each affix that
Snowball knows is put on made-up words, and the stemmer shows what becomes of it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from string import ascii_lowercase
from typing import NamedTuple

import Stemmer
from babel.core import Locale, get_global

from tse_common.text.words import fold

_VOWELS = "aeuüаеαε"  # A word made with each, since an ending may have to agree with it.
_SYLLABLES = 4  # Enough for every rule that asks for a long stem.
_SHORT_ENDING = 3  # Letters. Only such an ending is tried after every letter.
_COMMON_LETTERS = 8  # A longer one is tried after so many.
_ANY_LETTER = 5  # A rule that holds after so many letters is taken to hold after all.


class Ending(NamedTuple):
    letters: str
    replacement: str
    after: str  # The letters that may come before it. Empty: any.
    least: int  # How many letters must come before it.


class Affixes(NamedTuple):
    """In folded letters."""

    prefixes: list[str]
    endings: list[Ending]


def affix_rules(language: str) -> Affixes:
    stem = Stemmer.Stemmer(language, 0).stemWord
    affixes = _known_affixes(language)
    if not affixes:
        return Affixes([], [])
    letters = [letter for letter, _ in Counter("".join(affixes)).most_common()]
    consonant = next(each for each in letters if each.isalpha() and fold(each) not in f"{_VOWELS}ioиоιο")
    if consonant.isascii():  # Serbian's stemmer also reads Cyrillic, and writes it all anew.
        letters = list(dict.fromkeys([*filter(lambda each: fold(each).isascii(), letters), *ascii_lowercase]))
    vowels = [letter for letter in letters if letter in _VOWELS] or letters[1:2]
    trunks = [(consonant + vowel) * _SYLLABLES for vowel in vowels]
    trunks += [trunks[0][:2], trunks[0] + consonant]  # A short word has rules of its own: hoping, hope.
    prefixes = {fold(each) for each in affixes if stem(each + trunks[-1]) == stem(trunks[-1])}
    return Affixes(sorted(prefixes), _endings(stem, trunks, letters, sorted({*affixes, *letters})))


def _endings(
    stem: Callable[[str], str], trunks: Sequence[str], letters: Sequence[str], affixes: Sequence[str]
) -> list[Ending]:
    after: dict[tuple[str, str], set[str]] = defaultdict(set)
    least: dict[tuple[str, str], int] = {}
    for trunk, word in _trials(trunks, letters, affixes):
        stemmed = stem(word)
        # A change that reaches into the trunk is an accident of its letters.
        if stemmed == word or not stemmed.startswith(trunk):
            continue
        kept = next(end for end in range(len(stemmed), 0, -1) if word.startswith(stemmed[:end]))
        rule = fold(word[kept:]), fold(stemmed[kept:])
        if rule[0] != rule[1] and word[kept - 1] not in after[rule]:
            after[rule].add(word[kept - 1])
            shortest = next(n for n in range(1, kept + 1) if stem(word[kept - n :]) == stemmed[kept - n :])
            least[rule] = min(shortest, least.get(rule, shortest))
    general = {rule for rule in least if len(after[rule]) >= _ANY_LETTER}
    return [
        Ending(*rule, "" if rule in general else fold("".join(sorted(after[rule]))), least[rule])
        for rule in sorted(least)
    ]


def _trials(
    trunks: Sequence[str], letters: Sequence[str], affixes: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Words to stem, each with the trunk that it starts with."""
    for affix in affixes:
        is_short = len(affix) <= _SHORT_ENDING
        for letter in letters if is_short else letters[:_COMMON_LETTERS]:
            yield from ((trunk, trunk + letter + affix) for trunk in trunks)
            if is_short:
                yield trunks[0], trunks[0] + 2 * letter + affix  # As in "running".


def _known_affixes(language: str) -> list[str]:
    """The strings in the tables of Snowball's stemmer. Some are no affixes, and then make no rule."""
    name = (
        Locale("en").languages.get(get_global("language_aliases").get(language, language), language).lower()
    )
    if name not in Stemmer.algorithms():
        return []
    stemmer = getattr(import_module(f"snowballstemmer.{name}_stemmer"), f"{name.title()}Stemmer")
    tables = [table for table in vars(stemmer).values() if isinstance(table, list)]
    return sorted({entry.s for table in tables for entry in table if entry.s and entry.s == entry.s.lower()})
