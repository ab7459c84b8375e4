"""A record's text, laid out as an index of one document, so that it is presented as local hits are."""

import re

import numpy as np

from querier.cluster.clauses import terms_for
from querier.cluster.live_records import address_of
from querier.query.query_words import Word
from querier.results.full_text import StoredPage
from querier.retrieval.matching import Pattern, patterns
from querier.storage.places import Places
from querier.storage.postings import Expansion, Term
from querier.storage.sets import intersection
from tse_common.arrays import Array, bounds
from tse_common.cluster.connection import Json
from tse_common.cluster.terms import chunk_of
from tse_common.index.format import SECTION, Field
from tse_common.index.sections import Section
from tse_common.text.words import WORD_START

DOCUMENT = 0
_CHUNK = re.compile(r"\S+")
_SPACE = re.compile(r"\s+")


def stored_page(record: Json) -> StoredPage:
    sections = [Section(*row) for row in record["sections"]]
    stored = {
        "title": record["own_title"],
        "display_title": record["display_title"],
        "fragments": [section.anchor for section in sections],
        "quotable": sum(section.quotable for section in sections),
        "keywords": record.get("keywords"),
        **dict(zip(("artist", "album"), record["credits"] or (), strict=False)),
    }
    return StoredPage(address_of(record), stored, sections, record["stemmer"])


class RecordText:
    def __init__(self, page: StoredPage) -> None:
        self._language = page.stemmer
        self._sections = [section.span.lstrip() for section in page.sections]
        self._terms: list[tuple[str, ...]] = []  # [place]
        spans = {
            Field.BODY: self._sections,
            Field.TITLE: [page.stored["title"]],
            Field.HEADINGS: [section.heading for section in page.sections],
        }
        lengths = [self._add_span(span) for field in Field for span in spans.get(field, ())]
        self.places = Places(
            bounds([len(spans.get(field, ())) for field in Field]),
            bounds(lengths),
            np.array([(section.level, 0) for section in page.sections], SECTION),
        )

    def words(self, document: int, places: range) -> list[str]:
        """The words at these places of the body, each with what follows it."""
        if not places:
            return []
        first, last = self.places.span_at(places[0]), self.places.span_at(places[-1])
        text = _SPACE.sub(" ", "".join(self._sections[first : last + 1]))
        marked = _CHUNK.sub(lambda chunk: chunk_of(chunk[0], self._language).marked, text)
        return marked.split(WORD_START)[1 + places.start - self.places.of_span(first).start :][: len(places)]

    def heading(self, document: int, places: range) -> str:
        return "".join(self.words(document, places)).strip()

    def find(self, pattern: Pattern) -> Array:
        """The places in the body and the title where a pattern starts."""
        starts = np.arange(self.places.of_slot(Field.TITLE, DOCUMENT).stop)
        for distance, term in pattern.terms:
            starts = intersection(starts, self._places_of(term) - distance)
        return starts

    def has(self, word: Word) -> bool:
        return any(len(self.find(pattern)) for text in word.texts for pattern in patterns(text))

    def _places_of(self, term: Term) -> Array:
        wanted = set(terms_for(term, [self._language]))
        holding = {terms for terms in set(self._terms) if not wanted.isdisjoint(terms)}
        if term.expansion is Expansion.PREFIX:
            start = tuple(wanted)
            holding = {terms for terms in set(self._terms) if any(each.startswith(start) for each in terms)}
        return np.flatnonzero(list(map(holding.__contains__, self._terms)))

    def _add_span(self, text: str) -> int:
        """Returns its number of words."""
        before = len(self._terms)
        for piece in text.split():
            chunk = chunk_of(piece, self._language)
            if chunk.symbols and self._terms:
                self._terms[-1] += chunk.symbols
            self._terms += chunk.positions
        return len(self._terms) - before
