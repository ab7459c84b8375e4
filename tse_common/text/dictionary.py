"""The real words of a language, from the word lists that come with pyspellchecker."""

import gzip
import json
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import numpy as np

from tse_common.arrays import Array


def listed_words(language: str) -> list[str]:
    """In lower case, with their accents. Empty for a language that has no list."""
    return list(json.loads(gzip.decompress(_path(language).read_bytes()))) if has_list(language) else []


@cache
def has_list(language: str) -> bool:
    return _path(language).is_file()


def is_listed(word: str, language: str) -> bool:
    hashes, wanted = _hashes(language), hash(word.lower())
    return bool(hashes.searchsorted(wanted) < hashes.searchsorted(wanted, "right"))


def _path(language: str) -> Traversable:
    return files("spellchecker") / "resources" / f"{language}.json.gz"


@cache
def _hashes(language: str) -> Array:
    """Sorted. They take a tenth of the memory of a set, in each search worker."""
    return np.sort(np.fromiter(map(hash, listed_words(language)), np.int64))
