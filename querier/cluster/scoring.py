"""The ranking's signals as an OpenSearch query.

It has no view of sections or passages. A label counts fully where it is the query, and by BM25 elsewhere.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from querier.cluster.clauses import any_of, in_a_row, passing
from querier.filters.conditions import Condition
from querier.query.options import Options
from querier.query.rewrite import Rewrite
from querier.ranking.adjusting import OLD_VERSION, ROLE_FACTORS
from querier.ranking.bm25 import K1
from querier.ranking.keywords import Keywords, keywords
from querier.storage.postings import Expansion, Term
from tse_common.cluster.connection import Json
from tse_common.cluster.terms import EDGE
from tse_common.text.words import text_key

FIELD_WEIGHTS = {"body": 1.25, "title": 0.5, "lead": 0.25, "headings": 0.25, "names": 0.25, "links": 0.25}
NEARNESS = 0.5
# These are in units of the query's value.
LABEL_WEIGHTS = {"headings": 1.5, "names": 2.5, "links": 4.0}
PAGERANK = 1.0
WHOLE_TITLE = 10
BEGUN_TITLE = 4
COPY = 0.99  # What is left of the score of a copy, so that its original stands for it.
WANTED_LANGUAGE = 1.5
_MOST_FORMS = 4
_MOST_WORDS_IN_DETAIL = 20  # A longer query is scored on body and title, as OpenSearch limits its clauses.


def scoring(rewrite: Rewrite, options: Options, languages: Sequence[str], value: float) -> Json:
    """Matches every record, and scores it. `value` is the sum of the IDFs of the query's words."""
    asked = keywords(rewrite)
    pagerank = {"script_score": {"script": "doc['pagerank'].value / (doc['pagerank'].value + 1)"}}
    signals = [
        {"function_score": {"functions": [pagerank], "boost": value * PAGERANK}},
        *_bm25(asked, languages),
        *_titles(rewrite, value),
    ]
    if 0 < len(asked.row) <= _MOST_WORDS_IN_DETAIL:
        signals += _labels(asked, languages, value)
        signals += _nearness(asked, languages)
    return {"function_score": {"query": any_of(signals), "functions": list(_factors(options))}}


def _bm25(asked: Keywords, languages: Sequence[str]) -> Iterator[Json]:
    fields = list(FIELD_WEIGHTS)[: None if len(asked.weights) <= _MOST_WORDS_IN_DETAIL else 2]
    for keyword, weight in asked.weights.items():
        for field in fields:
            # A word may have dozens of compounds, and only the body is searched for them all.
            searched = keyword.forms[: None if field == "body" else _MOST_FORMS]
            boost = weight * FIELD_WEIGHTS[field] * (K1 + 1)  # Lucene leaves the last factor out.
            forms = [
                in_a_row(field, [term for _, term in pattern.terms], languages, boost * share)
                for pattern, share in searched
            ]
            yield {"dis_max": {"queries": forms}}


def _titles(rewrite: Rewrite, value: float) -> Iterator[Json]:
    typed = text_key(rewrite.line)
    if typed:
        yield _constant({"term": {"titles": typed}}, value * WHOLE_TITLE)
    if typed and rewrite.unfinished:
        yield _constant({"prefix": {"titles": typed}}, value * BEGUN_TITLE)


def _labels(asked: Keywords, languages: Sequence[str], value: float) -> Iterator[Json]:
    row = [keyword.forms[0][0].terms[0][1] for _, keyword in asked.row]
    if all(term.expansion is not Expansion.PREFIX for term in row):
        edge = Term(EDGE, Expansion.EXACT)
        for field, weight in LABEL_WEIGHTS.items():
            yield _constant(in_a_row(field, [edge, *row, edge], languages), value * weight)


def _nearness(asked: Keywords, languages: Sequence[str]) -> Iterator[Json]:
    for (position, left), (next_position, right) in pairwise(asked.row):
        row = [keyword.forms[0][0].terms[0][1] for keyword in (left, right)]
        if next_position == position + 1 and row[0].expansion is not Expansion.PREFIX:
            yield in_a_row("body", row, languages, NEARNESS)


def _factors(options: Options) -> Iterator[Json]:
    """What a score is multiplied by. They also choose the address that stands for a page."""
    for role, factor in ROLE_FACTORS.items():
        if factor != 1:
            yield {"filter": {"term": {"role": int(role)}}, "weight": float(factor)}
    yield {"filter": {"range": {"version_rank": {"gt": 0}}}, "weight": OLD_VERSION}
    yield {"filter": {"term": {"is_copy": True}}, "weight": COPY}
    for language in options.languages[:1]:
        yield {"filter": passing(Condition("lang", language.partition("-")[0])), "weight": WANTED_LANGUAGE}
    if options.match == "best":
        yield {"field_value_factor": {"field": "boost"}}


def _constant(clause: Json, score: float) -> Json:
    return {"constant_score": {"filter": clause, "boost": score}}
