"""The link graph, which gives each document its anchor texts and its PageRank."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tse_common.arrays import Array, Numbering, bounds, run_starts

DAMPING = 0.85
ITERATIONS = 40  # Leaves an error of 0.85 ** 40, about a thousandth.

_EDGES_AT_ONCE = 2**20


class LinkBatch(NamedTuple):
    """The links of some pages. Most repeat a target or a text, so each of those is held once."""

    targets: Sequence[str]  # As `identity` spells them.
    texts: Sequence[str]
    pages: Array  # [link] -> the number of the page that it is on
    link_targets: Array  # [link] -> its index in `targets`
    link_texts: Array


class Graph:
    """The links among `size` documents. It takes them a batch at a time, and keeps each distinct one once."""

    def __init__(
        self, links: Iterable[LinkBatch], by_page: Mapping[int, int], by_url: Callable[[str], int], size: int
    ) -> None:
        """`by_page` gives the document of a page number, and `by_url` that of a URL, or -1."""
        self.size = size
        self._texts = Numbering()
        self._labels = _PairCounts()  # Of a target and a text.
        edges = []
        for batch in links:
            starts = run_starts(batch.pages)
            sources = np.array([by_page.get(page, -1) for page in batch.pages[starts].tolist()], np.int32)
            sources = sources.repeat(np.diff(starts, append=len(batch.pages)))
            targets = np.fromiter(map(by_url, batch.targets), np.int32)[batch.link_targets]
            kept = (sources >= 0) & (targets >= 0) & (sources != targets)
            pairs = np.sort(_paired(sources[kept], targets[kept]))
            edges.append(pairs[run_starts(pairs)])
            self._labels.add(_paired(targets[kept], self._text_numbers(batch, batch.link_texts[kept])))
        # Pairs of a source and a target, sorted so that no sum depends on how the pages were batched.
        self._edges = np.concatenate([np.zeros(0, np.int64), *edges])
        self._edges.sort()

    def are_linked(self, sources: Array, targets: Array) -> Array:
        pairs = _paired(sources, targets)
        return np.asarray(self._edges.searchsorted(pairs, "right") > self._edges.searchsorted(pairs))

    def link_texts(self) -> list[list[str]]:
        """The anchor texts of each document. One that n links have is listed 1 + log2(n) times."""
        pairs, counts = self._labels.totals()
        pairs = pairs.repeat(np.frexp(counts)[1])
        texts = np.array(list(self._texts), object)[pairs & 0xFFFFFFFF]
        ends = bounds(np.bincount(pairs >> 32, minlength=self.size)).tolist()
        return [texts[start:end].tolist() for start, end in pairwise(ends)]

    def pagerank(self) -> Array:
        """Scaled to a mean of 1."""
        degrees = np.diff(self._edges.searchsorted(np.arange(self.size + 1) << 32))
        targets = self._edges & 0xFFFFFFFF
        rank = np.ones(self.size)
        for _ in range(ITERATIONS):
            shares = DAMPING * rank / np.maximum(degrees, 1)
            followed = np.bincount(targets, shares.repeat(degrees), self.size)
            # The rank that damping and pages without links lose is spread evenly.
            rank = followed + (1 - followed.sum() / max(self.size, 1))
        return rank

    def _text_numbers(self, batch: LinkBatch, indexes: Array) -> Array:
        """Numbers the texts at these indexes of the batch. Those of links that lead outside are not kept."""
        used = np.flatnonzero(np.bincount(indexes))
        numbers = np.zeros(len(batch.texts), np.int32)
        numbers[used] = self._texts.of(map(batch.texts.__getitem__, used.tolist()))
        return np.asarray(numbers[indexes])


class _PairCounts:
    """Counts values in memory that grows with the number of distinct ones."""

    def __init__(self) -> None:
        self._values = np.zeros(0, np.int64)
        self._counts = np.zeros(0, np.int32)
        self._waiting: list[Array] = []

    def add(self, values: Array) -> None:
        self._waiting.append(values)
        if sum(map(len, self._waiting)) > max(_EDGES_AT_ONCE, len(self._values) // 2):
            self.totals()

    def totals(self) -> tuple[Array, Array]:
        """The distinct values in order, and how often each was added."""
        added = np.sort(np.concatenate([self._values[:0], *self._waiting]))
        self._waiting = []
        starts = run_starts(added)
        values, counts = added[starts], np.diff(starts, append=len(added))
        indexes = self._values.searchsorted(values)
        is_new = self._values.searchsorted(values, "right") == indexes
        self._counts[indexes[~is_new]] += counts[~is_new]
        self._values = np.insert(self._values, indexes[is_new], values[is_new])
        self._counts = np.insert(self._counts, indexes[is_new], counts[is_new])
        return self._values, self._counts


def _paired(high: Array, low: Array) -> Array:
    """Packs two numbers into one, which sorts by the first."""
    return np.asarray(high.astype(np.int64) << 32 | low)
