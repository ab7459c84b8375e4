"""Finds the misspelt words of a query, and the site's words that were meant.

Each close word of the site gets log odds that it was meant, as a weighted sum of features. A word is
replaced only where those odds are better than even. A real word, or a code with digits, never is.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

from querier.query.alternatives import Synonyms
from querier.query.parser import And, Text
from querier.query.query_words import Alternative, Word
from querier.query.vocabulary import SiteWord, Vocabulary
from tse_common.text.dictionary import has_list, is_listed
from tse_common.text.words import fold, is_unspaced, split, words

TYPO_WEIGHTS = {
    "base": -6.5,
    "letters": 2.0,  # Of the typed word, up to MAX_LETTERS. A short word is an edit away from many.
    "edits": -4.25,
    "sound edits": -1.0,
    "foreign letters": -2.5,  # Those typed that the candidate does not have.
    "extra letters": -1.25,
    "first letter": -3.5,  # It differs, and not by a swap.
    "anagram": 1.75,
    "next key": 1.5,  # The one mistake is a neighbouring key.
    "log documents": 0.5,
    "listed": 2.25,  # The candidate is a real word.
    "no list": -2.0,  # The site's language has no full word list, so what was typed may be real.
}
PARTIAL_LISTS = ("ar", "fa", "ru")  # These lack most inflected forms.
MAX_LETTERS = 12
SHORTEST_SLIP = 6  # Letters. In a shorter word, neither "next key" nor PHONETIC_EDITS applies.
KEY_ROWS = "qwertyuiop asdfghjkl zxcvbnm"
PHONETIC_EDITS = 1.2  # The most edits that a spelling with the same sound counts as.
REPLACED_ABOVE = 0.0
SUGGESTED_ABOVE = -5.0
# What a candidate gains where a page has it with the query's other words, and where a title does.
PAGE_SUPPORT = 2.0
TITLE_SUPPORT = 5.0
SUPPORT_IN_ODDS = 0.4  # Support counts in full in the choice among candidates, and this share in the odds.

SHORTEST_CORRECTED = 3
LENGTHS_FOR_MORE_EDITS = (5, 9)  # From each of these lengths, a word may have one more edit.
MAX_CORRECTED = 4  # Words in one query.
MAX_CANDIDATES = 5  # For each of them, to try beside the query's other words.
SHORTEST_LISTED_PREFIX = 5  # A shorter real word begins unrelated ones, as "cat" does "catalog".
RARE_PREFIX = 10  # A correction wins over a prefix if it is on this many times more pages.

# A word that the site has once may be the site's own typo, if it is this long and a close word is common.
SHORTEST_SITE_TYPO = 5
COMMON = 3  # Occurrences.
FEW_WORDS = 3  # Content words. A longer query that some page has in full is trusted.
AS_TYPED = 0.9  # The weight of the site's own typo, beside its correction.

_SOUNDS = str.maketrans("ckqzyeiou", "kkksaaaaa")
_REPEATED = re.compile(r"(.)\1+")


class _Candidate(NamedTuple):
    word: str
    odds: float


def correct_spelling(
    query_words: Sequence[Word], typing: bool, ends_in_word: bool, vocabulary: Vocabulary, synonyms: Synonyms
) -> list[Word]:
    """Replaces likely typos, and reads a last word that only begins a word as a prefix.

    Leaves alone what is in quotes or ends in `*`, and what the site has in another way or as a synonym.
    """
    last = len(query_words) - 1 if ends_in_word else -1
    checked = {
        number: replace(word.text, field="")
        for number, word in enumerate(query_words)
        if not (word.stopword or word.text.quoted or word.alternatives or word.label in synonyms)
        and (not word.text.prefix or (typing and number == last))
        and not any(map(str.isdigit, word.label))
    }
    context = [word.text for word in query_words if not word.stopword]
    suspects = [text for text in checked.values() if _may_be_misspelt(text, context, vocabulary)]
    found = _corrections(suspects, context, REPLACED_ABOVE, vocabulary, synonyms)
    result = list(query_words)
    for number, text in checked.items():
        word, meant = query_words[number], found.get(query_words[number].label, "")
        if number == last and not typing and _only_begins_word(text, meant, vocabulary, synonyms):
            result[number] = replace(word, text=replace(word.text, prefix=True), typed=word.text)
        elif meant:
            result[number] = replace(word, text=replace(word.text, tokens=(meant,)), typed=word.text)
            if vocabulary.has(word.label):
                result[number] = result[number].with_alternative(Alternative(text, AS_TYPED, "as typed"))
    return result


def suggestions(query_words: Sequence[Word], vocabulary: Vocabulary) -> dict[str, str]:
    """A close word of the site for each token that no page has, in phrases too."""
    finished = [word for word in query_words if not word.text.prefix and not word.alternatives]
    context = [Text((token,)) for word in finished for token in word.text.tokens]
    unknown = [text for text in context if _is_correctable(text) and not vocabulary.count(text)]
    return _corrections(unknown, context, SUGGESTED_ABOVE, vocabulary, Synonyms((), ()))


def respell(line: str, corrected: Mapping[str, str]) -> str:
    return "".join(corrected.get(piece, piece) for piece in split(line))


def _is_correctable(text: Text) -> bool:
    token = text.tokens[0]
    return len(token) >= SHORTEST_CORRECTED and any(map(str.isalpha, token)) and not is_unspaced(token)


def _is_real(word: str, vocabulary: Vocabulary) -> bool:
    """English counts on every site, as most borrow its terms."""
    return any(is_listed(word, language) for language in [*vocabulary.languages, "en"])


def has_full_list(languages: Sequence[str]) -> bool:
    return all(has_list(main) and main not in PARTIAL_LISTS for main in languages[:1])


def _may_be_misspelt(text: Text, context: Sequence[Text], vocabulary: Vocabulary) -> bool:
    """Whether it is in no word list, and the site lacks it or has it only as a likely typo of its own."""
    token = text.tokens[0]
    if not _is_correctable(text):
        return False
    documents = vocabulary.count(text)
    if not documents:
        is_unknown = True
    elif text.prefix or len(token) < SHORTEST_SITE_TYPO or not token.isalpha():
        is_unknown = False
    elif vocabulary.has(token):
        is_unknown = (documents == 1 and vocabulary.prominence(text) <= 1) and (
            len(context) <= FEW_WORDS or not vocabulary.count(And(tuple(context)))
        )
    else:
        # The stemmer takes "explicitely" for a form. Only the English list has all of a word's true forms.
        is_unknown = list(vocabulary.languages) == ["en"] and not vocabulary.has(token.removesuffix("s"))
    return is_unknown and not _is_real(token, vocabulary)


def _only_begins_word(text: Text, correction: str, vocabulary: Vocabulary, synonyms: Synonyms) -> bool:
    """Whether to read the word as a prefix. One that lacks just its last letter is a typo."""
    token = text.tokens[0]
    if not _is_correctable(text) or vocabulary.count(text) or fold(correction)[:-1] == fold(token):
        return False
    if len(token) < SHORTEST_LISTED_PREFIX and _is_real(token, vocabulary):
        return False
    begun = vocabulary.count(replace(text, prefix=True)) or len(synonyms.starting_with(token, vocabulary))
    return RARE_PREFIX * begun > (vocabulary.count(Text((correction,))) if correction else 0)


def _corrections(
    suspects: Sequence[Text],
    context: Sequence[Text],
    least: float,
    vocabulary: Vocabulary,
    synonyms: Synonyms,
) -> dict[str, str]:
    """By token: the candidate that best fits the `context`, of those whose odds are above `least`."""
    candidates = {
        text: _candidates(text, vocabulary, synonyms)
        for text in list(dict.fromkeys(suspects))[:MAX_CORRECTED]
    }
    trusted = [text for text in context if not candidates.get(text)]
    likeliest = {text: Text((each[0].word,)) for text, each in candidates.items() if each}
    found = {}
    for text, own in candidates.items():
        token = text.tokens[0]
        # If every word is suspect, the corrections must occur together.
        others = trusted or [meant for typed, meant in likeliest.items() if typed != text]
        scores = {}
        for word, odds in own:
            support = _support(word, others, vocabulary)
            # A word that the site has is replaced only by one that a page has with the other words.
            is_possible = support or not vocabulary.has(token)
            if is_possible and odds + SUPPORT_IN_ODDS * support * bool(others) > least:
                scores[word] = odds + support
        if scores:
            found[token] = _in_case_of(token, max(scores, key=scores.__getitem__))
        elif mended := _mended_identifier(token, least, vocabulary, synonyms):
            found[token] = mended
    return found


def _candidates(text: Text, vocabulary: Vocabulary, synonyms: Synonyms) -> list[_Candidate]:
    """The likeliest corrections by spelling and frequency alone, the likeliest first."""
    typed = fold(text.tokens[0])
    on_site = vocabulary.count(text) > 0
    is_site_word = on_site and vocabulary.has(typed)
    edits = 1
    if not on_site and has_full_list(vocabulary.languages):
        edits += sum(len(typed) >= length for length in LENGTHS_FOR_MORE_EDITS)
    similar = vocabulary.similar(typed, edits, text.prefix)
    if text.prefix and not similar:  # Only a whole word is found with a wrong first letter.
        similar = vocabulary.similar(typed, edits, unfinished=False)
    found = [
        _Candidate(word.spelling, _odds(typed, word, text.prefix, vocabulary))
        for word in [*similar, *synonyms.similar(typed, edits, text.prefix, vocabulary)]
        if not any(map(str.isdigit, word.spelling)) or any(map(str.isdigit, typed))
        if not is_site_word or vocabulary.prominence(Text((word.spelling,))) >= COMMON
    ]
    return sorted(found, key=lambda candidate: -candidate.odds)[:MAX_CANDIDATES]


def _odds(typed: str, word: SiteWord, unfinished: bool, vocabulary: Vocabulary) -> float:
    """The log odds that the site's word, or the start of it if `typed` is unfinished, was meant."""
    meant = fold(word.spelling)
    starts = {meant, *(meant[: len(typed) + more] for more in (-1, 0, 1) if unfinished)}
    prior = {
        "base": 1,
        "log documents": log(word.documents),
        "listed": _is_real(word.spelling, vocabulary),
        "no list": not has_full_list(vocabulary.languages),
    }
    return max(
        sum(TYPO_WEIGHTS[name] * value for name, value in (prior | _differences(typed, start)).items())
        for start in starts
    )


def _differences(typed: str, meant: str) -> dict[str, float]:
    from rapidfuzz.distance import OSA  # Few queries have a typo, so the others do not wait for it.

    edits = OSA.distance(typed, meant)
    wrong = [a + b for a, b in zip(typed, meant, strict=False) if a != b]
    is_long = len(typed) >= SHORTEST_SLIP
    is_slip = is_long and len(typed) == len(meant) and len(wrong) == 1
    sound_edits = min(OSA.distance(_sound(typed), _sound(meant)), 2)
    return {
        "letters": min(len(typed), MAX_LETTERS),
        "edits": min(edits, PHONETIC_EDITS) if is_long and not sound_edits else edits,
        "sound edits": sound_edits,
        "foreign letters": len(set(typed) - set(meant)),
        "extra letters": max(
            min(len(typed) - len(meant), len(_undoubled(typed)) - len(_undoubled(meant))), 0
        ),
        "first letter": typed[0] != meant[0] and typed[:2] != meant[1::-1],
        "anagram": sorted(typed) == sorted(meant),
        "next key": is_slip and (wrong[0] in KEY_ROWS or wrong[0][::-1] in KEY_ROWS),
    }


def _sound(word: str) -> str:
    """A rough spelling by sound: alike consonants are one, all vowels are one, and a final "e" is silent."""
    return _undoubled(word.removesuffix("e").replace("ph", "f").translate(_SOUNDS))


def _undoubled(word: str) -> str:
    return _REPEATED.sub(r"\1", word)


def _support(word: str, others: Sequence[Text], vocabulary: Vocabulary) -> float:
    """The gain in log odds if a page, or a title, has the candidate with the query's other words."""
    together = [Text((word,), quoted=True), *others]
    if not vocabulary.count(And(tuple(together))):
        return 0
    in_title = And(tuple(replace(text, field="title") for text in together))
    return TITLE_SUPPORT if vocabulary.count(in_title) else PAGE_SUPPORT


def _mended_identifier(token: str, least: float, vocabulary: Vocabulary, synonyms: Synonyms) -> str | None:
    """Corrects an identifier word by word, since the site may have it only inside a longer one."""
    mended = token
    for word in words(token)[:MAX_CORRECTED]:
        text = Text((word,))
        if word != token and word.isalpha() and _is_correctable(text) and not vocabulary.has(word):
            for meant, odds in _candidates(text, vocabulary, synonyms)[:1]:
                if odds + SUPPORT_IN_ODDS * TITLE_SUPPORT > least and not _is_real(word, vocabulary):
                    mended = mended.replace(word, meant)
    return mended if mended != token and vocabulary.count(Text((mended,))) else None


def _in_case_of(typed: str, word: str) -> str:
    if typed.isupper():
        return word.upper()
    return word[0].upper() + word[1:] if typed[0].isupper() else word
