"""Which documents the index holds, in what order, and what the links say of each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from indexer.duplicates import find_originals
from indexer.graph import Graph, Links
from indexer.reading import Reading
from indexer.segment import Entry
from indexer.tracks import merge_tracks
from tse_common.index_format import Skip
from tse_common.tables import Array
from tse_common.urls import identity

_MOST_REDIRECTS = 10


@dataclass(frozen=True)
class Catalogue:
    entries: list[Entry]  # By page number, then URL: the order in which equal scores are listed.
    pagerank: Array
    copies: dict[int, Skip]  # By page number.


def make_catalogue(reading: Reading, links: Links, redirects: Mapping[str, str]) -> Catalogue:
    originals = find_originals(reading.summaries)
    pages = [page for page in reading.summaries if originals[page.number] is page]
    tracks = merge_tracks(reading.mentions, links.longest_texts() if reading.mentions else {}, redirects)
    entries = [Entry(page.number, page.url, page.length, page.spooled) for page in pages]
    entries += [Entry(number, track.url, sum(map(len, track)), track) for number, track in tracks]
    entries.sort(key=lambda entry: (entry.page, entry.url))

    places = {(entry.page, entry.url): place for place, entry in enumerate(entries)}
    by_url = {identity(entry.url): place for place, entry in enumerate(entries)}
    for page in reading.summaries:
        original = originals[page.number]
        for url in _other_names(page.url, page.canonical):
            by_url.setdefault(identity(url), places[original.number, original.url])
    for source, target in redirects.items():
        for _ in range(_MOST_REDIRECTS):
            target = redirects.get(target, target)
        if identity(target) in by_url:
            by_url.setdefault(identity(source), by_url[identity(target)])

    by_page = {page.number: places[page.number, page.url] for page in pages}
    graph = Graph(links, by_page, by_url, len(entries))
    return Catalogue(
        [entry._replace(link_texts=texts) for entry, texts in zip(entries, graph.link_texts(), strict=True)],
        graph.pagerank(),
        {
            number: Skip("a copy of another page", page.url)
            for number, page in originals.items()
            if page.number != number
        },
    )


def _other_names(url: str, canonical: str) -> Iterable[str]:
    """What links to a page may call it, even where the crawl did not try that name."""
    folder = url.removesuffix("index.html")
    return filter(None, (url, canonical, *((folder, folder[:-1]) if folder.endswith("/") else ())))
