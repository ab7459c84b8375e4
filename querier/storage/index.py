"""An open index: one generation's files, mapped so that a rebuild does not disturb them."""

import re
from functools import cached_property
from pathlib import Path

import numpy as np

from querier.storage.lexicon import Lexicon
from querier.storage.mapping import MappedFiles, allow_open_files
from querier.storage.places import Places
from querier.storage.text import TextReader
from querier.storage.whoosh_reader import SegmentReader
from tse_common.arrays import Array, Lines
from tse_common.errors import TseError
from tse_common.index.format import MARKER, TEXT_SUFFIX, DamagedIndexError, Field, Generation
from tse_common.index.tables import read_tables
from tse_common.pages import MARKER as PAGES_MARKER
from tse_common.terminal import command_line

_LINE_END = re.compile(r"\n[\n ]*")


class Index:
    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        self.manifest = generation.read_manifest()
        self._built = generation.contents.stat().st_mtime_ns
        for name, size in self.manifest.sizes.items():
            path = generation.folder / name
            if not path.exists() or path.stat().st_size != size:
                raise DamagedIndexError(generation.folder, f"{name} is missing or has the wrong size")
        self.version = self.manifest.format
        self.word_rules = self.manifest.word_rules
        allow_open_files(len(self.manifest.sizes))
        self._files = MappedFiles()
        self.tables = read_tables(generation, self.manifest, self._files.map)
        try:
            self.segments, self._text = self._open_segments()
        except (PermissionError, MemoryError):
            raise
        except Exception as error:  # Damaged bytes can raise anything.
            raise DamagedIndexError(generation.folder, "its segments cannot be read") from error
        self.columns = self.tables.columns
        self.lexicon = Lexicon(self.tables, self.manifest.languages)
        self.places = Places(self.tables.first_spans, self.tables.span_places)
        self.documents = self.tables.documents
        self.size = len(self.documents)
        self.languages = self.documents["language"].copy()
        self.pagerank = self.documents["pagerank"].astype(float)
        self.title_keys = self.documents["title_keys"].T.copy()

    @classmethod
    def open(cls, folder: Path) -> "Index":
        while generation := Generation.live(folder):
            if not (folder / MARKER).exists() and not generation.manifest.exists():
                break
            try:
                return cls(generation)
            except (DamagedIndexError, FileNotFoundError):
                if Generation.live(folder) == generation:  # If not, a rebuild replaced it: try again.
                    raise
        if (folder / PAGES_MARKER).exists():
            raise TseError(f"{folder} is a page directory. Index it first: {command_line('index', folder)}")
        raise TseError(
            f"There is no TSE index at {folder}. Build one: {command_line('index', 'PAGES', folder)}"
        )

    def _open_segments(self) -> tuple[SegmentReader, TextReader]:
        folder = self.generation.folder
        segments = self.manifest.segments
        texts = [folder / (segment.name + TEXT_SUFFIX) for segment in segments]
        if self.version == 1:
            from querier.storage.old_contents import list_segments

            segments = list_segments(self.generation)
            texts = [self.generation.manifest.with_suffix(TEXT_SUFFIX)]
        return (
            SegmentReader(folder, segments, self.tables, self._files),
            TextReader(folder, list(map(self._files.map, texts)), self.tables),
        )

    def is_stale(self) -> bool:
        """Whether another build is live now, or is being copied over this one."""
        live = Generation.live(self.generation.folder)
        try:
            is_replaced = live is not None and live.contents.stat().st_mtime_ns != self._built
        except FileNotFoundError:
            return True
        return is_replaced or live not in (None, self.generation) or self.is_overwritten()

    def is_overwritten(self) -> bool:
        """Whether a mapped file has been changed in place, so that it is not safe to search."""
        return self._files.is_overwritten()

    @cached_property
    def urls(self) -> list[str]:
        return Lines(self.tables.urls).as_list()

    @cached_property
    def languages_by_use(self) -> list[str]:
        """The stemmers, the one with the most documents first."""
        counts = np.bincount(self.languages, minlength=len(self.manifest.languages))
        return [self.manifest.languages[number] for number in np.argsort(-counts, kind="stable").tolist()]

    def mask(self, documents: Array | list[int]) -> Array:
        """For each document, whether it is one of these."""
        mask = np.zeros(self.size, bool)
        mask[documents] = True
        return mask

    def words(self, start: int, stop: int, lines: bool = False) -> list[str]:
        """The words of one document at these places, each with what stands between it and the next.

        With `lines`, line ends and indentation are kept. Otherwise they become one space.
        """
        if start >= stop:
            return []
        document = int(self.places.documents_at(np.asarray(start)))
        words = self._text.words(
            document, start - self.places.of_slot(Field.BODY, document).start, stop - start
        )
        return words if lines else [_LINE_END.sub(" ", word) if "\n" in word else word for word in words]
