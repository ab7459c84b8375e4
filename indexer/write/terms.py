"""Merges the segments' words into the tables of the whole index: terms, their blocks, and their stems.

Only live documents count, so the tables say the same however the documents are spread over segments.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, compress, filterfalse, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from indexer import cache
from indexer.pool import Pool
from indexer.write.segment import Inventory, from_gaps
from tse_common.arrays import Array, Lines, Numbering, bounds, letter_sets, pack_lines
from tse_common.index.format import BLOCK, SPELLING, WORD, Field
from tse_common.text.stems import term_keys
from tse_common.text.words import fold

SORTED_AT_ONCE = 500_000  # Blocks.
_STEMMED_AT_ONCE = 4000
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

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._segments = 0
        self._strings = Numbering()  # Terms and forms, which are mostly the same strings.
        self._blocks = _Tally()  # By string.
        self._documents = _Tally()  # By string: those that have it in the body, and those in the title.
        # The strings that are forms in the documents of each language, and in those of each access.
        self._forms_by_language: dict[str, Array] = {}
        self._forms_by_access: dict[int, Array] = {}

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
        rows["term"] = self._strings.of(Lines(inventory.vocabulary).as_list())[rows["term"]]
        rows.tofile(self._scratch / f"blocks-of-segment-{self._segments}")
        self._segments += 1

        fields = rows["block"]["field"]
        self._blocks.add(rows["term"])
        is_readable = (fields == Field.BODY) | (fields == Field.TITLE)
        self._documents.add(rows["term"], rows["block"]["documents"] * is_readable)
        forms = self._strings.of(Lines(inventory.forms).as_list())
        _add_forms(self._forms_by_language, np.array(inventory.languages), forms, inventory, live)
        _add_forms(self._forms_by_access, accesses, forms, inventory, live)

    def finish(self, stems: Path, pool: Pool) -> tuple[TermTables, Iterator[Array]]:
        """Also gives the table of blocks, in parts. The folder `stems` caches each language's stems."""
        strings = list(self._strings)
        stemmers = [
            _Stems([strings[number] for number in numbers.tolist()], language, stems / language, pool)
            for language, numbers in self._forms_by_language.items()
        ]
        in_order = np.array(sorted(self._blocks.counted().tolist(), key=strings.__getitem__), np.int64)
        vocabulary = [strings[number] for number in in_order.tolist()]
        term_numbers = np.zeros(len(strings), np.int32)  # By string.
        term_numbers[in_order] = np.arange(len(in_order))

        words = np.zeros(len(vocabulary) + 1, WORD)
        words["first_block"] = bounds(self._blocks.of(in_order))
        words["documents"][:-1] = self._documents.of(in_order)
        words["length"][:-1] = list(map(len, vocabulary))
        words["letters"][:-1] = letter_sets(vocabulary)

        spelled = self._spellings(strings, term_numbers)

        stem_keys, stem_terms = np.zeros(0, np.int64), np.zeros(0, np.int32)
        for stemmer in stemmers:
            terms = term_numbers[self._strings.of(map(fold, stemmer.forms))]
            counts, keys = stemmer.keys()
            forms = self._strings.of(stemmer.forms)
            # A key depends on the spelling, so each access has its own, and a reader uses only theirs.
            for access, own in self._forms_by_access.items():
                kept = np.isin(forms, own)
                entries = terms[kept].astype(np.int64) + access * len(vocabulary)
                stem_keys = np.append(stem_keys, keys[kept.repeat(counts)])
                stem_terms = np.append(stem_terms, entries.repeat(counts[kept]))
        by_key = np.lexsort((stem_terms, stem_keys))
        cache.remove_others(stems, self._forms_by_language)

        tables = TermTables(
            vocabulary=pack_lines(vocabulary),
            spelled=np.array([row[:2] for row in spelled], SPELLING),
            spelled_forms=pack_lines(row[2] for row in spelled),
            words=words,
            stem_keys=stem_keys[by_key],
            stem_terms=stem_terms[by_key].astype(np.int32 if stem_terms.max(initial=0) < 2**31 else np.int64),
        )
        return tables, _sorted_blocks(self._scratch, self._segments, term_numbers, words["first_block"])

    def _spellings(self, strings: Sequence[str], term_numbers: Array) -> list[tuple[int, int, str]]:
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


def _add_forms(
    known: dict[Any, Array], groups: Array, forms: Array, inventory: Inventory, live: Array
) -> None:
    """Adds the forms of a segment's live documents to what is known of each document's group."""
    for group in set(groups[live].tolist()):
        counts = _count_among(live & (groups == group), inventory.form_documents, inventory.form_sizes)
        both = np.append(known.get(group, forms[:0]), forms[counts > 0])
        known[group] = np.flatnonzero(np.bincount(both)).astype(np.int32)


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


class _Stems:
    """The stem keys of one language's forms. The pool works out those that the file `path` does not cache."""

    def __init__(self, forms: list[str], language: str, path: Path, pool: Pool) -> None:
        self._path = path
        known: list[str] = []
        self._cached = np.zeros(0, np.int32), np.zeros(0, np.int64)
        with suppress(cache.DamagedCacheError):
            lines, counts, keys = cache.load(path)
            cached = Lines(lines).as_list()
            wanted = np.fromiter(map(set(forms).__contains__, cached), bool)
            known = list(compress(cached, wanted))
            self._cached = counts[wanted], keys[wanted.repeat(counts)]
        new = list(filterfalse(set(known).__contains__, forms))
        self.forms = known + new
        starts = range(0, len(new), _STEMMED_AT_ONCE)
        jobs = [partial(_stem, new[start : start + _STEMMED_AT_ONCE], language) for start in starts]
        self._results = pool.run("Stemming", jobs)

    def keys(self) -> tuple[Array, Array]:
        """How many keys each of `forms` has, and those keys. Waits for the pool."""
        lines = pack_lines(self.forms)
        counts, keys = map(np.concatenate, zip(self._cached, *self._results, strict=True))
        cache.save(self._path, [lines, counts, keys])
        return counts, keys


def _stem(forms: Sequence[str], language: str) -> tuple[Array, Array]:
    keys = [term_keys(form, language) for form in forms]
    return np.array(list(map(len, keys)), np.int32), np.fromiter(chain.from_iterable(keys), np.int64)
