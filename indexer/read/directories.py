"""Reads the pages of some page directories, or takes them from the cache if they have not changed."""

import secrets
import time
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import blake2b
from pathlib import Path

from indexer import cache
from indexer.audio.tracks import Mention
from indexer.audio.wrappers import parse_wrapper
from indexer.corpus.link_graph import LinkBatch
from indexer.corpus.summary import Summary
from indexer.pool import CORES, Pool, batches, usual_batch
from indexer.read.batch import read_batch
from indexer.read.cached import CachedDocument, CachedPage, cached_batches, load_links, load_pages
from indexer.read.page_files import PageFile, ReaderPatterns, list_page_files
from indexer.read.survey import Survey
from tse_common.index.format import Skip
from tse_common.index.recipe import Recipe, Selection
from tse_common.pages import CrawlRecord, close_to_others, read_crawl_record
from tse_common.readers import PUBLIC, Access

BATCH_BYTES = 4 * 2**20
BATCHES_A_CORE = 8  # A small site gets smaller batches, or one core would idle while the last is read.
PAGE_OVERHEAD = 4096  # What an empty page counts for in a batch, in bytes.

_TEMPLATES = "templates"


@dataclass(frozen=True)
class LinkStream:
    """The links of some pages. Each pass over them loads one batch at a time from the cache."""

    pages: dict[Path, list[int]] = field(default_factory=dict)  # Their numbers, by batch.

    def __iter__(self) -> Iterator[LinkBatch]:
        return (load_links(batch, pages) for batch, pages in self.pages.items() if pages)

    def on(self, chosen: Container[int]) -> "LinkStream":
        return LinkStream(
            {batch: [each for each in own if each in chosen] for batch, own in self.pages.items()}
        )


@dataclass
class Reading:
    """What the pages and their crawls hold. Lists are in order of page number, and dicts are by it."""

    selections: list[Selection]  # One for each directory.
    patterns: ReaderPatterns
    began_at: float = field(default_factory=time.time)
    erases: bool = False  # Whether this is an erasing build.
    records: list[CrawlRecord] = field(default_factory=list)  # One for each directory, without its facts.
    accesses: dict[int, Access] = field(default_factory=dict)
    restricted: set[int] = field(default_factory=set)  # The files that are closed to others among open ones.
    checked_at: dict[int, float] = field(default_factory=dict)
    summaries: dict[int, Summary] = field(default_factory=dict)
    documents: dict[int, CachedDocument] = field(default_factory=dict)
    mentions: list[Mention] = field(default_factory=list)
    skipped: dict[int, Skip] = field(default_factory=dict)
    dates: dict[int, Sequence[tuple[str, str]]] = field(default_factory=dict)  # What each feed lists.
    links: LinkStream = field(default_factory=LinkStream)
    warnings: list[str] = field(default_factory=list)
    pages_read: int = 0  # The other pages came from the cache.
    digest: str = ""  # Two readings with the same digest differ at most in their times.

    @property
    def pruned_at(self) -> list[float]:
        return [record.pruned_at for record in self.records]

    @property
    def has_private(self) -> bool:
        return any(access != PUBLIC for access in self.accesses.values())

    def add(self, page: CachedPage) -> None:
        outcome = page.outcome
        if outcome.summary and page.document:
            self.summaries[page.number] = outcome.summary
            self.documents[page.number] = page.document
        if outcome.skip:
            self.skipped[page.number] = outcome.skip
        if outcome.dates:
            self.dates[page.number] = outcome.dates
        self.mentions += outcome.mentions
        self.warnings += outcome.warnings


def read_directories(
    directories: Mapping[Path, Selection],
    recipe: Recipe,
    cache_root: Path,
    pool: Pool,
    *,
    erase: bool = False,
) -> Reading:
    folder = cache.open_cache(cache_root, "pages")
    reading = Reading(list(directories.values()), ReaderPatterns(recipe.readers))
    sources = _list_all(directories, reading)
    reading.erases = erase or cache.is_erasure_due(cache_root, max(reading.pruned_at))
    if reading.has_private:
        cache.close_tree(cache_root)
    survey = Survey(sources, reading.selections, recipe, pool)
    rule_keys = survey.keys(folder / _TEMPLATES)
    sources = [source._replace(stamp=source.stamp ^ rule_keys[source.site]) for source in sources]

    pages = _reusable(folder, sources, reading)
    cache.remove_others(folder, {_TEMPLATES, *(batch.name for batch in reading.links.pages)})
    unread = [source for source in sources if source.number not in pages]
    for batch in _read_all(folder, unread, survey, reading.selections, pool):
        own = {page.number: page for page in load_pages(batch)}
        pages |= own
        reading.links.pages[batch] = list(own)

    records = [
        (
            sorted(each.redirects.items()),
            sorted(each.permanent),
            sorted(each.unconfirmed),
            each.source,
            each.folder,
        )
        for each in reading.records
    ]
    digest = blake2b(repr(records).encode())
    for source in sources:
        page = pages.pop(source.number)
        reading.add(page)
        digest.update(f"{page.number} {page.stamp or page.outcome.skip!r} {source.site.access}".encode())
    reading.digest = digest.hexdigest()
    reading.pages_read = len(unread)
    return reading


def _list_all(directories: Mapping[Path, Selection], reading: Reading) -> list[PageFile]:
    """Lists the page files, and adds what their crawls recorded to the reading."""
    sources: list[PageFile] = []
    for directory, (folder, selection) in enumerate(directories.items()):
        record = read_crawl_record(folder)
        readers = record.readers if selection.readers is None else selection.readers
        own = list(list_page_files(folder, directory, record, readers, reading.patterns))
        if any(source.site.access != PUBLIC for source in own):
            with suppress(OSError):  # It may be another user's, or on a read-only disk.
                close_to_others(folder)
        sources += own
        reading.records.append(replace(record, facts={}))
    reading.checked_at = {source.number: source.checked_at for source in sources}
    reading.accesses = {source.number: source.site.access for source in sources}
    reading.restricted = {source.number for source in sources if source.facts.restricted}
    return sources


def _reusable(folder: Path, sources: Sequence[PageFile], reading: Reading) -> dict[int, CachedPage]:
    """The cached pages that are up to date and in a batch worth keeping. Adds their links to the reading."""
    stamps = {source.number: source.stamp for source in sources}
    found: dict[Path, list[CachedPage]] = {}
    live_sizes = []
    written_sizes = []
    for batch in cached_batches(folder):
        with suppress(cache.DamagedCacheError):
            pages = load_pages(batch)
            live = [page for page in pages if stamps.get(page.number) == page.stamp]
            for page in live:
                del stamps[page.number]  # A killed build may have left it in two batches.
            found[batch] = live
            live_sizes.append(sum(map(_weight, live)))
            written_sizes.append(sum(map(_weight, pages)))

    kept = cache.worth_keeping(
        live_sizes,
        written_sizes,
        usual_batch(sum(map(_weight, sources)), _batch_bytes(sources)),
        erase=reading.erases,
    )
    reusable: dict[int, CachedPage] = {}
    for (batch, live), is_kept in zip(found.items(), kept, strict=True):
        if is_kept:
            reusable |= {page.number: page for page in live}
            reading.links.pages[batch] = [page.number for page in live]
    return reusable


def _read_all(
    folder: Path, sources: Sequence[PageFile], survey: Survey, selections: Sequence[Selection], pool: Pool
) -> Iterator[Path]:
    """Reads the pages into new batches, and gives each when it is done."""
    wrappers = [[parse_wrapper(text, name) for name, text in each.wrappers.items()] for each in selections]
    rules = survey.rules({source.site for source in sources})
    jobs = {}
    for share in batches(sources, list(map(_weight, sources)), _batch_bytes(sources)):
        batch = folder / secrets.token_hex(8)
        own_rules = {source.site: rules[source.site] for source in share}
        jobs[batch] = partial(read_batch, batch, share, own_rules, wrappers, pool.scratch)
    for batch, _ in zip(jobs, pool.run("Reading pages", list(jobs.values())), strict=True):
        yield batch


def _batch_bytes(sources: Sequence[PageFile]) -> int:
    share = sum(map(_weight, sources)) // (BATCHES_A_CORE * CORES)
    return min(max(share, BATCH_BYTES // 4), BATCH_BYTES)


def _weight(page: PageFile | CachedPage) -> int:
    return page.size + PAGE_OVERHEAD
