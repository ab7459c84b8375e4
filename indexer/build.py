"""Builds an index from page directories, doing only the work that the last build has not done."""

import os
import shutil
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from indexer import cache
from indexer.losses import check_directories, guard_build
from indexer.pool import Pool, release_memory
from indexer.read.collection import Collection, collect
from indexer.read.directories import Reading, read_directories
from indexer.report import BuildReport
from indexer.write.generation import LiveBuild, refresh_times, write_generation
from indexer.write.publishing import next_generation
from tse_common.arrays import Array, key_of
from tse_common.index.format import InputDirectory, Manifest
from tse_common.index.recipe import Recipe, Selection
from tse_common.pages import page_numbers

CACHE = ".cache"  # A folder in the index. Searching does not need it.


def build_index(
    pages: Path | Mapping[Path, Selection],
    index: Path,
    recipe: Recipe,
    *,
    prune: bool = False,
    full: bool = False,
    hold: float | None = None,
) -> BuildReport:
    """Builds from one page directory with the recipe's selection, or from several with their own.

    Raises KeptOldError if the index would lose many documents, until that has lasted for `hold` seconds or
    `prune` confirms it. With `full`, nothing of an earlier build is reused.
    """
    directories = {pages: recipe.selection} if isinstance(pages, Path) else pages
    if len(directories) == 1:
        recipe = replace(recipe, **vars(next(iter(directories.values())).content))
    for folder in directories:
        page_numbers(folder)  # Refuses what is not a page directory, before anything is written.

    root = index / CACHE
    with next_generation(index) as staged, closing(Pool(staged.folder)) as pool:
        if full:
            shutil.rmtree(root, ignore_errors=True)
        live = LiveBuild.find(index, pool, reuse=not full)
        reading = read_directories(directories, recipe, root, pool, erase=prune)
        if reading.has_private:
            cache.close_tree(index)
        check_directories(index, list(directories))
        plan = _plan(directories, index, recipe, reading)
        if live and live.is_current(plan, erase=reading.erases):
            refresh_times(staged, live, reading.checked_at)
            manifest, skipped, written = live.manifest, live.generation.read_skipped(), 0
        else:
            collection = collect(reading)
            reading.summaries.clear()  # They are the bulk of its memory.
            if live and not prune:
                guard_build(live, plan.directories, reading, collection, hold)
            vectors = _vectors(collection, recipe, root / "meaning")
            release_memory()
            written = write_generation(
                staged, plan, collection, vectors, live, root, pool, erase=reading.erases
            )
            manifest, skipped = staged.read_manifest(), collection.skipped
        if reading.has_private:
            cache.close_tree(index)
    if reading.erases:
        cache.note_erasure(root, reading.began_at)
    return BuildReport.of(reading, (manifest.pages, manifest.tracks, manifest.private), skipped, written)


def _plan(directories: Mapping[Path, Selection], index: Path, recipe: Recipe, reading: Reading) -> Manifest:
    """The part of the new manifest that says what the build is made from."""
    inputs = [
        InputDirectory(os.path.relpath(folder.resolve(), index.resolve()), selection, pruned_at)
        for (folder, selection), pruned_at in zip(directories.items(), reading.pruned_at, strict=True)
    ]
    plan = Manifest(recipe, inputs)
    return replace(plan, inputs=key_of(f"{cache.code_version()} {reading.digest} {plan.as_json()}"))


def _vectors(collection: Collection, recipe: Recipe, folder: Path) -> dict[str, Array]:
    if not recipe.meaning:
        shutil.rmtree(folder, ignore_errors=True)
        return {}
    from indexer.meaning.embedding import meaning_columns

    folder.mkdir(exist_ok=True)
    return meaning_columns([entry.load for entry in collection.entries], recipe.meaning, folder)
