"""Which words are forms of one another. The index holds whole words, and a table of their stems' keys."""

import re
from functools import cache, lru_cache

import Stemmer

from tse_common.arrays import key_of
from tse_common.text.parts import runs, with_parts
from tse_common.text.symbols import is_symbol
from tse_common.text.words import ACCENTED, MAX_TERM_LENGTH, fold, is_unspaced

DEFAULT_LANGUAGE = "en"

# What joins two words of a token. Between digits it says something: 3.11 is not 311.
_JOINER = re.compile(
    r"[-_.'] (?: (?<=[^\W\d_].) (?=[^\W_]) | (?<=\d.) (?=[^\W\d_]) | (?<=\d{3}-) (?=\d{3}) )", re.VERBOSE
)
_SHORTEST_CODE = 6  # Digits: 555123 may be written 555-123.
_ARABIC = re.compile("[\u0621-\u064a]+")
# The article, with a conjunction or preposition before it, and the commonest endings. These are folded.
ARABIC_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)(?=..)")
ARABIC_ENDING = re.compile("(?<=...)(?:ها|ان|ات|ون|ين|يه|ه|ي)$")


@cache
def stemming_language(tag: str) -> str:
    """The stemmer for a page's language tag: English if it names no language that has one."""
    language = tag.strip().lower().replace("_", "-").partition(",")[0].partition("-")[0]
    language = {"nb": "no", "nn": "no"}.get(language, language)
    try:
        _stemmer(language)
    except (KeyError, UnicodeError):
        return DEFAULT_LANGUAGE
    return language


def stemmable_form(spelling: str) -> str:
    """An unfolded term of the index as `term_keys` needs it, or "" if it can have no other form.

    Letter case is kept only where it marks the parts of a name.
    """
    if len(spelling) > MAX_TERM_LENGTH or spelling[:1] == ACCENTED:
        return ""
    if spelling.islower() and spelling.isascii():  # As most are.
        return spelling
    if spelling.isdigit():
        return spelling if len(spelling) >= _SHORTEST_CODE else ""
    if not (spelling.isascii() and spelling[0].isalpha()) and (is_unspaced(spelling) or is_symbol(spelling)):
        return ""
    has_runs = not spelling[1:].islower() and "." not in spelling and len(with_parts(spelling)) > 2
    return spelling if has_runs else spelling.lower()


def term_keys(spelling: str, language: str) -> set[int]:
    """The keys under which a term of the index is found: its stem's, and those of each run of its parts.

    So `TimeoutError` finds `ReadTimeoutError` as it would another form, and adds nothing to the vocabulary.
    """
    keys = stem_keys(spelling, language)
    for run in runs(spelling):
        keys |= stem_keys(run, language)
    return keys


def stem(word: str, language: str) -> str:
    """Of a word in lower case."""
    return str(_stemmer(language).stemWord(word) or word)


def stem_keys(spelling: str, language: str) -> set[int]:
    """Two words that share a key are forms of one word.

    A stemmer needs the accents, and people type without them, so a word is stemmed both ways. It is also
    stemmed without its hyphens, apostrophes, underscores and dots, which makes `wifi` a form of `Wi-Fi`.
    """
    if spelling.isascii() and len(spelling) <= MAX_TERM_LENGTH and "'" not in spelling:  # As most are.
        word = spelling.lower()
        return {_plain_key(word if word.isalnum() else _JOINER.sub("", word), language)}
    spellings = {spelling.lower().replace("’", "'"), fold(spelling)}
    if not spelling.isalnum():
        joined = {_JOINER.sub("", each) for each in spellings}
        # Only a stem with an apostrophe differs from the joined one: "James's" is a form of "James".
        spellings = joined | {each for each in spellings if "'" in each}
    stems = {fold(stem(word, language)) for word in spellings}
    if not spelling.isascii() and _ARABIC.fullmatch(folded := fold(spelling)):
        stems.add(_arabic_stem(folded))
    return {key_of(f"{language} {stem}") for stem in stems}


@lru_cache(2**14)
def _plain_key(word: str, language: str) -> int:
    """The key of a word in lower-case ASCII. Names share most of their runs, so it is worth remembering."""
    return key_of(f"{language} {fold(stem(word, language))}")


def _arabic_stem(word: str) -> str:
    """The word without its article and ending, whatever language its page claims.

    Snowball's stem is not enough, as it differs with the article: it takes the ف of فهرس for a prefix.
    """
    return ARABIC_ENDING.sub("", ARABIC_ARTICLE.sub("", word))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
