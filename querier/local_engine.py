"""The engine for an index in a folder."""

import threading
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from querier.engine import Engine, Indexed, Origin, Request, Search
from querier.filters.families import one_per_document, one_per_family, others
from querier.meaning.similarity import Meaning, load_model
from querier.query.query_words import lacking
from querier.ranking.adjusting import Curated
from querier.ranking.hit_list import HitList
from querier.ranking.ordering import first_hits, lists_an_album, starting_points
from querier.ranking.sections import SectionRanker
from querier.results.answer import Findings, Hit
from querier.results.full_text import StoredPage
from querier.results.hits import Match, make_hit, quotable_sections, shown_title, variant_of
from querier.results.snippets import Snippets
from querier.retrieval.facets import count_facets
from querier.retrieval.matching import Matcher, Pattern
from querier.retrieval.site_words import SiteWords
from querier.storage.index import Index
from querier.storage.postings import READABLE_FIELDS, PostingsCache
from querier.storage.view import View
from tse_common.arrays import Array
from tse_common.errors import TseError
from tse_common.readers import OWNER, Reader

MAX_VIEWS = 32  # To cache. Readers who may read the same pages share one.
_OLD_INDEX = "This index is from an older TSE. A rebuild brings fields, outlines and more."


class _OpenIndex:
    """What the engines of one index's readers share."""

    def __init__(self, folder: Path) -> None:
        self.index = Index.open(folder)
        self.lock = threading.RLock()
        self.postings = PostingsCache(self.index)
        self.engines: dict[Hashable, LocalEngine] = {}  # The one that was used last comes last.
        self.notices = [_OLD_INDEX] if self.index.manifest.is_old else []
        try:
            self.model = load_model(self.index)
        except TseError as error:
            self.model = None
            self.notices.append(f"Searching by words alone. {error}")


class LocalEngine(Engine):
    """Threads may share it, and the engines of other readers: a lock runs one read at a time."""

    def __init__(
        self, source: Path | _OpenIndex, reader: Reader = OWNER, hidden: Collection[str] = ()
    ) -> None:
        self._open = source if isinstance(source, _OpenIndex) else _OpenIndex(Path(source))
        self._lock = self._open.lock
        self.view = View(self._open.index, reader, hidden, self._open.postings)
        self._addresses = self.view.addresses
        self._curated = Curated(self.view)
        self._meaning = Meaning(self.view, self._open.model) if self._open.model else None

    def for_reader(self, reader: Reader, hidden: Collection[str] = ()) -> "LocalEngine":
        key = (self._open.index.addresses.readable_by(reader), reader.is_owner, frozenset(hidden))
        with self._lock:
            engines = self._open.engines
            engines[key] = engines.pop(key) if key in engines else LocalEngine(self._open, reader, hidden)
            if len(engines) > MAX_VIEWS:
                del engines[next(iter(engines))]
            return engines[key]

    def has_private_pages(self) -> bool:
        return self._open.index.manifest.private > 0

    def __len__(self) -> int:
        return len(self.view)

    def notices(self) -> list[str]:
        return self._open.notices

    def artists(self) -> dict[str, int]:
        return self._addresses.counts("artist")

    def origins(self) -> dict[str, Origin]:
        return dict(self._origins)

    def facets(self) -> dict[str, dict[str, int]]:
        return {name: dict(counts) for name, counts in self._facets.items()}

    def best_titles(self, count: int, languages: Sequence[str] = ()) -> list[str]:
        with self._lock:
            stored = map(self.view.stored, starting_points(self._addresses, languages, count).tolist())
            return list(dict.fromkeys(filter(None, map(shown_title, stored))))

    def is_stale(self) -> bool:
        return self._open.index.is_stale()

    def is_overwritten(self) -> bool:
        return self._open.index.is_overwritten()

    def close(self) -> None:
        with self._lock:
            self._open.index.close()

    @contextmanager
    def _searching(self) -> Iterator[Search]:
        """Holds the lock for one query, which has its own budget of work."""
        with self._lock:
            yield _LocalSearch(self.view, self._curated, self._meaning)

    def _indexed(self, url: str) -> Indexed | None:
        addresses = self._addresses
        if (address := addresses.find(url)) is None:
            return None
        checked_at = float(self.view.checked_at[addresses.documents[address]])
        return Indexed(
            addresses.describe(address), checked_at, addresses.is_public(address), addresses.file_at(address)
        )

    def _stored_page(self, url: str) -> StoredPage | None:
        address = self._addresses.find(url)
        return None if address is None else self._page_at(address)

    def _stored_pages(self) -> Iterator[StoredPage]:
        return map(self._page_at, self._one_address_each.tolist())

    def _page_at(self, address: int) -> StoredPage:
        view, document = self.view, int(self._addresses.documents[address])
        with self._lock:
            described = self._addresses.describe(address)
            return StoredPage(
                described, view.stored(document), view.sections(document), view.stemmer(document)
            )

    @cached_property
    def _one_address_each(self) -> Array:
        return one_per_document(self._addresses, self._addresses.all)

    @cached_property
    def _origins(self) -> dict[str, Origin]:
        urls = map(self._addresses.urls.__getitem__, self._one_address_each.tolist())
        names = ["/".join(url.split("/", 3)[:3]) for url in urls]
        newest: dict[str, float] = {}
        for name, checked_at in zip(names, self.view.checked_at[self.view.documents].tolist(), strict=True):
            newest[name] = max(checked_at, newest.get(name, 0))
        return {name: Origin(pages, newest[name]) for name, pages in Counter(names).most_common()}

    @cached_property
    def _facets(self) -> dict[str, dict[str, int]]:
        addresses = self._addresses
        return count_facets(addresses, addresses.all, [], lambda _, passed: one_per_family(addresses, passed))


class _LocalSearch:
    """A `Search` that reads through one matcher."""

    def __init__(self, view: View, curated: Curated, meaning: Meaning | None) -> None:
        self._view = view
        self._matcher = Matcher(view)
        self._curated = curated
        self._meaning = meaning
        self.vocabulary = SiteWords(self._matcher)
        self.synonyms = curated.synonyms
        self.field_names = view.addresses.field_names
        self.complete_word = self.vocabulary.completions

    def find(self, request: Request) -> Findings:
        typed, rewrite, options, conditions, ranks, _ = request
        addresses, is_best = self._view.addresses, options.match == "best"
        pins = self._curated.pins(typed, rewrite) if is_best and typed else {}
        meaning = self._meaning if is_best and typed else None
        hit_list = HitList(self._matcher, rewrite, options, conditions, pins, meaning)
        shown, chooser = hit_list.addresses, hit_list.chooser
        if options.rank == "count":
            pins = {}  # They add hits, but do not reorder them.
        elif is_best:
            self._curated.adjust(hit_list.ranking, shown, list(pins))
        is_album = lists_an_album(rewrite, conditions)
        first = first_hits(addresses, shown, hit_list.ranking.scores, options, is_album, ranks.stop)
        chosen = first[ranks.start :]
        return Findings(
            self._hits(request, hit_list, chosen, pins) if len(chosen) else [],
            len(shown),
            count_facets(addresses, chooser.matching, conditions, chooser.choose) if options.facets else None,
            addresses.has_dates and bool(addresses.columns.dates[shown].any()),
        )

    def _hits(self, request: Request, hit_list: HitList, chosen: Array, pins: dict[int, str]) -> list[Hit]:
        """`chosen` are indexes into the hit list."""
        _, rewrite, options, _, _, wanted = request
        view, matcher, ranking = self._view, self._matcher, hit_list.ranking
        is_best = options.match == "best"
        documents = ranking.documents.take(chosen)
        in_order = np.sort(documents)

        @cache
        def find(pattern: Pattern) -> Array:
            return matcher.occurrences(pattern, READABLE_FIELDS, in_order).places

        snippets = Snippets(view.text, rewrite.words, find)
        has_word = {word: matcher.has(word.query, documents).tolist() for word in wanted}
        numbers = documents.tolist()
        stored = list(map(view.stored, numbers))
        quotable = list(map(quotable_sections, map(view.places.sections, numbers), stored))
        ranker = SectionRanker(view.places, rewrite, self.vocabulary, len(view), find)
        sections = ranker.best(numbers, quotable)
        hits, describe = [], view.addresses.describe
        for rank, (index, document) in enumerate(zip(chosen.tolist(), numbers, strict=True)):
            address = hit_list.addresses.item(index)
            held = {word for word, flags in has_word.items() if flags[rank]}
            passage = hit_list.passages.get(document)
            if passage and any(not word.stopword for word in held):
                passage = None
            pin = pins.get(address)
            variants = others(view.addresses, address) if is_best else []
            hits.append(
                make_hit(
                    snippets,
                    Match(document, stored[rank], describe(address), sections[rank], passage, pin),
                    is_best,
                    score=ranking.scores.item(index),
                    lacks=lacking(wanted, held) if wanted else [],
                    others=[variant_of(describe(each)) for each in variants],
                    explain=ranking.explain(index) if options.explain else {},
                )
            )
        return hits
