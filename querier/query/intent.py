"""The steps that reinterpret clauses under `best`. Each takes the clauses and returns them."""

from collections.abc import Sequence
from dataclasses import replace

from querier.query.morphology import split_compound
from querier.query.parser import And, Clause, Not, Or, Query, Text, is_plain, texts
from querier.query.query_words import make_words
from querier.query.stopwords import STOPWORDS_OF_A_SENTENCE, stopword_weights
from querier.query.vocabulary import Vocabulary
from tse_common.text.words import fold, is_unspaced, tokens, words

FREE_WORDS_OF_PROSE = 2


def read_flags(clauses: Sequence[Clause], vocabulary: Vocabulary, unfinished: bool) -> list[Clause]:
    """Reads `-x` as a flag, not a negation, if a page writes it so and has an earlier word of the query too.

    A flag that is the whole query needs no other word. An unfinished one may be the start of a flag.
    """
    result = list(clauses)
    for number, clause in enumerate(clauses):
        if not (isinstance(clause.query, Not) and is_plain(clause.query.part) and "(" not in clause.typed):
            continue
        name, *values = tokens(clause.typed) or [""]  # `-std=c99` has a value.
        if not name.startswith("-"):
            continue
        flag = Text((name,), quoted=True, prefix=unfinished and clause is clauses[-1] and not values)
        is_alone = len(clauses) == 1
        if vocabulary.count(flag if is_alone else And((flag, _any_command(clauses[:number], vocabulary)))):
            query = And((flag, *(Text((value,)) for value in values))) if values else flag
            result[number] = Clause(query, clause.typed, plain=True)
    return result


def read_prose(clauses: Sequence[Clause], vocabulary: Vocabulary) -> list[Clause]:
    """In a sentence, reads "and" and "or" in lower case as words, and words in brackets as an aside.

    In any line with a few words that are next to no operator, such as a pasted message, "and" is a word too.
    """
    if all(clause.plain and not clause.operator for clause in clauses):
        return list(clauses)
    plain = [fold(clause.typed) for clause in clauses if clause.plain and not clause.operator]
    stopwords = stopword_weights(plain, vocabulary.languages)
    is_sentence = sum(word in stopwords for word in plain) >= STOPWORDS_OF_A_SENTENCE
    operands = _beside_operators(clauses)
    free = sum(clause.plain and not clause.operator and n not in operands for n, clause in enumerate(clauses))
    prose = ("and", "or") if is_sentence else ("and",) if free >= FREE_WORDS_OF_PROSE else ()
    return [
        clause._replace(
            operator="" if clause.typed in prose else clause.operator,
            plain=clause.plain or (is_sentence and _is_aside(clause)),
        )
        for clause in clauses
    ]


def make_optional(clauses: Sequence[Clause], vocabulary: Vocabulary) -> list[Clause]:
    """Makes plain words optional, but for those beside `and`, and all of a line that has `or`."""
    if any(clause.operator == "or" for clause in clauses):
        return list(clauses)
    beside_and = _beside_operators(clauses)
    return [
        clause._replace(
            optional=True,
            query=And(tuple(part for text in texts(clause.query) for part in _known_parts(text, vocabulary))),
        )
        if clause.plain and not clause.operator and number not in beside_and
        else clause
        for number, clause in enumerate(clauses)
    ]


def ends_in_word(line: str, clauses: Sequence[Clause]) -> bool:
    """Whether the line stops at the end of a word. A closed phrase or a filter's value does not."""
    if not clauses or not line.endswith(clauses[-1].typed):
        return False
    last = [*texts(clauses[-1].query, negated=True)][-1:]
    return any(tokens(text.tokens[-1]) and line.endswith(text.tokens[-1]) for text in last)


def read_last_as_prefix(clauses: Sequence[Clause]) -> list[Clause]:
    """A negated word stays whole."""
    return [*clauses[:-1], clauses[-1]._replace(query=_last_as_prefix(clauses[-1].query))]


def _beside_operators(clauses: Sequence[Clause]) -> set[int]:
    return {number + step for number, clause in enumerate(clauses) if clause.operator for step in (-1, 1)}


def _any_command(earlier: Sequence[Clause], vocabulary: Vocabulary) -> Query:
    """The query for any content word of these clauses, since any may name the command that has a flag."""
    operands = [(text, False) for clause in earlier if not clause.operator for text in texts(clause.query)]
    return Or(tuple(word.text for word in make_words(operands, vocabulary.languages) if not word.stopword))


def _known_parts(text: Text, vocabulary: Vocabulary) -> list[Text]:
    """Takes apart a hyphenated word, identifier or compound that no page has, if the site has its words."""
    token = text.tokens[0]
    if text.quoted or is_unspaced(token) or vocabulary.count(text):
        return [text]
    parts = words(token)
    if len(parts) == 1:
        parts = split_compound(token, vocabulary)
    elif text.prefix or vocabulary.count(Text(("".join(parts),))) or not all(map(vocabulary.has, parts)):
        parts = []
    return [Text((part,)) for part in parts] or [text]


def _is_aside(clause: Clause) -> bool:
    """Whether the clause is plain words in brackets, with no operator among them."""
    return (
        clause.typed.startswith("(") and is_plain(clause.query) and "and" not in tokens(clause.typed.lower())
    )


def _last_as_prefix(query: Query) -> Query:
    match query:
        case Text():
            return replace(query, prefix=True)
        case And(parts) | Or(parts):
            return replace(query, parts=(*parts[:-1], _last_as_prefix(parts[-1])))
        case _:
            return query
