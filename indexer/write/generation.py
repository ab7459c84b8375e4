"""Fills a staged generation of the index, and takes what it can from the live one."""

import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np

from indexer import cache
from indexer.pool import Pool
from indexer.read.collection import Collection
from indexer.write.merging import merge_segments
from indexer.write.publishing import sync
from indexer.write.updating import Segment, update_segments
from indexer.write.whoosh_writer import write_contents
from tse_common.arrays import Array
from tse_common.index.files import checksum
from tse_common.index.format import TEXT_SUFFIX, DamagedIndexError, Generation, Manifest
from tse_common.index.tables import read_tables, write_tables


class LiveBuild:
    """The build that is live when a new one starts."""

    def __init__(self, generation: Generation, pool: Pool, reuse: bool) -> None:
        self.generation = generation
        self.manifest = generation.read_manifest()
        self._names = list(self.manifest.checksums) if reuse else []
        jobs = [partial(checksum, generation.folder / name) for name in self._names]
        self._checksums = pool.run("Checking files", jobs)

    @classmethod
    def find(cls, index: Path, pool: Pool, reuse: bool) -> "LiveBuild | None":
        generation = Generation.live(index)
        with suppress(DamagedIndexError):  # Building it again is how a damaged index is mended.
            return cls(generation, pool, reuse) if generation else None
        return None

    @cached_property
    def unusable(self) -> set[str]:
        """The names of its files that are damaged, or not to be reused."""
        found = zip(self._names, self._checksums, strict=True)
        return self.manifest.sizes.keys() - {
            name for name, crc in found if crc == self.manifest.checksums[name]
        }

    def is_current(self, plan: Manifest, *, erase: bool) -> bool:
        """Whether it is what the plan would build."""
        written = sum(segment.documents for segment in self.manifest.segments)
        has_deleted = written > self.manifest.pages + self.manifest.tracks
        return self.manifest.inputs == plan.inputs and not self.unusable and not (erase and has_deleted)

    def sound_segments(self) -> list[str]:
        damaged = set(map(_segment_of, self.unusable))
        return [segment.name for segment in self.manifest.segments if segment.name not in damaged]


def write_generation(
    staged: Generation,
    plan: Manifest,
    collection: Collection,
    vectors: dict[str, Array],
    live: LiveBuild | None,
    root: Path,
    pool: Pool,
    *,
    erase: bool,
) -> int:
    """Completes the manifest `plan`, and returns how many documents it wrote. `root` holds the cache."""
    inventories = cache.open_cache(root, "segments")
    reusable = live.sound_segments() if live else []
    segments, written = update_segments(
        collection.entries, reusable, staged.folder, inventories, pool, erase=erase
    )
    tables = _new_tables_path(staged)
    stems = cache.open_cache(root, "stems")
    with _syncing(segments, staged.folder) as synced:
        merged = merge_segments(collection, vectors, synced, inventories, stems, tables, pool)
    cache.remove_others(inventories, {segment.name for segment in merged.segments})
    write_contents(staged, merged.segments, merged.from_whoosh)
    staged.skipped.write_text(json.dumps(collection.skipped))

    pages, tracks, private = collection.counts()
    manifest = replace(
        plan,
        languages=merged.languages,
        pages=pages,
        tracks=tracks,
        private=private,
        fields=list(
            {name: None for each in collection.addresses.comparisons for name in each.columns.fields}
        ),
        texts=[segment.name + TEXT_SUFFIX for segment in merged.segments],
        segments=merged.segments,
        tables=tables.name,
    )
    _write_manifest(staged, manifest, live)
    return written


def refresh_times(staged: Generation, live: LiveBuild, checked_at: dict[int, float]) -> None:
    """Stages the live build with new times for its pages, or nothing if those too are the same."""
    tables = read_tables(live.generation, live.manifest)
    documents = tables.documents.copy()
    times = [checked_at[page] for page in documents["page"].tolist()]
    documents["checked_at"] = np.where(documents["checked_at"], times, 0)
    if np.array_equal(documents, tables.documents):
        return
    path = _new_tables_path(staged)
    write_tables(path, replace(tables, documents=documents))
    write_contents(staged, live.manifest.segments, tables.from_whoosh)
    shutil.copyfile(live.generation.skipped, staged.skipped)
    _write_manifest(staged, replace(live.manifest, tables=path.name), live)


@contextmanager
def _syncing(segments: Iterable[Segment], folder: Path) -> Iterator[Iterator[Segment]]:
    """Passes the segments on, while a thread takes their new files to disk."""
    syncs = []

    def started(segment: Segment) -> Segment:
        syncs.append(background.map(sync, folder.glob(f"{segment.name}.*")))
        return segment

    with ThreadPoolExecutor(1) as background:
        yield map(started, segments)
        list(chain.from_iterable(syncs))  # The system reports a failure to write only once.


def _new_tables_path(staged: Generation) -> Path:
    """No two builds share the name, so copying one index over another leaves the mapped file alone."""
    return staged.manifest.with_suffix(f".{secrets.token_hex(8)}.tables")


def _write_manifest(staged: Generation, manifest: Manifest, live: LiveBuild | None) -> None:
    """Adds the size and checksum of every file, whether it is staged or kept."""
    segments = {segment.name for segment in manifest.segments}
    old = live.manifest if live else manifest
    sizes = {name: size for name, size in old.sizes.items() if _segment_of(name) in segments}
    checksums = {name: old.checksums[name] for name in sizes}
    new = [path for path in staged.folder.iterdir() if _segment_of(path.name) in segments]
    for path in [*new, staged.folder / manifest.tables, staged.skipped, staged.contents]:
        sizes[path.name] = path.stat().st_size
        checksums[path.name] = checksum(path)
    staged.manifest.write_text(replace(manifest, sizes=sizes, checksums=checksums).as_json())


def _segment_of(file_name: str) -> str:
    return file_name.partition(".")[0]
