"""From a line of text to what is searched, by a series of steps that each run once.

The first steps work on the line's clauses, and the rest on its words. The result is plain data, and the
index is consulted only through a `Vocabulary`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from querier.query import intent
from querier.query.alternatives import Synonyms, add_spacings
from querier.query.morphology import add_joined_forms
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
from querier.query.spelling import correct_spelling, respell, suggestions
from querier.query.vocabulary import Vocabulary

# Weights, relative to a query word (1.0).
WHOLE_WORD = 1.0  # Added where a page has an unfinished word as a whole word.
SHARED_ALTERNATIVE = 0.5  # Added by an alternative that replaces several words.

MAX_WITH_WHOLE_WORD = 2_000  # Documents. A commoner word, such as "in", is slow and adds little.
SHORTEST_DECISIVE_PREFIX = 4  # Letters.


@dataclass(frozen=True)
class Rewrite:
    line: str  # As it is searched.
    required: Query | None  # What every hit matches.
    words: Sequence[Word]  # If some are optional, a hit also has at least one of `decisive_words`.
    extras: Sequence[Word] = ()  # They add to a hit's score, and do nothing else.
    unfinished: bool = False  # The last word is searched as a prefix.
    excluded: Sequence[str] = ()  # The negations, as typed but for the minus.
    only_words_required: bool = False  # Something is required, and it has no phrase, field, filter or `or`.

    @property
    def content_words(self) -> list[Word]:
        return [word for word in self.words if not word.stopword]

    @property
    def decisive_words(self) -> list[Word]:
        """The words of which a hit has at least one. The first few letters of a last word are too common."""
        content = self.content_words
        last = content[-1]
        is_barely_begun = self.unfinished and last.text.prefix and len(last.label) < SHORTEST_DECISIVE_PREFIX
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
    ends_in_word = intent.ends_in_word(line if options.typing else line.rstrip(), clauses)
    unfinished = options.typing and ends_in_word
    if is_best:
        clauses = intent.read_prose(clauses, vocabulary)
    if is_best or len(clauses) == 1:
        clauses = intent.read_flags(clauses, vocabulary, unfinished)
    is_words = all(is_plain(clause.query) and clause.operator != "or" for clause in clauses)
    if unfinished:
        clauses = intent.read_last_as_prefix(clauses)
    if is_best:
        clauses = intent.make_optional(clauses, vocabulary)

    words = _words_of(clauses, options, vocabulary)
    if is_best:
        words = add_spacings(words, vocabulary)
        words = add_joined_forms(words, vocabulary)
        if options.correct:
            words = correct_spelling(words, unfinished, ends_in_word, vocabulary, synonyms)
            unfinished |= any(word.typed and word.text.prefix for word in words)
        words = synonyms.expand(words)

    required = combine(clause for clause in clauses if not clause.optional)
    if options.match == "any" and words:
        required = Or(tuple(word.text for word in words))
        words = [replace(word, optional=False) for word in words]
    replacements = {word.typed or word.text: word.query for word in words if not word.optional}
    found = _corrections(words)
    return Rewrite(
        line=respell(line, found) if found else line,
        required=required and _substitute(required, replacements),
        words=words,
        extras=_extras(words, unfinished, vocabulary),
        unfinished=unfinished,
        excluded=[negation for clause in clauses if not clause.plain for negation in clause.negations],
        only_words_required=is_words and required is not None and options.match != "any",
    )


def loosened(searched: Rewrite, vocabulary: Vocabulary) -> Rewrite | None:
    """For the closest pages: the query with each word optional. None unless only plain words are required."""
    if not searched.only_words_required:
        return None
    alternatives = {word.text: word.alternatives for word in searched.words}
    optional = make_words([(word.text, True) for word in searched.words], vocabulary.languages)
    words = [replace(word, alternatives=alternatives.get(word.text, ())) for word in optional]
    return Rewrite(searched.line, None, words, unfinished=searched.unfinished)


def suggest(searched: Rewrite, vocabulary: Vocabulary) -> str | None:
    """The line with a close word in place of each that no page has. None if there are no such words."""
    found = suggestions(searched.content_words, vocabulary)
    return respell(searched.line, found) if found else None


def _words_of(clauses: Sequence[Clause], options: Options, vocabulary: Vocabulary) -> list[Word]:
    operands = [
        (text, clause.optional or options.match == "any")
        for clause in clauses
        if not clause.operator
        for text in texts(clause.query)
    ]
    return make_words(operands, vocabulary.languages)


def _corrections(words: Sequence[Word]) -> dict[str, str]:
    return {word.typed.tokens[0]: word.label for word in words if word.typed and word.is_corrected}


def _extras(words: Sequence[Word], unfinished: bool, vocabulary: Vocabulary) -> list[Word]:
    """The unfinished word as a whole word, and each alternative that replaces several words."""
    whole = [replace(word.text, prefix=False) for word in words[-1:] if unfinished and word.text.prefix]
    shared = {each.text: None for word in words for each in word.alternatives if each.shared}
    return [
        *(Word(text, 0, WHOLE_WORD) for text in whole if vocabulary.count(text) <= MAX_WITH_WHOLE_WORD),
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
