"""A few hashes of a page's text, to detect near-duplicates and quotations."""

import re
from collections.abc import Iterable
from zlib import crc32

import numpy as np

from indexer.extract.document import Document
from tse_common.arrays import Array

SAMPLE_SIZE = 16
LEAD_SIZE = 8
HEADINGS_SIZE = 6
WORD_BITS = 512
SAMPLED_BYTES = 12_000  # Sentences are sampled from so much of the text.

_OPENING_BYTES = 1500  # The words of so much text are compared.
_SHORTEST_SENTENCE = 12  # Bytes.
_MAX_HEADINGS = 24
_SENTENCE_START = 40  # The bytes that identify a sentence, since a teaser may cut it short.
_DIGITS = re.compile(r"\d+")

SKETCH = np.dtype(  # Each list of hashes is padded with zeros.
    [
        ("sample", "<u4", SAMPLE_SIZE),  # The lowest hashes of its sentences (MinHash).
        ("lead", "<u4", LEAD_SIZE),  # What a teaser quotes: the title, description and first sentences.
        ("headings", "<u4", HEADINGS_SIZE),  # The lowest hashes of its headings.
        ("words", "u1", WORD_BITS // 8),  # A Bloom filter of the opening's words.
        ("title", "<u4"),  # Without its numbers, which may be a version's.
        ("anagram", "<u4"),  # Equal for texts that differ only in order.
    ]
)


def sketch_of(document: Document) -> tuple[object, ...]:
    """The values of one SKETCH."""
    title = document.display_title or document.title
    shown = [section for section in document.sections if section.quotable]
    # The first heading names the page, as a title does. It is no part of the text that pages may share.
    parts = [part for section in shown for part in (section.heading, section.text)]
    text = "\n".join(parts[1:] if parts and parts[0] in document.title + title else parts).encode()
    description = " ".join(section.text for section in document.sections[len(shown) :][:1]).encode()

    sentences = _sentences(text[:SAMPLED_BYTES])
    title_hash = _hash(title)
    lead = dict.fromkeys([title_hash, *_sentences(description[:_OPENING_BYTES])[:1], *sentences])
    headings = {_hash(section.heading) for section in shown[:_MAX_HEADINGS] if section.heading}
    bits = np.zeros(WORD_BITS, bool)
    bits[np.fromiter(map(crc32, text[:_OPENING_BYTES].split()), np.intp) & (WORD_BITS - 1)] = True
    letters = np.bincount(np.frombuffer(text, np.uint8), minlength=256)[ord("!") :]  # Not white space.
    return (
        _padded(sorted(set(sentences) - {title_hash}), SAMPLE_SIZE),
        _padded(lead, LEAD_SIZE),
        _padded(sorted(headings - {title_hash}), HEADINGS_SIZE),
        np.packbits(bits),
        crc32(_DIGITS.sub("0", title).encode()),
        crc32(letters.tobytes()),
    )


def word_overlap(left: Array, right: Array) -> Array:
    """For each pair of sketches, the share of their openings' words that both have (Jaccard's index)."""
    both = np.bitwise_count(left["words"] & right["words"]).sum(axis=1)
    either = np.bitwise_count(left["words"] | right["words"]).sum(axis=1)
    return np.asarray(both / np.maximum(either, 1))


def sentence_overlap(left: Array, right: Array) -> Array:
    """For each pair of sketches, the share of the left one's sampled sentences that the right one has."""
    samples = left["sample"]
    shared = (samples[:, :, None] == right["sample"][:, None, :]).any(axis=2) & (samples > 0)
    return np.asarray(shared.sum(axis=1) / np.maximum(np.count_nonzero(samples, axis=1), 1))


def _sentences(text: bytes) -> list[int]:
    """The hash of each sentence and line, in order."""
    lines = b"\n".join(text.split(b". ")) + b"\n"  # Twice as quick as `replace`.
    lines = b"\n".join(lines.split(b".\n")).replace("。".encode(), b"\n")
    return [crc32(line[:_SENTENCE_START]) for line in lines.split(b"\n") if len(line) >= _SHORTEST_SENTENCE]


def _hash(label: str) -> int:
    """The hash that a title or a heading would have as a sentence."""
    return crc32(label.removesuffix(".").encode()[:_SENTENCE_START])


def _padded(hashes: Iterable[int], size: int) -> list[int]:
    return [*hashes, *[0] * size][:size]
