"""Lays out what is known of the pages and tracks as columns of addresses."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from indexer.corpus.editions.families import Editions
from indexer.corpus.editions.versions import age_of
from indexer.corpus.summary import PageTable
from tse_common.index.fields import BUILT_IN_FIELDS, MAX_OWN_FIELDS, FieldValues
from tse_common.index.format import DIRECTORY_STRIDE
from tse_common.kinds.audio import Track

Row = Mapping[str, Sequence[str]]  # One address's values, by field.


def page_rows(pages: PageTable, editions: Editions, sources: Sequence[str]) -> list[Row]:
    """`sources` has each page directory's name, or "" to go by each page's host."""
    rows: list[Row] = []
    for page, summary in enumerate(pages.summaries):
        worked_out = {
            "lang": (editions.languages[page],),
            "version": (editions.versions[page],),
            "type": (summary.kind,),
        }
        rows.append(summary.fields | worked_out | _origin(summary.url, summary.number, sources))
    return rows


def track_row(track: Track, page: int, sources: Sequence[str]) -> Row:
    return {"type": ("audio",), "artist": (track.artist,), "album": (track.album,)} | _origin(
        track.url, page, sources
    )


def field_columns(rows: Sequence[Row], editions: Editions) -> dict[str, FieldValues]:
    versions = set(zip(editions.version_ranks.tolist(), editions.versions, strict=True))
    current_first = sorted(versions, key=lambda pair: (pair[0] > 0, age_of(pair[1]), pair))
    orders = {"lang": editions.language_order, "version": [version for _, version in current_first]}
    counts = Counter(name for row in rows for name in row)
    own = sorted(counts.keys() - BUILT_IN_FIELDS, key=lambda name: (-counts[name], name))[:MAX_OWN_FIELDS]
    columns = {}
    for name in (*BUILT_IN_FIELDS, *sorted(own)):
        if name not in counts:
            columns[name] = FieldValues(len(rows), [""], np.zeros(0, np.int32), np.zeros(0, np.int32))
            continue
        column = FieldValues.of([row.get(name, ()) for row in rows], orders.get(name, ()))
        columns[name] = column if name in orders else column.with_spellings_merged()
    return columns


def _origin(url: str, page: int, sources: Sequence[str]) -> dict[str, tuple[str, ...]]:
    host = "" if url.startswith("file:") else url.split("/", 3)[2].lower()
    return {"site": (host,), "source": (sources[page // DIRECTORY_STRIDE] or host,)}
