"""The term statistics that query rewriting needs. Each engine implements them over its own index."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from querier.query.parser import Query, Text


class SiteWord(NamedTuple):
    spelling: str
    documents: int


class Vocabulary(Protocol):
    @property
    def languages(self) -> Sequence[str]:
        """The languages of the site's stemmers, the main one first."""

    def is_filter(self, name: str, value: str) -> bool:
        """Whether some page has this value of this field, so that `name:value` is a filter."""

    def has(self, word: str) -> bool:
        """Whether the site has this very word. It is asked often, so it must be quick."""

    def count(self, query: Query) -> int:
        """How many documents match the query."""

    def prominence(self, text: Text) -> int:
        """How often a single word occurs in the site's text, titles and headings."""

    def similar(self, word: str, edits: int, unfinished: bool) -> list[SiteWord]:
        """The words within so many edits. For an unfinished word, those whose start is."""

    def containing(self, part: str, limit: int) -> list[SiteWord]:
        """The single words that have these letters in a row, the commonest first."""
