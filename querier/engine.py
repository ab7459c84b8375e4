"""The way from a query to its answer, and what it needs from a local index or from one on OpenSearch."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from querier.filters.conditions import Condition, FilterError, parse_filter
from querier.query.alternatives import Synonyms
from querier.query.fillers import language_of_sentence
from querier.query.options import Options
from querier.query.parser import QueryError
from querier.query.query_words import are_all_fillers
from querier.query.rewrite import Rewrite, loosened, rewrite, suggest
from querier.query.vocabulary import Vocabulary
from querier.results.answer import Answer, Findings, Hit, PageText
from querier.results.completions import split_last_word
from tse_common.readers import Reader

FEW_HITS = 3  # Under `all`, plain words with fewer hits than this also get the closest pages.
NEAR_PAGES = 5
COMPLETIONS = 10


class Origin(NamedTuple):
    pages: int
    checked_at: float  # When a crawl last found one of them, in Unix time.


class SourceFile(NamedTuple):
    """An imported file that has no address on the web."""

    root: Path  # The folder that was imported.
    path: str  # Within it.


class Search(Protocol):
    """What an engine does for one query."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def synonyms(self) -> Synonyms: ...

    def find(
        self, typed: str, rewrite: Rewrite, options: Options, conditions: Sequence[Condition], places: range
    ) -> Findings:
        """Matches and ranks, and gives the hits at these places of the ranking."""

    def closest(
        self, literal: Rewrite, loose: Rewrite, options: Options, conditions: Sequence[Condition], limit: int
    ) -> list[Hit]:
        """The best hits of `loose` that are no hits of `literal`. Each lists every word that it lacks."""

    def complete_word(self, earlier: Rewrite, start: str, limit: int) -> list[str]:
        """The words that begin with `start`, the commonest first, on the pages that match `earlier`."""


class Engine(ABC):
    """An open index. `querier.opening` gives one."""

    def search(self, line: str, limit: int = 10, offset: int = 0, options: Options | None = None) -> Answer:
        """Raises QueryError for a wrong filter, or for a query past a limit or its budget of work."""
        try:
            with self._searching() as search:
                text = line.encode(errors="replace").decode()
                return _answer(search, text, range(offset, offset + limit), options or Options())
        except FilterError as error:
            raise QueryError(str(error)) from error

    def completions(self, line: str, limit: int = COMPLETIONS) -> list[str]:
        """The line with its last word finished, in each way that the pages with its other words have."""
        before, start = split_last_word(line.encode(errors="replace").decode())
        if not start:
            return []
        try:
            with self._searching() as search:
                whole_items = before[: before.rfind(" ") + 1]  # Leaves out a field's name before the word.
                earlier = rewrite(whole_items, Options(match="best"), search.vocabulary, search.synonyms)
                if are_all_fillers(earlier.words, search.vocabulary.languages):
                    earlier = replace(earlier, words=[])
                return [before + word for word in search.complete_word(earlier, start, limit)]
        except (QueryError, FilterError):
            return []

    def for_reader(self, reader: Reader, hidden: Collection[str] = ()) -> "Engine":
        """An engine that sees only what the reader may read, less the `hidden` URLs. Do not close it."""
        return self

    def is_public(self, url: str) -> bool:
        """Whether this engine has the URL, and everyone may read it."""
        return self.checked_at(url) is not None

    def has_private_pages(self) -> bool:
        """Whether the whole index has a page that not everyone may read."""
        return False

    def file_of(self, url: str) -> SourceFile | None:
        """The file on this machine that an indexed URL stands for, if it has no address on the web."""
        return None

    def notices(self) -> list[str]:
        """Sentences about the index that a front end shows once."""
        return []

    def is_overwritten(self) -> bool:
        """Whether the index's files were changed in place, so that this engine must not read them."""
        return False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def page(self, url: str) -> PageText | None:
        """The text of a page, or of the section that the URL's fragment names. None if there is no such."""

    @abstractmethod
    def documents(self) -> Iterator[dict[str, Any]]:
        """Every document, with its text."""

    @abstractmethod
    def artists(self) -> dict[str, int]:
        """How many tracks each artist has."""

    @abstractmethod
    def origins(self) -> dict[str, Origin]:
        """By scheme, host and port, the one with most documents first."""

    @abstractmethod
    def facets(self) -> dict[str, dict[str, int]]:
        """How many pages of the whole index have each language, site, version and type."""

    @abstractmethod
    def facets_of(self, url: str) -> dict[str, str]:
        """The language and version of a URL, as far as they are known."""

    @abstractmethod
    def best_titles(self, count: int, languages: Sequence[str] = ()) -> list[str]:
        """The titles of the pages with the highest PageRank, as examples of what to search for."""

    @abstractmethod
    def checked_at(self, url: str) -> float | None:
        """When a crawl last found the URL, in Unix time, or None if it is not in the index."""

    @abstractmethod
    def is_stale(self) -> bool:
        """Whether a new build has gone live since this engine was opened."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _searching(self) -> AbstractContextManager[Search]: ...


def _answer(search: Search, line: str, places: range, options: Options) -> Answer:
    started = time.perf_counter()
    conditions = [parse_filter(each) for each in options.filters]
    rewritten = rewrite(line, options, search.vocabulary, search.synonyms)
    if options.match == "best":
        options = _with_query_language(options, rewritten, search.vocabulary)
    found = search.find(line, rewritten, options, conditions, places)
    near = []
    if options.match == "all" and found.total < FEW_HITS and not places.start:
        near = _closest_pages(search, rewritten, options, conditions, min(len(places), NEAR_PAGES))
    suggestion = None if found.total or rewritten.corrections else suggest(rewritten, search.vocabulary)
    return Answer(
        query=line,
        total=found.total,
        took_ms=round(1000 * (time.perf_counter() - started), 2),
        suggestion=suggestion,
        hits=found.hits,
        near=near,
        match=options.match,
        corrected=rewritten.line if rewritten.corrections else None,
        excluded=list(rewritten.excluded),
        facets=found.facets,
        dated=found.dated,
        rewrite=rewritten.explain() if options.explain else [],
    )


def _with_query_language(options: Options, rewritten: Rewrite, vocabulary: Vocabulary) -> Options:
    """A sentence asks for the translation in its own language, before those in the reader's."""
    language = language_of_sentence([word.label for word in rewritten.words], vocabulary.languages)
    if not language:
        return options
    return replace(options, query_language=language, languages=[language, *options.languages])


def _closest_pages(
    search: Search, literal: Rewrite, options: Options, conditions: Sequence[Condition], limit: int
) -> list[Hit]:
    """The pages that `best` would add to the hits of `all`."""
    loose = loosened(literal, search.vocabulary)
    if loose is None:
        return []
    return search.closest(
        literal, loose, replace(options, rank="relevance", sort="relevance"), conditions, limit
    )
