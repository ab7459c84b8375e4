"""What an import reads, and which of its pages it keeps. The page directory remembers this."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

from tse_common.errors import TseError
from tse_common.kinds import Kind, audio
from tse_common.pages import MAX_BODY_BYTES, Facts, LocalFolder
from tse_common.urls import resolve, split
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.seeds import DATA, default_directory, names_a_folder, typed_url
from tse_scrapy.items import Content, NoPage
from tse_scrapy.queue.directory import remembered_plan
from tse_scrapy.states import State

NOTHING_TO_IMPORT = "Nothing to import. Give a folder or WARC files, or --out to repeat an import."
_WAS_REMEMBERED = " The last import read it. Name what there is now, and add --forget."
_TOO_LARGE = NoPage(State.SIZE, f"the body is over the limit of {MAX_BODY_BYTES // 2**20} MB")
_ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".wacz")


@dataclass(frozen=True)
class Source:
    folder: Path | None
    url: str | None  # The public address of the folder, with a slash at its end.
    archives: list[Path]
    arguments: Arguments
    label: str | None = None  # What the URLs of a folder with no public address call it, if not its name.

    @classmethod
    def of(
        cls,
        paths: Sequence[Path],
        url: str | None,
        given: Mapping[str, str],
        last: Self | None,
        label: str | None = None,
    ) -> Self:
        """From what the user typed. What is not given stays as in the last import, and archives are added."""
        folders = [_absolute(path) for path in paths if path.is_dir()]
        archives = [_absolute(path) for path in paths if not path.is_dir()]
        if folders and len(paths) > 1:
            raise TseError("Give one folder, or one or more WARC files. For several folders, use tse.toml.")
        folder = folders[0] if folders else None
        if last:
            folder = folder if paths else last.folder
            archives = list(dict.fromkeys(last.archives + archives)) if not folder else []
            url = last.url if url is None and folder else url
            label = last.label if label is None else label
            given = {**last.arguments.remembered(), **given}
        if not (folder or archives):
            raise TseError(NOTHING_TO_IMPORT)
        for path in [folder] if folder else archives:
            if not path.exists():
                advice = "" if path in map(_absolute, paths) else _WAS_REMEMBERED
                raise TseError(f"There is no {path} to import.{advice}")
        if url and not folder:
            raise TseError("--url is for a folder. The pages of an archive keep their own addresses.")
        return cls(folder, _folder_url(url) if url else None, archives, Arguments.parse(given), label)

    @classmethod
    def remembered(cls, pages: Path) -> Self | None:
        """What was last imported into a page directory, if anything."""
        plan = remembered_plan(pages)
        if not plan or not plan.source:
            return None
        stored = plan.source
        folder = Path(stored["folder"]) if "folder" in stored else None
        archives = [Path(path) for path in stored.get("archives", ())]
        return cls(
            folder, stored.get("url"), archives, Arguments.parse(stored["arguments"]), stored.get("label")
        )

    @property
    def name(self) -> str:
        return ", ".join(map(str, [self.folder] if self.folder else self.archives))

    @cached_property
    def base(self) -> str:
        """What the URLs of a folder's pages begin with. It never shows where the folder lies."""
        if self.url or not self.folder:
            return self.url or ""
        return f"file://{folder_host(self.label or self.folder.name)}/"

    def as_json(self) -> dict[str, Any]:
        """The form that `remembered` reads."""
        stored = {
            "folder": self.folder and str(self.folder),
            "url": self.url,
            "base": not self.url and self.base,
            "label": self.label,
            "archives": list(map(str, self.archives)),
        }
        present = {name: value for name, value in stored.items() if value}
        return present | {"arguments": self.arguments.remembered()}

    def refusal(self, *spellings: str) -> NoPage | None:
        """Why `exclude` or `include` leaves out the page that has these URLs, if one does."""
        local = LocalFolder(str(self.folder), self.base) if self.folder and not self.url else None
        state = self.arguments.import_refusal(spellings, local)
        return NoPage(state) if state else None

    def is_same_site(self, other: Self) -> bool:
        return self.folder == other.folder or bool(self.url and self.url == other.url)

    def replaces(self, last: Self) -> bool:
        """Whether its owner has named another folder, or fewer archives. Where they lie tells nothing."""
        if self.folder and last.folder:
            is_renamed = not last.folder.exists() or last.folder.samefile(self.folder)
            return self.folder.name != last.folder.name and not is_renamed
        return bool(last.folder) or not {path.name for path in last.archives} <= {
            path.name for path in self.archives
        }


def folder_host(name: str) -> str:
    """A folder's name as the host of its files' URLs."""
    slug = re.sub(r"[\W_]+", "-", name).strip("-")
    # A number would be read as an IP address, and "localhost" as no host at all.
    hosts = (split(resolve(f"file://{each}/", "") or "")[1] for each in (slug, f"files-{slug}".rstrip("-")))
    return next((host for host in hosts if host and "." not in host), "files")


def is_archive(text: str) -> bool:
    """Whether a typed site is a WARC file."""
    return text.lower().endswith(_ARCHIVE_SUFFIXES) and Path(text).is_file()


def is_on_disk(text: str, url: str | None) -> bool:
    """Whether a typed site is one to import and not to crawl. Only a folder has a public `url` beside it."""
    return bool(url) or names_a_folder(text) or is_archive(text)


def is_imported(pages: Path) -> bool:
    return Source.remembered(pages) is not None


def default_pages(path: Path, url: str | None) -> Path:
    """The page directory of an import that names none."""
    if url:
        return default_directory(url)
    name = path.resolve().name
    return DATA / ((name if path.is_dir() else re.sub(r"\.(warc(\.gz)?|wacz|gz)$", "", name)) or "site")


def _absolute(path: Path) -> Path:
    """A link at its end is not followed, as it may lead elsewhere after the next deployment."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _folder_url(text: str) -> str:
    url = typed_url(text)
    if "?" in url:
        raise TseError(f"--url is the address of the folder, so it has no query. Give {url.split('?')[0]}")
    return url.removesuffix("/index.html").removesuffix("/") + "/"


def stored_content(file: IO[bytes], size: int, kind: Kind, facts: Facts, etag: str = "") -> Content | NoPage:
    """The whole of a file of `size` bytes, or the head and tags of a large audio file."""
    if not 0 < kind.head_bytes < size:
        return _TOO_LARGE if size > MAX_BODY_BYTES else Content(file.read(), facts, etag)
    import asyncio  # Slow to import.
    from concurrent.futures import ThreadPoolExecutor

    async def read_part(start: int, stop: int) -> tuple[int, bytes]:
        file.seek(start)
        return start, file.read(stop - start)

    with ThreadPoolExecutor(1) as thread:  # The caller may be in an event loop, as in a notebook.
        body = thread.submit(asyncio.run, audio.abridge(file.read(kind.head_bytes), size, read_part)).result()
    return Content(body, replace(facts, full_size=size), etag)
