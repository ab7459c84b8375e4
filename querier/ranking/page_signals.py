"""The signals that need no positions, and so are computed for every hit.

Each is in units of IDF, so their proportions are the same for a rare word and a common one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from querier.query.parser import And
from querier.query.rewrite import Rewrite
from querier.ranking.bm25 import idf, saturated
from querier.ranking.keywords import Keyword, Keywords
from querier.retrieval.matching import Matcher
from tse_common.arrays import Array, key_of
from tse_common.index.format import Field
from tse_common.index.titles import short_title
from tse_common.text.words import fold, text_key

TITLE_IN_PAGE = 2  # How many times a word of the title counts as a word of the page.

# The gain where the title is the query, as a multiple of the best score. Each step of 1 outranks the lower.
WHOLE_TITLE = 3.0
SHORT_TITLE = 2.0  # The title less its number and the site's name.
COMPLETED_TITLE = 1.0  # The title is the query once its last word is finished.
BEGUN_TITLE = 0.3  # The title goes on with further words.
_MAX_TITLES_READ = 30


class PageSignals(NamedTuple):
    signals: dict[str, Array]  # [hit]
    in_labels: Array  # [hit] -> the value of the keywords in its headings and names
    coverage: Array  # [hit] -> the share of the query's value that is in its text or in links to it
    occurrences: Array  # [hit] -> about how many positions it would take to read
    values: dict[Keyword, float]  # Its weight in the query, times its IDF.
    query_value: float


def page_signals(matcher: Matcher, keywords: Keywords, hits: Array) -> PageSignals:
    view = matcher.view
    values = {
        keyword: weight * idf(matcher.frequency(keyword.forms), len(view))
        for keyword, weight in keywords.weights.items()
    }
    query_value = sum(value for keyword, value in values.items() if keyword not in keywords.extras) or 1
    lengths = np.ones((3, len(hits)))  # [page, title or links]. The links' BM25 ignores their length.
    lengths[:2] = [view.places.relative_lengths(field, hits) for field in (Field.BODY, Field.TITLE)]
    bm25, (in_labels, covered, occurrences) = np.zeros((2, 3, len(hits)))
    for keyword, value in values.items():
        in_body, in_title, in_headings, in_names, in_links, *_ = matcher.counts(keyword.forms, hits)
        in_page, in_label = in_body + TITLE_IN_PAGE * in_title, in_headings + in_names > 0
        bm25 += value * saturated(np.array([in_page, in_title, in_links]), lengths)
        in_labels += value * in_label
        occurrences += in_body + in_links
        if keyword not in keywords.extras:
            covered += value * (in_label | (in_page + in_links > 0))
    rank = view.pagerank.take(hits)
    link_words = view.places.relative_lengths(Field.LINKS, hits)
    signals = {
        "inlinks": query_value * link_words / (link_words + 1),
        **dict(zip(("page", "title", "links"), bm25, strict=True)),
        "pagerank": query_value * rank / (rank + 1),
    }
    return PageSignals(signals, in_labels, covered / query_value, occurrences, values, query_value)


def title_matches(matcher: Matcher, rewrite: Rewrite, hits: Array, in_title: Array) -> Array:
    """[hit] -> the gain for a title that is or begins with the query. `in_title` is its BM25."""
    typed = text_key(rewrite.line)
    if not typed:
        return np.zeros(len(hits))
    whole, short = matcher.view.title_keys.take(hits, axis=1) == key_of(typed)
    matches = np.where(whole, WHOLE_TITLE, short * SHORT_TITLE)
    if rewrite.unfinished and rewrite.content_words:
        titled = And(tuple(replace(word.text, field="title") for word in rewrite.content_words))
        possible = np.flatnonzero(matcher.has(titled, hits) & (matches == 0))
        for hit in possible[np.argsort(-in_title[possible], kind="stable")[:_MAX_TITLES_READ]].tolist():
            matches[hit] = _prefix_gain(matcher.view.stored(int(hits[hit])), typed)
    return matches


def _prefix_gain(stored: dict[str, str], typed: str) -> float:
    titles = {stored["title"], short_title(stored.get("display_title") or stored["title"])}
    # Most titles have the words further on, which a look at their first few characters shows.
    first_word = typed.partition(" ")[0]
    keys = [text_key(title) for title in titles if first_word in fold(title[: len(first_word) + 4])]
    rests = [key.removeprefix(typed) for key in keys if key.startswith(typed)]
    return max((BEGUN_TITLE if " " in rest else COMPLETED_TITLE for rest in rests), default=0)
