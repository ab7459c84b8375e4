"""What the links between documents say: the text that leads to each, and its PageRank."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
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


def longest_texts(links: Iterable[LinkBatch], wanted: Collection[str]) -> dict[str, str]:
    """The longest text of a link to each of the wanted URLs, to name a track that has no tags."""
    longest: dict[str, str] = {}
    for batch in links:
        chosen = np.array([url in wanted for url in batch.targets], bool)[batch.link_targets]
        for target, text in zip(
            batch.link_targets[chosen].tolist(), batch.link_texts[chosen].tolist(), strict=True
        ):
            url = batch.targets[target]
            longest[url] = max(longest.get(url, ""), batch.texts[text], key=lambda each: (len(each), each))
    return longest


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
        # A source in the high half and a target in the low, sorted so that no sum depends on the batches.
        self._edges = np.concatenate([np.zeros(0, np.int64), *edges])
        self._edges.sort()

    def are_linked(self, sources: Array, targets: Array) -> Array:
        pairs = _paired(sources, targets)
        return np.asarray(self._edges.searchsorted(pairs, "right") > self._edges.searchsorted(pairs))

    def link_texts(self) -> list[list[str]]:
        """For each document. A text is there once more each time that the number of its links doubles."""
        pairs, counts = self._labels.totals()
        pairs = pairs.repeat(np.frexp(counts)[1])
        texts = np.array(list(self._texts), object)[pairs & 0xFFFFFFFF]
        ends = bounds(np.bincount(pairs >> 32, minlength=self.size)).tolist()
        return [texts[ends[document] : ends[document + 1]].tolist() for document in range(self.size)]

    def pagerank(self) -> Array:
        """Scaled to a mean of 1."""
        degrees = np.diff(self._edges.searchsorted(np.arange(self.size + 1) << 32))
        halves = self._edges.view("<i4").reshape(-1, 2)
        rank = np.ones(self.size)
        for _ in range(ITERATIONS):
            shares = DAMPING * rank / np.maximum(degrees, 1)
            followed = np.zeros(self.size)
            for start in range(0, len(halves), _EDGES_AT_ONCE):
                targets, sources = halves[start : start + _EDGES_AT_ONCE].T
                followed += np.bincount(targets, shares.take(sources), self.size)
            # Readers who stop following links, or find none, start again anywhere.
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
        self._waiting_size = 0

    def add(self, values: Array) -> None:
        self._waiting.append(values)
        self._waiting_size += len(values)
        if self._waiting_size > max(_EDGES_AT_ONCE, len(self._values) // 2):
            self.totals()

    def totals(self) -> tuple[Array, Array]:
        """The distinct values in order, and how often each was added."""
        added = np.sort(np.concatenate([self._values[:0], *self._waiting]))
        self._waiting = []
        self._waiting_size = 0
        starts = run_starts(added)
        values, counts = added[starts], np.diff(starts, append=len(added))
        indexes = self._values.searchsorted(values)
        is_new = self._values.searchsorted(values, "right") == indexes
        self._counts[indexes[~is_new]] += counts[~is_new]
        self._values = np.insert(self._values, indexes[is_new], values[is_new])
        self._counts = np.insert(self._counts, indexes[is_new], counts[is_new])
        return self._values, self._counts


def _paired(left: Array, right: Array) -> Array:
    return np.asarray(left.astype(np.int64) << 32 | right)
