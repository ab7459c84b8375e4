"""Where the terms of an index occur in the documents of one view."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from querier.storage.index import Index
from tse_common.arrays import Array, ranges, run_starts
from tse_common.index.format import DELETED, Field

OTHER_FORM = 0.6  # What "runs" counts for in a search for "run".
_OVERHEAD = 50  # Of caching a term, in postings.
_DECODED_AT_ONCE = 2**17  # Postings. Decoding takes several times the memory of its result.
_WORK_PER_BLOCK = 20  # Of finding it in its file, against 1 for reading a number.


class Expansion(Enum):
    """Which terms of the index a word stands for."""

    EXACT = "exact"
    FORMS = "forms"
    PREFIX = "prefix"
    COMPLETIONS = "completions"  # As PREFIX, and with each identifier as a term of its own.


class Term(NamedTuple):
    word: str
    expansion: Expansion


@dataclass(frozen=True)
class Postings:
    """Each array has a row for each posting: one term in one field of one document. They go by segment."""

    documents: Array
    counts: Array
    offsets: Array  # Of the first position, in the segment's file.
    weights: Array  # 1 for the very word, or OTHER_FORM.
    fields: Array  # One byte each.
    terms: Array  # Numbers in the lexicon.
    segments: Array

    def __len__(self) -> int:
        return len(self.documents)

    def holders(self, fields: tuple[Field, ...]) -> Array:
        """The set of documents with a posting in these fields."""
        if fields not in self._holders:
            order, documents = self._by_document
            found = documents[_mask_of(fields).take(self.fields.take(order))]
            self._holders[fields] = found[run_starts(found)]
        return self._holders[fields]

    def rows(self, fields: tuple[Field, ...], documents: Array | None = None) -> Array:
        """The postings in these fields, of a set of documents or of all."""
        if documents is None:
            return np.flatnonzero(_mask_of(fields).take(self.fields))
        rows = self.of_documents(documents)[0]
        rows = rows[_mask_of(fields).take(self.fields.take(rows))]
        rows.sort()
        return rows

    def of_documents(self, documents: Array) -> tuple[Array, Array]:
        """The postings of a set of documents, and the index in that set of each one's document."""
        order, own = self._by_document
        if len(documents) > len(own):
            indexes = documents.searchsorted(own)
            found = documents.take(indexes, mode="clip") == own
            return order[found], indexes[found]
        starts = own.searchsorted(documents)
        sizes = own.searchsorted(documents, "right") - starts
        return order.take(ranges(starts, sizes)), np.arange(len(documents)).repeat(sizes)

    @cached_property
    def _by_document(self) -> tuple[Array, Array]:
        """The rows in order of document, and their documents."""
        order = self.documents.argsort(kind="stable")  # Quick, as they are a few sorted runs.
        return order.astype(np.int32), self.documents.take(order).astype(np.int64)

    @cached_property
    def _holders(self) -> dict[tuple[Field, ...], Array]:
        return {}


@cache
def _mask_of(fields: tuple[Field, ...]) -> Array:
    return np.isin(np.arange(len(Field)), fields)


class PostingsReader:
    def __init__(self, index: Index, documents: Array) -> None:
        """Reads the postings of this set of documents alone."""
        self._index = index
        self.is_complete = len(documents) == index.size
        numbers = index.tables.from_whoosh
        self._from_whoosh = np.where(np.isin(numbers, documents), numbers, DELETED).astype(np.int32)
        self._key = object()  # Tells this view's postings from others' in the index's cache.

    def of_term(self, term: Term, spend: Callable[[int], None]) -> Postings:
        """Tells `spend` the work before it is done. It is the same whether or not the term is cached."""
        recent, key = self._index.postings_cache, (self._key, term)
        cached: tuple[Postings, int] | None = recent.get(key)
        if cached:
            postings, work = cached
            spend(work)
            return postings
        numbers, weights = self._expanded(term)
        blocks, owners = self._blocks(numbers)
        work = 2 * int(blocks["documents"].sum()) + _WORK_PER_BLOCK * len(blocks)
        spend(work)
        postings = self._read(blocks, owners, numbers, weights)
        recent.add(key, (postings, work), len(postings) + _OVERHEAD)
        return postings

    def of_numbers(self, numbers: Array) -> Postings:
        """The postings of some terms of the lexicon, with no budget and no cache."""
        return self._read(*self._blocks(numbers), numbers, None)

    def places(self, postings: Postings, rows: Array, counts: Array) -> Array:
        """The places of the first `counts` occurrences of these postings, end to end."""
        index = self._index
        positions = index.segments.positions(postings.segments[rows], postings.offsets[rows], counts)
        return index.places.from_positions(
            positions, postings.fields[rows].astype(int), postings.documents[rows], counts
        )

    def _blocks(self, numbers: Array) -> tuple[Array, Array]:
        """The terms' blocks by segment, so that each file is read in one step, and each one's term."""
        first_blocks = self._index.tables.words["first_block"]
        firsts = first_blocks[numbers]
        sizes = first_blocks[numbers + 1] - firsts
        blocks = self._index.tables.blocks.take(ranges(firsts, sizes))
        order = blocks["segment"].argsort(kind="stable")
        return blocks.take(order), np.arange(len(numbers)).repeat(sizes).take(order)

    def _read(self, blocks: Array, owners: Array, numbers: Array, weights: Array | None) -> Postings:
        """`weights` is what each term counts for in each language, or None for 1."""
        if blocks["written"].sum() <= _DECODED_AT_ONCE:
            return Postings(*self._decoded(blocks, owners, numbers, weights))
        starts = run_starts(blocks["written"].cumsum() // _DECODED_AT_ONCE)[1:]
        batches = zip(np.split(blocks, starts), np.split(owners, starts), strict=True)
        parts = [self._decoded(*batch, numbers, weights) for batch in batches]
        return Postings(*map(np.concatenate, zip(*parts, strict=True)))

    def _decoded(self, blocks: Array, owners: Array, numbers: Array, weights: Array | None) -> list[Array]:
        """The columns of `Postings` for some blocks."""
        whoosh_numbers, counts, offsets = self._index.segments.postings(blocks)
        documents = self._from_whoosh.take(whoosh_numbers)
        sizes = blocks["written"]
        if weights is None:
            own_weights = np.ones(len(documents))
        else:
            cells = (owners * weights.shape[1]).repeat(sizes) + self._index.languages.take(documents)
            own_weights = weights.take(cells)
        by_block = (blocks["field"], numbers.take(owners).astype(np.int32), blocks["segment"])
        columns: list[Array] = [documents, counts.astype(np.int32), offsets.astype(np.uint32), own_weights]
        columns += [each.repeat(sizes) for each in by_block]
        kept = (documents != DELETED) & (own_weights > 0)
        return columns if kept.all() else [each[kept] for each in columns]

    def _expanded(self, term: Term) -> tuple[Array, Array | None]:
        """The terms' numbers, and their weights. A form counts only in the languages in which it is one."""
        terms, languages = self._index.terms, len(self._index.manifest.languages)
        if term.expansion is Expansion.PREFIX:
            return terms.words_starting_with(term.word), None
        if term.expansion is Expansion.COMPLETIONS:
            return terms.starting_with(term.word), None
        weights: dict[int, list[float]] = {}
        for number, language in terms.other_forms(term.word) if term.expansion is Expansion.FORMS else ():
            weights.setdefault(number, [0] * languages)[language] = OTHER_FORM
        if (own := terms.number(term.word)) is not None:
            weights[own] = [1] * languages
        numbers = np.array(list(weights), np.int64)
        return numbers, None if weights.keys() <= {own} else np.array(list(weights.values()), float)
