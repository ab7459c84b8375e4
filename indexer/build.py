"""A page directory to an index, from the first page read to the moment that the index goes live."""

import json
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from indexer.catalogue import Catalogue, make_catalogue
from indexer.merging import merge
from indexer.publishing import next_generation
from indexer.segment import TEXT_FILE, Segment, write_segment
from indexer.survey import read_directory
from indexer.whoosh_writer import write_contents
from indexer.workers import Workers, batches
from tse_common.document import Track
from tse_common.index_format import DOCUMENT, WHOOSH_NAME, Generation, Manifest, Recipe, Skip
from tse_common.pages import page_numbers, read_crawl_record

SEGMENT_BYTES = 12_000_000  # Of text. Inverting it takes a process about 400 MB.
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
        reading = read_directory(pages, numbers, record, recipe, workers)
        catalogue = make_catalogue(reading, record.redirects)
        reading.links.clear()
        sizes = [entry.length + sum(map(len, entry.link_texts)) for entry in catalogue.entries]
        shares = batches(catalogue.entries, sizes, SEGMENT_BYTES, SEGMENT_DOCUMENTS)
        folders = [staged.folder / f"segment-{number}" for number in range(len(shares))]
        jobs = [partial(write_segment, *job) for job in zip(folders, shares, strict=True)]
        segments = list(workers.run("Writing the index", jobs))

        _gather(folders, staged)
        languages = _write_tables(staged, segments, catalogue, reading.checked_at)
        copies = {number: Skip("a copy of another page", url) for number, url in catalogue.copies.items()}
        skipped = reading.skipped | copies
        staged.skipped.write_text(json.dumps(skipped, indent=0))
        tracks = [entry.content for entry in catalogue.entries if isinstance(entry.content, Track)]
        artists = Counter(track.artist for track in tracks if track.artist)
        files = [staged.tables, staged.text, *staged.folder.glob(f"{WHOOSH_NAME}_*")]
        manifest = Manifest(
            recipe, languages, dict(artists), {path.name: path.stat().st_size for path in files}
        )
        staged.manifest.write_text(manifest.as_json())
        write_contents(staged.folder, [segment.whoosh for segment in segments], staged.number)
    return Report(len(catalogue.entries) - len(tracks), len(tracks), skipped, reading.warnings)


def _gather(folders: Sequence[Path], staged: Generation) -> None:
    """Brings the segments' files together."""
    with staged.text.open("wb") as text:
        for folder in folders:
            text.write((folder / TEXT_FILE).read_bytes())
            for path in folder.glob(f"{WHOOSH_NAME}_*"):
                path.rename(staged.folder / path.name)
            shutil.rmtree(folder)


def _write_tables(
    staged: Generation, segments: Sequence[Segment], catalogue: Catalogue, checked_at: Mapping[int, float]
) -> list[str]:
    """Returns the languages, in the order by which the tables number them."""
    languages = [language for segment in segments for language in segment.languages]
    distinct, numbers = np.unique(languages, return_inverse=True)
    documents = np.zeros(len(catalogue.entries), DOCUMENT)
    documents["page"] = [entry.page for entry in catalogue.entries]
    documents["language"] = numbers
    documents["pagerank"] = catalogue.pagerank
    documents["checked_at"] = [checked_at[entry.page] for entry in catalogue.entries]
    documents["title_key"] = [key for segment in segments for key in segment.title_keys]
    np.savez(staged.tables, **vars(merge(segments, documents, (entry.url for entry in catalogue.entries))))
    return list(map(str, distinct))
