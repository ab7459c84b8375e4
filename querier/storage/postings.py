"""Where the terms of an index occur in the documents of one view."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from querier.storage.index import Index
from querier.storage.whoosh_reader import block_offsets
from tse_common.arrays import Array, changes, ranges, run_starts
from tse_common.index.format import DELETED, Field

Fields = tuple[Field, ...]

OTHER_FORM = 0.6  # The weight of "runs" in a search for "run".
MAX_PREFIX_POSTINGS = 500_000  # Past this, a prefix's rarer terms are searched in SHORT_FIELDS only.
READABLE_FIELDS = (Field.BODY, Field.TITLE)  # Where a plain word is searched.
SHORT_FIELDS = (Field.TITLE, Field.HEADINGS, Field.ARTIST, Field.ALBUM)

_NO_FORM, _OTHER_FORM, _ITSELF = range(3)  # What a term is to the word that is searched.
_FORM_WEIGHTS = np.array([0, OTHER_FORM, 1])
# A few common words take most of the reading, and their postings grow with the index. Each takes 36 bytes.
_CACHED_PER_DOCUMENT = 40
_MIN_CACHED, _MAX_CACHED = 10**6, 4 * 10**6
_CACHE_OVERHEAD = 50  # Of one entry, in postings.
_DECODED_AT_ONCE = 2**17  # Postings. Decoding takes several times the memory of its result.
_WORK_PER_BLOCK = 20  # Relative to reading one number.


class Expansion(StrEnum):
    """Which terms of the index match a word."""

    EXACT = auto()
    FORMS = auto()
    PREFIX = auto()
    COMPLETIONS = auto()  # As PREFIX, and with each identifier as a term of its own.


class Term(NamedTuple):
    word: str
    expansion: Expansion


@dataclass
class Postings:
    """Each array has a row for each posting, which is one term in one field of one document."""

    documents: Array
    counts: Array
    offsets: Array  # Of the first position, in ascending order.
    forms: Array  # _ITSELF or _OTHER_FORM.
    fields: Array
    terms: Array
    _matching: dict[Fields, Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.documents)

    def weights(self, rows: Array) -> Array:
        return _FORM_WEIGHTS.take(self.forms.take(rows))

    def matching(self, fields: Fields) -> Array:
        """The set of documents with a posting in these fields."""
        if fields not in self._matching:
            order, documents = self._by_document
            found = documents[field_mask(fields).take(self.fields).take(order)]
            self._matching[fields] = found[changes(found)].astype(np.int64)
        return self._matching[fields]

    def rows(self, fields: Fields, documents: Array | None = None) -> Array:
        """The sorted postings in these fields, of a set of documents or of all."""
        if documents is None:
            return field_mask(fields).take(self.fields).nonzero()[0]
        rows = self.of_documents(documents)[0]
        rows = rows[field_mask(fields).take(self.fields.take(rows))]
        rows.sort()
        return rows

    def of_documents(self, documents: Array) -> tuple[Array, Array]:
        """The postings of a set of documents, and the index in that set of each one's document."""
        order, own = self._by_document
        if 0 < len(own) < 16 * len(documents):  # A lookup for each posting is then quicker than two searches.
            table = np.zeros(max(documents[-1], own[-1]) + 1, np.int32)
            table[documents] = np.arange(1, len(documents) + 1)
            indexes = table.take(self.documents)
            rows = (indexes > 0).nonzero()[0]
            return rows, indexes.take(rows) - 1
        documents = documents.astype(own.dtype)
        starts = own.searchsorted(documents)
        sizes = own.searchsorted(documents, "right") - starts
        return order.take(ranges(starts, sizes)).astype(int), np.arange(len(documents)).repeat(sizes)

    @cached_property
    def _by_document(self) -> tuple[Array, Array]:
        """The rows in order of document, and their documents."""
        order = self.documents.argsort(kind="stable")  # Quick, as they are a few sorted runs.
        return order.astype(np.int32), self.documents.take(order)


@cache
def field_mask(fields: Fields) -> Array:
    return np.isin(np.arange(len(Field)), fields)


class PostingsCache:
    """The postings that were used last, each with the work of reading them. An index's views share one."""

    def __init__(self, index: Index) -> None:
        self._room = min(max(_CACHED_PER_DOCUMENT * index.size, _MIN_CACHED), _MAX_CACHED)
        self._entries: OrderedDict[Hashable, tuple[Postings, int]] = OrderedDict()

    def get(self, key: Hashable) -> tuple[Postings, int] | None:
        if key in self._entries:
            self._entries.move_to_end(key)
        return self._entries.get(key)

    def add(self, key: Hashable, postings: Postings, work: int) -> None:
        self._entries[key] = postings, work
        self._room -= len(postings) + _CACHE_OVERHEAD
        while self._room < 0:
            self._room += len(self._entries.popitem(last=False)[1][0]) + _CACHE_OVERHEAD


class PostingsReader:
    def __init__(
        self, index: Index, documents: Array, audience: Collection[int], cache: PostingsCache
    ) -> None:
        """Reads the postings of this set of documents alone."""
        self._index = index
        self._audience = audience
        self._cache = cache
        self._key = object()  # Tells this view's entries in the cache from the others'.
        self.is_complete = len(documents) == index.size
        numbers = index.tables.from_whoosh
        self._from_whoosh = np.where(np.isin(numbers, documents), numbers, DELETED).astype(np.int32)
        self._frequencies = np.zeros(len(index.terms), np.int32)  # 1 + the frequency, or 0 until it is known.

    def of_term(self, term: Term, spend: Callable[[int], None]) -> Postings:
        """Calls `spend` with the work before doing it. A cached term is charged the same."""
        if cached := self._cache.get((self._key, term)):
            spend(cached[1])
            return cached[0]
        numbers, forms = self._expanded(term)
        blocks, owners = self._blocks(numbers)
        if term.expansion in (Expansion.PREFIX, Expansion.COMPLETIONS):
            in_full = self._searched_in_full(term.word, numbers)
            kept = in_full.take(owners) | field_mask(SHORT_FIELDS).take(blocks["field"])
            blocks, owners = blocks[kept], owners[kept]
        work = 2 * int(blocks["documents"].sum()) + _WORK_PER_BLOCK * len(blocks)
        spend(work)
        postings = self._read(blocks, owners, numbers, forms)
        self._cache.add((self._key, term), postings, work)
        return postings

    def in_batches(self, terms: Array) -> Iterator[Postings]:
        """The postings of a set of terms, for one range of terms at a time, with no budget and no cache."""
        sizes = self._index.tables.words["documents"][terms]
        for batch in np.split(terms, run_starts(sizes.cumsum() // _DECODED_AT_ONCE)[1:]):
            yield self._read(*self._blocks(batch), batch, None)

    def frequencies(self, terms: Array) -> Array:
        """For each term of a set, how many bodies and how many titles have it, together."""
        if self.is_complete:
            return np.asarray(self._index.tables.words["documents"][terms])
        if len(new := terms[self._frequencies[terms] == 0]):
            found = (
                new.searchsorted(each.terms[each.rows(READABLE_FIELDS)]) for each in self.in_batches(new)
            )
            self._frequencies[new] = 1 + sum(np.bincount(each, minlength=len(new)) for each in found)
        return np.asarray(self._frequencies[terms] - 1)

    def places(self, postings: Postings, rows: Array, counts: Array) -> Array:
        """The places of the first `counts` occurrences of these sorted postings, end to end."""
        slots = postings.fields.take(rows).astype(int) * self._index.size + postings.documents.take(rows)
        bases = self._index.places.slot_starts.take(slots)
        return self._index.segments.positions(postings.offsets.take(rows), counts, bases)

    def _searched_in_full(self, prefix: str, terms: Array) -> Array:
        """A mask of a prefix's terms: the word itself, and the commonest up to MAX_PREFIX_POSTINGS.

        It counts this view's postings alone, so hidden pages cannot change an answer.
        """
        mask = np.ones(len(terms), bool)
        if self._index.tables.words["documents"][terms].sum() > MAX_PREFIX_POSTINGS:
            frequencies = self.frequencies(terms)
            order = (-frequencies).argsort(kind="stable")
            mask[order] = frequencies[order].cumsum() <= MAX_PREFIX_POSTINGS
            mask |= terms == self._index.terms.number(prefix)
        return mask

    def _blocks(self, terms: Array) -> tuple[Array, Array]:
        """The terms' blocks, and the index in `terms` of each block's term."""
        first_blocks = self._index.tables.words["first_block"]
        firsts = first_blocks[terms]
        sizes = first_blocks[terms + 1] - firsts
        owners = np.arange(len(terms), dtype=np.int32).repeat(sizes)
        return self._index.blocks(ranges(firsts, sizes)), owners

    def _read(self, blocks: Array, owners: Array, terms: Array, forms: Array | None) -> Postings:
        """`forms` is [term, language], or None if each term is the word itself."""
        order = block_offsets(blocks).argsort()
        blocks, owners = blocks.take(order), owners.take(order)
        if blocks["written"].sum() <= _DECODED_AT_ONCE:
            return Postings(*self._decoded(blocks, owners, terms, forms))
        starts = run_starts(blocks["written"].cumsum() // _DECODED_AT_ONCE)[1:]
        batches = zip(np.split(blocks, starts), np.split(owners, starts), strict=True)
        parts = [self._decoded(*batch, terms, forms) for batch in batches]
        return Postings(*map(np.concatenate, zip(*parts, strict=True)))

    def _decoded(self, blocks: Array, owners: Array, terms: Array, forms: Array | None) -> list[Array]:
        """The columns of `Postings` for some blocks."""
        whoosh_numbers, counts, offsets = self._index.segments.postings(blocks)
        documents = self._from_whoosh.take(whoosh_numbers)
        sizes = blocks["written"].astype(int)
        if forms is None:
            own_forms = np.full(len(documents), _ITSELF, np.uint8)
        else:
            own_forms = forms.take(
                (owners * forms.shape[1]).repeat(sizes) + self._index.languages.take(documents)
            )
        columns = [documents, counts.astype(np.int32), offsets, own_forms, blocks["field"].repeat(sizes)]
        columns.append(terms.take(owners).astype(np.int32).repeat(sizes))
        kept = (documents != DELETED) & (own_forms != _NO_FORM)
        return columns if kept.all() else [each[kept] for each in columns]

    def _expanded(self, term: Term) -> tuple[Array, Array | None]:
        """The matching terms, and their forms. A term is a form of a word only in some languages."""
        terms, languages = self._index.terms, len(self._index.manifest.languages)
        if term.expansion is Expansion.PREFIX:
            return terms.words_starting_with(term.word), None
        if term.expansion is Expansion.COMPLETIONS:
            return terms.starting_with(term.word), None
        forms: dict[int, list[int]] = {}
        if term.expansion is Expansion.FORMS:
            for number, language in terms.other_forms(term.word, self._audience):
                forms.setdefault(number, [_NO_FORM] * languages)[language] = _OTHER_FORM
        if (own := terms.number(term.word)) is not None:
            forms[own] = [_ITSELF] * languages
        numbers = np.array(list(forms), np.int64)
        return numbers, None if forms.keys() <= {own} else np.array(list(forms.values()), np.uint8)
