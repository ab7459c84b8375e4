"""The tables that say where terms occur: by term, by short prefix, and by pair of neighbouring words.

They hold a count for each span and no positions, so that a word added to a page leaves its other words'
postings as they were. `browser/lexicon.js` reads them.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from querier.bundle.pieces import (
    Pieces,
    Varints,
    buckets,
    cut_sorted,
    gaps,
    hashes,
    interleaved,
    mixed,
    powers,
    sorted_directory,
)
from querier.bundle.site import Site, Spans
from querier.ranking.span_signals import LEAD_WORDS
from querier.storage.postings import SHORT_FIELDS
from tse_common.arrays import Array, changes, run_starts
from tse_common.index.format import Field

LEAD_STEPS = 4  # A lead is kept as a whole number: its square root, times this.
LENGTH_BITS = 5  # Of a pair's key, which hold the length of its first word.
PAIR_DIRECTORIES = 16  # Each lists a share of the buckets, so that a query reads few names.

_PIECE_BYTES = 10_000
_POSTING_BYTES = 4  # About.
_MAX_PIECES = 2_500
_PIECES_AT_ONCE = 64
_WIDE_PIECES = 5  # A prefix whose terms would fill more pieces gets a piece of its own.
_COMPLETIONS = 12
_THIRD_BITS = 12  # Of the hash of the word after a pair, unless the site's spans need the room.
_FIELD_BITS = 3
_LAST_CHARACTER = "\U0010ffff"


class Postings(NamedTuple):
    """A posting is a term in a span. They are in order of term and then of span."""

    terms: Array
    spans: Array  # Indexes into `Spans`.
    counts: Array
    leads: Array  # The sum of its occurrences, each of which counts less the later it is on the page.


def read_postings(site: Site) -> tuple[Postings, Array]:
    """Also gives the word at each place, which is the longest term there that is one word, or -1."""
    spans = site.spans
    ranks = np.fromiter(map(len, site.vocabulary), np.int64) * site.is_word << 32
    longest = np.zeros(len(spans.of_place), np.int64)
    none = np.zeros(0, np.int32)
    parts = [Postings(none, none, none, none.astype(np.float32))]
    for terms, places in site.occurrences():
        np.maximum.at(longest, places, ranks[terms] | terms)
        at = spans.of_place[places]
        firsts = run_starts(terms, at)
        positions = (places - spans.field_starts[at]).astype(np.float32)
        leads = np.add.reduceat(1 / (1 + (positions / LEAD_WORDS) ** 2), firsts)
        counts = np.diff(firsts, append=len(at)).astype(np.int32)
        terms, at = terms[firsts].astype(np.int32), at[firsts]
        order = (terms.astype(np.int64) << 32 | at).argsort()
        leads *= spans.prose[at]
        parts.append(Postings(terms[order], at[order], counts[order], leads[order]))
    word_at = np.where(longest >> 32, longest.astype(np.int32), np.int32(-1))
    return Postings(*map(np.concatenate, zip(*parts, strict=True))), word_at


def write_terms(
    pieces: Pieces, site: Site, postings: Postings, documents: Array, notes: Sequence[list[Any]]
) -> dict[str, Any]:
    """Each term's row has the term, how many numbers its postings take, and then its `notes`."""
    edges = postings.terms.searchsorted(np.arange(len(site.vocabulary) + 1))
    lengths = np.fromiter(map(len, site.vocabulary), np.int64)
    sizes = np.where(np.diff(edges), _POSTING_BYTES * np.diff(edges) + 2 * lengths, 0)
    used = np.flatnonzero(sizes).tolist()
    terms, firsts = [site.vocabulary[term] for term in used], edges[[*used, -1]]
    cuts = cut_sorted(terms, sizes[used], _PIECE_BYTES, _MAX_PIECES)
    names = []
    for batch in range(0, len(cuts) - 1, _PIECES_AT_ONCE):
        own = cuts[batch : batch + _PIECES_AT_ONCE + 1]
        chosen = slice(firsts[own[0]], firsts[own[-1]])
        numbers, starts = _encoded(site.spans, Postings(*(column[chosen] for column in postings)))
        for start, stop in pairwise(own):
            at = starts[firsts[start : stop + 1] - chosen.start].tolist()
            rows = zip(used[start:stop], pairwise(at), strict=True)
            head = [[site.vocabulary[term], end - first, *notes[term]] for term, (first, end) in rows]
            names.append(pieces.add(head, numbers.run(at[0], at[-1])))
    return sorted_directory(terms, cuts, names) | {
        "prefixes": _write_prefixes(pieces, site, postings, documents, sizes)
    }


def _write_prefixes(
    pieces: Pieces, site: Site, postings: Postings, documents: Array, sizes: Array
) -> dict[str, str]:
    """For each wide prefix, a piece with its commonest terms and a summary of all their postings."""
    limit = _WIDE_PIECES * max(_PIECE_BYTES, 2 * int(sizes.sum()) // _MAX_PIECES)
    prefixes = {}
    for prefix, own in _wide_prefixes(site.vocabulary, sizes, limit, "", range(len(sizes))):
        chosen = slice(*postings.terms.searchsorted(np.array([own.start, own.stop], np.int32)))
        # As in the index, `java.util` adds nothing to `java`.
        counts = postings.counts[chosen] * (site.is_word[postings.terms[chosen]] | (not prefix.isalnum()))
        summary = _encoded(site.spans, _summary(site.spans, postings.spans[chosen], counts))[0]
        commonest = own.start + np.argsort(-documents[own.start : own.stop], kind="stable")[:_COMPLETIONS]
        completions = sorted(site.vocabulary[term] for term in commonest.tolist() if documents[term])
        prefixes[prefix] = pieces.add(completions, summary.run())
    return prefixes


def write_pairs(pieces: Pieces, site: Site, word_at: Array) -> dict[str, Any]:
    """Writes each two words in a row, with a few bits of the third, and gives the directory.

    A pair's key is the hash of its letters and the length of its first word. So the bucket of `payslip` also
    tells whether the site has "pay slip".
    """
    spans = site.spans
    lengths = np.array([*map(len, site.vocabulary), 0])
    third_bits = min(_THIRD_BITS, 32 - len(spans.ids).bit_length())
    word_hashes = hashes([*site.vocabulary, ""])
    goes_on = np.append((spans.of_place[1:] == spans.of_place[:-1]) & (word_at[1:] >= 0), [False, False])
    is_label = np.isin(spans.fields, (Field.NAMES, Field.LINKS))
    places = np.flatnonzero(goes_on[: len(word_at)] & (word_at >= 0))
    places = places[~is_label[spans.of_place[places]]]
    places = places.astype(np.int32)
    first, second = word_at[places], word_at[places + 1]
    thirds = (mixed(word_hashes) >> 32 - third_bits)[word_at.take(places + 2, mode="clip")]
    keys = mixed(word_hashes[first] * powers(lengths)[second] + word_hashes[second])
    keys = (
        keys >> LENGTH_BITS << LENGTH_BITS | np.minimum(lengths, 2**LENGTH_BITS - 1).astype(np.uint32)[first]
    )
    # One sort of one array: the key, the span and the third word, from the high bits to the low.
    rows = keys.astype(np.uint64) << 32
    rows |= spans.of_place[places].astype(np.uint32) << third_bits | thirds * goes_on[places + 1]
    del places, first, second, thirds, keys
    rows.sort()
    rows = rows[changes(rows)]

    keys = (rows >> 32).astype(np.uint32)
    edges = buckets(keys, 16 * len(rows), PAIR_DIRECTORIES)
    directories = []
    size = (len(edges) - 1) // PAIR_DIRECTORIES
    for bucket in range(0, len(edges) - 1, size):
        own = np.array(edges[bucket : bucket + size + 1])
        numbers, starts = _encoded_pairs(spans, rows[own[0] : own[-1]], own - own[0], third_bits)
        runs = pairwise(starts[own - own[0]].tolist())
        directories.append(pieces.add("".join(pieces.add(0, numbers.run(*run)) for run in runs)))
    return {"names": "".join(directories), "thirdBits": third_bits}


def _encoded(spans: Spans, postings: Postings) -> tuple[Varints, Array]:
    """For each posting: the step in id, the lead if that is not 0, the step in span number, the count with
    the field, and the length of a name or a link's text. Also gives where each posting starts.
    """
    ids, fields = spans.ids[postings.spans], spans.fields[postings.spans]
    is_new_term, is_new_page = changes(postings.terms), changes(postings.terms, ids)
    leads = np.zeros(len(ids), np.uint32)
    if len(ids):
        totals = np.add.reduceat(postings.leads, np.flatnonzero(is_new_page))
        leads[is_new_page] = np.round(LEAD_STEPS * np.sqrt(totals))
    return interleaved(
        (gaps(ids, is_new_term), True),
        (leads, is_new_page),
        (gaps(spans.numbers[postings.spans], is_new_page | changes(fields)), True),
        (postings.counts << _FIELD_BITS | fields, True),
        (spans.lengths[postings.spans], (fields == Field.NAMES) | (fields == Field.LINKS)),
    )


def _encoded_pairs(spans: Spans, rows: Array, edges: Array, third_bits: int) -> tuple[Varints, Array]:
    """For each key: the step in key and its number of rows. For each row: the step in id, the span number
    with the field, and the third word.
    """
    keys, rest = (rows >> 32).astype(np.uint32), rows.astype(np.uint32)
    at = rest >> third_bits
    is_new_key = changes(keys)
    sizes = np.zeros(len(rows), np.uint32)
    sizes[is_new_key] = np.diff(np.flatnonzero(is_new_key), append=len(rows))
    starts_bucket = np.zeros(len(rows) + 1, bool)
    starts_bucket[edges] = True
    return interleaved(
        (gaps(keys, starts_bucket[:-1]), is_new_key),
        (sizes, is_new_key),
        (gaps(spans.ids[at], is_new_key), True),
        ((spans.numbers << _FIELD_BITS | spans.fields)[at], True),
        (rest & 2**third_bits - 1, True),
    )


def _wide_prefixes(
    vocabulary: Sequence[str], sizes: Array, limit: int, prefix: str, terms: range
) -> Iterator[tuple[str, range]]:
    """The longer prefixes whose terms, but for the largest, take over `limit` bytes. Each with its terms."""
    start = terms.start + (vocabulary[terms.start] == prefix if terms else 0)
    while start < terms.stop:
        longer = vocabulary[start][: len(prefix) + 1]
        stop = bisect_left(vocabulary, longer + _LAST_CHARACTER, start, terms.stop)
        if stop - start > 1 and sizes[start:stop].sum() - sizes[start:stop].max() > limit:
            yield longer, range(start, stop)
            yield from _wide_prefixes(vocabulary, sizes, limit, longer, range(start, stop))
        start = stop


def _summary(spans: Spans, at: Array, counts: Array) -> Postings:
    """Many terms' postings as one term's: each title and heading, and the first section of each page."""
    has_term = np.zeros(len(spans.ids), bool)
    has_term[at[counts > 0]] = True
    at = np.flatnonzero(has_term)
    fields = spans.fields[at]
    is_short = np.isin(fields, SHORT_FIELDS)
    at = at[is_short | (changes(spans.ids[at]) & (fields == Field.BODY))]
    return Postings(np.zeros(len(at), np.int32), at, np.ones(len(at), np.int32), np.zeros(len(at)))
