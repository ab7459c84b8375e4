"""A page directory to an index, from the first page read to the moment that the index goes live."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from indexer.catalogue import make_catalogue
from indexer.merging import Merger
from indexer.publishing import next_generation
from indexer.segment import TEXT_FILE, Entry, write_segment
from indexer.survey import read_directory
from indexer.whoosh_writer import write_contents
from indexer.workers import CORES, Workers, batches
from tse_common.document import Track
from tse_common.index_format import WHOOSH_NAME, Generation, Manifest, Recipe, Skip
from tse_common.pages import page_numbers, read_crawl_record

# Of text. Inverting takes twenty times as much memory, and the processes share a gigabyte if they can.
SEGMENT_BYTES = max(50_000_000 // max(CORES, 2), 6_000_000)
SEGMENT_DOCUMENTS = 20_000


@dataclass(frozen=True)
class Report:
    pages: int
    tracks: int
    skipped: dict[int, Skip]  # By page number.
    warnings: list[str]


def build_index(pages: Path, index: Path, recipe: Recipe) -> Report:
    numbers = page_numbers(pages)
    record = read_crawl_record(pages)
    with next_generation(index) as staged, closing(Workers(staged.folder)) as workers:
        reading, links = read_directory(pages, numbers, record, recipe, workers)
        catalogue = make_catalogue(reading, links, record.redirects)
        del links
        entries = catalogue.entries
        merger = _write_segments(entries, staged, workers)

        tables = merger.tables((entry.url for entry in entries), workers)
        tables.documents["page"] = [entry.page for entry in entries]
        tables.documents["pagerank"] = catalogue.pagerank
        tables.documents["checked_at"] = [reading.checked_at[entry.page] for entry in entries]
        np.savez(staged.tables, **vars(tables))

        skipped = reading.skipped | catalogue.copies
        staged.skipped.write_text(json.dumps(skipped))
        tracks = [entry.content for entry in entries if isinstance(entry.content, Track)]
        artists = Counter(track.artist for track in tracks if track.artist)
        files = [staged.tables, staged.text, *staged.folder.glob(f"{WHOOSH_NAME}_*")]
        sizes = {path.name: path.stat().st_size for path in files}
        staged.manifest.write_text(Manifest(recipe, list(merger.languages), dict(artists), sizes).as_json())
        write_contents(staged.folder, merger.whoosh_segments, staged.number)
    return Report(len(entries) - len(tracks), len(tracks), skipped, reading.warnings)


def _write_segments(entries: Sequence[Entry], staged: Generation, workers: Workers) -> Merger:
    sizes = [entry.length + sum(map(len, entry.link_texts)) for entry in entries]
    shares = batches(entries, sizes, SEGMENT_BYTES, SEGMENT_DOCUMENTS)
    folders = [staged.folder / f"segment-{number}" for number in range(len(shares))]
    jobs = [partial(write_segment, *job) for job in zip(folders, shares, strict=True)]
    merger = Merger()
    with staged.text.open("wb") as text:
        for segment, folder in zip(workers.run("Writing the index", jobs), folders, strict=True):
            merger.add(segment)
            text.write((folder / TEXT_FILE).read_bytes())
            for path in folder.glob(f"{WHOOSH_NAME}_*"):
                path.rename(staged.folder / path.name)
    return merger
