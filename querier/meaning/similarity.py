"""How near the pages of an index are in meaning to a query."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from querier.storage.index import Index
from querier.storage.view import View
from tse_common.arrays import Array, bounds, ranges
from tse_common.meaning.hub import find_model
from tse_common.meaning.model import Model
from tse_common.meaning.settings import MeaningSettings
from tse_common.meaning.vectors import Vectors

LEAD_SHARE = 0.5  # Of a page's similarity. The rest is its best passage's, which may be the lead too.


class Similarities(NamedTuple):
    """Each array has an item for each document."""

    documents: Array  # Sorted.
    scores: Array  # A mix of two cosines.
    beyond_chance: Array  # Whether its best passage is nearer than a query of random letters would come.
    passages: Array  # PASSAGE: where that passage is.


def load_model(index: Index) -> Model | None:
    """None for an index without vectors. Raises TseError if the extra or the model is missing."""
    if not (vectors := Vectors.from_columns(index.tables.columns)):
        return None
    settings = MeaningSettings(**index.manifest.recipe.meaning)
    return Model(find_model(settings.model, settings.revision), vectors.encoding)


class Meaning:
    """The vectors of a view's documents, and the model that made them."""

    def __init__(self, view: View, model: Model) -> None:
        assert view.vectors
        self._view = view
        self._vectors = view.vectors
        self._model = model
        self.embed = lru_cache(1)(partial(model.embed, role="query"))

    def reads(self, words: Sequence[str]) -> bool:
        """Whether the model knows at least half of these words. It gives a vector to random letters too."""
        return 2 * sum(map(self._model.knows_word, words)) >= len(words)

    def nearest(self, query: Array, allowed: Array, count: int) -> Array:
        """Of a set of documents, those with the passages nearest to a query's vector, nearest first."""
        shortlist = self._vectors.shortlist(query, self._mask(allowed))
        nearest_first = shortlist[np.argsort(-self._vectors.cosines(query, shortlist))]
        return np.array(list(dict.fromkeys(self._vectors.documents_of(nearest_first).tolist()))[:count], int)

    def compare(self, query: Array, documents: Array) -> Similarities:
        """Leaves out the documents without vectors, which are in a language that the model does not know."""
        vectors = self._vectors
        starts = vectors.first_passages
        documents = np.unique(documents[starts[documents] < starts[documents + 1]])
        sizes = starts[documents + 1] - starts[documents]
        passages = ranges(starts[documents], sizes)
        cosines = vectors.cosines(query, passages)
        leads = bounds(sizes)[:-1]
        best = np.lexsort((-cosines, documents.repeat(sizes)))[leads]
        scores = LEAD_SHARE * cosines[leads] + (1 - LEAD_SHARE) * cosines[best]
        return Similarities(documents, scores, cosines[best] > self._floor, vectors.passages[passages[best]])

    @cached_property
    def _floor(self) -> float:
        """The cosine that a query reaches by chance."""
        if self._view.postings.is_complete:
            return float(self._vectors.floor[0])
        return self._vectors.floor_among(self._mask(self._view.documents))

    def _mask(self, documents: Array) -> Array:
        mask = np.zeros(self._view.numbered, bool)
        mask[documents] = True
        return mask
