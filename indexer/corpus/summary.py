"""What is kept of each page to compare it with the others. Costly work belongs here, as it is cached."""

import string
from collections.abc import Sequence
from hashlib import blake2b
from sys import intern
from typing import NamedTuple

import numpy as np

from indexer.corpus.error_signs import error_sign
from indexer.corpus.sketch import SKETCH, sketch_of
from indexer.corpus.url_hints import hint_of, lists_changes, origin_of
from indexer.extract.document import Document
from tse_common.arrays import Array, key_of
from tse_common.index.addresses import day_number
from tse_common.index.format import DIRECTORY_STRIDE
from tse_common.pages import Page
from tse_common.urls import identity

WEB_PAGE_KINDS = ("html", "gemtext")  # A page of any other kind is a file, and people know it by its name.

TRAITS = np.dtype(
    [
        ("url_key", "<i8"),
        ("fingerprint", "<i8"),  # Equal for copies of a page.
        ("length", "<i4"),  # Bytes of text.
        ("depth", "<i4"),
        ("date", "<i4"),
        ("modified", "<i4"),  # The day of its Last-Modified header.
        ("link_share", "<f4"),  # How much of its text is links to other pages of its site.
        ("hint", "u1"),  # Hint
        ("lists_changes", "?"),
        ("error_sign", "u1"),  # ErrorSign
        ("sketch", SKETCH),
    ]
)


class Summary(NamedTuple):
    number: int
    url: str
    identity: str  # Empty if it is the URL itself.
    title: str
    language: str
    kind: str
    length: int  # Bytes of text.
    canonical: str  # As `identity` spells it. Empty if the page names none, or itself.
    traits: bytes  # One TRAITS.
    alternates: bytes  # The `url_key` of each translation that it names.
    fields: dict[str, tuple[str, ...]]


def summarize(page: Page, document: Document) -> Summary:
    own = identity(page.url)
    canonical = identity(document.canonical) if document.canonical else own
    parts = [part for section in document.sections for part in (section.heading, section.text)]
    text = "".join([document.title, *parts, own if document.unread else ""])  # Two scans are not copies.
    encoded = text.encode()
    fingerprint = blake2b(encoded.translate(None, string.whitespace.encode()), digest_size=8).digest()
    site = origin_of(page.url)
    linked = sum(len(label) for url, label in document.links if url.startswith(site) and url != page.url)
    traits = (
        key_of(own),
        int.from_bytes(fingerprint, signed=True),
        len(encoded),
        page.depth,
        day_number(document.date),
        _modified_day(page.facts.modified) if page.facts.modified else 0,
        linked / max(len(text) - len(document.title), 1),
        hint_of(page.url),
        lists_changes(page.url, document.display_title or document.title),
        error_sign(page.url, document),
        sketch_of(document),
    )
    return Summary(
        number=page.number,
        url=page.url,
        identity="" if own == page.url else own,
        title=document.title,
        language=document.language,
        kind=document.kind,
        length=len(encoded),
        canonical="" if canonical == own else canonical,
        traits=np.array(traits, TRAITS).tobytes(),
        alternates=np.array([key_of(identity(url)) for url in document.alternates], "<i8").tobytes(),
        fields=document.fields,
    )


def _modified_day(header: str) -> int:
    """A Last-Modified header's day as in 20240602, or 0. Reproducible builds date files before 1990."""
    from email.utils import parsedate  # It is slow to import.

    year, month, day, *_ = parsedate(header) or (0, 0, 0)
    return year * 10_000 + month * 100 + day if 1990 < year < 3000 and 0 < day <= 31 else 0


class PageTable:
    """The summaries as columns. The modules of this package call a row's number a *page*."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self.summaries = summaries
        self.size = len(summaries)
        self.directories = np.array([summary.number for summary in summaries], np.int64) // DIRECTORY_STRIDE
        self.urls = [summary.identity or summary.url for summary in summaries]
        self.hosts = [intern(url.split("/", 3)[2].lower()) for url in self.urls]
        packed = bytearray()
        for summary in summaries:
            packed += summary.traits
        self.traits = np.frombuffer(packed, TRAITS)
        self.sketches: Array = self.traits["sketch"]
        self.titles: Array = self.sketches["lead"][:, 0]  # Their hashes.
        self.by_url = dict(zip(reversed(self.urls), range(self.size - 1, -1, -1), strict=True))
