"""Cuts a snippet from a row of words, and marks the matches in it. Nothing here reads an index."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from querier.results.answer import Marks
from tse_common.text.words import first_word, is_unspaced

SNIPPET_WORDS = 32
SNIPPET_CHARACTERS = 400
LONGEST_WORD = SNIPPET_CHARACTERS // 3  # Characters that are shown of a word and what follows it.
WORDS_BEFORE_MATCH = 6  # Unless a sentence starts nearer.
_END_OF_WORD = re.compile(r"(?<=[\w)]) $")
_SENTENCE_ENDS = (". ", "! ", "? ", "。")


_first_word = lru_cache(2**12)(first_word)  # The same few words are marked in every hit.


class Excerpt(NamedTuple):
    text: str
    marks: Marks


# A match in a row of words: the number of its first word, how many words it has, and its symbol if it is an
# operator or an emoji, which is in the text that follows its word.
Found = tuple[int, int, str]


def marked(words: Sequence[str], matches: Iterable[Found], opening: str = "") -> Excerpt:
    """Joins the words after `opening`, and marks the matches."""
    if len(max(words, key=len, default="")) > LONGEST_WORD:
        words = [word[:LONGEST_WORD] for word in words]
    offsets = list(accumulate(map(len, words), initial=len(opening)))
    extents = []
    for first, width, symbol in matches:
        last = min(first + width, len(words)) - 1
        if not symbol:
            extents.append(
                (offsets[first] + _first_word(words[first])[0], offsets[last] + _first_word(words[last])[1])
            )
        elif symbol in words[first]:
            left = offsets[first] + words[first].index(symbol)
            extents.append((left, left + len(symbol)))
    return Excerpt(opening + "".join(words), _merged(extents) if len(extents) > 1 else extents)


def window(words: Sequence[str], focus: int, from_start: bool) -> slice:
    """The words to show around the word `focus`. `from_start`: the words open a section."""
    start = focus - _words_before(words[:focus], from_start)
    opening = words[start : start + WORDS_BEFORE_MATCH]
    unspaced = not "".join(opening).isascii() and any(map(is_unspaced, opening))
    return slice(start, start + SNIPPET_WORDS * (2 if unspaced else 1))


def ending_heading(word: str) -> str:
    """The last word of a heading, set apart from the text that follows it."""
    return _END_OF_WORD.sub(": ", word)


def shortened(excerpt: Excerpt, continues: bool) -> Excerpt:
    """Cuts an excerpt to a snippet's length. It ends in an ellipsis if the text goes on."""
    shown = excerpt.text[:SNIPPET_CHARACTERS].rstrip()
    marks = [(left, min(right, len(shown))) for left, right in excerpt.marks if left < len(shown)]
    return Excerpt(f"{shown} …" if continues or len(excerpt.text) > SNIPPET_CHARACTERS else shown, marks)


def _merged(extents: Marks) -> Marks:
    """In order, with those that touch or overlap made one."""
    marks: Marks = []
    for left, right in sorted(extents):
        if marks and left <= marks[-1][1]:
            marks[-1] = (marks[-1][0], max(right, marks[-1][1]))
        else:
            marks.append((left, right))
    return marks


def _words_before(before: Sequence[str], from_start: bool) -> int:
    """How many of the words before the match to show: back to the start of its sentence, if that is near."""
    while sum(map(len, before)) > SNIPPET_CHARACTERS // 2:
        before = before[1:]
        from_start = False
    if from_start:
        return len(before)
    for count, word in enumerate(reversed(before)):
        if word.endswith(_SENTENCE_ENDS):
            return count
    # Not from the middle of an identifier.
    breaks = (count for count in range(WORDS_BEFORE_MATCH, len(before)) if before[-count - 1].endswith(" "))
    return next(breaks, min(WORDS_BEFORE_MATCH, len(before)))
