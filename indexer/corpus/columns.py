"""Gathers the values of each field, for the pages and the tracks."""

from collections import Counter
from collections.abc import Sequence

from indexer.corpus.editions.families import Editions
from indexer.corpus.editions.versions import age_of
from indexer.corpus.summary import PageTable
from tse_common.index.fields import BUILT_IN_FIELDS, MAX_OWN_FIELDS, FieldValues
from tse_common.index.format import DIRECTORY_STRIDE
from tse_common.kinds.audio import Track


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
