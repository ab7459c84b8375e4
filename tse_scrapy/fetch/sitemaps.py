"""Sitemaps in each form that the protocol allows: XML, an index, RSS, Atom or plain text, gzipped or not."""

import io
from collections.abc import Iterator
from typing import Any

from lxml import etree

from tse_common.urls import resolve, without_tracking
from tse_scrapy.fetch.compression import GZIP_MAGIC, decompress
from tse_scrapy.items import Sitemap

MAX_SITEMAP_BYTES = 64 * 2**20  # The protocol allows 50 MB.
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")


def read_sitemap(url: str, body: bytes, routes: bool = False) -> Sitemap:
    """The URLs that a sitemap lists. `routes` keeps fragments such as "#/guide"."""
    if body.startswith(GZIP_MAGIC):
        body = decompress(body, "gzip", MAX_SITEMAP_BYTES)
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    is_index = False
    if body.startswith((b"<", b"\xff\xfe", b"\xfe\xff")):
        links: list[str] = []
        for entry in _entries(body):
            is_index = entry.tag.endswith("sitemap")
            links += _links(entry)
    else:
        links = [line for line in body.decode("utf-8", "replace").split() if "://" in line]
    resolved = (resolve(url, link, routes) for link in links)
    return Sitemap([without_tracking(target) for target in resolved if target], is_index)


def _entries(xml: bytes) -> Iterator[Any]:
    """Each entry in turn. It is freed after use, so that a large sitemap needs little memory."""
    for _, entry in etree.iterparse(io.BytesIO(xml), tag=_ENTRIES, recover=True, resolve_entities=False):
        yield entry
        entry.clear()
        while entry.getprevious() is not None and (parent := entry.getparent()) is not None:
            del parent[0]


def _links(entry: Any) -> Iterator[str]:
    """The entry's page, and its translations."""
    for child in entry.iterchildren("{*}loc", "{*}link"):
        link = (child.get("href") or child.text or "").strip()
        if link and child.get("rel", "alternate") == "alternate":
            yield link
