"""An open index: the files of one generation, which a rebuild does not disturb.

It has every reader's pages, so only `View` and its parts read it.
"""

import resource
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from querier.storage.places import Places
from querier.storage.terms import Terms
from querier.storage.text import TextReader
from querier.storage.urls import Urls
from querier.storage.whoosh_reader import SegmentReader
from tse_common.arrays import Array, Lines
from tse_common.errors import TseError
from tse_common.index.addresses import AddressTable
from tse_common.index.files import OpenFile, page_releaser
from tse_common.index.format import DamagedIndexError, Generation
from tse_common.index.refusal import REFUSAL_FILE, refused_build
from tse_common.index.stored import StoredReader
from tse_common.index.tables import read_tables
from tse_common.pages import INDEX_MARKER
from tse_common.pages import MARKER as PAGES_MARKER
from tse_common.terminal import command_line

MAX_MAPPED = 200 * 2**20  # Bytes. A smaller index is mapped whole, and a larger one only its tables.
_CACHED_DOCUMENTS = 2048  # Whose stored fields stay decoded. The same pages rank first for many queries.


class Index:
    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        folder = generation.folder
        self._stamps = _stamps(generation)
        self.manifest = manifest = generation.read_manifest()
        for name, size in manifest.sizes.items():
            if not (folder / name).exists() or (folder / name).stat().st_size != size:
                raise DamagedIndexError(folder, f"{name} is missing or has the wrong size")
        _allow_open_files(2 * len(manifest.sizes))
        self._is_small = sum(manifest.sizes.values()) <= MAX_MAPPED
        self._files: list[OpenFile] = []
        self.tables = tables = read_tables(generation, manifest)
        self._release_blocks = page_releaser(tables.blocks)
        self._open_file(manifest.tables)  # For `is_overwritten`.
        try:
            postings = [self._open_file(f"{segment.name}.pst") for segment in manifest.segments]
            self.stored = StoredReader(folder, manifest.segments, tables, self._open_file)
        except (PermissionError, MemoryError):
            raise
        except Exception as error:  # Damaged bytes can raise anything.
            raise DamagedIndexError(folder, "its segments cannot be read") from error
        self.segments = SegmentReader(folder, manifest.segments, postings)
        self.stored_fields = lru_cache(_CACHED_DOCUMENTS)(self.stored.fields)  # Do not change what it gives.
        self.terms = Terms(tables, manifest.languages)
        self.places = Places(tables.first_spans, tables.span_places, tables.sections)
        self.text = TextReader(folder, list(map(self._open_file, manifest.texts)), tables, self.places)
        self.size = len(tables.documents)
        self.addresses = AddressTable.from_arrays(tables.columns)
        self.urls = Urls(Lines(np.append(tables.urls, self.addresses.copy_urls)), {})  # As they are stored.
        # [address] -> the number of its page file, among those of all directories
        self.pages = np.append(tables.documents["page"], self.addresses.copy_pages)
        # Contiguous copies, which are many times quicker to read than the columns of a table.
        self.languages = tables.documents["language"].copy()
        self.title_keys = tables.documents["title_keys"].T.copy()
        refusal = refused_build(folder)
        self.withdrawn = refusal.withdrawn if refusal else ()  # URLs to hide without waiting for a build.

    @classmethod
    def open(cls, folder: Path) -> "Index":
        while generation := Generation.live(folder):
            if not (folder / INDEX_MARKER).exists() and not generation.manifest.exists():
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

    def blocks(self, rows: Array) -> Array:
        """Rows of the largest table, which a large index does not keep in memory."""
        blocks = self.tables.blocks.take(rows)
        if not self._is_small:
            self._release_blocks()
        return blocks

    def is_stale(self) -> bool:
        """Whether another build is live now, or is being copied over this one, or has been refused."""
        live = Generation.live(self.generation.folder)
        is_replaced = live is not None and (live != self.generation or _stamps(live) != self._stamps)
        return is_replaced or self.is_overwritten()

    def is_overwritten(self) -> bool:
        """Whether a file was changed in place. Reading a mapped one could then kill the process."""
        return any(file.is_overwritten() for file in self._files)

    def close(self) -> None:
        for file in self._files:
            file.close()

    @cached_property
    def owners_urls(self) -> Urls:
        """An imported file with no public address has its URL on this machine."""
        folders = self.addresses.folders
        return self.urls.aliased(
            {each.url: Path(each.path).as_uri().removesuffix("/") + "/" for each in folders}
        )

    @cached_property
    def visitors_urls(self) -> Urls:
        """Such a file has its folder's name and its path within it, even if an older TSE imported it."""
        folders = (each for each in self.addresses.folders if each.url.startswith("file:///"))
        return self.urls.aliased({each.url: f"file:///{each.url.split('/')[-2]}/" for each in folders})

    def _open_file(self, name: str) -> OpenFile:
        self._files.append(OpenFile(self.generation.folder / name, self._is_small))
        return self._files[-1]


def _allow_open_files(count: int) -> None:
    """Raises the process's limit to `count`, if it can."""
    limit, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= limit < count:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (count, ceiling))


def _stamps(generation: Generation) -> list[int | None]:
    """When the generation went live, and when a later build was last refused."""
    return [_modified_at(generation.contents), _modified_at(generation.folder / REFUSAL_FILE)]


def _modified_at(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime_ns
    return None
