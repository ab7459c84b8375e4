"""Text to postings, for all the documents of a segment at once.

Text is cut at white space into *chunks*. Each distinct chunk is analysed once, in Python. All that is
done for every occurrence is done in arrays, and one sort of (term, place) keys inverts a field.
"""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tse_common.index_format import Field
from tse_common.tables import Array, Numbering, bounds, ranges, run_starts
from tse_common.words import analyse, fold

Spans = Mapping[Field, Sequence[str]]  # One document's text.


@dataclass(frozen=True)
class Postings:
    """One field, inverted. A posting is a term in a document; they are in order of term, then document."""

    terms: Array  # [term with postings] -> its number in the vocabulary
    term_bounds: Array  # [term with postings] -> its first posting
    documents: Array  # [posting]
    counts: Array  # [posting]
    positions: Array  # Each posting's, end to end.
    lengths: Array  # [document] -> occurrences of all terms


@dataclass(frozen=True)
class _Chunks:
    """One field's text, as chunk numbers."""

    numbers: Array
    span_bounds: Array  # [span] -> its first chunk
    document_bounds: Array  # [document] -> its first span


class Inverter:
    def __init__(self, documents: Sequence[Spans]) -> None:
        numbers = Numbering()
        self._fields = {field: _cut([each.get(field, ()) for each in documents], numbers) for field in Field}

        # A spelling is a term as the text has it, before folding.
        spellings = Numbering()
        marked, widths, sizes, offsets, spelled = [], array("i"), array("i"), array("i"), array("i")
        for text, width, terms in map(analyse, numbers):
            marked.append(text)
            widths.append(width)
            sizes.append(len(terms))
            for offset, spelling in terms:
                offsets.append(offset)
                spelled.append(spellings[spelling])
        self._marked = np.array(marked, object)  # [chunk] -> its text for snippets
        self._widths = np.asarray(widths)  # [chunk] -> how many words it has
        self._sizes = np.asarray(sizes)  # [chunk] -> how many terms it has
        self._firsts = bounds(self._sizes)  # [chunk] -> its first entry in the next two
        self._offsets = np.asarray(offsets)
        self._spelled = np.asarray(spelled)

        self._spellings = list(spellings)
        folded = list(map(fold, self._spellings))
        self.vocabulary = sorted(set(folded))
        term_numbers = {term: number for number, term in enumerate(self.vocabulary)}
        self._terms = np.array([term_numbers[term] for term in folded], np.int64)  # [spelling]

    def postings(self, field: Field) -> Postings:
        chunks = self._fields[field]
        chunk_places = bounds(self._widths[chunks.numbers])
        document_places = chunk_places[chunks.span_bounds[chunks.document_bounds]]
        sizes = self._sizes[chunks.numbers]
        entries = ranges(self._firsts[chunks.numbers], sizes)
        keys = self._terms[self._spelled][entries] << 32
        keys |= np.repeat(chunk_places[:-1], sizes) + self._offsets[entries]
        keys.sort()
        keys = keys[run_starts(keys)]  # Two parts of one word may be the same term.

        terms, places = keys >> 32, keys & 0xFFFFFFFF
        document_count = len(document_places) - 1
        documents = np.repeat(np.arange(document_count, dtype=np.int32), np.diff(document_places))[places]
        starts = run_starts(terms << 32 | documents)
        term_starts = run_starts(terms[starts])
        return Postings(
            terms=terms[starts[term_starts]],
            term_bounds=np.append(term_starts, len(starts)),
            documents=documents[starts],
            counts=np.diff(starts, append=len(keys)),
            positions=(places - document_places[documents]).astype(np.int32),
            lengths=np.bincount(documents, minlength=document_count),
        )

    def span_counts(self, field: Field) -> Array:
        """How many spans each document has."""
        return np.diff(self._fields[field].document_bounds)

    def span_lengths(self, field: Field) -> Array:
        """How many words each span has."""
        chunks = self._fields[field]
        return np.diff(bounds(self._widths[chunks.numbers])[chunks.span_bounds])

    def marked_text(self, field: Field) -> str:
        """All of a field's text, with WORD_START before each word."""
        return " ".join(self._marked[self._fields[field].numbers].tolist()) + " "

    def spellings_in(self, chosen: Array) -> list[str]:
        """The spellings in the documents for which `chosen` is true."""
        used = np.zeros(len(self._sizes), bool)
        for chunks in self._fields.values():
            sizes = np.diff(chunks.span_bounds[chunks.document_bounds])
            used[chunks.numbers[np.repeat(chosen, sizes)]] = True
        numbers = np.flatnonzero(np.bincount(self._spelled[np.repeat(used, self._sizes)]))
        return [self._spellings[number] for number in numbers.tolist()]


def _cut(documents: Sequence[Sequence[str]], numbers: Numbering) -> _Chunks:
    chunks: list[int] = []
    span_bounds = [0]
    for spans in documents:
        for span in spans:
            chunks += map(numbers.__getitem__, span.split())
            span_bounds.append(len(chunks))
    return _Chunks(
        np.fromiter(chunks, np.int32, len(chunks)), np.array(span_bounds), bounds(list(map(len, documents)))
    )
