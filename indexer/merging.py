"""The segments' shares, joined into the tables of the whole index."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from indexer.segment import Segment
from tse_common.index_format import BLOCK, WORD, Field, Tables
from tse_common.tables import Array, Lines, bounds, letter_sets, pack_lines


def merge(segments: Sequence[Segment], documents: Array, urls: Iterable[str]) -> Tables:
    vocabulary = sorted({term for segment in segments for term in Lines(segment.vocabulary).as_list()})
    numbers = {term: number for number, term in enumerate(vocabulary)}
    spellings = {term: spelling for segment in segments for term, spelling in segment.spellings.items()}
    block_terms, stem_terms = [], []
    for number, segment in enumerate(segments):
        renumbered = np.array([numbers[term] for term in Lines(segment.vocabulary).as_list()], np.int32)
        block_terms.append(renumbered[segment.block_terms])
        stem_terms.append(renumbered[segment.stem_terms])
        segment.blocks["segment"] = number

    terms = _joined(block_terms, np.int32)
    blocks = _joined((segment.blocks for segment in segments), BLOCK)
    keys, terms_of_keys = _distinct(
        _joined((segment.stem_keys for segment in segments), np.int64), _joined(stem_terms, np.int32)
    )
    span_counts = _joined(segment.span_counts[field] for field in Field for segment in segments)
    span_lengths = _joined(segment.span_lengths[field] for field in Field for segment in segments)
    return Tables(
        documents=documents,
        urls=pack_lines(urls),
        vocabulary=pack_lines(vocabulary),
        spellings=pack_lines(spellings.get(term, "") for term in vocabulary),
        words=_words(vocabulary, terms, blocks),
        blocks=blocks[np.argsort(terms, kind="stable")],
        stem_keys=keys,
        stem_terms=terms_of_keys,
        first_spans=bounds(span_counts),
        span_places=bounds(span_lengths),
        text_places=bounds(_joined(segment.text_words for segment in segments)),
        text_offsets=bounds(_joined(segment.text_sizes for segment in segments)),
    )


def _words(vocabulary: list[str], terms: Array, blocks: Array) -> Array:
    words = np.zeros(len(vocabulary) + 1, WORD)
    words["first_block"] = bounds(np.bincount(terms, minlength=len(vocabulary)))
    readable = np.isin(blocks["field"], (Field.BODY, Field.TITLE))
    words["documents"] = np.bincount(terms, blocks["documents"] * readable, minlength=len(words))
    words["length"][:-1] = list(map(len, vocabulary))
    words["letters"][:-1] = letter_sets(vocabulary)
    return words


def _distinct(keys: Array, terms: Array) -> tuple[Array, Array]:
    order = np.lexsort((terms, keys))
    keys, terms = keys[order], terms[order]
    new = np.ones(len(keys), bool)
    new[1:] = (keys[1:] != keys[:-1]) | (terms[1:] != terms[:-1])
    return keys[new], terms[new]


def _joined(parts: Iterable[ArrayLike], dtype: DTypeLike = np.int32) -> Array:
    return np.concatenate([np.zeros(0, dtype), *(np.asarray(part, dtype) for part in parts)])
