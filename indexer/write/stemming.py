"""Works out the stem keys of an index's spellings in the pool, and caches them from build to build."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from indexer import cache
from indexer.pool import Pool
from tse_common.arrays import Array, Lines, Numbering, pack_lines
from tse_common.text.stems import term_keys

_BATCH = 4000


class Stems:
    """The keys of one language's forms. A form is given by its number in `strings`."""

    def __init__(self, strings: Numbering, path: Path, pool: Pool) -> None:
        """`path` caches the keys, and its name is the language."""
        self._path = path
        self._pool = pool
        self._wanted = self._forms = np.zeros(0, np.int32)  # The live forms, and those that have results.
        self._results: list[Iterable[tuple[Array, Array]]] = [[(self._forms, np.zeros(0, np.int64))]]
        with suppress(cache.DamagedCacheError):
            lines, counts, keys = cache.load(path)
            self._forms, self._results = strings.of(Lines(lines).as_list()), [[(counts, keys)]]

    def add(self, forms: Array, spellings: Array) -> None:
        """Starts to stem those that are new."""
        self._wanted = union(self._wanted, forms)
        is_new = ~np.isin(forms, self._forms, kind="table")
        self._forms = np.append(self._forms, forms[is_new])
        new = spellings[is_new].tolist()
        jobs = [partial(_stem, new[at : at + _BATCH], self._path.name) for at in range(0, len(new), _BATCH)]
        self._results.append(self._pool.run("Stemming", jobs))

    def keys(self, strings: Array) -> tuple[Array, Array]:
        """Pairs of a wanted form and one of its keys. Waits for the pool."""
        kept = np.isin(self._forms, self._wanted, kind="table")
        lines = pack_lines(strings[self._forms[kept]].tolist())
        counts, keys = map(np.concatenate, zip(*chain.from_iterable(self._results), strict=True))
        keys = keys[kept.repeat(counts)]
        cache.save(self._path, [lines, counts[kept], keys])
        return self._forms[kept].repeat(counts[kept]), keys


def union(left: Array, right: Array) -> Array:
    """Of small numbers, in order."""
    return np.flatnonzero(np.bincount(np.append(left, right))).astype(np.int32)


def _stem(forms: Sequence[str], language: str) -> tuple[Array, Array]:
    """How many keys each form has, and those keys."""
    keys = [term_keys(form, language) for form in forms]
    return np.array(list(map(len, keys)), np.int32), np.fromiter(chain.from_iterable(keys), np.int64)
