"""One reader's view of an index, through which every read goes.

A page that the reader may not see is absent: from the addresses, the postings and the lexicon, and from
every count and mean. So no code above this checks a permission. Documents and terms keep their numbers in
the index, so pass back only numbers that the view has given.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from querier.storage.addresses import Addresses
from querier.storage.index import Index
from querier.storage.postings import PostingsCache, PostingsReader
from tse_common.arrays import Array
from tse_common.index.sections import Section
from tse_common.meaning.vectors import Vectors
from tse_common.readers import Reader
from tse_common.text.words import WORD_START


class View:
    def __init__(
        self, index: Index, reader: Reader, hidden: Collection[str] = (), cache: PostingsCache | None = None
    ) -> None:
        """`hidden` are URLs to leave out, such as dead links."""
        self._index = index
        self.audience = index.addresses.readable_by(reader)
        self.addresses = Addresses(index, index.addresses.columns_for(self.audience), reader.is_owner, hidden)
        self.documents = self.addresses.to_documents(self.addresses.all)  # Sorted.
        self.numbered = index.size  # Every document's number is below this.
        self.curation = index.manifest.recipe.curation
        self.pagerank = self.addresses.columns.pagerank.astype(float)  # [document]
        self.checked_at = index.tables.documents["checked_at"]  # [document] -> when a crawl last found it
        self.title_keys = index.title_keys  # [the whole title or its short form, document]
        self.places = index.places.within(self.documents)
        self.vectors = Vectors.from_columns(index.tables.columns)
        self.postings = PostingsReader(index, self.documents, self.audience, cache or PostingsCache(index))
        self.text = index.text
        self.stored = index.stored_fields  # Take a URL from `addresses`, never from these.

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

    def sections(self, document: int) -> list[Section]:
        """A document's sections, with their exact text."""
        spans = map(self.places.of_span, self.places.sections(document))
        words = [self.text.marked(document, span).split(WORD_START)[1:] for span in spans]
        return self._index.stored.sections(document, words)

    def has_word(self, word: str) -> bool:
        """Whether a title or a body has this very word."""
        term = self._index.terms.number(word)
        return term is not None and bool(self.postings.frequencies(np.array([term]))[0])

    def similar_words(self, word: str, edits: int, unfinished: bool, limit: int) -> list[tuple[str, int]]:
        return self._commonest(self._index.terms.similar(word, edits, unfinished), limit)

    def words_containing(self, part: str, limit: int) -> list[tuple[str, int]]:
        return self._commonest(self._index.terms.containing(part), limit)

    def spelling(self, term: int) -> str:
        """How the view's pages write a term."""
        return self._index.tables.spelling(term, self.audience) or self._index.terms[term]

    def _commonest(self, terms: Array, limit: int) -> list[tuple[str, int]]:
        """The spelling and frequency of those terms that the view has, the commonest first."""
        frequencies = self.postings.frequencies(terms)
        order = np.argsort(-frequencies, kind="stable")[: min(limit, np.count_nonzero(frequencies))]
        return list(zip(map(self.spelling, terms[order].tolist()), frequencies[order].tolist(), strict=True))
