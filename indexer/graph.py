"""What the links between documents say: the text that leads to each, and its PageRank."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from indexer.reading import Links
from tse_common.tables import Array, run_starts

DAMPING = 0.85
ITERATIONS = 40  # Leaves an error of 0.85 ** 40, about a thousandth.


class Graph:
    """The links among `size` documents."""

    def __init__(
        self, batches: Sequence[Links], by_page: Mapping[int, int], by_url: Mapping[str, int], size: int
    ) -> None:
        self.size = size
        text_numbers: dict[str, int] = defaultdict(count().__next__)
        edges = [np.zeros((3, 0), np.int32)]
        for batch in batches:
            pages, targets, texts = batch.rows.T
            distinct, which = np.unique(pages, return_inverse=True)
            sources = np.array([by_page.get(page, -1) for page in distinct.tolist()], np.int32)[which]
            targets = np.array([by_url.get(url, -1) for url in batch.targets], np.int32)[targets]
            texts = np.array([text_numbers[text] for text in batch.texts], np.int32)[texts]
            kept = (sources >= 0) & (targets >= 0) & (sources != targets)
            edges.append(np.stack([sources, targets, texts])[:, kept])
        self._sources, self._targets, self._text_numbers = np.concatenate(edges, axis=1)
        self._texts = list(text_numbers)

    def link_texts(self) -> list[list[str]]:
        """For each document. A text is there once more each time that the number of its links doubles."""
        found: list[list[str]] = [[] for _ in range(self.size)]
        pairs = _distinct_pairs(self._targets, self._text_numbers)
        for target, text, links in zip(*(column.tolist() for column in pairs), strict=True):
            found[target] += [self._texts[text]] * links.bit_length()
        return found

    def pagerank(self) -> Array:
        """Scaled to a mean of 1."""
        sources, targets, _ = _distinct_pairs(self._sources, self._targets)
        shares = DAMPING / np.bincount(sources, minlength=self.size)[sources]
        rank = np.ones(self.size)
        for _ in range(ITERATIONS):
            followed = np.bincount(targets, rank[sources] * shares, minlength=self.size)
            # Readers who stop following links, or find none, start again anywhere.
            rank = followed + (1 - followed.sum() / max(self.size, 1))
        return rank


def _distinct_pairs(left: Array, right: Array) -> tuple[Array, Array, Array]:
    """Each pair once, in order, and how often it occurs."""
    pairs = np.sort(left.astype(np.int64) << 32 | right)
    starts = run_starts(pairs)
    return pairs[starts] >> 32, pairs[starts] & 0xFFFFFFFF, np.diff(starts, append=len(pairs))
