"""From a line of text to what is searched, by a row of steps that each run once.

The first steps work on the line's clauses, and the rest on its words. The result is plain data, and the
index is asked only through a `Vocabulary`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from querier.query import intent
from querier.query.alternatives import Synonyms, add_spacings
from querier.query.options import Options
from querier.query.parser import (
    And,
    Clause,
    Or,
    Query,
    Text,
    combine,
    is_plain,
    parse_clauses,
    parse_plain,
    texts,
)
from querier.query.query_words import Word, make_words
from querier.query.spelling import correct_spelling, corrections, respell
from querier.query.vocabulary import Vocabulary

# Weights, relative to a query word (1.0).
WHOLE_WORD = 1.0  # Added where a page has an unfinished word as a whole word.
SHARED_ALTERNATIVE = 0.5  # Added by an alternative that stands for several words.

_MOST_WITH_WHOLE_WORD = 2_000  # Documents. A commoner word, such as "in", costs much and tells little.
_SHORTEST_DECISIVE_PREFIX = 4  # Letters.


@dataclass(frozen=True)
class Rewrite:
    line: str  # As it is searched.
    required: Query | None  # What every hit matches.
    words: Sequence[Word]  # If some are optional, a hit also has at least one of `decisive_words`.
    extras: Sequence[Word] = ()  # They add to a hit's score, and do nothing else.
    unfinished: bool = False  # The last word is searched as a prefix.
    excluded: Sequence[str] = ()  # The negations, as typed but for the minus.

    @property
    def content_words(self) -> list[Word]:
        return [word for word in self.words if not word.filler]

    @property
    def decisive_words(self) -> list[Word]:
        """The words of which a hit has at least one. The first few letters of a last word are too common."""
        content = self.content_words
        last = content[-1]
        is_barely_begun = self.unfinished and last.text.prefix and len(last.label) < _SHORTEST_DECISIVE_PREFIX
        return content[:-1] if is_barely_begun and len(content) > 1 else content

    @property
    def corrections(self) -> dict[str, str]:
        """Each corrected token as it was typed, and its correction."""
        return _corrections(self.words)

    def explain(self) -> list[str]:
        """A line for each word, which says how it is searched."""
        return list(dict.fromkeys(word.explain() for word in self.words))


def rewrite(line: str, options: Options, vocabulary: Vocabulary, synonyms: Synonyms) -> Rewrite:
    """`all` and `any` search the words as they are typed, so they skip most steps."""
    is_best = options.match == "best"
    if options.match == "any":
        clauses = parse_plain(line)
    else:
        clauses = parse_clauses(line, vocabulary.is_filter if is_best else None)
    unfinished = options.typing and intent.ends_in_word(line, clauses)
    if is_best:
        clauses = intent.read_prose(clauses, vocabulary)
    if is_best or len(clauses) == 1:
        clauses = intent.read_flags(clauses, vocabulary, unfinished)
    if unfinished:
        clauses = intent.read_last_as_prefix(clauses)
    if is_best:
        clauses = intent.make_optional(clauses, vocabulary)

    asked = _words_of(clauses, options, vocabulary)
    if is_best:
        asked = add_spacings(asked, vocabulary)
        if options.correct:
            asked = correct_spelling(asked, unfinished, vocabulary, synonyms)
        asked = synonyms.expand(asked)

    required = combine(clause for clause in clauses if not clause.optional)
    if options.match == "any" and asked:
        required = Or(tuple(word.text for word in asked))
        asked = [replace(word, optional=False) for word in asked]
    replacements = {word.typed or word.text: word.query for word in asked if not word.optional}
    found = _corrections(asked)
    return Rewrite(
        line=respell(line, found) if found else line,
        required=required and _substitute(required, replacements),
        words=asked,
        extras=_extras(asked, unfinished, vocabulary),
        unfinished=unfinished,
        excluded=[negation for clause in clauses if not clause.plain for negation in clause.negations],
    )


def loosened(literal: Rewrite, vocabulary: Vocabulary) -> Rewrite | None:
    """For the closest pages: the query with each word optional. None unless it is plain words alone."""
    if not literal.required or not is_plain(literal.required):
        return None
    optional = [(word.text, True) for word in literal.words]
    return Rewrite(literal.line, None, make_words(optional, vocabulary.languages))


def suggest(searched: Rewrite, vocabulary: Vocabulary) -> str | None:
    """The line with the words that no page has corrected, those of phrases too. None if there are none."""
    finished = [word.text for word in searched.content_words if not word.text.prefix]
    asked = [Text((token,)) for text in finished for token in text.tokens]
    found = corrections([text for text in asked if not vocabulary.count(text)], asked, vocabulary)
    return respell(searched.line, found) if found else None


def _words_of(clauses: Sequence[Clause], options: Options, vocabulary: Vocabulary) -> list[Word]:
    operands = [
        (text, clause.optional or options.match == "any")
        for clause in clauses
        if not clause.operator
        for text in texts(clause.query)
    ]
    return make_words(operands, vocabulary.languages)


def _corrections(asked: Sequence[Word]) -> dict[str, str]:
    return {word.typed.tokens[0]: word.label for word in asked if word.typed}


def _extras(asked: Sequence[Word], unfinished: bool, vocabulary: Vocabulary) -> list[Word]:
    """The unfinished word as a whole word, and each alternative that stands for several words."""
    whole = [replace(word.text, prefix=False) for word in asked[-1:] if unfinished and word.text.prefix]
    shared = {each.text: None for word in asked for each in word.alternatives if each.shared}
    return [
        *(Word(text, 0, WHOLE_WORD) for text in whole if vocabulary.count(text) <= _MOST_WITH_WHOLE_WORD),
        *(Word(text, 0, SHARED_ALTERNATIVE) for text in shared),
    ]


def _substitute(query: Query, replacements: Mapping[Text, Query]) -> Query:
    """Puts each word's correction and alternatives in its place. A negation stays as it was typed."""
    match query:
        case Text():
            return replacements.get(query, query)
        case And(parts) | Or(parts):
            return replace(query, parts=tuple(_substitute(part, replacements) for part in parts))
        case _:
            return query
