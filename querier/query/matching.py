"""BRIDGE: the old names, until ranking has moved to `querier.retrieval`."""

from types import SimpleNamespace

import numpy as np

from querier.retrieval.lookup import Lookup, Occurrences
from querier.retrieval.matching import Matcher, Pattern, patterns
from querier.storage import postings

__all__ = ["Matcher", "Pattern", "patterns"]


def _index(matcher):
    view = matcher.view
    return SimpleNamespace(
        size=view.numbered,
        places=view.places,
        pagerank=view.pagerank,
        title_keys=view.title_keys,
        mask=np.sort,
        segments=SimpleNamespace(stored_fields=view.stored),
    )


_find = Matcher.find
Matcher.index = property(_index)
Matcher.documents = lambda self, query: self.has(query, np.arange(self.view.numbered))
Matcher.find = lambda self, pattern, fields, documents=None, most=None: _find(
    self, pattern, fields, None if documents is None or documents.dtype == bool else documents, most
)
postings.Postings.blocks = property(lambda self: self)
postings.Term.reach = property(lambda self: self.expansion)
postings.Reach, postings.Occurrences, postings.ENOUGH_OCCURRENCES = postings.Expansion, Occurrences, 10_000
assert Lookup
