"""The query language: a line of text to a tree. Only a line past a limit is refused."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tse_common.errors import TseError
from tse_common.text.korean import without_particle
from tse_common.text.symbols import is_punctuation, is_symbol
from tse_common.text.words import tokens, typed_tokens, words

MAX_CHARACTERS = 5_000
MAX_WORDS = 500
MAX_NESTING = 32
MAX_PREFIXES = 16

_FILTERS = ("site", "url")
_ITEM = re.compile(
    r"""
    (?P<close> \) )
    | (?P<minus> (?<![^\s(]) - (?=[^\s)-]) (?![<=>*+/|&!?~^%]+(?:[\s)]|\Z)) )?  # `->` and `-=` are operators.
      (?: (?P<field> title|artist|album|site|url ) : (?=[^\s:)]) )?
      (?: (?P<open> \( ) | ["“”„] (?P<quoted> [^"“”„]* ) ["“”„]? | (?P<bare> [^\s()"“”„]+ ) )
    """,
    re.VERBOSE | re.IGNORECASE,
)


class QueryError(TseError):
    """A query is past one of the limits."""


@dataclass(frozen=True)
class Text:
    """One token, or the tokens of a phrase."""

    tokens: tuple[str, ...]
    field: str = ""  # Empty: the title or the text.
    quoted: bool = False
    prefix: bool = False


@dataclass(frozen=True)
class Filter:
    field: str
    value: str


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    """With no parts, it is the query that finds nothing."""

    parts: tuple["Query", ...]


Query = Text | Filter | Not | And | Or
# Whether some page has this value of this field. If none has, `name:value` is plain text.
IsFilter = Callable[[str, str], bool]


class Clause(NamedTuple):
    """One of the top-level parts of a line: a word, a phrase, a filter, a negation or a bracket."""

    query: Query
    typed: str  # As it is written in the line.
    plain: bool  # Words with no quotes, field, minus or brackets.
    operator: str = ""  # "and" or "or", where it is that word between two operands.
    negations: tuple[str, ...] = ()  # What it excludes, as typed but for the minus.
    optional: bool = False  # A hit need not match it.


def parse_clauses(line: str, is_filter: IsFilter | None = None) -> list[Clause]:
    _check_length(line)
    clauses, _ = _clauses(_ITEM.finditer(line), is_filter, field="", depth=0)
    if sum(text.prefix for clause in clauses for text in texts(clause.query, negated=True)) > MAX_PREFIXES:
        raise QueryError(f"A query may have {MAX_PREFIXES} words that end in *. Use fewer.")
    return clauses


def combine(clauses: Iterable[Clause]) -> Query | None:
    """Applies the operators: `or` separates alternatives, and all else must hold together."""
    alternatives: list[list[Query]] = [[]]
    for clause in clauses:
        if not clause.operator:
            alternatives[-1].append(clause.query)
        elif clause.operator == "or":
            alternatives.append([])
    return _joined(Or, [part for parts in alternatives if (part := _joined(And, parts))])


def parse_plain(line: str) -> list[Clause]:
    """Reads the line as plain text, in which nothing is an operator."""
    _check_length(line)
    return [Clause(Text((token,)), token, plain=True) for token in _bare_tokens(line)]


def texts(query: Query, negated: bool = False) -> Iterator[Text]:
    """The words and phrases that a query asks for, in order. With `negated`, those it excludes too."""
    match query:
        case Text():
            yield query
        case And(parts) | Or(parts):
            for part in parts:
                yield from texts(part, negated)
        case Not(part) if negated:
            yield from texts(part, negated)


def is_plain(query: Query) -> bool:
    """Whether the query is words and nothing else."""
    if isinstance(query, And):
        return all(map(is_plain, query.parts))
    return isinstance(query, Text) and not (query.field or query.quoted or query.prefix)


def _check_length(line: str) -> None:
    if len(line) > MAX_CHARACTERS:
        raise QueryError(f"The query is too long: the limit is {MAX_CHARACTERS:,} characters. Shorten it.")
    if sum(len(words(token)) for token in tokens(line)) > MAX_WORDS:
        raise QueryError(f"The query is too long: the limit is {MAX_WORDS} words. Shorten it.")


def _clauses(
    items: Iterator[re.Match[str]], is_filter: IsFilter | None, field: str, depth: int
) -> tuple[list[Clause], int | None]:
    """Reads to the bracket that closes this group. Also returns where that ends, or None if there is none."""
    if depth > MAX_NESTING:
        raise QueryError(f"The query has brackets more than {MAX_NESTING} deep. Use fewer.")
    clauses = []
    for item in items:
        if not item["close"]:
            clauses.append(_clause(item, items, is_filter, field, depth))
        elif depth:
            return _with_operators(_without_punctuation(clauses)), item.end()
    return _with_operators(_without_punctuation(clauses)), None


def _clause(
    item: re.Match[str], items: Iterator[re.Match[str]], is_filter: IsFilter | None, field: str, depth: int
) -> Clause | None:
    """The clause that starts with `item`, or None if it asks for nothing."""
    field = (item["field"] or field).lower()
    inner: list[Clause] = []
    typed = item[0]
    if item["open"]:
        inner, end = _clauses(items, is_filter, field, depth + 1)
        typed = item.string[item.start() : end]
        operand = combine(inner)
    elif not field and (quoted := _quoted_filter(item, is_filter)):
        operand, typed = quoted, typed + next(items)[0]
    else:
        operand = _operand(item, is_filter, field)
    if not operand:
        return None
    if item["minus"]:
        return Clause(Not(operand), typed, plain=False, negations=(typed[1:],))
    plain = bool(item["bare"]) and not field and not isinstance(operand, Filter)
    return Clause(operand, typed, plain, negations=tuple(each for part in inner for each in part.negations))


def _without_punctuation(clauses: Iterable[Clause | None]) -> list[Clause]:
    """Drops a dash, a question mark or the like that is by itself, unless there is nothing else."""
    found = list(filter(None, clauses))
    return [each for each in found if not (each.plain and is_punctuation(each.typed))] or found


def _with_operators(clauses: list[Clause]) -> list[Clause]:
    """Marks each `and` and `or` that has an operand on both sides. Any other is a word."""
    for number in range(1, len(clauses) - 1):
        word = clauses[number].typed.lower()
        if word in ("and", "or") and not clauses[number - 1].operator:
            clauses[number] = clauses[number]._replace(operator=word)
    return clauses


def _quoted_filter(item: re.Match[str], is_filter: IsFilter | None) -> Filter | None:
    """The filter that starts with `item`, if that is a field's name before a value in quotes."""
    name, following = (item["bare"] or "").lower(), _ITEM.match(item.string, item.end())
    if not (is_filter and name.endswith(":") and following and following[0].startswith(tuple('"“”„'))):
        return None
    wanted = Filter(name[:-1], following["quoted"].strip().lower())
    return wanted if wanted.value and is_filter(wanted.field, wanted.value) else None


def _operand(item: re.Match[str], is_filter: IsFilter | None, field: str) -> Query | None:
    text = item["bare"] or item["quoted"]
    if field in _FILTERS:
        return Filter(field, text.lower()) if text else None
    if not item["bare"] and tokens(text):
        return Text(tuple(tokens(text)), field, quoted=True)
    name, _, value = text.lower().partition(":")
    if value and not field and is_filter and is_filter(name, value):
        return Filter(name, value)
    found = [Text((token,), field) for token in _bare_tokens(text)]
    if text.endswith("*") and found and not is_symbol(found[-1].tokens[0]):
        found[-1] = replace(found[-1], prefix=True)
    return _joined(And, found)


def _bare_tokens(text: str) -> list[str]:
    """The tokens of text that is not a phrase. A Korean noun loses its particle."""
    return list(map(without_particle, typed_tokens(text)))


def _joined(operator: type[And | Or], parts: Sequence[Query]) -> Query | None:
    return operator(tuple(parts)) if len(parts) > 1 else next(iter(parts), None)
