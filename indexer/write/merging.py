"""Merges the segments' inventories into the tables of the whole index, one segment at a time."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.pool import Pool
from indexer.read.collection import Collection
from indexer.write.segment import Inventory
from indexer.write.terms import TermMerger
from indexer.write.updating import Segment
from tse_common.arrays import Array, Numbering, bounds, pack_lines, ranges
from tse_common.index.format import BLOCK, DELETED, DOCUMENT, SECTION, Field, SegmentInfo, Tables
from tse_common.index.tables import write_tables


class Merged(NamedTuple):
    """What the manifest and Whoosh's table of contents say of the merged segments."""

    languages: list[str]
    segments: list[SegmentInfo]
    from_whoosh: Array


class _Layout:
    """Where each live document's spans and text lie."""

    def __init__(self, size: int) -> None:
        self.text_starts = np.zeros(size, np.int64)
        self.text_words: list[Array] = []
        self.text_sizes: list[Array] = []
        self._words_before = 0
        self._span_counts = np.zeros((len(Field), size), np.int64)
        self._span_lengths: list[tuple[Array, Array]] = []  # Each segment's documents, and their spans.
        self._sections: list[Array] = []  # Those documents' sections.

    def add(self, inventory: Inventory, numbers: Array) -> None:
        live = numbers != DELETED
        self._span_counts[:, numbers[live]] = inventory.span_counts[:, live]
        live_spans = np.tile(live, len(Field)).repeat(inventory.span_counts.ravel())
        self._span_lengths.append((numbers[live], inventory.span_lengths[live_spans]))
        self._sections.append(inventory.sections[live_spans[: len(inventory.sections)]])

        first_sections = bounds(inventory.span_counts[Field.BODY])[:-1]
        starts = bounds(inventory.span_lengths)[first_sections]
        self.text_starts[numbers[live]] = self._words_before + starts[live]
        self._words_before += int(inventory.text_words.sum())
        self.text_words.append(inventory.text_words)
        self.text_sizes.append(inventory.text_sizes)

    def spans(self) -> tuple[Array, Array, Array]:
        """`Tables.first_spans`, `Tables.span_places` and `Tables.sections`."""
        first_spans = bounds(self._span_counts.ravel())
        by_slot = first_spans[:-1].reshape(self._span_counts.shape)
        lengths = np.zeros(first_spans[-1], np.int32)
        sections = np.zeros(self._span_counts[Field.BODY].sum(), SECTION)
        for (documents, own), own_sections in zip(self._span_lengths, self._sections, strict=True):
            spans = ranges(by_slot[:, documents].ravel(), self._span_counts[:, documents].ravel())
            lengths[spans] = own
            sections[spans[: len(own_sections)]] = own_sections
        return first_spans, bounds(lengths), sections


def merge_segments(
    collection: Collection,
    vectors: dict[str, Array],
    segments: Iterable[Segment],
    inventories: Path,
    stems: Path,
    path: Path,
    pool: Pool,
) -> Merged:
    """Writes the tables to `path`. `inventories` and `stems` are folders of the cache."""
    entries = collection.entries
    terms = TermMerger(stems, pool)
    layout = _Layout(len(entries))
    documents = np.zeros(len(entries), DOCUMENT)
    languages = np.zeros(len(entries), object)
    infos = []
    all_numbers = []
    for name, numbers in segments:
        inventory = Inventory.load(inventories, name)
        live = numbers != DELETED
        terms.add(inventory, live, collection.addresses.access_codes[numbers])
        layout.add(inventory, numbers)
        documents["title_keys"][numbers[live]] = inventory.title_keys[live]
        languages[numbers[live]] = np.array(inventory.languages, object)[live]
        all_numbers.append(numbers)
        infos.append(SegmentInfo(name, len(numbers), inventory.wide, inventory.field_lengths))

    language_numbers = Numbering()
    documents["language"] = language_numbers.of(languages.tolist())
    documents["page"] = [entry.page for entry in entries]
    documents["checked_at"] = collection.checked_at
    from_whoosh = _joined(all_numbers)
    term_tables, blocks = terms.finish()
    del terms
    first_spans, span_places, sections = layout.spans()
    tables = Tables(
        documents=documents,
        urls=pack_lines(entry.url for entry in entries),
        from_whoosh=from_whoosh,
        to_whoosh=from_whoosh.argsort()[len(from_whoosh) - len(entries) :],  # DELETED sorts first.
        **term_tables._asdict(),
        blocks=np.zeros(0, BLOCK),
        first_spans=first_spans,
        span_places=span_places,
        sections=sections,
        text_starts=layout.text_starts,
        text_places=bounds(_joined(layout.text_words)),
        text_offsets=bounds(_joined(layout.text_sizes)),
        columns=collection.addresses.as_arrays() | vectors,
    )
    write_tables(path, tables, blocks)
    return Merged(list(language_numbers), infos, from_whoosh)


def _joined(parts: Iterable[Array]) -> Array:
    return np.concatenate([np.zeros(0, np.int64), *parts])
