"""The passages' vectors as an index stores them, and the search among them.

A vector takes one byte a dimension. The search first compares only the signs of the dimensions, 64 at a
time, and then works out the cosines of the few passages whose signs agree best.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from tse_common.arrays import Array
from tse_common.meaning.settings import Encoding

PASSAGE = np.dtype([("section", "<u4"), ("offset", "<u4"), ("scale", "<f4")])
SHORTLIST = 400  # Passages whose cosines are worked out.
_PREFIX = "meaning_"
_ARRAYS = ("first_passages", "passages", "values", "signs", "floor", "probes")
_SIGNED_AT_ONCE = 4096
_CHANCE_QUANTILE = 0.85


@dataclass(frozen=True)
class Vectors:
    first_passages: Array  # [document], and one more that ends the last. A document's first is its lead.
    passages: Array  # PASSAGE. Its values times its `scale` are a unit vector.
    values: Array  # [passage, dimension]
    signs: Array  # [64 dimensions, passage]. Of each vector less the mean, as a site's pages are much alike.
    floor: Array  # One number: the cosine that a query reaches by chance, in the whole index.
    # An index of format 2 has neither of these.
    probes: Array | None = None  # [probe, dimension]. The vectors of queries of random letters.
    encoding: Encoding | None = None

    @classmethod
    def of(
        cls, first_passages: Array, passages: Array, values: Array, probes: Array, encoding: Encoding
    ) -> Self:
        passages["scale"] = np.einsum("pd,pd->p", values, values, dtype=np.int32) ** -0.5
        centre = np.einsum("p,pd->d", passages["scale"], values) / len(values)
        batches = (slice(start, start + _SIGNED_AT_ONCE) for start in range(0, len(values), _SIGNED_AT_ONCE))
        signs = np.concatenate(
            [_signs(values[each] * passages["scale"][each, None] - centre) for each in batches]
        )
        vectors = cls(first_passages, passages, values, signs.T.copy(), np.zeros(1), probes, encoding)
        vectors.floor[0] = vectors.floor_among(np.ones(len(first_passages) - 1, bool))
        return vectors

    @classmethod
    def from_columns(cls, columns: Mapping[str, Array]) -> Self | None:
        if _PREFIX + "values" not in columns:
            return None
        arrays = {name: columns[_PREFIX + name] for name in _ARRAYS if _PREFIX + name in columns}
        stored = columns.get(_PREFIX + "encoding")
        return cls(**arrays, encoding=None if stored is None else Encoding(**json.loads(stored.tobytes())))

    def as_columns(self) -> dict[str, Array]:
        columns = {_PREFIX + name: getattr(self, name) for name in _ARRAYS}
        stored = json.dumps(self.encoding, default=asdict).encode()
        return columns | {_PREFIX + "encoding": np.frombuffer(stored, np.uint8)}

    def floor_among(self, allowed: Array) -> float:
        """How near a query of random letters may come to a passage of the documents in the mask."""
        if self.probes is None:
            return float(self.floor[0])
        nearest = [self.cosines(each, self.shortlist(each, allowed)).max(initial=-1) for each in self.probes]
        return float(np.quantile(nearest, _CHANCE_QUANTILE))

    def cosines(self, query: Array, passages: Array) -> Array:
        products = np.einsum("pd,d->p", self.values[passages], query)
        return np.asarray(products * self.passages["scale"][passages])

    def shortlist(self, query: Array, allowed: Array) -> Array:
        """The passages that are likeliest to be near a query, of the documents in the mask."""
        passages = np.flatnonzero(allowed.repeat(np.diff(self.first_passages)))
        if len(passages) <= SHORTLIST:
            return passages
        # Picking out the signs of some passages costs more than comparing them.
        are_few = len(passages) < len(self.passages) // 3
        signs = self.signs[:, passages] if are_few else self.signs
        distances = np.zeros(signs.shape[1], np.int16)
        for theirs, own in zip(signs, _signs(query[None])[0], strict=True):
            distances += np.bitwise_count(theirs ^ own)
        return passages[np.argpartition(distances if are_few else distances[passages], SHORTLIST)[:SHORTLIST]]

    def documents_of(self, passages: Array) -> Array:
        return np.asarray(self.first_passages.searchsorted(passages, "right") - 1)


def quantize(vector: Array) -> Array:
    """Keeps a vector's direction in one byte a dimension."""
    return np.asarray(np.round(vector * (127 / np.abs(vector).max())), np.int8)


def _signs(vectors: Array) -> Array:
    padded = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(padded, axis=1).view("<u8")
