"""The words of a query as they are searched: each with its weight and its alternatives."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from querier.query.parser import Or, Query, Text
from querier.query.stopwords import WEAK_STOPWORD, stopword_weights, stopwords_of
from tse_common.text.words import fold, is_unspaced, words

SHORT_QUERY = 4  # Words. Among so few, a stop word may be part of a name, as in "for loop".


class Alternative(NamedTuple):
    """Another text that matches in place of a word, such as a synonym."""

    text: Text
    weight: float  # Relative to the word itself (1.0).
    reason: str
    shared: bool = False  # It replaces several of the query's words at once.


@dataclass(frozen=True)
class Word:
    """A word, a phrase, or a character n-gram of a script without spaces."""

    text: Text
    position: int  # In the query, counted as the index counts positions.
    weight: float = 1
    stopword: bool = False
    optional: bool = False  # A hit may lack it.
    alternatives: tuple[Alternative, ...] = ()
    typed: Text | None = None  # What was typed, if spelling changed it or made it a prefix.

    @property
    def label(self) -> str:
        return " ".join(self.text.tokens)

    @property
    def is_corrected(self) -> bool:
        return self.typed is not None and self.typed.tokens != self.text.tokens

    @property
    def width(self) -> int:
        return sum(len(words(token)) for token in self.text.tokens)

    @property
    def texts(self) -> list[Text]:
        return [self.text, *(alternative.text for alternative in self.alternatives)]

    @property
    def query(self) -> Query:
        """What a document must match to have the word."""
        return Or(tuple(self.texts)) if self.alternatives else self.text

    def with_alternative(self, alternative: Alternative) -> "Word":
        """The alternative is searched in the word's own field."""
        alternative = alternative._replace(text=replace(alternative.text, field=self.text.field))
        if alternative.text in self.texts:
            return self
        return replace(self, alternatives=(*self.alternatives, alternative))

    def explain(self) -> str:
        """Says how the word is searched."""
        notes = ["filler" if self.stopword else "wanted" if self.optional else "required"]
        notes += [f"weight {self.weight:g}"] if self.weight != 1 else []
        notes += [f"corrected from {self.typed.tokens[0]}"] if self.typed and self.is_corrected else []
        notes += [f"or {_shown(each.text)} ({each.reason}, {each.weight:g})" for each in self.alternatives]
        return f"{_shown(self.text)}: {', '.join(notes)}"


def make_words(texts: Iterable[tuple[Text, bool]], languages: Sequence[str]) -> list[Word]:
    """Takes each text with whether it is optional. Marks the stop words, unless there are only those."""
    found: list[Word] = []
    position = 0
    for text, optional in texts:
        word = Word(text, position, optional=optional)
        found += _ngrams(word) if optional and is_unspaced(text.tokens[0]) else [word]
        position += word.width
    stopwords = stopword_weights([word.label for word in found], languages)
    least = WEAK_STOPWORD if len(found) <= SHORT_QUERY else 0
    marked = [_as_stopword(word, stopwords, least) for word in found]
    if all(word.stopword for word in marked):
        return [replace(word, stopword=False, weight=1) for word in marked]
    return marked


def are_all_stopwords(query_words: Sequence[Word], languages: Sequence[str]) -> bool:
    """Whether these words would all be stop words beside a content word."""
    stopwords = stopword_weights([word.label for word in query_words], languages)
    return all(_as_stopword(word, stopwords, 0).stopword for word in query_words)


def lacking(query_words: Sequence[Word], held: Collection[Word]) -> list[str]:
    """The words that a document lacks. In a script without spaces, the runs that its n-grams leave out."""
    covered = {
        word.position + n for word in query_words if word in held or word.stopword for n in range(word.width)
    }
    labels = []
    for unspaced, run in groupby(query_words, lambda word: is_unspaced(word.label)):
        missing = [word for word in run if word not in held and not word.stopword]
        labels += _uncovered_runs(missing, covered) if unspaced else [word.label for word in missing]
    return list(dict.fromkeys(labels))


def _as_stopword(word: Word, stopwords: Mapping[str, float], least_weight: float) -> Word:
    """Marks a listed word, unless it is in quotes or a field. One in capitals keeps its weight."""
    text = word.text
    folded = fold(word.label)
    is_contraction = "'" in folded and all(part in stopwords for part in words(folded))  # As "qu'est-ce".
    if not (folded in stopwords or is_contraction) or text.prefix or text.field or text.quoted:
        return word
    is_keyword = len(word.label) > 1 and word.label.isupper()  # As in SQL's `IS NOT NULL`.
    return replace(
        word, stopword=True, weight=1 if is_keyword else max(stopwords.get(folded, 0), least_weight)
    )


def _shown(text: Text) -> str:
    """The text as the query language writes it."""
    shown = " ".join(text.tokens)
    shown = (f'"{shown}"' if text.quoted else shown) + "*" * text.prefix
    return f"{text.field}:{shown}" if text.field else shown


def _uncovered_runs(ngrams: Sequence[Word], covered: Collection[int]) -> list[str]:
    characters = {ngram.position + n: each for ngram in ngrams for n, each in enumerate(ngram.label)}
    positions = range(min(characters, default=0), max(characters, default=0) + 1)
    runs = "".join(" " if at in covered else characters.get(at, " ") for at in positions).split()
    return [run for run in runs if not all(_stopword_characters(run, _language_of(run)))]


def _ngrams(run: Word) -> Iterator[Word]:
    """Cuts a run of a script without spaces into overlapping n-grams, each about as long as a word."""
    characters = run.text.tokens[0]
    language = _language_of(characters)
    size = min(4 if language == "th" else 2, len(characters))
    is_stopword = _stopword_characters(characters, language)
    for start in range(len(characters) - size + 1):
        ngram = replace(run, text=Text((characters[start : start + size],)), position=run.position + start)
        stopword = all(is_stopword[start : start + size])
        yield replace(ngram, stopword=True, weight=WEAK_STOPWORD) if stopword else ngram


def _language_of(characters: str) -> str:
    """The language whose stop words suit the script. Thai is used for all alphabets of South-East Asia."""
    if characters[0] < "\u3000":
        return "th"
    if any("\u3041" <= character <= "\u30ff" for character in characters):
        return "ja"
    return "ko" if "\uac00" <= characters[0] <= "\ud7a3" else "zh"


def _stopword_characters(characters: str, language: str) -> list[bool]:
    """For each character, whether it is part of a listed stop word."""
    stopwords = stopwords_of(language)
    is_stopword = [False] * len(characters)
    for start in range(len(characters)):
        for end in range(start + 1, min(start + 8, len(characters)) + 1):
            if fold(characters[start:end]) in stopwords:
                is_stopword[start:end] = [True] * (end - start)
    return is_stopword
