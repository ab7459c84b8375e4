"""The ranking's signals as an OpenSearch query.

It has no view of sections or passages. A label counts fully where it is the query, and by BM25 elsewhere.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from querier.cluster.clauses import any_of, passing, phrase, term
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
COPY = 0.99  # A copy's factor, so that its original is the one shown.
WANTED_LANGUAGE = 1.5
_MAX_FORMS = 4
_MAX_WORDS_IN_DETAIL = 20  # A longer query is scored on body and title, as OpenSearch limits its clauses.


def scoring(rewrite: Rewrite, options: Options, languages: Sequence[str], value: float) -> Json:
    """Matches every record, and scores it. `value` is the sum of the IDFs of the query's words."""
    asked = keywords(rewrite)
    is_short = len(asked.weights) <= _MAX_WORDS_IN_DETAIL
    pagerank = {"script_score": {"script": "doc['pagerank'].value / (doc['pagerank'].value + 1)"}}
    signals: list[Json] = [{"function_score": {"functions": [pagerank], "boost": value * PAGERANK}}]
    for keyword, weight in asked.weights.items():
        for field in FIELD_WEIGHTS if is_short else ("body", "title"):
            # A word may have dozens of compounds, and only the body is searched for them all.
            forms = keyword.forms[: None if field == "body" else _MAX_FORMS]
            boost = weight * FIELD_WEIGHTS[field] * (K1 + 1)  # Lucene leaves the last factor out.
            queries = [
                phrase(field, [each for _, each in form.terms], languages, boost * share)
                for form, share in forms
            ]
            signals.append({"dis_max": {"queries": queries}})
    if typed := text_key(rewrite.line):
        signals.append(constant(term("titles", typed), value * WHOLE_TITLE))
        if rewrite.unfinished:
            signals.append(constant({"prefix": {"titles": typed}}, value * BEGUN_TITLE))
    if 0 < len(asked.row) <= _MAX_WORDS_IN_DETAIL:
        signals += _phrase_signals(asked, languages, value)
    return {"function_score": {"query": any_of(signals), "functions": list(_factors(options))}}


def _phrase_signals(asked: Keywords, languages: Sequence[str], value: float) -> Iterator[Json]:
    """For a label that is the whole query, and for each pair of neighbouring words in the body."""
    row = [keyword.forms[0][0].terms[0][1] for _, keyword in asked.row]
    if all(each.expansion is not Expansion.PREFIX for each in row):
        edge = Term(EDGE, Expansion.EXACT)
        for field, weight in LABEL_WEIGHTS.items():
            yield constant(phrase(field, [edge, *row, edge], languages), value * weight)
    for at, (left, right) in enumerate(pairwise(position for position, _ in asked.row)):
        if right == left + 1 and row[at].expansion is not Expansion.PREFIX:
            yield phrase("body", row[at : at + 2], languages, NEARNESS)


def _factors(options: Options) -> Iterator[Json]:
    """What a score is multiplied by. The factors also decide which of a page's versions is shown."""
    for role, factor in ROLE_FACTORS.items():
        if factor != 1:
            yield {"filter": term("role", int(role)), "weight": float(factor)}
    yield {"filter": {"range": {"version_rank": {"gt": 0}}}, "weight": OLD_VERSION}
    yield {"filter": term("is_copy", True), "weight": COPY}
    for language in options.languages[:1]:
        yield {"filter": passing(Condition("lang", language.partition("-")[0])), "weight": WANTED_LANGUAGE}
    if options.match == "best":
        yield {"field_value_factor": {"field": "boost"}}


def constant(clause: Json, score: float) -> Json:
    return {"constant_score": {"filter": clause, "boost": score}}
