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
from tse_common.urls import identity

# Last-Modified counts as an edit only on a site with so many days, and on a day that few of its pages have.
MIN_DAYS = 4
MAX_SHARE_OF_A_DAY = 0.25


def field_columns(
    pages: PageTable,
    editions: Editions,
    tracks: Sequence[tuple[int, Track]],
    sources: Sequence[str],
    rows: Sequence[int],
) -> dict[str, FieldValues]:
    """The fields of these rows. Rows number the pages first, and then the tracks.

    `sources` has each page directory's name, or "" to use each page's host.
    """
    summaries = pages.summaries
    no_pages, no_tracks = [""] * pages.size, [""] * len(tracks)
    directories = pages.directories.tolist() + [number // DIRECTORY_STRIDE for number, _ in tracks]
    hosts = pages.hosts + [track.url.split("/")[2].lower() for _, track in tracks]
    urls = pages.urls + [track.url for _, track in tracks]
    single = {
        "site": ["" if url.startswith("file:") else host for url, host in zip(urls, hosts, strict=True)],
        "lang": editions.languages + no_tracks,
        "version": editions.versions + no_tracks,
        "type": [summary.kind for summary in summaries] + ["audio"] * len(tracks),
        "artist": no_pages + [track.artist for _, track in tracks],
        "album": no_pages + [track.album for _, track in tracks],
        "source": [sources[number] or host for number, host in zip(directories, hosts, strict=True)],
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


def date_column(pages: PageTable, tracks: Sequence[tuple[int, Track]], listed: Mapping[str, str]) -> Array:
    """For each row: its own date, or the one `listed` in a feed, or a Last-Modified that is no deployment."""
    modified = pages.traits["modified"]
    site_days = list(zip(pages.hosts, modified.tolist(), strict=True))
    pages_of_day = Counter(pair for pair in site_days if pair[1])
    days_of_site = Counter(site for site, _ in pages_of_day)
    pages_of_site = Counter(site for site, _ in pages_of_day.elements())
    edits = {
        (site, day)
        for (site, day), count in pages_of_day.items()
        if days_of_site[site] >= MIN_DAYS and count <= MAX_SHARE_OF_A_DAY * pages_of_site[site]
    }
    urls = pages.urls + [identity(track.url) for _, track in tracks]
    dates = np.array([day_number(listed.get(url, "")) for url in urls], np.int32)
    own, in_feed = pages.traits["date"], dates[: pages.size]
    is_edit = np.array([pair in edits for pair in site_days], bool)
    dates[: pages.size] = np.select([own > 0, in_feed > 0, is_edit], [own, in_feed, modified])
    return dates
