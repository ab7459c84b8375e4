"""The terms of a query that score, and the weight of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from querier.query.query_words import Alternative, Word
from querier.query.rewrite import Rewrite
from querier.query.stopwords import stopwords_of
from querier.retrieval.matching import Pattern, patterns
from querier.storage.postings import Expansion, Term
from tse_common.text.words import accented_term, fold, is_unspaced, terms, words

# Weights, relative to a whole query word (1.0).
PART_WEIGHT = 0.25  # Each part of an identifier.
CHARACTER_WEIGHT = 0.5  # Each character of a script without spaces, where each pair is a word.
ACCENTED_WEIGHT = 0.5  # What a word adds where a page has it with the very accents that were typed.


class Keyword(NamedTuple):
    """A term and its alternatives, which share one term frequency and one IDF."""

    forms: tuple[tuple[Pattern, float], ...]  # Each with the weight of an occurrence.

    @classmethod
    def of(cls, term: Term, alternatives: Sequence[Alternative] = ()) -> "Keyword":
        others = ((patterns(each.text)[0], each.weight) for each in alternatives)
        return cls(((Pattern(((0, term),), 1), 1), *others))


@dataclass(frozen=True)
class Keywords:
    weights: dict[Keyword, float] = field(default_factory=dict)  # A repeated word counts each time.
    # The single words among them, each with its position in the query.
    row: list[tuple[int, Keyword]] = field(default_factory=list)
    extras: set[Keyword] = field(default_factory=set)  # These add to a score, but not to coverage.

    def add(self, keyword: Keyword, weight: float) -> None:
        self.weights[keyword] = self.weights.get(keyword, 0) + weight

    def add_extra(self, keyword: Keyword, weight: float) -> None:
        if keyword not in self.weights:
            self.extras.add(keyword)
        self.add(keyword, weight)


def keywords(rewrite: Rewrite) -> Keywords:
    found = Keywords()
    for word in rewrite.words:
        position = word.position
        for token in word.text.tokens if word.weight else ():
            add = _add_characters if is_unspaced(token) else _add_token
            add(found, word, token, position)
            position += len(words(token))
    for word in rewrite.content_words:
        for accented in filter(None, map(accented_term, word.text.tokens)):
            term = Term(accented, Expansion.PREFIX if word.text.prefix else Expansion.EXACT)
            found.add_extra(Keyword.of(term), ACCENTED_WEIGHT)
    for extra in rewrite.extras:
        found.add_extra(Keyword(((patterns(extra.text)[0], 1),)), extra.weight)
    return found


def _add_token(found: Keywords, word: Word, token: str, position: int) -> None:
    """Adds the token, and the parts of an identifier. Stop words in it, or in a phrase, are left out."""
    text, own_words = word.text, words(token)
    has_content = not all(map(_is_stopword, text.tokens))
    for start, spelling in terms(token):
        unfinished = text.prefix and token == text.tokens[-1] and token.endswith(spelling)
        if has_content and _is_stopword(spelling) and not unfinished:
            continue
        term = Term(
            spelling, Expansion.PREFIX if unfinished else Expansion.EXACT if text.quoted else Expansion.FORMS
        )
        is_whole = spelling == token
        keyword = Keyword.of(term, word.alternatives if is_whole else ())
        found.add(keyword, word.weight * (1 if is_whole else PART_WEIGHT))
        if spelling == own_words[start]:
            found.row.append((position + start, keyword))


def _add_characters(found: Keywords, word: Word, run: str, position: int) -> None:
    """Adds the characters and pairs of a run of a script without spaces.

    A pair of Thai letters is far less than a word, so a longer n-gram counts only as a whole.
    """
    if word.optional and len(run) > 2:
        forms = [(word.text, 1.0), *((each.text, each.weight) for each in word.alternatives)]
        found.add(Keyword(tuple((patterns(text)[0], weight) for text, weight in forms)), word.weight)
        return
    for start, spelling in terms(run):
        term = Term(spelling, Expansion.EXACT)
        if len(spelling) < min(len(run), 2):
            found.add(Keyword.of(term), word.weight * CHARACTER_WEIGHT)
            continue
        keyword = Keyword.of(term, word.alternatives)
        found.add(keyword, word.weight)
        if not found.row or found.row[-1][0] < position + start:  # N-grams of a run overlap.
            found.row.append((position + start, keyword))


def _is_stopword(word: str) -> bool:
    return stopwords_of("en").get(fold(word)) == 0
