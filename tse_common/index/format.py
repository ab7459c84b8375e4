"""The index folder: a Whoosh index, and our own files beside it. `docs/formats.md` describes each."""

import json
import os
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tse_common.arrays import Array, Lines
from tse_common.errors import TseError
from tse_common.index.recipe import Recipe, Selection
from tse_common.text.words import RULES_VERSION

FORMAT_VERSION = 3
WHOOSH_NAME = "MAIN"
# The pages of all directories are numbered as one: directory * DIRECTORY_STRIDE + the page file's number.
DIRECTORY_STRIDE = 10**15
TEXT_SUFFIX = ".text"
DETAILS_SUFFIX = ".sections"
DELETED = -1  # In place of the number of a document that a segment still holds.
# Two reasons for a Skip, which are the files that the owner may want to mend.
UNREADABLE = "cannot be read"
NAME_ONLY = "has no text that can be read"

_CONTENTS = re.compile(rf"_{WHOOSH_NAME}_([0-9]+)\.toc")


class Field(IntEnum):
    """The fields with postings. Each is divided into spans, which for the body are its sections."""

    BODY = 0
    TITLE = 1
    HEADINGS = 2  # A span for each section.
    NAMES = 3  # A span for each term that the page defines, each of its ids, and its file name.
    LINKS = 4  # A span for each text of a link to the page.
    ARTIST = 5
    ALBUM = 6

    @property
    def whoosh_name(self) -> str:
        return self.name.lower()


# Where a word's posting block is, for one field of one segment. The offset is that of its first doc gap.
# Of the `written` documents that it lists, `documents` are live.
BLOCK = np.dtype(
    [("segment", "<u2"), ("field", "u1"), ("offset", "<u4"), ("documents", "<u2"), ("written", "<u2")]
)
DOCUMENT = np.dtype([("page", "<i8"), ("language", "u1"), ("checked_at", "<f8"), ("title_keys", "<i8", 2)])
WORD = np.dtype([("first_block", "<i4"), ("documents", "<i4"), ("length", "u1"), ("letters", "<u4")])
SPELLING = np.dtype([("term", "<i4"), ("access", "<i4")])  # Documents with that access spell the term so.
SECTION = np.dtype([("level", "u1"), ("code", "u1")])  # `code` is the percentage of its text that is code.


@dataclass(frozen=True)
class Tables:
    """What ranking needs and Whoosh does not keep, or keeps only segment by segment."""

    documents: Array  # DOCUMENT, by page number and then URL. A document's number is its index here.
    urls: Array  # Lines, one for each document.
    from_whoosh: Array  # The number of each document that Whoosh's segments hold, or DELETED.
    to_whoosh: Array  # Whoosh's number for each document.
    vocabulary: Array  # Lines: the terms of all fields, sorted. A term's number is its index here.
    spelled: Array  # SPELLING, sorted, for the terms that some document writes with an accent.
    spelled_forms: Array  # Lines: each of those spellings, or nothing where it is the term itself.
    words: Array  # WORD, for each term, and one more that ends the last term's blocks.
    blocks: Array  # BLOCK, in the order of the terms.
    stem_keys: Array  # Sorted.
    # For each key: its term, plus the number of terms × the access of the documents that give it that key.
    stem_terms: Array
    # A word's place is its number among all words: field after field, and document after document.
    first_spans: Array  # The first span of each field of each document, and one more that ends the last.
    span_places: Array  # Where each span starts, and where the last one ends.
    sections: Array  # SECTION, for each span of the body.
    # The segments' text files count as one text, with the words of deleted documents in it.
    text_starts: Array  # How many of its words come before each document,
    text_places: Array  # and before each block.
    text_offsets: Array  # The byte at which each block starts, and where the last one ends.
    columns: dict[str, Array]  # The AddressTable, and the vectors.

    def spelling(self, term: int, audience: Collection[int]) -> str:
        """How an audience's pages write a term, if that is only ever with an accent. Otherwise ""."""
        terms, forms = self._spellings
        rows = range(*terms.searchsorted((term, term + 1)).tolist())
        written = [forms[row] for row in rows if int(self.spelled["access"][row]) in audience]
        return max(written, default="") if all(written) else ""

    @cached_property
    def _spellings(self) -> tuple[Array, Lines]:
        return self.spelled["term"].copy(), Lines(self.spelled_forms)


@dataclass(frozen=True)
class InputDirectory:
    """A page directory that an index was built from."""

    path: str  # Relative to the index, so that the two can be moved together.
    selection: Selection
    pruned_at: float  # As its CrawlRecord had it.

    def folder(self, index: Path) -> Path:
        return (index.resolve() / self.path).resolve()


class SegmentInfo(NamedTuple):
    name: str  # The names of its files start with this.
    documents: int  # Deleted ones too.
    wide: bool  # Whether the numbers in its postings are WIDE.
    field_lengths: dict[str, int]  # For Whoosh's table of contents.
    has_details: bool = True  # Whether it has the file of its sections' details.


@dataclass(frozen=True)
class Manifest:
    recipe: Recipe
    directories: list[InputDirectory]
    inputs: int = 0  # A key of all that the build was made from: pages, options and code.
    format: int = FORMAT_VERSION
    word_rules: int = RULES_VERSION
    pages: int = 0
    tracks: int = 0
    private: int = 0  # How many of those are not for everyone.
    fields: list[str] = field(default_factory=list)  # The names of all that some reader has.
    languages: list[str] = field(default_factory=list)  # The stemmers in use.
    segments: list[SegmentInfo] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # The names of the files of text, in order.
    tables: str = ""  # The name of their file.
    sizes: dict[str, int] = field(default_factory=dict)  # Of the other files, to detect truncation.
    checksums: dict[str, int | None] = field(default_factory=dict)

    @property
    def is_old(self) -> bool:
        """Whether it has an older format or older word rules."""
        return self.format < FORMAT_VERSION or self.word_rules < RULES_VERSION

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=1)


class Skip(NamedTuple):
    """Why a page, or with NAME_ONLY its text, is not in the index."""

    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})" if self.detail else self.reason


@dataclass(frozen=True)
class Generation:
    """One build of an index. Whoosh's newest table of contents says which build is the live one."""

    folder: Path
    number: int

    @classmethod
    def live(cls, folder: Path) -> "Generation | None":
        try:
            names = os.listdir(folder)  # noqa: PTH208 (a server asks this at each request)
        except (FileNotFoundError, NotADirectoryError):
            return None
        found = (_CONTENTS.fullmatch(name) for name in names if name.endswith(".toc"))
        number = max((int(match[1]) for match in found if match), default=None)
        return None if number is None else cls(folder, number)

    @property
    def contents(self) -> Path:
        return self.folder / f"_{WHOOSH_NAME}_{self.number}.toc"

    @property
    def manifest(self) -> Path:
        return self.folder / f"tse_{self.number}.json"

    @property
    def skipped(self) -> Path:
        return self.manifest.with_suffix(".skipped")

    def read_skipped(self) -> dict[int, Skip]:
        """By page number."""
        try:
            return {int(page): Skip(*why) for page, why in json.loads(self.skipped.read_bytes()).items()}
        except (FileNotFoundError, ValueError) as error:
            raise DamagedIndexError(self.folder, f"{self.skipped.name} cannot be read") from error

    def read_manifest(self) -> Manifest:
        try:
            stored = json.loads(self.manifest.read_bytes())
            if stored["format"] > FORMAT_VERSION or stored["word_rules"] > RULES_VERSION:
                raise TseError(f"{self.folder} was built by a newer TSE. Upgrade TSE to use it.")
            if stored["format"] < FORMAT_VERSION:
                from tse_common.index.upgrade import upgraded_manifest

                stored = upgraded_manifest(stored, self)
            stored["recipe"] = Recipe.from_json(stored["recipe"])
            stored["directories"] = [
                InputDirectory(**directory | {"selection": Selection.from_json(directory["selection"])})
                for directory in stored["directories"]
            ]
            stored["segments"] = [SegmentInfo(*segment) for segment in stored["segments"]]
            return Manifest(**stored)
        except (TseError, PermissionError):
            raise
        except Exception as error:  # Damaged bytes can raise anything.
            raise DamagedIndexError(self.folder, f"{self.manifest.name} cannot be read") from error


def live_manifest(index: Path) -> Manifest | None:
    """None if there is no index, or a damaged one."""
    live = Generation.live(index)
    try:
        return live.read_manifest() if live else None
    except DamagedIndexError:
        return None


def built_from(index: Path) -> list[Path]:
    """The page directories of an index, resolved. A version 1 index does not say."""
    manifest = live_manifest(index)
    return [directory.folder(index) for directory in manifest.directories] if manifest else []


class DamagedIndexError(TseError):
    def __init__(self, folder: Path, cause: str) -> None:
        super().__init__(f"The index {folder} is damaged: {cause}. Build it again from its pages.")
