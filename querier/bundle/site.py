"""An index's public view, numbered as a bundle numbers it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from querier.ranking.sections import prose_weights
from querier.storage.index import Index
from querier.storage.view import View
from tse_common.arrays import Array, Lines, ranges
from tse_common.index.format import Field
from tse_common.readers import ANONYMOUS
from tse_common.text.symbols import is_symbol
from tse_common.text.words import ACCENTED, words


@dataclass(frozen=True)
class Spans:
    """Every span of the public pages, in order of id, field and number. Each array has an item for each."""

    ids: Array  # Of its document.
    fields: Array
    numbers: Array  # Within that field of that document.
    lengths: Array
    prose: Array  # What an occurrence in it counts for in the lead: 0 unless it is a section.
    field_starts: Array  # The place at which that field starts.
    of_place: Array  # [place] -> its span


class Site:
    def __init__(self, index: Index, base: str = "") -> None:
        """`base` is the address under which a folder was read. Its URLs are kept without it."""
        self.index = index
        self.base = base
        self.view = view = View(index, ANONYMOUS)
        self.vocabulary = Lines(index.tables.vocabulary).as_list()
        self.is_word = np.fromiter(map(_is_word, self.vocabulary), bool)  # [term]
        self.urls = {
            address: view.addresses.urls[address].removeprefix(base)
            for address in view.addresses.all.tolist()
        }
        # A folder's page numbers depend on its history, and its bundle must not.
        ordered = sorted(self.urls, key=self.urls.__getitem__) if base else list(self.urls)
        firsts: dict[int, int] = {}
        for address in sorted(ordered, key=lambda address: view.addresses.documents[address] != address):
            firsts.setdefault(int(view.addresses.documents[address]), address)
        own = set(firsts.values())
        # The index's number for each of the bundle's. The first addresses are the documents', in their order.
        self.documents = np.array(list(firsts), np.int64)
        self.addresses = np.array(
            [*firsts.values(), *(each for each in ordered if each not in own)], np.int64
        )
        self.ids = _stable_ids([self.urls[address] for address in firsts.values()])
        self.spans = self._spans()

    def occurrences(self) -> Iterator[tuple[Array, Array]]:
        """The term and the place of every occurrence, for one range of terms after another."""
        for postings in filter(len, self.view.postings.in_batches(np.arange(len(self.vocabulary)))):
            places = self.view.postings.places(postings, np.arange(len(postings)), postings.counts)
            yield postings.terms.repeat(postings.counts), places

    def span_range(self, field: Field) -> tuple[Array, Array]:
        """For each document, the index's number for its first span in a field, and how many it has."""
        slots = field * self.index.size + self.documents
        first_spans = self.index.tables.first_spans
        return first_spans[slots], first_spans[slots + 1] - first_spans[slots]

    def _spans(self) -> Spans:
        by_id = self.ids.argsort()
        firsts, counts = (
            np.stack(each, axis=1)[by_id].ravel() for each in zip(*map(self.span_range, Field), strict=True)
        )
        spans = ranges(firsts, counts)
        starts = self.index.tables.span_places
        renumbered = np.zeros(len(starts) - 1, np.int32)
        renumbered[spans] = np.arange(len(spans))
        prose = np.zeros(len(starts), np.float32)
        sections = np.arange(len(self.view.places.levels))
        prose[sections] = prose_weights(self.view.places, sections)
        return Spans(
            ids=self.ids[by_id].repeat(len(Field)).repeat(counts),
            fields=np.tile(np.arange(len(Field), dtype=np.int32), len(by_id)).repeat(counts),
            numbers=(spans - firsts.repeat(counts)).astype(np.int32),
            lengths=(starts[spans + 1] - starts[spans]).astype(np.int32),
            prose=prose[spans],
            field_starts=starts[firsts].repeat(counts),
            of_place=renumbered.repeat(np.diff(starts)),
        )


def _is_word(term: str) -> bool:
    """Whether a term may take up a position, as a compound or a symbol does not."""
    if term.isascii() and term[0].isalnum():
        return term.isalnum() or ("_" not in term and "." not in term and words(term) == [term])
    return words(term) == [term] and not term.startswith(ACCENTED) and not is_symbol(term)


def _stable_ids(urls: Sequence[str]) -> Array:
    """A number from 1 for each URL, by its hash, so that a page that comes or goes renumbers few others."""
    size = 1 << (3 * len(urls) // 2).bit_length()
    ids = np.zeros(len(urls), np.int32)
    taken = set()
    for number in sorted(range(len(urls)), key=urls.__getitem__):
        slot = zlib.crc32(urls[number].encode()) % size
        while slot in taken:
            slot = (slot + 1) % size
        taken.add(slot)
        ids[number] = slot + 1
    return ids
