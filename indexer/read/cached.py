"""A batch of pages as the cache holds it: a file of documents, one of links, and one that lists the pages."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import blake2b
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from indexer import cache
from indexer.audio.tracks import Mention
from indexer.corpus.link_graph import LinkBatch
from indexer.corpus.summary import Summary
from indexer.extract.document import Document, Link
from indexer.read.page_files import PageFile
from tse_common.arrays import Numbering
from tse_common.index.files import checksum, compress, dump_plain
from tse_common.index.format import Skip
from tse_common.index.sections import Section
from tse_common.kinds.audio import Track
from tse_common.urls import identity

_FAST_COMPRESSION = -3  # A level of Zstandard. A first build reads each document again at once.
_PAGES, _DOCUMENTS, _LINKS = ".pages", ".documents", ".links"
_identity = lru_cache(2**14)(identity)  # Most batches link to the same pages.


class Outcome(NamedTuple):
    """What reading one page gave, but for its document."""

    summary: Summary | None = None
    skip: Skip | None = None
    mentions: Sequence[Mention] = ()
    dates: Sequence[tuple[str, str]] = ()  # The URLs that it lists as a feed, each with its day.
    warnings: Sequence[str] = ()


class CachedDocument(NamedTuple):
    path: Path
    offset: int
    size: int
    digest: bytes  # Equal for equal documents, whatever their links.

    def load(self) -> Document:
        """The document, without its links."""
        title, sections, *others = cache.load_frame(self.path, self.offset, self.size)
        return Document(title, tuple(map(Section._make, sections)), *others)


class CachedPage(NamedTuple):
    number: int
    stamp: int  # Of the file and the rules that it was read with.
    size: int  # Of the file.
    outcome: Outcome
    document: CachedDocument | None


class BatchWriter:
    """Writes the files of the batch whose path, less a suffix, is `batch`."""

    def __init__(self, batch: Path) -> None:
        self._batch = batch
        self._rows: list[tuple[Any, ...]] = []
        self._documents = bytearray()
        self._links: list[Link] = []
        self._link_pages: list[int] = []

    def add(self, source: PageFile, outcome: Outcome, document: Document | None) -> None:
        location = None
        if document:
            plain = (document.title, list(map(tuple, document.sections)), (), *document[3:])
            (frame,) = compress([dump_plain(plain)], _FAST_COMPRESSION)
            location = (len(self._documents), len(frame), blake2b(frame, digest_size=16).digest())
            self._documents += frame
            self._links += document.links
            self._link_pages += [source.number] * len(document.links)
        self._rows.append((source.number, source.stamp, source.size, _to_plain(outcome), location))

    def finish(self, tidy: Callable[[str], str]) -> None:
        """`tidy` is applied to each distinct text of a link."""
        targets = Numbering()
        texts = Numbering()
        link_targets = targets.of(map(itemgetter(0), self._links))
        link_texts = texts.of(map(itemgetter(1), self._links))
        pages = np.array(self._link_pages, np.int64)
        links = LinkBatch(
            list(map(_identity, targets)), list(map(tidy, texts)), pages, link_targets, link_texts
        )
        cache.save(self._batch.with_suffix(_LINKS), links)
        self._batch.with_suffix(_DOCUMENTS).write_bytes(self._documents)
        cache.save(self._batch.with_suffix(_PAGES), [self._rows, _checksums(self._batch)])


def cached_batches(folder: Path) -> list[Path]:
    return sorted(path.with_suffix("") for path in folder.glob(f"*{_PAGES}"))


def load_pages(batch: Path) -> list[CachedPage]:
    """Raises DamagedCacheError if any file of the batch is damaged."""
    rows, checksums = cache.load(batch.with_suffix(_PAGES))
    if checksums != _checksums(batch):
        raise cache.DamagedCacheError(batch)
    documents = batch.with_suffix(_DOCUMENTS)
    return [
        CachedPage(
            number, stamp, size, _from_plain(*outcome), location and CachedDocument(documents, *location)
        )
        for number, stamp, size, outcome, location in rows
    ]


def load_links(batch: Path, pages: Sequence[int]) -> LinkBatch:
    """The links of a batch that are on these page numbers."""
    links = LinkBatch(*cache.load(batch.with_suffix(_LINKS)))
    kept = np.isin(links.pages, pages)
    return links._replace(
        pages=links.pages[kept], link_targets=links.link_targets[kept], link_texts=links.link_texts[kept]
    )


def _checksums(batch: Path) -> list[int | None]:
    return [checksum(batch.with_suffix(suffix)) for suffix in (_DOCUMENTS, _LINKS)]


def _to_plain(outcome: Outcome) -> tuple[Any, ...]:
    summary, skip, mentions, *rest = outcome
    plain_mentions = [(*mention[:-1], tuple(mention.track)) for mention in mentions]
    return summary and tuple(summary), skip and tuple(skip), plain_mentions, *rest


def _from_plain(summary: Any, skip: Any, mentions: Any, *rest: Any) -> Outcome:
    restored = [Mention._make((*where, Track(*track))) for *where, track in mentions]
    return Outcome(summary and Summary(*summary), skip and Skip(*skip), restored, *rest)
