"""The signals that need no positions, and so are computed for every hit.

Each is in units of IDF, so their proportions are the same for a rare word and a common one.
"""

from dataclasses import dataclass, replace

import numpy as np

from querier.query.parser import And
from querier.query.rewrite import Rewrite
from querier.ranking.bm25 import idf, saturated
from querier.ranking.keywords import Keywords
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
_MOST_TITLES_READ = 30


@dataclass(frozen=True)
class PageSignals:
    signals: dict[str, Array]  # [hit]
    in_labels: Array  # [hit] -> the value of the keywords that its headings and names have
    coverage: Array  # [hit] -> the share of the query's value that it has, in its text or in links to it
    occurrences: Array  # [hit] -> about how many positions it would take to read
    values: Array  # [keyword] -> its weight in the query, times its IDF
    query_value: float


def page_signals(matcher: Matcher, keywords: Keywords, hits: Array) -> PageSignals:
    view = matcher.view
    body_lengths = view.places.relative_lengths(Field.BODY, hits)
    title_lengths = view.places.relative_lengths(Field.TITLE, hits)
    page, title, links, in_labels, held, occurrences = np.zeros((6, len(hits)))
    values = []
    query_value = 0.0
    for keyword, weight in keywords.weights.items():
        value = weight * idf(matcher.frequency(keyword.forms), len(view))
        values.append(value)
        found = matcher.counts(keyword.forms, hits)[: Field.LINKS + 1]
        page += value * saturated(found[Field.BODY] + TITLE_IN_PAGE * found[Field.TITLE], body_lengths)
        title += value * saturated(found[Field.TITLE], title_lengths)
        links += value * saturated(found[Field.LINKS], 1)
        in_labels += value * (found[Field.HEADINGS] + found[Field.NAMES] > 0)
        occurrences += found[Field.BODY] + found[Field.LINKS]
        if keyword not in keywords.extras:
            query_value += value
            held += value * (found.sum(axis=0) > 0)
    query_value = query_value or 1
    rank = view.pagerank[hits]
    link_words = view.places.relative_lengths(Field.LINKS, hits)
    signals = {
        "inlinks": query_value * link_words / (link_words + 1),
        "page": page,
        "title": title,
        "links": links,
        "pagerank": query_value * rank / (rank + 1),
    }
    return PageSignals(signals, in_labels, held / query_value, occurrences, np.array(values), query_value)


def title_matches(matcher: Matcher, rewrite: Rewrite, hits: Array, in_title: Array) -> Array:
    """[hit] -> how well the query names it, or 0. `in_title` is each hit's BM25 of its title."""
    typed = text_key(rewrite.line)
    if not typed:
        return np.zeros(len(hits))
    whole, short = matcher.view.title_keys.take(hits, axis=1) == key_of(typed)
    matches = np.where(whole, WHOLE_TITLE, short * SHORT_TITLE)
    if rewrite.unfinished and rewrite.content_words:
        titled = And(tuple(replace(word.text, field="title") for word in rewrite.content_words))
        possible = np.flatnonzero(matcher.has(titled, hits) & (matches == 0))
        for hit in possible[np.argsort(-in_title[possible], kind="stable")[:_MOST_TITLES_READ]].tolist():
            matches[hit] = _begins(matcher.view.stored(int(hits[hit])), typed)
    return matches


def _begins(stored: dict[str, str], typed: str) -> float:
    titles = {stored["title"], short_title(stored.get("display_title") or stored["title"])}
    # Most titles have the words further on, which a look at their first few characters shows.
    first_word = typed.partition(" ")[0]
    keys = [text_key(title) for title in titles if first_word in fold(title[: len(first_word) + 4])]
    rests = [key.removeprefix(typed) for key in keys if key.startswith(typed)]
    return max((BEGUN_TITLE if " " in rest else COMPLETED_TITLE for rest in rests), default=0)
