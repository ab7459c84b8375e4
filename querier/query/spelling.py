"""Finds the misspelt words of a query, and the site's words that were meant."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

from querier.query.alternatives import Synonyms
from querier.query.parser import And, Text
from querier.query.query_words import Alternative, Word
from querier.query.vocabulary import SiteWord, Vocabulary
from tse_common.text.words import fold, is_unspaced, split, words

AS_TYPED = 0.9  # The weight of the site's own misspelling, beside its correction.
SHORTEST_CORRECTED = 3
MOST_CORRECTED = 4  # Words in one query.
_CANDIDATES = 5  # For each of them, to try beside the query's other words.

# A word that the site has once may be the site's own typo, if it is this long and a close word is common.
_SHORTEST_DOUBTED = 5
_COMMON = 3  # Occurrences.

# A candidate's score is the log of its documents, less its weighted `_typing_cost`, plus its `_support`.
_COST_WEIGHT = 5.0
_ON_ONE_PAGE = 2.0
_IN_ONE_TITLE = 3.0

# The most `_typing_cost` where the site has the typed word, and where no page has the corrected query.
_MOST_COST_ON_SITE = 1.0
_MOST_COST_UNSUPPORTED = 1.25
_MOST_COST_IF_DOUBTFUL = 0.9  # The same, in a question or for a short word.
_LONGEST_SHORT_WORD = 5
_FEW_WORDS = 3  # Content words. A query with more is a question, which one word seldom decides.

_SOUNDS = str.maketrans("ckqzyeiou", "kkksaaaaa")
_REPEATED = re.compile(r"(.)\1+")


class _Candidate(NamedTuple):
    word: str
    cost: float
    score: float


def correct_spelling(
    asked: Sequence[Word], unfinished: bool, vocabulary: Vocabulary, synonyms: Synonyms
) -> list[Word]:
    """Leaves alone what is in quotes or ends in `*`, and what the site has respaced or as a synonym."""
    checked = {
        number: replace(word.text, field="")
        for number, word in enumerate(asked)
        if not (word.filler or word.text.quoted or word.alternatives or word.label in synonyms)
        and (not word.text.prefix or (unfinished and word is asked[-1]))
    }
    found = corrections(list(checked.values()), [word.text for word in asked if not word.filler], vocabulary)
    result = list(asked)
    for number, word in enumerate(asked):
        if number in checked and word.label in found:
            meant = replace(word, text=replace(word.text, tokens=(found[word.label],)), typed=word.text)
            if vocabulary.has(word.label):
                meant = meant.with_alternative(Alternative(Text((word.label,)), AS_TYPED, "as typed"))
            result[number] = meant
    return result


def corrections(asked: Sequence[Text], context: Sequence[Text], vocabulary: Vocabulary) -> dict[str, str]:
    """Each misspelt token among the words `asked`, and its correction. `context` is the content words."""
    doubted = [text for text in dict.fromkeys(asked) if _is_doubted(text, context, vocabulary)]
    candidates = {text: _candidates(text, vocabulary) for text in doubted[:MOST_CORRECTED]}
    trusted = [text for text in context if not candidates.get(text)]
    likeliest = {text: Text((each[0].word,)) for text, each in candidates.items() if each}
    found = {}
    for text, own in candidates.items():
        # If every word is in doubt, the corrections must go with one another.
        others = trusted or [meant for typed, meant in likeliest.items() if typed != text]
        if correction := _correction(text, own, others, vocabulary):
            found[text.tokens[0]] = correction
    return found


def respell(line: str, corrected: Mapping[str, str]) -> str:
    return "".join(corrected.get(piece, piece) for piece in split(line))


def _is_doubted(text: Text, context: Sequence[Text], vocabulary: Vocabulary) -> bool:
    token = text.tokens[0]
    if len(token) < SHORTEST_CORRECTED or not any(map(str.isalpha, token)) or is_unspaced(token):
        return False
    documents = vocabulary.count(text)
    if documents != 1:
        return documents == 0
    if len(token) < _SHORTEST_DOUBTED or not token.isalpha() or vocabulary.prominence(text) > 1:
        return False
    return len(context) <= _FEW_WORDS or not vocabulary.count(And(tuple(context)))


def _correction(
    text: Text, candidates: Sequence[_Candidate], others: Sequence[Text], vocabulary: Vocabulary
) -> str | None:
    """The candidate that goes best with `others`. One that no page has with them must be a likely typo."""
    token = text.tokens[0]
    if not candidates:
        return _mended_identifier(token, vocabulary)
    # A word of the site gives way only to one that a page has with the other words.
    needs_support = bool(vocabulary.count(text))
    scores = {}
    for word, cost, score in candidates:
        support = _support(word, others, vocabulary)
        is_likely = _is_likely(fold(token), fold(word), cost, in_question=len(others) >= _FEW_WORDS)
        if support or (is_likely and not needs_support):
            scores[word] = score + support
    return _in_case_of(token, max(scores, key=scores.__getitem__)) if scores else None


def _candidates(text: Text, vocabulary: Vocabulary) -> list[_Candidate]:
    """The likeliest corrections by spelling and frequency alone, the likeliest first."""
    typed = fold(text.tokens[0])
    on_site = vocabulary.count(text) > 0
    most_cost = _MOST_COST_ON_SITE if on_site else _most_cost(len(typed))
    found = []
    edits = 1 if on_site else _most_edits(len(typed))
    similar = vocabulary.similar(typed, edits, text.prefix)
    if text.prefix and not similar:  # Only a whole word is found with a wrong first letter.
        similar = vocabulary.similar(typed, edits, unfinished=False)
    for word in similar:
        cost = _cost_of(typed, word, text.prefix)
        if cost <= most_cost and (not on_site or vocabulary.prominence(Text((word.spelling,))) >= _COMMON):
            found.append(_Candidate(word.spelling, cost, log(word.documents) - _COST_WEIGHT * cost))
    return sorted(found, key=lambda candidate: -candidate.score)[:_CANDIDATES]


def _is_likely(typed: str, meant: str, cost: float, in_question: bool) -> bool:
    """A question often has a correct word that the site lacks, and a short one is an edit from many."""
    is_short = len(typed) <= _LONGEST_SHORT_WORD
    if in_question and is_short and sorted(typed) != sorted(meant):  # Only a swap of letters is trusted.
        return False
    return cost <= (_MOST_COST_IF_DOUBTFUL if in_question or is_short else _MOST_COST_UNSUPPORTED)


def _most_edits(length: int) -> int:
    return 1 if length < 5 else 2 if length < 9 else 3


def _most_cost(length: int) -> float:
    return 1.5 if length < 6 else 2.2 if length < 9 else 2.8


def _cost_of(typed: str, word: SiteWord, unfinished: bool) -> float:
    meant = fold(word.spelling)
    if not unfinished:
        return _typing_cost(typed, meant)
    starts = {meant, *(meant[: len(typed) + more] for more in (-1, 0, 1))}
    return min(_typing_cost(typed, start) for start in starts) + 0.1 * (len(meant) > len(typed) + 1)


def _typing_cost(typed: str, meant: str) -> float:
    """How unlikely it is that `meant` was typed so: about 1 for each edit, and less for a common kind."""
    from rapidfuzz.distance import OSA, Prefix  # Few queries have a typo, so the others do not wait for it.

    cost = 0.7 * OSA.distance(typed, meant)
    cost += 0.3 * min(OSA.distance(_sound(typed), _sound(meant)), 2)
    # People leave out and swap letters more than they add new ones.
    cost += 0.15 * len(set(typed) - set(meant))
    cost += 0.4 * (typed[0] != meant[0] and typed[:2] != meant[1::-1])
    return cost - 0.05 * min(Prefix.similarity(typed, meant), 4)


def _sound(word: str) -> str:
    """A rough spelling by sound: alike consonants are one, all vowels are one, and a final "e" is silent."""
    return _REPEATED.sub(r"\1", word.removesuffix("e").replace("ph", "f").translate(_SOUNDS))


def _support(word: str, others: Sequence[Text], vocabulary: Vocabulary) -> float:
    """How well a candidate goes with the query's other words."""
    together = [Text((word,), quoted=True), *others]
    if not vocabulary.count(And(tuple(together))):
        return 0
    in_title = And(tuple(Text(text.tokens, "title", text.quoted, text.prefix) for text in together))
    return _ON_ONE_PAGE + _IN_ONE_TITLE * bool(vocabulary.count(in_title))


def _mended_identifier(token: str, vocabulary: Vocabulary) -> str | None:
    """Corrects an identifier word by word, since the site may have it only inside a longer one."""
    mended = token
    for word in words(token)[:MOST_CORRECTED]:
        if word != token and len(word) >= SHORTEST_CORRECTED and word.isalpha() and not vocabulary.has(word):
            for candidate in _candidates(Text((word,)), vocabulary)[:1]:
                mended = mended.replace(word, candidate.word)
    return mended if mended != token and vocabulary.count(Text((mended,))) else None


def _in_case_of(typed: str, word: str) -> str:
    if typed.isupper():
        return word.upper()
    return word[0].upper() + word[1:] if typed[0].isupper() else word
