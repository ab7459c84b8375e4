"""Translates a query's tree and its filters into OpenSearch's structured queries."""

import re
from collections.abc import Iterable, Sequence

from querier.filters.conditions import Condition, grouped
from querier.query.parser import And, Filter, Not, Or, Query, Text
from querier.retrieval.matching import fields_of, patterns
from querier.storage.postings import Expansion, Term
from tse_common.cluster.connection import Json
from tse_common.cluster.terms import BESIDE, exact_term, form_terms
from tse_common.index.addresses import day_number
from tse_common.index.fields import filter_key
from tse_common.text.words import is_unspaced

MAX_EXPANSIONS = 200  # Of the prefix that ends a phrase.


def term(field: str, value: object) -> Json:
    return {"term": {field: value}}


def all_of(clauses: Iterable[Json]) -> Json:
    return {"bool": {"filter": list(clauses)}}


def any_of(clauses: Iterable[Json]) -> Json:
    return {"bool": {"should": list(clauses) or [{"match_none": {}}]}}


def matching(query: Query, languages: Sequence[str]) -> Json:
    """`languages` are those of the index's stemmers."""
    match query:
        case Text():
            fields = [field.whoosh_name for field in fields_of(query)]
            return any_of(phrase(field, row, languages) for field in fields for row in _phrases_of(query))
        case Filter(name, value):
            return passing(Condition.of(name, value))
        case Not(part):
            return {"bool": {"must_not": matching(part, languages)}}
        case And(parts):
            return all_of(matching(part, languages) for part in dict.fromkeys(parts))
        case Or(parts):
            return any_of(matching(part, languages) for part in dict.fromkeys(parts))


def _phrases_of(text: Text) -> list[list[Term]]:
    """The ways in which a text can occur, each as terms at successive positions."""
    run = text.tokens[0]
    if len(text.tokens) == 1 and is_unspaced(run):
        return [[Term(run[start : start + 2], Expansion.EXACT) for start in range(max(len(run) - 1, 1))]]
    return [[each for _, each in pattern.terms] for pattern in patterns(text)]


def terms_for(wanted: Term, languages: Sequence[str]) -> list[str]:
    return (
        form_terms(wanted.word, languages)
        if wanted.expansion is Expansion.FORMS
        else [exact_term(wanted.word)]
    )


def phrase(field: str, row: Sequence[Term], languages: Sequence[str], boost: float = 1) -> Json:
    """Matches and scores terms at successive positions. The last may be a prefix."""
    analysed = " ".join(BESIDE.join(terms_for(each, languages)) for each in row)
    options = {"query": analysed, "boost": boost}
    if row[-1].expansion is not Expansion.PREFIX:
        return {"match_phrase" if len(row) > 1 else "match": {field: options}}
    if len(row) == 1:
        return {"prefix": {field: {"value": analysed, "boost": boost}}}
    return {"match_phrase_prefix": {field: options | {"max_expansions": MAX_EXPANSIONS}}}


def passing_all(conditions: Iterable[Condition]) -> Json:
    return all_of(any_of(map(passing, group)) for group in grouped(conditions))


def passing(wanted: Condition) -> Json:
    name, value = wanted
    match name:
        case "after" | "before":
            return {"range": {"date": {"gte" if name == "after" else "lt": day_number(value)}}}
        case "url":
            return {"wildcard": {"url_text": f"*{escaped(value.lower())}*"}}
        case "site":
            host, _, path = value.rpartition("://")[2].partition("/")
            under = {"regexp": {"url_text": f"[^/]*//[^/]*/{escaped(path.lower())}.*"}}
            return all_of([_with_value(name, host), *([under] if path else [])])
    return _with_value(name, value)


def _with_value(name: str, value: str) -> Json:
    return term("filters", f"{name} {filter_key(name, value)}")


def escaped(text: str) -> str:
    """Escapes text for a wildcard or a regular expression."""
    return re.sub(r"[^\w]", r"\\\g<0>", text)
