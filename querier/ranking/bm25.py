"""The two halves of BM25."""

from math import log

import numpy as np

from tse_common.arrays import Array

K1 = 1.2  # How soon more occurrences stop adding.
B = 0.5  # How much length counts against a text.


def idf(frequency: int, documents: int) -> float:
    """Inverse document frequency, or 0 for a word that no document has."""
    return log(1 + (documents - frequency + 0.5) / (frequency + 0.5)) if frequency else 0


def saturated(count: Array, relative_length: Array | float) -> Array:
    """The weight of a term frequency: 1 for one occurrence in a text of average length, and below K1 + 1."""
    return np.asarray(count * (K1 + 1) / (count + (K1 * (1 - B) + K1 * B * relative_length)))
