"""Turns text into postings, for all the documents of a segment at once: one sort inverts a field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from indexer.write.chunks import Chunks
from tse_common.arrays import Array, Numbering, bounds, changes, pack_lines, ranges, run_starts
from tse_common.index.format import Field
from tse_common.text.stems import stemmable_form
from tse_common.text.words import clear_caches, fold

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

    def parts(self, most: int) -> Iterator["Postings"]:
        """The same postings, cut between terms into parts of about `most` positions."""
        first_positions = bounds(self.counts)[self.term_bounds]
        cuts = first_positions.searchsorted(np.arange(0, len(self.positions), most)).tolist()
        for first, end in pairwise(sorted({*cuts, len(self.terms)})):
            own = slice(self.term_bounds[first], self.term_bounds[end])
            yield Postings(
                terms=self.terms[first:end],
                term_bounds=self.term_bounds[first : end + 1] - own.start,
                documents=self.documents[own],
                counts=self.counts[own],
                positions=self.positions[first_positions[first] : first_positions[end]],
                lengths=self.lengths,
            )


class Inverter:
    """A *place* counts a field's words through all the documents, and a position those of one."""

    def __init__(self, documents: Sequence[Spans]) -> None:
        spans = [document.get(field, ()) for field in Field for document in documents]
        self.span_counts = np.fromiter(map(len, spans), np.int64).reshape(len(Field), -1)  # [field, document]
        numbering = Numbering()
        self._chunks = chunks = Chunks(list(chain.from_iterable(spans)), numbering)
        spellings = list(numbering)
        del numbering
        span_places = bounds(chunks.widths[chunks.numbers])[chunks.span_bounds]
        self.span_lengths = np.diff(span_places).astype(np.int32)  # [span] -> its words
        self._first_spans = bounds(self.span_counts)
        # The most words that a document has in one field.
        self.longest = int(np.diff(span_places[self._first_spans]).max())

        # Most spellings are terms already, and then one string serves as both.
        folded = [each if each == (term := fold(each)) else term for each in spellings]
        self.vocabulary = sorted(set(folded))
        strings = Numbering()  # The terms, and then the other *forms*, which are the spellings to stem.
        strings.of(self.vocabulary)
        self._terms = strings.of(folded)[chunks.spelled]  # [entry]
        self._forms = strings.of(map(stemmable_form, spellings))[chunks.spelled]
        self._forms[self._forms == strings[""]] = -1
        self.strings = pack_lines(strings)
        self._string_count = len(strings)
        clear_caches()

    def marked_spans(self) -> Iterator[bytes]:
        """The text of each span of the body, with WORD_START before each word."""
        return self._chunks.marked_spans(self.span_counts[Field.BODY].sum())

    def postings(self, field: Field) -> Postings:
        chunks = self._chunks
        document_count = self.span_counts.shape[1]
        first_spans = self._first_spans[field * document_count :][: document_count + 1]
        span_bounds = chunks.span_bounds[first_spans[0] : first_spans[-1] + 1]
        numbers = chunks.numbers[span_bounds[0] : span_bounds[-1]]
        span_bounds = span_bounds - span_bounds[0]

        chunk_places = bounds(chunks.widths[numbers]).astype(np.int32)
        span_places = chunk_places[span_bounds]
        document_places = span_places[first_spans - first_spans[0]]
        sizes = chunks.sizes[numbers]
        entries = ranges(chunks.firsts[numbers], sizes, np.int32)
        offsets = chunks.offsets[entries]
        terms = self._terms[entries]
        del entries
        places = chunk_places[:-1].repeat(sizes) + offsets
        terms, places = _within_spans(terms, places, offsets < 0, span_places, bounds(sizes)[span_bounds])
        del offsets, sizes, chunk_places
        terms, places = _distinct_pairs(terms, places)  # Two parts of one word may be the same term.

        documents = np.arange(document_count, dtype=np.int32).repeat(np.diff(document_places))[places]
        starts = run_starts(terms, documents).astype(np.int32)
        term_starts = run_starts(terms[starts])
        counts = np.diff(starts, append=np.int32(len(terms)))
        return Postings(
            terms=terms[starts[term_starts]],
            term_bounds=np.append(term_starts, len(starts)),
            documents=documents[starts],
            counts=counts,
            positions=places - document_places[documents],
            lengths=np.bincount(documents[starts], counts, document_count).astype(np.int64),
        )

    def form_documents(self) -> tuple[Array, Array]:
        """How many documents have each of `strings` as a form, and those documents end to end."""
        chunks = self._chunks
        documents = np.tile(np.arange(self.span_counts.shape[1], dtype=np.uint16), len(Field))
        documents = documents.repeat(np.diff(chunks.span_bounds[self._first_spans]))
        numbers, documents = _distinct_pairs(chunks.numbers, documents)
        sizes = chunks.sizes[numbers]
        forms = self._forms[ranges(chunks.firsts[numbers], sizes, np.int32)]
        forms, documents = _distinct_pairs(forms[forms >= 0], documents.repeat(sizes)[forms >= 0])
        return np.bincount(forms, minlength=self._string_count), documents


def _distinct_pairs(left: Array, right: Array) -> tuple[Array, Array]:
    """Each pair once, in order. Sorting them as one number each is several times quicker than by two keys."""
    pairs = np.empty((len(left), 2), "<i4")
    pairs[:, 0], pairs[:, 1] = right, left
    keys = pairs.view("<i8").ravel()
    keys.sort()
    pairs = keys[changes(keys)].view("<i4").reshape(-1, 2)
    del keys
    return pairs[:, 1].copy(), pairs[:, 0].copy()


def _within_spans(
    terms: Array, places: Array, is_symbol: Array, span_places: Array, span_entries: Array
) -> tuple[Array, Array]:
    """A lone symbol has the place of the word before it, or of its span's first word, or else is dropped."""
    symbols = np.flatnonzero(is_symbol)
    spans = span_entries.searchsorted(symbols, "right") - 1
    places[symbols] = np.maximum(places[symbols], span_places[spans])
    wordless = symbols[span_places[spans] == span_places[spans + 1]]
    return (np.delete(terms, wordless), np.delete(places, wordless)) if len(wordless) else (terms, places)
