"""First pass: page files to documents. The text waits on disk; only what compares pages comes back."""

import pickle
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.tracks import Mention, find_tracks
from indexer.wrappers import Wrapper
from tse_common.document import ContentRules, Document
from tse_common.index_format import Skip
from tse_common.kinds import kind_of
from tse_common.pages import DamagedPageError, Facts, Page, read_page
from tse_common.robots import forbids
from tse_common.tables import Array
from tse_common.urls import identity
from tse_common.words import visible

MAX_LABEL_LENGTH = 500  # Of a title, or the text of a link.


class Source(NamedTuple):
    """A page file that is yet to be read."""

    number: int
    site: str
    size: int
    facts: Facts


class Spooled(NamedTuple):
    """Where a document waits for the second pass."""

    path: Path
    offset: int

    def load(self) -> Document:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            document: Document = pickle.load(file)
        return document


class Summary(NamedTuple):
    number: int
    url: str
    depth: int
    title: str
    canonical: str
    fingerprint: bytes  # Equal for copies of a page.
    length: int  # Characters of text.
    spooled: Spooled


@dataclass
class Links:
    """The links of a batch of pages. Most repeat a target or a text, so each of those is held once."""

    targets: list[str]  # As `identity` spells them.
    texts: list[str]
    rows: Array  # [link] -> (number of the page that it is on, target, text)


@dataclass
class Reading:
    """What some pages turned out to hold."""

    summaries: list[Summary] = field(default_factory=list)
    links: list[Links] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    skipped: dict[int, Skip] = field(default_factory=dict)  # By page number.
    warnings: list[str] = field(default_factory=list)

    def extend(self, other: "Reading") -> None:
        self.summaries += other.summaries
        self.links += other.links
        self.mentions += other.mentions
        self.skipped |= other.skipped
        self.warnings += other.warnings

    def damaged(self, folder: Path, number: int, cause: str, url: str) -> None:
        self.skipped[number] = Skip("cannot be read", cause)
        self.warnings.append(f"Skipped {folder / str(number)}{url and f' ({url})'}: {cause}.")


def read_batch(
    folder: Path,
    sources: Sequence[Source],
    rules: Mapping[str, ContentRules],
    wrappers: Sequence[Wrapper],
    spool: Path,
) -> Reading:
    reading = Reading()
    targets: dict[str, int] = defaultdict(count().__next__)
    texts: dict[str, int] = defaultdict(count().__next__)
    rows = []
    with spool.open("wb") as file:
        for source in sources:
            url = ""
            try:
                page = read_page(folder, source.number, source.facts)
                url = page.url
                document = _read(page, rules[source.site], wrappers, reading)
            except Exception as error:  # Whatever is wrong with one page, the others are indexed.
                reading.damaged(folder, source.number, _cause(error), url)
                continue
            if document:
                rows += [(page.number, targets[url], texts[text]) for url, text in document.links]
                reading.summaries.append(_summary(page, document, Spooled(spool, file.tell())))
                pickle.dump(replace(document, links=()), file)
    table = np.array(rows, np.int64).reshape(-1, 3)
    reading.links.append(Links(list(map(identity, targets)), list(map(_label, texts)), table))
    return reading


def _read(page: Page, rules: ContentRules, wrappers: Sequence[Wrapper], reading: Reading) -> Document | None:
    """The page's document. If it has none to index, `reading` learns why."""
    kind = kind_of(page.url, page.facts.content_type, page.body)
    if not page.body:
        reading.skipped[page.number] = Skip("empty, or gone from the site")
        return None
    document = kind.reader.read(page, rules) if kind else None
    if forbids("noindex", page.facts.robots.splitlines()) or (document and document.noindex):
        reading.skipped[page.number] = Skip("marked noindex")
        return None
    mentions, warnings = find_tracks(page, wrappers)
    reading.mentions += mentions
    reading.warnings += warnings
    if document:
        headings = (section.heading for section in document.sections)
        title = _label(document.title) or _label(next(filter(None, headings), ""))
        if title or any(section.text.strip() for section in document.sections):
            return replace(document, title=title)
    if not mentions:
        reading.skipped[page.number] = Skip("no text")
    return None


def _summary(page: Page, document: Document, spooled: Spooled) -> Summary:
    text = "".join([document.title, *(section.heading + section.text for section in document.sections)])
    fingerprint = blake2b(text.encode().translate(None, b" \t\r\n"), digest_size=16).digest()
    return Summary(
        page.number, page.url, page.depth, document.title, document.canonical, fingerprint, len(text), spooled
    )


def _label(text: str) -> str:
    return " ".join(visible(text).split())[:MAX_LABEL_LENGTH]


def _cause(error: Exception) -> str:
    return str(error).rstrip(".") if isinstance(error, DamagedPageError) else repr(error)
