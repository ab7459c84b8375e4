"""Merges the segments' words into the tables of the whole index: terms, their blocks, and their stems.

Only live documents count, so the tables say the same however the documents are spread over segments.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from indexer import cache
from indexer.pool import Pool
from indexer.write.segment import Inventory, from_gaps
from indexer.write.stemming import Stems, union
from tse_common.arrays import Array, Lines, Numbering, bounds, letter_sets, pack_lines
from tse_common.index.format import BLOCK, SPELLING, WORD, Field
from tse_common.text.words import fold

SORTED_AT_ONCE = 500_000  # Blocks.
_ROW = np.dtype([("term", "<i4"), ("block", BLOCK)])


class _Tally:
    """A count for each number from 0, which grows as larger numbers come."""

    def __init__(self) -> None:
        self._counts = np.zeros(0, np.int32)

    def add(self, numbers: Array, amounts: Array | None = None) -> None:
        added = np.bincount(numbers, amounts, len(self._counts)).astype(np.int32)
        added[: len(self._counts)] += self._counts
        self._counts = added

    def of(self, numbers: Array) -> Array:
        return np.pad(self._counts, (0, 1)).take(numbers, mode="clip")

    def counted(self) -> Array:
        return np.flatnonzero(self._counts)


class TermTables(NamedTuple):
    """The fields of `Tables` that have these names."""

    vocabulary: Array
    spelled: Array
    spelled_forms: Array
    words: Array
    stem_keys: Array
    stem_terms: Array


class TermMerger:
    """Takes one segment at a time. It holds each word once, and its rows for blocks wait on disk."""

    def __init__(self, stems: Path, pool: Pool) -> None:
        """The folder `stems` caches each language's stems."""
        self._stems_folder = stems
        self._pool = pool
        self._scratch = pool.scratch
        self._segments = 0
        self._strings = Numbering()  # Terms and forms, which are mostly the same strings.
        self._blocks = _Tally()  # By string.
        self._documents = _Tally()  # By string: those that have it in the body, and those in the title.
        self._stems: dict[str, Stems] = {}  # By language.
        self._forms_by_access: dict[int, Array] = {}  # The strings that are forms in its documents.

    def add(self, inventory: Inventory, live: Array, accesses: Array) -> None:
        """`live` is a mask of the segment's documents, and `accesses` has their codes."""
        rows = np.zeros(len(inventory.blocks), _ROW)
        rows["term"] = inventory.block_terms
        rows["block"] = inventory.blocks
        rows["block"]["segment"] = self._segments
        rows["block"]["documents"] = _count_among(
            live, inventory.block_documents, inventory.blocks["written"]
        )
        rows = rows[rows["block"]["documents"] > 0]
        spellings = np.array(Lines(inventory.strings).as_list(), object)
        strings = self._strings.of(spellings)
        rows["term"] = strings[rows["term"]]
        rows.tofile(self._scratch / f"blocks-of-segment-{self._segments}")
        self._segments += 1

        fields = rows["block"]["field"]
        self._blocks.add(rows["term"])
        is_readable = (fields == Field.BODY) | (fields == Field.TITLE)
        self._documents.add(rows["term"], rows["block"]["documents"] * is_readable)
        for language, is_form in _forms_by_group(np.array(inventory.languages), inventory, live):
            if language not in self._stems:
                self._stems[language] = Stems(self._strings, self._stems_folder / language, self._pool)
            self._stems[language].add(strings[is_form], spellings[is_form])
        for access, is_form in _forms_by_group(accesses, inventory, live):
            self._forms_by_access[access] = union(
                self._forms_by_access.get(access, strings[:0]), strings[is_form]
            )

    def finish(self) -> tuple[TermTables, Iterator[Array]]:
        """Also gives the table of blocks, in parts."""
        strings = np.array(list(self._strings), object)
        in_order = np.array(sorted(self._blocks.counted().tolist(), key=strings.item), np.int64)
        vocabulary = strings[in_order].tolist()
        term_numbers = np.full(len(strings), -1, np.int32)  # By string. A form gets that of its term.
        term_numbers[in_order] = np.arange(len(in_order))
        for forms in self._forms_by_access.values():
            unfolded = forms[term_numbers[forms] < 0]
            term_numbers[unfolded] = term_numbers[self._strings.of(map(fold, strings[unfolded]))]

        words = np.zeros(len(vocabulary) + 1, WORD)
        words["first_block"] = bounds(self._blocks.of(in_order))
        words["documents"][:-1] = self._documents.of(in_order)
        words["length"][:-1] = list(map(len, vocabulary))
        words["letters"][:-1] = letter_sets(vocabulary)
        spelled = self._spellings(strings, term_numbers)
        stem_keys, stem_terms = self._stem_table(strings, term_numbers, len(vocabulary))
        cache.remove_others(self._stems_folder, self._stems)
        tables = TermTables(
            vocabulary=pack_lines(vocabulary),
            spelled=np.array([row[:2] for row in spelled], SPELLING),
            spelled_forms=pack_lines(row[2] for row in spelled),
            words=words,
            stem_keys=stem_keys,
            stem_terms=stem_terms,
        )
        return tables, _sorted_blocks(self._scratch, self._segments, term_numbers, words["first_block"])

    def _stem_table(self, strings: Array, term_numbers: Array, terms: int) -> tuple[Array, Array]:
        """Keys depend on spellings, so each access has its own: their terms are numbered after the last's."""
        keys, entries = np.zeros((2, 0), np.int64)
        for stems in self._stems.values():
            forms, own_keys = stems.keys(strings)
            for access, known in self._forms_by_access.items():
                kept = np.isin(forms, known)
                keys = np.append(keys, own_keys[kept])
                entries = np.append(entries, term_numbers[forms[kept]] + np.int64(access * terms))
        order = np.lexsort((entries, keys))
        return keys[order], entries[order].astype(np.int32 if entries.max(initial=0) < 2**31 else np.int64)

    def _spellings(self, strings: Array, term_numbers: Array) -> list[tuple[int, int, str]]:
        """Each term that is written with an accent, with an access and its spelling there, or "" if plain."""
        is_ascii = np.fromiter(map(str.isascii, strings), bool)
        rows = set()
        for access, forms in self._forms_by_access.items():
            for number in forms[~is_ascii[forms]].tolist():
                spelling = strings[number].lower()
                if (term := fold(spelling)) != spelling:
                    rows.add((self._strings[term], access, spelling))
        accented = [string for string, _, _ in rows]
        for access, forms in self._forms_by_access.items():
            rows.update((string, access, "") for string in forms[np.isin(forms, accented)].tolist())
        return sorted((int(term_numbers[string]), access, spelling) for string, access, spelling in rows)


def _forms_by_group(groups: Array, inventory: Inventory, live: Array) -> Iterator[tuple[Any, Array]]:
    """Each group of a segment's live documents, with a mask of the strings that are forms in them."""
    for group in set(groups[live].tolist()):
        counts = _count_among(live & (groups == group), inventory.form_documents, inventory.form_sizes)
        yield group, counts > 0


def _count_among(chosen: Array, document_gaps: Array, sizes: Array) -> Array:
    """For each run of documents, how many of them the mask has."""
    if chosen.all():
        return sizes
    return np.diff(bounds(chosen[from_gaps(document_gaps)])[bounds(sizes)])


def _sorted_blocks(scratch: Path, segments: int, term_numbers: Array, first_blocks: Array) -> Iterator[Array]:
    """A bucket sort by term, on disk. Each bucket is a range of terms."""
    cuts = first_blocks.searchsorted(np.arange(0, first_blocks[-1] + 1, SORTED_AT_ONCE)).tolist()
    buckets = [scratch / f"blocks-of-terms-{number}" for number in range(len(cuts))]
    for segment in range(segments):
        rows = np.fromfile(scratch / f"blocks-of-segment-{segment}", _ROW)
        rows["term"] = term_numbers[rows["term"]]
        rows = _by_term(rows)
        edges = [*rows["term"].searchsorted(cuts).tolist(), len(rows)]
        for bucket, (start, end) in zip(buckets, pairwise(edges), strict=True):
            with bucket.open("ab") as file:
                file.write(rows[start:end].tobytes())
    yield np.zeros(0, BLOCK)
    for bucket in buckets if segments else ():
        yield _by_term(np.fromfile(bucket, _ROW))["block"]


def _by_term(rows: Array) -> Array:
    return rows.take(rows["term"].argsort(kind="stable"))
