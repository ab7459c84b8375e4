"""The steps from a query to its answer that both engines share, and the interface that each implements."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from querier.filters.conditions import Condition, FilterError, parse_filter
from querier.filters.links import served_as, targets, targets_on_host
from querier.query.alternatives import Synonyms
from querier.query.options import Options
from querier.query.parser import Not, QueryError
from querier.query.query_words import Word, are_all_stopwords
from querier.query.rewrite import Rewrite, loosened, rewrite, suggest
from querier.query.stopwords import language_of_sentence
from querier.query.vocabulary import Vocabulary
from querier.results.answer import Answer, Findings, Hit, PageText
from querier.results.full_text import StoredPage, exported, page_text
from querier.storage.addresses import Address
from querier.storage.addresses import SourceFile as SourceFile
from tse_common.readers import Reader
from tse_common.text.words import is_unspaced

FEW_HITS = 3  # Under `all`, plain words with fewer hits than this also get the closest pages.
NEAR_PAGES = 5
COMPLETIONS = 10

_LAST_WORD = re.compile(r"(?<![\w.:-])\w(?:[\w.]|::)*\Z|(?<!\w)\w+\Z")


class Origin(NamedTuple):
    pages: int
    checked_at: float  # When a crawl last found one of them, in Unix time.


class Indexed(NamedTuple):
    """What an engine knows of a URL without reading its text."""

    address: Address
    checked_at: float  # When a crawl last found it, in Unix time.
    is_public: bool
    file: SourceFile | None = None  # If it was imported, and has no address on the web.


class Request(NamedTuple):
    """What an engine is asked to find."""

    typed: str  # The line to look up among the pins. If it is empty, neither pins nor meaning add hits.
    rewrite: Rewrite
    options: Options
    conditions: Sequence[Condition]
    ranks: range  # Of the hits to give.
    wanted: Sequence[Word]  # Each hit says which of these it lacks.


class Search(Protocol):
    """What an engine does for one query."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def synonyms(self) -> Synonyms: ...

    @property
    def field_names(self) -> Collection[str]: ...

    def find(self, request: Request) -> Findings: ...

    def complete_word(self, earlier: Rewrite, start: str, limit: int) -> list[str]:
        """The words that begin with `start`, the commonest first, on the pages that match `earlier`."""


class Engine(ABC):
    """One reader's view of an open index. `querier.opening` gives the owner's.

    A `link` is a URL in any spelling, with or without a fragment.
    """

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
                if are_all_stopwords(earlier.words, search.vocabulary.languages):
                    earlier = replace(earlier, words=[])
                found = search.complete_word(earlier, start, limit)
                found += search.synonyms.starting_with(start, search.vocabulary)
        except (QueryError, FilterError):
            return []
        return list(dict.fromkeys(before + _continued(start, word) for word in found))[:limit]

    def page(self, link: str) -> PageText | None:
        """The text of a page, or of the section that the fragment names. None if there is no such."""
        for url, fragment in targets_on_host(link):
            if page := self._stored_page(url):
                return page_text(page, fragment)
        return None

    def stored_page(self, link: str) -> StoredPage | None:
        """All of a page, whatever the link's fragment."""
        return next(filter(None, (self._stored_page(url) for url, _ in targets(link))), None)

    def documents(self) -> Iterator[dict[str, Any]]:
        """Every document, with its text."""
        return map(exported, self._stored_pages())

    def look_up(self, link: str) -> Indexed | None:
        """What is known of the page that a link opens. None if it is not in the index."""
        return next(filter(None, (self._indexed(url) for url, _ in targets(link))), None)

    def facets_of(self, link: str) -> dict[str, str]:
        """The language and version of a page, as far as they are known. It need not be indexed."""
        found = next(filter(None, map(self.look_up, served_as(link))), None)
        if found:
            known = {"lang": found.address.language, "version": found.address.version}
        else:
            versions = self.facets()["version"]
            folders = link.partition("?")[0].split("/")[3:]
            known = {"version": next((folder for folder in folders if folder in versions), "")}
        return {name: value for name, value in known.items() if value}

    def notices(self) -> list[str]:
        """Sentences about the index that a front end shows once."""
        return []

    def is_overwritten(self) -> bool:
        """Whether the index's files were changed in place, so that this engine must not read them."""
        return False

    @abstractmethod
    def for_reader(self, reader: Reader, hidden: Collection[str] = ()) -> "Engine":
        """An engine of the same open index that has only what the reader may read, less the `hidden` URLs."""

    @abstractmethod
    def has_private_pages(self) -> bool:
        """Whether the whole index has a page that not everyone may read."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def artists(self) -> dict[str, int]:
        """How many tracks each artist has."""

    @abstractmethod
    def origins(self) -> dict[str, Origin]:
        """By scheme, host and port, the one with most documents first."""

    @abstractmethod
    def facets(self) -> dict[str, dict[str, int]]:
        """How many pages have each of the commonest values of each facet."""

    @abstractmethod
    def best_titles(self, count: int, languages: Sequence[str] = ()) -> list[str]:
        """Places to start: the titles with the highest PageRank, in the first language that has any."""

    @abstractmethod
    def is_stale(self) -> bool:
        """Whether a new build has gone live since the index was opened."""

    @abstractmethod
    def close(self) -> None:
        """Closes the index, for every reader."""

    @abstractmethod
    def _searching(self) -> AbstractContextManager[Search]: ...

    @abstractmethod
    def _indexed(self, url: str) -> Indexed | None: ...

    @abstractmethod
    def _stored_page(self, url: str) -> StoredPage | None: ...

    @abstractmethod
    def _stored_pages(self) -> Iterator[StoredPage]: ...


def split_last_word(line: str) -> tuple[str, str]:
    """The line up to its last word, and that word, which is empty if the line does not end in one."""
    last = _LAST_WORD.search(line, max(len(line) - 200, 0))
    return (line[: last.start()], last[0]) if last else (line, "")


def _continued(start: str, word: str) -> str:
    """What was typed keeps its own letter case."""
    return start + word[len(start) :] if word[: len(start)].lower() == start.lower() else word


def _answer(search: Search, line: str, ranks: range, options: Options) -> Answer:
    started = time.perf_counter()
    vocabulary = search.vocabulary
    is_best = options.match == "best"
    conditions = [parse_filter(each, search.field_names) for each in options.filters]
    rewritten = rewrite(line, options, vocabulary, search.synonyms)
    if is_best:
        options = _with_query_language(options, rewritten, vocabulary)
    optional = [word for word in rewritten.words if word.optional]
    request = Request(line, rewritten, options, conditions, ranks, optional)
    found = search.find(request)
    near = []
    if found.total < {"all": FEW_HITS, "best": 1, "any": 0}[options.match] and not ranks.start:
        near = _closest_pages(search, request)
    unknown = _unknown_words(rewritten, vocabulary) if is_best else []
    wants_suggestion = unknown or not (found.total or rewritten.corrections)
    return Answer(
        query=line,
        total=found.total,
        suggestion=suggest(rewritten, vocabulary) if wants_suggestion else None,
        hits=found.hits,
        near=near,
        match=options.match,
        corrected=rewritten.line if rewritten.corrections else None,
        excluded=list(rewritten.excluded),
        unknown=unknown,
        facets=found.facets,
        dated=found.dated,
        rewrite=rewritten.explain() if options.explain else [],
        took_ms=round(1000 * (time.perf_counter() - started), 2),
    )


def _with_query_language(options: Options, rewritten: Rewrite, vocabulary: Vocabulary) -> Options:
    """A sentence asks for the translation in its own language, before those in the reader's."""
    language = language_of_sentence([word.label for word in rewritten.words], vocabulary.languages)
    if not language:
        return options
    return replace(options, query_language=language, languages=[language, *options.languages])


def _unknown_words(rewritten: Rewrite, vocabulary: Vocabulary) -> list[str]:
    """The content words that no page has. The n-grams of a script without spaces are not words."""
    spaced = (word for word in rewritten.content_words if not (word.text.field or is_unspaced(word.label)))
    return list(dict.fromkeys(word.label for word in spaced if not vocabulary.count(word.query)))


def _closest_pages(search: Search, request: Request) -> list[Hit]:
    """The best pages that have only some of the required words. Each lists every word that it lacks."""
    _, literal, options, conditions, ranks, _ = request
    loose = loosened(literal, search.vocabulary) if ranks else None
    if loose is None or literal.required is None:
        return []
    wanted = (
        loose.words if options.match == "best" else [replace(word, stopword=False) for word in literal.words]
    )
    loose = replace(loose, required=Not(literal.required))
    options = replace(options, rank="relevance", sort="relevance", facets=False)
    return search.find(Request("", loose, options, conditions, ranks[:NEAR_PAGES], wanted)).hits
