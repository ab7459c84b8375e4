"""Compares the pages of one audience: which are documents, and their links, dates, roles and fields."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from indexer.audio.tracks import Mention, merge_tracks
from indexer.corpus.columns import date_column, field_columns
from indexer.corpus.duplicates import find_originals
from indexer.corpus.editions.families import Editions
from indexer.corpus.error_pages import find_error_pages
from indexer.corpus.error_signs import ErrorSign
from indexer.corpus.link_graph import Graph, LinkBatch
from indexer.corpus.redirects import LinkTargets, Redirects
from indexer.corpus.repeats import find_roles
from indexer.corpus.summary import PageTable, Summary
from indexer.corpus.url_hints import file_stem
from tse_common.arrays import Array
from tse_common.index.addresses import AddressColumns
from tse_common.index.format import Skip
from tse_common.kinds.audio import Track
from tse_common.urls import identity

COPY = "a copy of another page"
MOVED = "moved to another address"
SOFT_404 = "says that it was not found"
DENIED = "says that access is denied"

_TITLED_BY_TEXT = ("html", "gemtext", "markdown", "text", "csv")  # Other kinds have a title as a property.


@dataclass(frozen=True)
class Corpus:
    """What was read of some pages, in order of page number."""

    summaries: Sequence[Summary]
    mentions: Sequence[Mention]
    links: Iterable[LinkBatch]  # They are read twice if there are mentions.
    redirects: Redirects
    dates: Mapping[str, str]  # The day that a feed gives for a URL.
    sources: Sequence[str]  # The name of each page directory.
    private: Container[int] = ()  # Page numbers.
    unconfirmed: Container[int] = ()  # The pages that the last refresh did not find live.


class Listing(NamedTuple):
    """An address: of a page, or of a track that a page describes."""

    page: int  # The number of the page file.
    url: str
    track: Track | None = None


@dataclass(frozen=True)
class Catalogue:
    listings: list[Listing]  # The documents by page number and then URL, and after them the copies.
    columns: AddressColumns  # Of the listings. Its documents and families are indexes into them.
    link_texts: list[list[str]]  # Of each document.
    template_titles: set[int]  # The numbers of the files whose title is a template's.
    skipped: dict[int, Skip]  # The pages that are no document, by page number.


def make_catalogue(corpus: Corpus) -> Catalogue:
    pages = PageTable(corpus.summaries)
    link_targets = LinkTargets(pages, corpus.redirects)
    moved = link_targets.moved()
    errors = find_error_pages(pages)
    kept = ~errors
    kept[list(moved)] = False
    canonicals = {page: target for page, target in link_targets.canonicals() if kept[target]}
    editions = Editions(pages, canonicals)
    originals = find_originals(pages, kept, editions, canonicals, corpus.private, corpus.unconfirmed)
    originals[list(moved)] = originals[list(moved.values())]
    indexed = np.flatnonzero(kept & (originals == np.arange(pages.size)))
    copies = np.flatnonzero(kept & (pages.traits["url_key"] != pages.traits["url_key"][originals]))

    # A *row* is a page's index in `pages`, or a track's in `tracks` plus the number of pages.
    tracks = _tracks(corpus)
    every = [Listing(summary.number, summary.url) for summary in pages.summaries]
    every += [Listing(page, track.url, track) for page, track in tracks]
    own_rows = sorted([*indexed.tolist(), *range(pages.size, len(every))], key=lambda row: every[row][:2])
    rows = np.array([*own_rows, *copies.tolist()], np.int64)
    listings = [every[row] for row in rows.tolist()]
    documents = np.full(len(every), -1)  # [row] -> the document that has its text
    documents[own_rows] = np.arange(len(own_rows))
    documents[: pages.size] = documents[originals]
    graph = _graph(listings[: len(own_rows)], corpus, link_targets, documents)

    def are_linked(sources: Array, targets: Array) -> Array:
        return graph.are_linked(documents[sources], documents[targets])

    roles = np.zeros(len(own_rows), np.uint8)
    roles[documents[indexed]] = find_roles(pages, indexed, editions, canonicals, are_linked)
    days = {corpus.redirects.final_identity(identity(url)): day for url, day in corpus.dates.items()}
    families = np.append(editions.families(originals), np.arange(pages.size, len(every)))[rows]
    _, first_members, families = np.unique(families, return_index=True, return_inverse=True)
    columns = AddressColumns(
        documents=documents[rows],
        families=first_members[families],
        dates=date_column(pages, tracks, days)[rows],
        version_ranks=np.append(editions.version_ranks, np.zeros(len(tracks), np.uint16))[rows],
        roles=roles[documents[rows]],
        pagerank=_best_of_family(graph.pagerank(), families[: len(own_rows)])[documents[rows]],
        track_numbers=np.array([each.track.number if each.track else 0 for each in listings], np.int32),
        fields=field_columns(pages, editions, tracks, corpus.sources, rows.tolist()),
    )
    template_titles = _template_titles(pages.summaries[page] for page in indexed.tolist())
    return Catalogue(
        listings, columns, graph.link_texts(), template_titles, _skipped(pages, originals, errors, moved)
    )


def _tracks(corpus: Corpus) -> list[tuple[int, Track]]:
    """One for each media URL that the mentions lead to, with the number of its page."""
    final = corpus.redirects.final
    mentions = [
        each._replace(track=each.track._replace(url=final(each.track.url))) for each in corpus.mentions
    ]
    longest = {identity(each.track.url): "" for each in mentions}  # Of the texts of the links to each.
    for batch in corpus.links if mentions else ():
        urls = list(map(corpus.redirects.final_identity, batch.targets))
        chosen = np.array([url in longest for url in urls], bool)[batch.link_targets]
        for target, text in zip(batch.link_targets[chosen], batch.link_texts[chosen], strict=True):
            url = urls[target]
            longest[url] = max(longest[url], batch.texts[text], key=lambda each: (len(each), each))
    return merge_tracks(mentions, longest)


def _template_titles(documents: Iterable[Summary]) -> set[int]:
    """The files that share a title under different names, as those made from one template do."""
    by_title = defaultdict(list)
    for summary in documents:
        if summary.kind not in _TITLED_BY_TEXT:
            by_title[summary.title].append(summary)
    shared = (group for group in by_title.values() if len({file_stem(each.url) for each in group}) > 1)
    return {summary.number for group in shared for summary in group}


def _graph(listings: Sequence[Listing], corpus: Corpus, link_targets: LinkTargets, documents: Array) -> Graph:
    by_page = {each.page: document for document, each in enumerate(listings) if not each.track}
    tracks = {identity(each.url): document for document, each in enumerate(listings) if each.track}
    of_page: list[int] = documents.tolist()

    @lru_cache(2**16)
    def document_at(url: str) -> int:
        if tracks and (track := tracks.get(corpus.redirects.final_identity(url))) is not None:
            return track
        page = link_targets.find_linked(url)
        return -1 if page is None else of_page[page]

    return Graph(corpus.links, by_page, document_at, len(listings))


def _best_of_family(pagerank: Array, families: Array) -> Array:
    """Old versions have had longer to gather links, so all versions of a page get the highest rank."""
    best = np.zeros(families.max(initial=0) + 1)
    np.maximum.at(best, families, pagerank)
    return np.asarray(best[families])


def _skipped(pages: PageTable, originals: Array, errors: Array, moved: Collection[int]) -> dict[int, Skip]:
    summaries = pages.summaries
    skipped = {
        summaries[page].number: Skip(MOVED if page in moved else COPY, summaries[originals[page]].url)
        for page in np.flatnonzero(originals != np.arange(pages.size)).tolist()
    }
    for page in np.flatnonzero(errors).tolist():
        reason = DENIED if pages.traits["error_sign"][page] == ErrorSign.DENIED else SOFT_404
        skipped[summaries[page].number] = Skip(reason, summaries[page].title)
    return skipped
