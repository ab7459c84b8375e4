"""Brings an index's segments up to date: keeps those that are mostly right, and writes what they lack."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer import cache
from indexer.pool import CORES, Pool, batches, usual_batch
from indexer.read.indexable import Indexable
from indexer.write.segment import load_keys, weight, write_segment
from tse_common.arrays import Array
from tse_common.index.format import DELETED, WHOOSH_NAME

# Of text. Inverting takes up to twenty times as much memory, in each process. With DOCUMENT_OVERHEAD, it
# also keeps a segment under 2**15 documents, past which Whoosh lays out its stored fields differently.
SEGMENT_BYTES = max(20_000_000 // max(CORES, 2), 5_000_000)
# One long document makes all the numbers of its segment WIDE, so such documents get segments of their own.
LONG_DOCUMENT_BYTES = 250_000


class Segment(NamedTuple):
    name: str
    numbers: Array  # For each of its documents, that document's number in the index, or DELETED.


def update_segments(
    entries: Sequence[Indexable],
    old_names: Sequence[str],
    folder: Path,
    inventories: Path,
    pool: Pool,
    *,
    erase: bool,
) -> tuple[Iterator[Segment], int]:
    """Gives the entries' segments as they are ready, and how many entries it writes into `folder`."""
    weights = np.array(list(map(weight, entries)), np.int64)
    segments = _kept_segments(
        entries, old_names, inventories, usual_batch(int(weights.sum()), SEGMENT_BYTES), erase
    )
    missing = np.ones(len(entries), bool)
    for segment in segments:
        missing[segment.numbers[segment.numbers != DELETED]] = False

    new: dict[str, Array] = {}
    jobs = []
    is_long = weights > LONG_DOCUMENT_BYTES
    # The long documents make the smaller segments, which even out the cores' work if they come last.
    for group in (np.flatnonzero(missing & ~is_long), np.flatnonzero(missing & is_long)):
        for share in batches(group.tolist(), weights[group].tolist(), SEGMENT_BYTES):
            name = f"{WHOOSH_NAME}_{secrets.token_hex(8)}"
            new[name] = np.array(share)
            jobs.append(partial(write_segment, folder, name, [entries[each] for each in share], inventories))
    written = (Segment(name, new[name]) for name in pool.run("Writing the index", jobs, ordered=False))
    # Until a core is free, merging would gain no time and only add to the peak of memory.
    segments += islice(written, max(len(jobs) - CORES + 1, 0))
    return chain(segments, written), int(missing.sum())


def _kept_segments(
    entries: Sequence[Indexable], names: Sequence[str], inventories: Path, usual: float, erase: bool
) -> list[Segment]:
    numbers_by_key = {entry.key(): number for number, entry in enumerate(entries)} if names else {}
    segments = []
    live_sizes = []
    written_sizes = []
    for name in names:
        with suppress(cache.DamagedCacheError):
            keys, weights = load_keys(inventories, name)
            # A page that changed back may be in two segments. Only one of them gets it.
            numbers = np.array([numbers_by_key.pop(key, DELETED) for key in keys.tolist()])
            segments.append(Segment(name, numbers))
            live_sizes.append(int(weights[numbers != DELETED].sum()))
            written_sizes.append(int(weights.sum()))
    kept = cache.worth_keeping(live_sizes, written_sizes, usual, erase=erase)
    return [segment for segment, is_kept in zip(segments, kept, strict=True) if is_kept]
