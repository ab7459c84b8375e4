"""Turns text into postings, for all the documents of a segment at once.

Text is cut at white space into *chunks*. Each distinct chunk is analysed once, in Python. All that is
done for every occurrence is done in arrays, and one sort by term and place inverts a field.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import eq

import numpy as np

from tse_common.arrays import Array, Numbering, bounds, ranges, run_starts
from tse_common.index.format import Field
from tse_common.text.stems import stemmable_form
from tse_common.text.words import WORD_START, analyse, fold

Spans = Mapping[Field, Sequence[str]]  # One document's text.

_ANALYSED_AT_ONCE = 4096  # Chunks. Their analyses are many small objects until they become arrays.
_SPACES = "\n\t\xa0"  # In the body, each of these becomes a chunk of its own, so that the text keeps them.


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


@dataclass(frozen=True)
class _Chunks:
    """One field's text, as chunk numbers."""

    numbers: Array
    span_bounds: Array  # [span] -> its first chunk
    document_bounds: Array  # [document] -> its first span


class Inverter:
    def __init__(self, documents: Sequence[Spans]) -> None:
        numbers = Numbering()
        numbers.of(_SPACES)  # They are the first chunks.
        self._fields = {
            field: _cut(
                [each.get(field, ()) for each in documents],
                numbers,
                _split_exactly if field == Field.BODY else str.split,
            )
            for field in Field
        }

        # A spelling is a term as the text has it, before folding.
        spellings = Numbering()
        chunks = list(numbers)
        starts = range(0, len(chunks), _ANALYSED_AT_ONCE)
        parts = [_analyse_all(chunks[start : start + _ANALYSED_AT_ONCE], spellings) for start in starts]
        del chunks, numbers
        marked, *arrays = zip(*parts, strict=True)
        self._marked = b" ".join(marked)  # Each chunk's text for snippets, with a space between two.
        # For each chunk: whether that text is exact, and how many words and terms it has. Then for each
        # *entry*, which is a term of a chunk: its position there, and its spelling.
        self._is_exact, self._widths, self._sizes, self._offsets, self._spelled = map(np.concatenate, arrays)
        self._firsts = bounds(self._sizes)[:-1].astype(np.int32)  # [chunk] -> its first entry
        del parts, arrays, marked

        self._spellings = list(spellings)
        del spellings
        # Most spellings are terms already, and then one string serves as both.
        folded = [each if each == (term := fold(each)) else term for each in self._spellings]
        self.vocabulary = sorted(set(folded))
        term_numbers = Numbering()
        term_numbers.of(self.vocabulary)
        self._terms = term_numbers.of(folded)[self._spelled]

    def postings(self, field: Field) -> Postings:
        chunks = self._fields[field]
        chunk_places = bounds(self._widths[chunks.numbers]).astype(np.int32)
        document_places = chunk_places[chunks.span_bounds[chunks.document_bounds]]
        sizes = self._sizes[chunks.numbers]
        entries = ranges(self._firsts[chunks.numbers], sizes, np.int32)
        offsets = self._offsets[entries]
        terms = self._terms[entries]
        del entries
        places = chunk_places[:-1].repeat(sizes) + offsets
        terms, places = _within_spans(
            terms,
            places,
            offsets < 0,
            chunk_places[chunks.span_bounds],
            bounds(sizes)[chunks.span_bounds],
        )
        terms, places = _distinct_pairs(terms, places)  # Two parts of one word may be the same term.

        document_count = len(document_places) - 1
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

    def span_counts(self, field: Field) -> Array:
        """How many spans each document has."""
        return np.diff(self._fields[field].document_bounds)

    def span_lengths(self, field: Field) -> Array:
        """How many words each span has."""
        chunks = self._fields[field]
        return np.diff(bounds(self._widths[chunks.numbers])[chunks.span_bounds])

    def marked_spans(self) -> Iterator[tuple[bytes, bool]]:
        """The text of each span of the body with WORD_START before each word, and whether it is exact.

        A span without words has no text.
        """
        numbers, edges = self._fields[Field.BODY].numbers, self._fields[Field.BODY].span_bounds
        is_spaced = numbers >= len(_SPACES)
        is_spaced[:-1] &= is_spaced[1:]
        is_spaced[edges[1:] - 1] = False
        marked = np.array(self._marked.split(b" "), object)
        pieces = numbers + np.int32(len(marked)) * is_spaced
        marked = np.append(marked, marked + np.array(b" ", object))
        is_exact = np.logical_and.reduceat(self._is_exact[numbers], edges[:-1]).tolist()
        for (start, end), exact in zip(pairwise(edges.tolist()), is_exact, strict=True):
            text = b"".join(marked[pieces[start:end]].tolist())
            # What a span has before its first word, such as a prompt's "$", belongs to that word.
            opening, mark, rest = text.partition(WORD_START.encode())
            yield (mark + opening + rest, exact) if mark else (b"", False)

    def longest(self) -> int:
        """The most words that a document has in one field."""
        places = (
            bounds(self.span_lengths(field))[each.document_bounds] for field, each in self._fields.items()
        )
        return max(int(np.diff(each).max()) for each in places)

    def forms(self) -> tuple[list[str], Array, Array]:
        """The spellings to stem, how many documents have each, and those documents end to end."""
        pairs = []
        for chunks in self._fields.values():
            sizes = np.diff(chunks.span_bounds[chunks.document_bounds])
            pairs.append(
                _distinct_pairs(chunks.numbers, np.arange(len(sizes), dtype=np.uint16).repeat(sizes))
            )
        numbers, documents = map(np.concatenate, zip(*pairs, strict=True))
        sizes = self._sizes[numbers]

        forms = Numbering()
        no_form = forms[""]
        by_entry = forms.of(map(stemmable_form, self._spellings))[self._spelled]
        found = by_entry[ranges(self._firsts[numbers], sizes, np.int32)]
        has_form = found != no_form
        found, documents = _distinct_pairs(found[has_form], documents.repeat(sizes)[has_form])
        return list(forms), np.bincount(found, minlength=len(forms)), documents


def _analyse_all(chunks: Sequence[str], spellings: Numbering) -> tuple[bytes, *tuple[Array, ...]]:
    """Each chunk's marked text, exactness, words and terms, and then each term's position and spelling."""
    plain = " ".join(chunks).replace(WORD_START, "\f").split(" ")
    texts, widths, positions, terms = zip(*map(analyse, plain), strict=True)
    joined = " ".join(texts)
    return (
        joined.encode(),
        np.fromiter(map(eq, joined.replace(WORD_START, "").split(" "), chunks), bool),
        np.array(widths, np.int32),
        np.fromiter(map(len, terms), np.int32),
        np.fromiter(chain.from_iterable(positions), np.int32),
        spellings.of(chain.from_iterable(terms)),
    )


def _distinct_pairs(left: Array, right: Array) -> tuple[Array, Array]:
    """Each pair once, in order. Sorting them as one number each is several times quicker than by two keys."""
    pairs = np.empty((len(left), 2), "<i4")
    pairs[:, 0], pairs[:, 1] = right, left
    keys = pairs.view("<i8").ravel()
    keys.sort()
    pairs = keys[run_starts(keys)].view("<i4").reshape(-1, 2)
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


def _split_exactly(text: str) -> list[str]:
    """Chunks from which `Inverter.marked_spans` can put the text together again, with all its white space."""
    for space in _SPACES:
        text = text.replace(space, f" {space} ")
    return text.split(" ")


def _cut(
    documents: Sequence[Sequence[str]], numbers: Numbering, split: Callable[[str], list[str]]
) -> _Chunks:
    sizes = []

    def spans() -> Iterator[list[str]]:
        for span in chain.from_iterable(documents):
            chunks = split(span)
            sizes.append(len(chunks))
            yield chunks

    return _Chunks(numbers.of(chain.from_iterable(spans())), bounds(sizes), bounds(list(map(len, documents))))
