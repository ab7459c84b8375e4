"""An open index: one generation's files, mapped so that a rebuild does not disturb them.

It has every reader's pages. Only `View` and its parts read them.
"""

from functools import cached_property, lru_cache
from pathlib import Path

from querier.storage.mapping import MappedFiles, SizedCache, allow_open_files
from querier.storage.places import Places
from querier.storage.terms import Terms
from querier.storage.text import TextReader
from querier.storage.urls import Urls
from querier.storage.whoosh_reader import SegmentReader
from tse_common.arrays import Lines
from tse_common.errors import TseError
from tse_common.index.addresses import AddressTable
from tse_common.index.format import DamagedIndexError, Generation
from tse_common.index.refusal import REFUSAL_FILE, refused_build
from tse_common.index.stored import StoredReader
from tse_common.index.tables import read_tables
from tse_common.pages import INDEX_MARKER, LocalFolder
from tse_common.pages import MARKER as PAGES_MARKER
from tse_common.terminal import command_line

_KEPT_POSTINGS = 1_000_000  # Decoded, at 50 bytes each. A few common words take most of the reading.
_KEPT_DOCUMENTS = 1024  # Whose stored fields are kept decoded. The same pages come first for many queries.


class Index:
    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        folder = generation.folder
        self._stamps = _stamps(generation)
        self.manifest = generation.read_manifest()
        for name, size in self.manifest.sizes.items():
            if not (folder / name).exists() or (folder / name).stat().st_size != size:
                raise DamagedIndexError(folder, f"{name} is missing or has the wrong size")
        allow_open_files(len(self.manifest.sizes))
        self.files = MappedFiles()
        tables = self.tables = read_tables(generation, self.manifest, self.files.map)
        try:
            self.segments = SegmentReader(folder, self.manifest.segments, tables, self.files)
            self.stored = StoredReader(folder, self.manifest.segments, tables, self.files.map)
        except (PermissionError, MemoryError):
            raise
        except Exception as error:  # Damaged bytes can raise anything.
            raise DamagedIndexError(folder, "its segments cannot be read") from error
        self.stored_fields = lru_cache(_KEPT_DOCUMENTS)(self.stored.fields)  # Do not change what it gives.
        self.postings_cache = SizedCache(_KEPT_POSTINGS)
        self.text = TextReader(
            folder, [self.files.map(folder / name) for name in self.manifest.texts], tables
        )
        self.terms = Terms(tables, self.manifest.languages)
        self.places = Places(tables.first_spans, tables.span_places, tables.sections)
        self.addresses = AddressTable.from_arrays(tables.columns)
        self.urls = Urls(Lines(tables.urls), Lines(self.addresses.copy_urls), {})  # As they are stored.
        self.size = len(tables.documents)
        # Copies of columns, which are many times quicker to read than their tables.
        self.languages = tables.documents["language"].copy()
        self.title_keys = tables.documents["title_keys"].T.copy()
        refusal = refused_build(folder)
        self.withdrawn = refusal.withdrawn if refusal else ()  # URLs that must not wait for the next build.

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

    def is_stale(self) -> bool:
        """Whether another build is live now, or is being copied over this one, or has been refused."""
        live = Generation.live(self.generation.folder)
        is_replaced = live is not None and (live != self.generation or _stamps(live) != self._stamps)
        return is_replaced or self.files.is_overwritten()

    def close(self) -> None:
        self.segments.close()
        self.stored.close()
        self.files.close()

    def page_of(self, address: int) -> int:
        """The number of an address's page file, among those of all directories."""
        copy = address - self.size
        pages = self.tables.documents["page"] if copy < 0 else self.addresses.copy_pages
        return int(pages[address if copy < 0 else copy])

    @cached_property
    def owners_urls(self) -> Urls:
        """An imported file with no public address has its URL on this machine."""
        return self.urls.aliased({each.url: _on_disk(each) for each in self.addresses.folders})

    @cached_property
    def visitors_urls(self) -> Urls:
        """Such a file has its folder's name and its path within it, even if an older TSE imported it."""
        folders = (each for each in self.addresses.folders if each.url.startswith("file:///"))
        return self.urls.aliased({each.url: f"file:///{each.url.split('/')[-2]}/" for each in folders})


def _on_disk(folder: LocalFolder) -> str:
    return Path(folder.path).as_uri().removesuffix("/") + "/"


def _stamps(generation: Generation) -> list[int | None]:
    """When the generation went live, and when a later build was last refused."""
    stamps: list[int | None] = []
    for path in (generation.contents, generation.folder / REFUSAL_FILE):
        try:
            stamps.append(path.stat().st_mtime_ns)
        except FileNotFoundError:
            stamps.append(None)
    return stamps
