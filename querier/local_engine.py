"""The engine for an index in a folder."""

import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from querier.engine import Engine, Origin, Search
from querier.filters.addresses import Addresses
from querier.filters.conditions import Condition
from querier.filters.facets import count_facets
from querier.filters.ordering import starting_points
from querier.meaning.similarity import Meaning
from querier.query.alternatives import Synonyms
from querier.query.matching import Matcher
from querier.query.options import Options
from querier.query.parser import QueryError
from querier.query.rewrite import Rewrite
from querier.query.site_words import SiteWords
from querier.ranking.curated import Curated, find_link
from querier.ranking.hit_list import HitFinder
from querier.ranking.scores import best
from querier.results.answer import Findings, Hit, PageText
from querier.results.completions import complete_word
from querier.results.full_text import exported, page_text
from querier.results.hits import make_hits
from querier.storage.index import Index
from querier.storage.postings import OverBudgetError
from tse_common.arrays import Array
from tse_common.errors import TseError
from tse_common.index.format import FORMAT_VERSION


class LocalEngine(Engine):
    """Threads may share it: they take turns."""

    def __init__(self, folder: Path) -> None:
        self._index = Index.open(Path(folder))
        self._addresses = Addresses(self._index)
        curation = self._index.manifest.recipe.curation
        self._synonyms = Synonyms(curation.synonyms, self._index.manifest.languages)
        self._curated = Curated(curation, self._addresses)
        self._turn = threading.Lock()
        self._notices = []
        if self._index.version < FORMAT_VERSION:
            self._notices.append(
                "This index is from an older TSE. A rebuild brings filters, dates and better titles."
            )
        try:
            self._meaning = Meaning.of(self._index)
        except TseError as error:
            self._meaning = None
            self._notices.append(f"Searching by words alone. {error}")

    def __len__(self) -> int:
        return self._index.size

    def page(self, url: str) -> PageText | None:
        address, fragment = find_link(self._addresses, url)
        if address is None:
            return None
        with self._turn:
            document = int(self._addresses.documents[address])
            return page_text(
                self._index,
                document,
                self._index.segments.stored_fields(document),
                self._addresses.url(address),
                fragment,
            )

    def documents(self) -> Iterator[dict[str, Any]]:
        for number in range(self._index.size):
            with self._turn:
                stored = self._index.segments.stored_fields(number)
                stemmer = self._index.manifest.languages[self._index.languages[number]]
                document = exported(self._index, number, stored, self._addresses.describe(number), stemmer)
            yield document

    def notices(self) -> list[str]:
        return self._notices

    def artists(self) -> dict[str, int]:
        with self._turn:
            return self._addresses.counts("artist") if self._index.manifest.artists else {}

    def origins(self) -> dict[str, Origin]:
        names = ["/".join(url.split("/", 3)[:3]) for url in self._index.urls]
        newest: dict[str, float] = {}
        for name, checked_at in zip(names, self._index.documents["checked_at"].tolist(), strict=True):
            newest[name] = max(checked_at, newest.get(name, 0))
        return {name: Origin(pages, newest[name]) for name, pages in Counter(names).most_common()}

    def facets(self) -> dict[str, dict[str, int]]:
        return count_facets(self._addresses, _all_but(self._addresses, ()), [], by_family=True)

    def facets_of(self, url: str) -> dict[str, str]:
        address = find_link(self._addresses, url).address
        if address is None:
            version = self._addresses.version_in(url)
            return {"version": version} if version else {}
        described = self._addresses.describe(address)
        return {
            name: value
            for name, value in (("lang", described.language), ("version", described.version))
            if value
        }

    def best_titles(self, count: int, languages: Sequence[str] = ()) -> list[str]:
        offered = np.flatnonzero(starting_points(self._addresses))
        with self._turn:
            documents = offered[best(self._index.pagerank[offered], count)].tolist()
            stored = [self._index.segments.stored_fields(document) for document in documents]
        return list(
            dict.fromkeys(filter(None, (each.get("display_title") or each["title"] for each in stored)))
        )

    def checked_at(self, url: str) -> float | None:
        address = self._addresses.find(url)
        if address is None:
            return None
        return float(self._index.documents["checked_at"][self._addresses.documents[address]])

    def is_stale(self) -> bool:
        return self._index.is_stale()

    def is_overwritten(self) -> bool:
        return self._index.is_overwritten()

    def close(self) -> None:
        with self._turn:
            self._index.segments.close()

    @contextmanager
    def _searching(self) -> Iterator[Search]:
        """One query's turn at the index, with its own budget of work."""
        with self._turn:
            try:
                yield _LocalSearch(
                    Matcher(self._index, self._addresses), self._synonyms, self._curated, self._meaning
                )
            except OverBudgetError:
                raise QueryError(
                    "The query needs too much work. Use fewer words, phrases or filters."
                ) from None
            finally:
                self._index.segments.release_memory()


class _LocalSearch:
    """A `Search` that reads through one matcher."""

    def __init__(
        self, matcher: Matcher, synonyms: Synonyms, curated: Curated, meaning: Meaning | None
    ) -> None:
        self.vocabulary = SiteWords(matcher)
        self.synonyms = synonyms
        self._matcher = matcher
        self._curated = curated
        self._meaning = meaning

    def find(
        self, typed: str, rewrite: Rewrite, options: Options, conditions: Sequence[Condition], places: range
    ) -> Findings:
        is_best = options.match == "best"
        visible = _all_but(self._matcher.addresses, options.hidden)
        finder = HitFinder(self._matcher, rewrite, options, visible, self._meaning if is_best else None)
        hit_list = finder.find(conditions, self._curated if is_best else None, typed)
        chosen = finder.order(hit_list, places.stop)[places.start :]
        wanted = [word for word in rewrite.words if word.optional]
        hits = make_hits(self._matcher, rewrite, options, hit_list, chosen, wanted)
        return Findings(hits, len(hit_list), finder.facets(hit_list, conditions) if options.facets else None)

    def closest(
        self, literal: Rewrite, loose: Rewrite, options: Options, conditions: Sequence[Condition], limit: int
    ) -> list[Hit]:
        assert literal.required
        rest = _all_but(self._matcher.addresses, options.hidden) & ~self._matcher.matches(literal.required)
        finder = HitFinder(self._matcher, loose, options, rest)
        hit_list = finder.find(conditions, with_tail=True)
        every_word = [replace(word, filler=False) for word in literal.words]
        return make_hits(self._matcher, loose, options, hit_list, finder.order(hit_list, limit), every_word)

    def complete_word(self, earlier: Rewrite, start: str, limit: int) -> list[str]:
        return complete_word(self._matcher, earlier, start, limit)


def _all_but(addresses: Addresses, urls: Collection[str]) -> Array:
    """A mask over addresses."""
    visible = np.ones(addresses.size, bool)
    visible[[address for address in map(addresses.find, urls) if address is not None]] = False
    return visible
