"""TSE's terms as OpenSearch is sent them, so that both engines follow the same word rules.

A field's text arrives analysed. A space separates its positions, and BESIDE the terms of one position.
OpenSearch only splits it there. A word's stems are terms beside it.
"""

from base64 import b64encode
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from tse_common.text.stems import stem_keys, stemmable_form, term_keys
from tse_common.text.words import analyse, fold

# Control codes, which no term holds.
BESIDE = "\x02"
STEM = "\x03"  # Starts a stem's term.
EDGE = "\x04"  # Comes before and after each label, so that a phrase query can match a whole one.
_STEM_BYTES = 6


class Chunk(NamedTuple):
    """A piece of text without spaces, analysed."""

    marked: str  # With WORD_START before each word.
    symbols: tuple[str, ...]  # Of a chunk without words. They belong to the word before it.
    positions: tuple[tuple[str, ...], ...]  # The terms at each.
    encoded: str


@lru_cache(2**16)
def chunk_of(text: str, language: str) -> Chunk:
    """`language` names a stemmer."""
    marked, width, offsets, spellings = analyse(text)
    terms: list[dict[str, None]] = [{} for _ in range(width + 1)]
    for offset, spelling in zip(offsets, spellings, strict=True):
        form = stemmable_form(spelling)
        stems = map(_stem_term, sorted(term_keys(form, language))) if form else ()
        terms[offset + 1] |= dict.fromkeys([exact_term(spelling), *stems])
    symbols, *positions = map(tuple, terms)
    encoded = "".join(
        [*(BESIDE + symbol for symbol in symbols), *(" " + BESIDE.join(each) for each in positions)]
    )
    return Chunk(marked, symbols, tuple(positions), encoded)


def encode(text: str, language: str) -> str:
    return "".join([chunk_of(chunk, language).encoded for chunk in text.split()])


def encode_labels(labels: Iterable[str], language: str) -> str:
    return EDGE + "".join(f"{encode(label, language)} {EDGE}" for label in labels if label)


def exact_term(word: str) -> str:
    return fold(word).replace(" ", "")


def form_terms(word: str, languages: Iterable[str]) -> list[str]:
    """The terms that find a word in any of its forms: itself, then its stems."""
    keys = {key for language in languages for key in stem_keys(word, language)}
    return [exact_term(word), *map(_stem_term, sorted(keys))]


def _stem_term(key: int) -> str:
    return STEM + b64encode(key.to_bytes(8, signed=True)[:_STEM_BYTES]).decode()
