"""Gathers the date and the values of each field, for the pages and the tracks."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from indexer.corpus.editions.families import Editions
from indexer.corpus.editions.versions import age_of
from indexer.corpus.summary import PageTable
from tse_common.arrays import Array
from tse_common.index.addresses import day_number
from tse_common.index.fields import BUILT_IN_FIELDS, MAX_OWN_FIELDS, FieldValues
from tse_common.index.format import DIRECTORY_STRIDE
from tse_common.kinds.audio import Track

# Last-Modified tells of edits only on a site that gives so many days, and only on a day that few pages have.
FEWEST_DAYS = 4
MOST_SHARE_OF_A_DAY = 0.25


def field_columns(
    pages: PageTable,
    editions: Editions,
    tracks: Sequence[tuple[int, Track]],
    sources: Sequence[str],
    rows: Sequence[int],
) -> dict[str, FieldValues]:
    """The fields of these rows, which count the pages and then the tracks, each with its page's number.

    `sources` has each page directory's name, or "" to go by each page's host.
    """
    summaries = pages.summaries
    no_pages, no_tracks = [""] * pages.size, [""] * len(tracks)
    numbers = [summary.number for summary in summaries] + [number for number, _ in tracks]
    hosts = editions.sites + [track.url.split("/")[2].lower() for _, track in tracks]
    urls = pages.urls + [track.url for _, track in tracks]
    single = {
        "site": ["" if url.startswith("file:") else host for url, host in zip(urls, hosts, strict=True)],
        "lang": editions.languages + no_tracks,
        "version": editions.versions + no_tracks,
        "type": [summary.kind for summary in summaries] + ["audio"] * len(tracks),
        "artist": no_pages + [track.artist for _, track in tracks],
        "album": no_pages + [track.album for _, track in tracks],
        "source": [
            sources[number // DIRECTORY_STRIDE] or host for number, host in zip(numbers, hosts, strict=True)
        ],
    }
    versions = set(zip(editions.version_ranks.tolist(), editions.versions, strict=True))
    current_first = sorted(versions, key=lambda pair: (pair[0] > 0, age_of(pair[1]), pair))
    orders = {"lang": editions.language_order, "version": [version for _, version in current_first]}

    given = [summaries[row].fields if row < pages.size else {} for row in rows]
    counts = Counter(name for fields in given for name in fields)
    own = sorted(counts.keys() - BUILT_IN_FIELDS, key=lambda name: (-counts[name], name))[:MAX_OWN_FIELDS]
    columns = {}
    for name in (*BUILT_IN_FIELDS, *sorted(own)):
        if name in single:
            column = FieldValues.of([single[name][row] for row in rows], order=orders.get(name, ()))
        else:
            values = [fields.get(name, ()) for fields in given]
            column = FieldValues.of([value for each in values for value in each], list(map(len, values)))
        columns[name] = column if name in orders else column.with_spellings_merged()
    return columns


def listed_days(urls: Sequence[str], days: Mapping[str, str]) -> Array:
    """The day that a feed gives for each URL, or 0."""
    return np.array([day_number(days.get(url, "")) for url in urls], np.int32)


def page_dates(traits: Array, listed: Array, sites: Sequence[str]) -> Array:
    """A page's own date, or else its feed's, or else a Last-Modified that is not the site's deployment."""
    modified = traits["modified"].tolist()
    pages_of_day = Counter(pair for pair in zip(sites, modified, strict=True) if pair[1])
    days_of_site = Counter(site for site, _ in pages_of_day)
    pages_of_site = Counter(site for site, _ in pages_of_day.elements())
    edits = {
        (site, day)
        for (site, day), count in pages_of_day.items()
        if days_of_site[site] >= FEWEST_DAYS and count <= MOST_SHARE_OF_A_DAY * pages_of_site[site]
    }
    edited = np.array([pair[1] * (pair in edits) for pair in zip(sites, modified, strict=True)], np.int32)
    return np.select([traits["date"] > 0, listed > 0], [traits["date"], listed], edited)
