"""The documents to index, with all that is known of them. Nothing here depends on how an index is stored.

The pages are compared once for each audience. A document of any audience is a document of the index.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from indexer.corpus.audiences import plan_audiences
from indexer.corpus.catalogue import Catalogue, Corpus, Listing, make_catalogue
from indexer.corpus.redirects import Redirects
from indexer.corpus.summary import WEB_PAGE_KINDS
from indexer.corpus.url_hints import file_stem
from indexer.read.directories import Reading
from indexer.read.indexable import Indexable
from tse_common.arrays import Array, Lines, pack_lines
from tse_common.index.addresses import AddressColumns, AddressTable, Comparison
from tse_common.index.format import DIRECTORY_STRIDE, Skip
from tse_common.readers import OWNER, PUBLIC, Access


@dataclass(frozen=True)
class Collection:
    entries: list[Indexable]  # By document number, which is the order in which equal scores are listed.
    addresses: AddressTable
    checked_at: Array  # When a crawl last found each URL, or 0 for a track that no crawl fetched.
    skipped: dict[int, Skip]  # By page number.
    redirects: Redirects

    @property
    def columns(self) -> AddressColumns:
        """As the owner has them."""
        return self.addresses.columns_for(self.addresses.readable_by(OWNER))

    @cached_property
    def urls(self) -> list[str]:
        """By address."""
        return [entry.url for entry in self.entries] + Lines(self.addresses.copy_urls).as_list()

    @cached_property
    def pages(self) -> list[int]:
        """The page number of each address."""
        return [*(entry.page for entry in self.entries), *self.addresses.copy_pages.tolist()]

    def counts(self) -> tuple[int, int, int]:
        """How many pages and tracks the owner finds, and how many of both are private."""
        own = np.flatnonzero(self.columns.documents == np.arange(self.addresses.size)).tolist()
        tracks = sum(self.entries[document].track is not None for document in own)
        private = sum(
            self.addresses.accesses[code] != PUBLIC for code in self.addresses.access_codes[own].tolist()
        )
        return len(own) - tracks, tracks, private


class _Findings(NamedTuple):
    """What other pages add to a document."""

    link_texts: Sequence[str] = ()
    copies: Sequence[Listing] = ()
    has_template_title: bool = False


def collect(reading: Reading) -> Collection:
    """Compares the pages that were read."""
    mentioned = [
        _access_of(reading, Listing(each.page_number, each.track.url, each.track))
        for each in reading.mentions
    ]
    accesses = sorted({*reading.accesses.values(), *mentioned}) or [PUBLIC]
    codes = {access: code for code, access in enumerate(accesses)}
    audiences, homes = plan_audiences(accesses, len(reading.summaries))

    catalogues = []
    findings: dict[Listing, _Findings] = {}  # Of each document, from the home of its access.
    for audience in audiences:
        catalogue = make_catalogue(_corpus(reading, {accesses[code] for code in audience}, mentioned))
        for listing, found in _findings(catalogue).items():
            if homes[codes[_access_of(reading, listing)]] == audience:
                findings[listing] = found
            findings.setdefault(listing, _Findings())
        catalogues.append(replace(catalogue, link_texts=[]))

    documents = sorted(findings, key=lambda listing: (*listing[:2], listing.track or ()))
    copies = sorted({each for catalogue in catalogues for each in catalogue.listings} - findings.keys())
    numbers = {listing: address for address, listing in enumerate(documents + copies)}
    table = AddressTable(
        copy_urls=pack_lines(copy.url for copy in copies),
        copy_pages=np.array([copy.page for copy in copies], np.int64),
        accesses=accesses,
        access_codes=np.array([codes[_access_of(reading, listing)] for listing in numbers], np.int32),
        folders=[record.folder for record in reading.records if record.folder],
        comparisons=[
            Comparison(audience, *_renumbered(catalogue, numbers))
            for audience, catalogue in zip(audiences, catalogues, strict=True)
        ],
    )
    # The mentions of rank 0 are a media file's own tags.
    media_files = {mention.page_number for mention in reading.mentions if mention.rank == 0}
    checked_at = [
        reading.checked_at[each.page] if not each.track or each.page in media_files else 0
        for each in documents
    ]
    return Collection(
        entries=[_entry(reading, listing, findings[listing]) for listing in documents],
        addresses=table,
        checked_at=np.array(checked_at, float),
        skipped=dict(sorted((reading.skipped | catalogues[0].skipped).items())),
        redirects=_redirects(reading, range(len(reading.records))),
    )


def _access_of(reading: Reading, listing: Listing) -> Access:
    """A track is for those who may read both the page that describes it and its own URL."""
    access = reading.accesses[listing.page]
    return reading.patterns.access(listing.url, access, replaces=False) if listing.track else access


def _corpus(reading: Reading, accesses: Container[Access], mentioned: Sequence[Access]) -> Corpus:
    """What was read of the pages with these accesses. `mentioned` has the access of each mention."""
    pages = {number for number, access in reading.accesses.items() if access in accesses}
    return Corpus(
        summaries=[summary for number, summary in reading.summaries.items() if number in pages],
        mentions=[
            each
            for each, access in zip(reading.mentions, mentioned, strict=True)
            if access in accesses and each.page_number in pages
        ],
        links=reading.links.on(pages),
        redirects=_redirects(reading, {number // DIRECTORY_STRIDE for number in pages}),
        dates={
            url: day for number, listed in reading.dates.items() if number in pages for url, day in listed
        },
        sources=[
            selection.name or record.source
            for selection, record in zip(reading.selections, reading.records, strict=True)
        ],
        private={number for number in pages if reading.accesses[number] != PUBLIC},
        unconfirmed={
            directory * DIRECTORY_STRIDE + number
            for directory, record in enumerate(reading.records)
            for number in record.unconfirmed
        },
    )


def _redirects(reading: Reading, directories: Iterable[int]) -> Redirects:
    records = [reading.records[directory] for directory in sorted(directories)]
    targets = {source: target for record in records for source, target in record.redirects.items()}
    return Redirects(targets, [source for record in records for source in record.permanent])


def _findings(catalogue: Catalogue) -> dict[Listing, _Findings]:
    """For each of its documents."""
    size = len(catalogue.link_texts)
    copies = defaultdict(list)
    for copy, document in zip(
        catalogue.listings[size:], catalogue.columns.documents[size:].tolist(), strict=True
    ):
        copies[document].append(copy)
    return {
        listing: _Findings(texts, copies.get(document, ()), listing.page in catalogue.template_titles)
        for document, (listing, texts) in enumerate(
            zip(catalogue.listings, catalogue.link_texts, strict=False)
        )
    }


def _renumbered(catalogue: Catalogue, numbers: Mapping[Listing, int]) -> tuple[Array, AddressColumns]:
    """The address of each listing, and the columns with those numbers in place of the catalogue's own."""
    addresses = np.array([numbers[listing] for listing in catalogue.listings], np.int32)
    columns = catalogue.columns
    return addresses, replace(
        columns, documents=addresses[columns.documents], families=addresses[columns.families]
    )


def _entry(reading: Reading, listing: Listing, found: _Findings) -> Indexable:
    name = reading.selections[listing.page // DIRECTORY_STRIDE].name
    keywords = list(filter(None, [name, *(_path(reading, each) for each in (listing, *found.copies))]))
    texts = sorted(found.link_texts)
    size = sum(map(len, texts))
    if track := listing.track:
        size += len(track.title + track.artist + track.album)
        return Indexable(listing.page, listing.url, track.title, size, texts, keywords, track)
    summary = reading.summaries[listing.page]
    keywords += [
        value
        for copy in found.copies
        for own in reading.summaries[copy.page].fields.values()
        for value in own
    ]
    title = file_stem(listing.url) if found.has_template_title else summary.title
    document = reading.documents[listing.page]
    return Indexable(listing.page, listing.url, title, size + summary.length, texts, keywords, document)


def _path(reading: Reading, listing: Listing) -> str:
    """The folders and the name of a file, as words to find it by. Empty for a page or track on the web."""
    folder = reading.records[listing.page // DIRECTORY_STRIDE].folder
    path = folder.path_of(listing.url) if folder else None
    if path is None and not listing.track and reading.summaries[listing.page].kind not in WEB_PAGE_KINDS:
        path = unquote(listing.url.partition("?")[0].split("/", 3)[-1])
    return (path or "").replace("/", " ")
