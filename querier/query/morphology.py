"""Finds a word inside the longer ones that some languages make of it: compounds, and words with affixes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from querier.query.parser import And, Filter, Text
from querier.query.query_words import Alternative, Word
from querier.query.stopwords import stopwords_of
from querier.query.vocabulary import Vocabulary
from tse_common.text.dictionary import has_list, is_listed
from tse_common.text.stems import stem, stem_keys
from tse_common.text.words import fold, words

# Weights, relative to the word itself (1.0).
IN_COMPOUND = 0.4
WITH_PREFIX = 0.6
WITHOUT_CLITIC = 0.9
SAME_ROOT = 0.5

COMPOUNDING = ("da", "de", "et", "fi", "hu", "nl", "no", "sv")
LINKS = ("", "s", "e", "n", "en", "es", "er")  # Linking elements between two parts.
# Words that are also suffixes, so that "Ende" is no part of "folgende".
SUFFIXES = ("ant", "bar", "end", "ende", "ion", "ist", "lich", "los", "sam", "schaft", "ung", "ing", "het")
SHORTEST_PART = 3
SHORTEST_SPLIT_PART = 4  # Of a compound in the query.
# Letters from which the rest of a compound need not be a known word, with a word list and without one.
LONG_REST = 8
LONG_REST_WITHOUT_LIST = 4
MAX_COMPOUNDS = 60  # For all the words of a query, the commonest first.
_MAX_EXAMINED = 400

# By the first and last letter of a script: the articles, conjunctions and prepositions that join a word.
PREFIXES = {
    ("א", "ת"): "ה ו ב כ ל מ ש וה וב וכ ול ומ וש מה שה שב של שמ כש ומה כשה",
    ("ء", "ي"): "و ف ب ك ل ال وب ول وال بال لل",
}
ELIDING = ("ca", "fr", "it")  # As in "l'école".
AGGLUTINATING = ("tr",)  # The stemmer misses many chains of suffixes, so a word's start is taken as its root.
ROOT_LETTERS = 5


def add_joined_forms(query_words: Sequence[Word], vocabulary: Vocabulary) -> list[Word]:
    """Lets each word match in the site's compounds, and with or without what its language joins to it."""
    plain = [word for word in query_words if not (word.stopword or word.text.quoted)]
    found = []
    for word in query_words:
        if word in plain:
            compounds = _compounds(word.label, MAX_COMPOUNDS // len(plain), vocabulary)
            for alternative in (*compounds, *_affixed(word.label, vocabulary)):
                word = word.with_alternative(alternative)
        found.append(word)
    return found


def split_compound(token: str, vocabulary: Vocabulary) -> list[str]:
    """Two words of the site that make up the token, if its main language writes compounds as one word."""
    if set(vocabulary.languages[:1]) & set(COMPOUNDING) and token.isalpha():
        for cut in range(SHORTEST_SPLIT_PART, min(len(token), 40) - SHORTEST_SPLIT_PART + 1):
            if vocabulary.has(token[cut:]) and fold(token[cut:]) not in SUFFIXES:
                for first in _without_links(token[:cut]):
                    if vocabulary.has(first) and fold(first) not in stopwords_of(vocabulary.languages[0]):
                        return [first, token[cut:]]
    return []


def is_part(word: str, compound: str, language: str, on_site: Callable[[str], bool]) -> bool:
    """Whether a form of the word is in the compound, and the letters before and after it are words too."""
    is_word = partial(is_rest, language=language, on_site=on_site)
    keys, root = stem_keys(word, language), _root(word, language)
    for start in (0, *range(SHORTEST_PART, len(compound) - SHORTEST_PART + 1)):
        if not fold(compound[start:]).startswith(root) or (start and fold(word) in SUFFIXES):
            continue
        for end in range(start + SHORTEST_PART, len(compound) + (start > 0)):
            part = compound[start:end]
            is_form = fold(part) == fold(word) + "s" or not keys.isdisjoint(stem_keys(part, language))
            if is_form and all(map(is_word, filter(None, (compound[:start], compound[end:])))):
                return True
    return False


def is_rest(rest: str, language: str, on_site: Callable[[str], bool]) -> bool:
    """Whether the letters may be what a compound has before or after a part."""
    folded = fold(rest)
    if folded in stopwords_of(language) or any(each in SUFFIXES for each in _without_links(folded)):
        return False
    return len(rest) >= (LONG_REST if has_list(language) else LONG_REST_WITHOUT_LIST) or any(
        is_listed(each, language) or on_site(each) for each in _without_links(rest)
    )


def _without_links(part: str) -> list[str]:
    bare = (part.removesuffix(link) for link in LINKS if part.endswith(link))
    return [each for each in bare if len(each) >= SHORTEST_PART]


def _root(word: str, language: str) -> str:
    """The folded letters with which the word's forms begin."""
    root = fold(stem(word.lower(), language))
    return root if len(root) >= SHORTEST_PART and fold(word).startswith(root) else fold(word)


def _compounds(word: str, limit: int, vocabulary: Vocabulary) -> list[Alternative]:
    found: list[Text] = []
    for language in vocabulary.languages if word.isalpha() and len(word) >= SHORTEST_PART else ():
        if language not in COMPOUNDING:
            continue
        # On a site in several languages, the English "transport" is no compound of "port".
        is_mixed = len(vocabulary.languages) > 1 and vocabulary.is_filter("lang", language)
        for compound, _ in vocabulary.containing(_root(word, language), _MAX_EXAMINED):
            text = Text((compound,), quoted=True)
            if len(found) >= limit or not is_part(word, compound, language, vocabulary.has):
                continue
            if not is_mixed or (
                not is_listed(compound, "en") and vocabulary.count(And((text, Filter("lang", language))))
            ):
                found.append(text)
    return [Alternative(text, IN_COMPOUND, "compound") for text in found]


def _affixed(word: str, vocabulary: Vocabulary) -> Iterator[Alternative]:
    """The site's words that differ from this one only by affixes, or by what an apostrophe joins."""
    before, apostrophe, after = word.replace("’", "'").partition("'")
    for languages, bare in ((ELIDING, after), (AGGLUTINATING, before)) if apostrophe else ():
        if len(bare) > 1 and set(languages) & set(vocabulary.languages) and vocabulary.count(Text((bare,))):
            yield Alternative(Text((bare,)), WITHOUT_CLITIC, "affix")
    root = Text((words(word)[0][:ROOT_LETTERS],), prefix=True)
    has_root = root.tokens[0].isalpha() and len(root.tokens[0]) > SHORTEST_PART
    if has_root and set(vocabulary.languages[:1]) & set(AGGLUTINATING) and vocabulary.count(root):
        yield Alternative(root, SAME_ROOT, "root")
    folded = fold(word)
    for (first, last), listed in PREFIXES.items():
        if first <= folded[0] <= last:
            prefixes = ["", *listed.split()]
            bases = [folded.removeprefix(prefix) for prefix in prefixes if folded.startswith(prefix)]
            for base in (base for base in bases if base == folded or len(base) >= SHORTEST_PART):
                for prefix in prefixes:
                    if prefix + base != folded and vocabulary.has(prefix + base):
                        yield Alternative(Text((prefix + base,), quoted=True), WITH_PREFIX, "prefix")
