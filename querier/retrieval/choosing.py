"""Which addresses are a query's hits. Nothing here depends on their final scores, so totals are cheap."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np

from querier.filters.conditions import Condition
from querier.filters.families import one_per_document, one_per_family
from querier.filters.passing import passing_all
from querier.query.options import Options
from querier.query.rewrite import Rewrite
from querier.retrieval.matching import Matcher
from querier.storage.sets import EMPTY, contains, distinct, intersection, union
from tse_common.arrays import Array

# A partial match lacks some of the query's words. It is a hit if it is among the MAX_PARTIAL_MATCHES
# strongest pages with a share TAIL of the best strength, or among the FIRST_FEW with TAIL_OF_FIRST_FEW.
MAX_PARTIAL_MATCHES = 50
TAIL = 0.45
FIRST_FEW = 5
TAIL_OF_FIRST_FEW = 0.02
# For the closest pages under `all`, a word on more pages than this adds no candidates if a rarer one does.
MAX_FOR_CLOSEST = 2_000


class Chooser:
    """Chooses the hits of one query, under any filters."""

    def __init__(
        self,
        matcher: Matcher,
        rewrite: Rewrite,
        options: Options,
        strength: Callable[[Array], Array],
        pins: Collection[int] = (),
        semantic: Callable[[Array], Collection[int]] | None = None,
    ) -> None:
        """`strength` scores a set of documents by their words.

        `pins` are addresses. `semantic` gives the hits by meaning among a set of documents.
        """
        self._matcher = matcher
        self._addresses = addresses = matcher.view.addresses
        self._options = options
        self._strength = strength
        self._semantic = semantic
        self._optional = {word.query for word in rewrite.content_words if word.optional}
        self._required = rewrite.required
        self._pins = self._matching_required(np.array(sorted(pins), np.int64)) if pins else EMPTY
        # The addresses that match the query, before filters, pins and meaning.
        if self._optional:
            sets = [matcher.documents(word.query) for word in rewrite.decisive_words]
            if options.match != "best":
                sets = [each for each in sets if 0 < len(each) <= MAX_FOR_CLOSEST] or sets
            self.matching = self._matching_required(addresses.of_documents(union(sets)))
        else:
            self.matching = self._allowed if rewrite.required or options.filters else EMPTY

    def choose(self, conditions: Sequence[Condition], passed: Array | None = None) -> Array:
        """The hits' addresses, in order of document. `passed` is `matching`, already filtered."""
        addresses, options = self._addresses, self._options
        found = passing_all(addresses, conditions, self.matching) if passed is None else passed
        exempt = EMPTY  # Addresses that are hits whatever words they have.
        if self._semantic:
            allowed = self.allowed(conditions)
            documents = np.array(sorted(self._semantic(addresses.to_documents(allowed))), np.int64)
            exempt = intersection(addresses.of_documents(documents), allowed)
            found = union([found, exempt])
        if len(self._pins) and len(pins := passing_all(addresses, conditions, self._pins)):
            families = addresses.columns.families  # A pin replaces its page's other versions.
            found = union([found[~contains(distinct(families[pins]), families[found])], pins])
            exempt = union([exempt, pins])
        if options.match != "best":
            return one_per_document(addresses, found, options.languages)
        shown = one_per_family(addresses, found, options.languages, options.query_language, self.lacking)
        documents = addresses.documents[shown]
        is_partial = self.lacking(documents) > 0
        if not is_partial.any():
            return shown
        strengths = self._look_up(self._strengths, documents, 0)
        return np.asarray(shown[~is_partial | (strengths >= _cutoff(strengths)) | contains(exempt, shown)])

    def allowed(self, conditions: Sequence[Condition]) -> Array:
        """The addresses that match the required clauses and pass the filters."""
        return passing_all(self._addresses, conditions, self._allowed)

    def lacking(self, documents: Array) -> Array:
        """How many of the query's optional content words each document lacks."""
        if not self._optional:
            return np.zeros(len(documents), np.int16)
        return self._look_up(self._lacking, documents, len(self._optional))

    def _matching_required(self, addresses: Array) -> Array:
        return self._matcher.matches(self._required, addresses) if self._required else addresses

    @cached_property
    def _allowed(self) -> Array:
        return self._matcher.matches(self._required) if self._required else self._addresses.all

    @cached_property
    def _documents(self) -> Array:
        return self._addresses.to_documents(self.matching)

    @cached_property
    def _lacking(self) -> Array:
        held = sum(self._matcher.has(query, self._documents).astype(np.int16) for query in self._optional)
        return np.asarray(len(self._optional) - held)

    @cached_property
    def _strengths(self) -> Array:
        return self._strength(self._documents) if len(self._documents) else np.zeros(0)

    def _look_up(self, values: Array, documents: Array, default: int) -> Array:
        """`values` has an item for each matching document. The others get the default."""
        if not len(values):
            return np.full(len(documents), default)
        indexes = self._documents.searchsorted(documents)
        is_known = self._documents.take(indexes, mode="clip") == documents
        return np.where(is_known, values.take(indexes, mode="clip"), default)


def _cutoff(strengths: Array) -> float:
    """The least strength of a partial match that is a hit."""
    top = np.sort(strengths)[-MAX_PARTIAL_MATCHES:]
    among_first_few = max(top[-FIRST_FEW:][0], TAIL_OF_FIRST_FEW * top[-1])
    return float(max(top[0], min(TAIL * top[-1], among_first_few)))
