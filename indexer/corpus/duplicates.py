"""Copies of a page are one document. So are pages with one canonical URL and nearly the same text."""

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from indexer.corpus.editions.families import Editions
from indexer.corpus.sketch import sentence_overlap, word_overlap
from indexer.corpus.summary import PageTable
from tse_common.arrays import Array

# A canonical link is often wrong, and a folded page's own words cannot be found. So the text must agree.
_MIN_WORD_OVERLAP = 0.7
_MIN_SENTENCE_OVERLAP = 0.5
_MIN_LENGTH_RATIO = 0.7


def find_originals(
    pages: PageTable,
    kept: Array,
    editions: Editions,
    canonicals: Mapping[int, int],
    private: Container[int],
    unconfirmed: Container[int],
) -> Array:
    """For each page in the mask `kept`, the page that is indexed in its place: most often itself."""
    is_claimed, has_canonical = np.zeros((2, pages.size), bool)
    is_claimed[list(canonicals.values())] = has_canonical[list(canonicals)] = True
    # Which of several copies is indexed. The last key counts most, and the lowest value wins.
    preference: tuple[Any, ...] = (
        [len(url.partition(":")[2]) - url.startswith("https") for url in pages.urls],
        pages.traits["depth"],
        ~is_claimed,
        pages.traits["hint"],
        has_canonical,
        editions.language_ranks,
        editions.untranslated,
        editions.version_ranks,
        [summary.number in unconfirmed for summary in pages.summaries],
        [summary.number in private for summary in pages.summaries],
    )
    ranked = np.lexsort(preference)
    ranked = ranked[kept[ranked]]
    originals = np.arange(pages.size)
    # Two crawls may hold one URL, with the text of different days.
    originals[ranked] = _first_with_same(pages.traits["url_key"], ranked)
    distinct = ranked[originals[ranked] == ranked]
    originals[distinct] = _first_with_same(pages.traits["fingerprint"], distinct)

    by_canonical = defaultdict(list)
    for page in distinct[originals[distinct] == distinct].tolist():
        canonical = pages.urls[canonicals[page]] if page in canonicals else pages.summaries[page].canonical
        if canonical or is_claimed[page]:
            by_canonical[canonical or pages.urls[page], editions.codes[page]].append(page)
    pairs = [(page, group[0]) for group in by_canonical.values() for page in group[1:]]
    claimants, heads = np.array(pairs, np.int64).reshape(-1, 2).T
    folded = _nearly_same(pages.traits[claimants], pages.traits[heads])
    originals[claimants[folded]] = heads[folded]
    return np.asarray(originals[originals[originals]])


def _first_with_same(keys: Array, ranked: Array) -> Array:
    _, firsts, groups = np.unique(keys[ranked], return_index=True, return_inverse=True)
    return np.asarray(ranked[firsts[groups]])


def _nearly_same(left: Array, right: Array) -> Array:
    lengths = np.sort([left["length"], right["length"]], axis=0)
    return np.asarray(
        (left["sketch"]["lead"][:, 0] == right["sketch"]["lead"][:, 0])  # The title.
        & (word_overlap(left["sketch"], right["sketch"]) >= _MIN_WORD_OVERLAP)
        & (sentence_overlap(left["sketch"], right["sketch"]) >= _MIN_SENTENCE_OVERLAP)
        & (lengths[0] >= _MIN_LENGTH_RATIO * lengths[1])
    )
