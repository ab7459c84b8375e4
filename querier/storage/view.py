"""One reader's view of an index, through which every read goes.

A page that the reader may not see is absent: from the addresses, the postings and the lexicon, and from
every count and mean. So no code above this checks a permission. Documents keep their numbers in the index,
and only a number that the view has given may be passed back to it.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from querier.storage.addresses import Addresses
from querier.storage.index import Index
from querier.storage.lexicon import Lexicon
from querier.storage.postings import PostingsReader
from tse_common.arrays import Array
from tse_common.index.format import Field
from tse_common.index.sections import Section
from tse_common.meaning.vectors import Vectors
from tse_common.readers import Reader


class View:
    def __init__(self, index: Index, reader: Reader, hidden: Collection[str] = ()) -> None:
        """`hidden` are URLs to leave out, such as dead links."""
        self._index = index
        readable = index.addresses.readable_by(reader)
        self.addresses = Addresses(index, index.addresses.columns_for(readable), reader.is_owner, hidden)
        self.documents = self.addresses.to_documents(self.addresses.all)  # Sorted.
        self.numbered = index.size  # Every document's number is below this.
        self.curation = index.manifest.recipe.curation
        self.pagerank = self.addresses.columns.pagerank.astype(float)  # [document]
        self.title_keys = index.title_keys  # [the whole title or its short form, document]
        self.places = index.places.within(self.documents)
        self.vectors = Vectors.from_columns(index.tables.columns)  # Read them only for `documents`.
        self.postings = PostingsReader(index, self.documents)
        self.lexicon = Lexicon(index.terms, self.postings, readable)

    def __len__(self) -> int:
        return len(self.documents)

    @cached_property
    def languages(self) -> list[str]:
        """The stemmers, the one with the most documents first."""
        names = self._index.manifest.languages
        counts = np.bincount(self._index.languages[self.documents], minlength=len(names)).tolist()
        used = {name: count for name, count in zip(names, counts, strict=True) if count}
        return sorted(used, key=lambda name: (-used[name], name != "en", name))

    def stemmer(self, document: int) -> str:
        return self._index.manifest.languages[int(self._index.languages[document])]

    def checked_at(self, documents: Array) -> Array:
        """When a crawl last found each, in Unix time."""
        return np.asarray(self._index.tables.documents["checked_at"][documents])

    def stored(self, document: int) -> dict[str, Any]:
        """Whoosh's stored fields. Take a URL from `addresses`, never from these."""
        return self._index.stored_fields(document)

    def words(self, document: int, places: range) -> list[str]:
        """The words at these places of a body, each with what follows it. White space is one space."""
        return self._index.text.words(document, self._positions(document, places))

    def heading(self, document: int, places: range) -> str:
        """The same words joined."""
        return self._index.text.heading(document, self._positions(document, places))

    def text(self, document: int, places: range) -> str:
        """The same words joined, with their white space as it was."""
        return self._index.text.exact(document, self._positions(document, places))

    def sections(self, document: int) -> list[Section]:
        """A document's sections, with their exact text."""
        spans = map(self.places.of_span, self.places.sections(document))
        words = [self._index.text.exact_words(document, self._positions(document, span)) for span in spans]
        return self._index.stored.sections(document, words)

    def _positions(self, document: int, places: range) -> range:
        start = self.places.of_slot(Field.BODY, document).start
        return range(places.start - start, places.stop - start)
