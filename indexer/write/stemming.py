"""Works out the stem keys of an index's spellings in the pool, and caches them from build to build."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from indexer import cache
from indexer.pool import Pool
from tse_common.arrays import Array, Lines, pack_lines
from tse_common.text.stems import term_keys

_BATCH = 4000


class Stems:
    """The keys of one language's forms. `path` caches them, and its name is the language."""

    def __init__(
        self, forms: Array, strings: Array, numbers: Mapping[str, int], path: Path, pool: Pool
    ) -> None:
        """`forms` are indexes into `strings`, and `numbers` gives each string's."""
        self._strings = strings
        self._path = path
        known = forms[:0]
        self._cached = np.zeros(0, np.int32), np.zeros(0, np.int64)
        with suppress(cache.DamagedCacheError):
            lines, counts, keys = cache.load(path)
            cached = np.fromiter(map(numbers.get, Lines(lines).as_list(), repeat(-1)), np.int32)
            wanted = np.isin(cached, forms)
            known, self._cached = cached[wanted], (counts[wanted], keys[wanted.repeat(counts)])
        new = forms[~np.isin(forms, known)]
        self._forms = np.append(known, new)
        batches = (strings[new[start : start + _BATCH]].tolist() for start in range(0, len(new), _BATCH))
        self._results = pool.run("Stemming", [partial(_stem, batch, path.name) for batch in batches])

    def keys(self) -> tuple[Array, Array]:
        """Pairs of a form and one of its keys. Waits for the pool."""
        lines = pack_lines(self._strings[self._forms].tolist())
        counts, keys = map(np.concatenate, zip(self._cached, *self._results, strict=True))
        cache.save(self._path, [lines, counts, keys])
        return self._forms.repeat(counts), keys


def _stem(forms: Sequence[str], language: str) -> tuple[Array, Array]:
    """How many keys each form has, and those keys."""
    keys = [term_keys(form, language) for form in forms]
    return np.array(list(map(len, keys)), np.int32), np.fromiter(chain.from_iterable(keys), np.int64)
