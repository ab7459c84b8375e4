"""Finds the pages that a site's host serves without their extension: x.html as /x."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tse_common.urls import identity, resolve_all

SAMPLE = 24  # If none of so many pages uses such a URL, the others are not read.
READ_BYTES = 2**18

_HREF = re.compile(rb"""\shref\s*=\s*["']?([^"'\s<>#?]+)""")
_CANONICAL = re.compile(rb"""<link\s[^<>]*?\brel\s*=\s*["']?canonical\b[^<>]*""", re.IGNORECASE)


def find_clean_urls(base: str, files: Mapping[str, str]) -> set[str]:
    """Of the URLs of a site's files, each with its path on disk, those to give without ".html".

    A page's canonical link decides, or else the links to it, or else the habit of the site.
    """
    pages = [url for url in files if url.endswith(".html")]
    candidates = {
        url
        for url in pages
        if not url.endswith(("/index.html", "/.html"))
        and files.keys().isdisjoint((url[:-5], f"{url[:-5]}/index.html"))
    }
    by_identity = {identity(url): url for url in candidates}
    canonical: dict[str, bool] = {}
    links: Counter[tuple[str, bool]] = Counter()

    def read(url: str) -> None:
        with suppress(OSError), Path(files[url]).open("rb") as file:
            html = file.read(READ_BYTES)
            hrefs = {href.decode(errors="replace") for href in _HREF.findall(html)}
            targets = (identity(target) for target in resolve_all(url, hrefs).values() if target)
            for target in targets:
                if page := by_identity.get(target) or by_identity.get(f"{target}.html"):
                    links[page, target not in by_identity] += 1
            if (tag := _CANONICAL.search(html)) and (href := _HREF.search(tag[0])) and url in candidates:
                # By its last part alone, as the folder may be imported under another address.
                named = identity(f"{base}{href[1].decode(errors='replace').rpartition('/')[2]}")
                own = identity(base + url.rpartition("/")[2])
                if named in (own, own[:-5]):
                    canonical[url] = named != own

    sample = {f"{base}index.html", *pages[:: len(pages) // SAMPLE + 1]} & files.keys()
    for url in sample:
        read(url)
    if not any(canonical.values()) and not any(is_clean for _, is_clean in links):
        return set()
    for url in set(pages) - sample:
        read(url)
    lead = {
        url: links[url, True] - links[url, False]
        for url in candidates
        if links[url, True] + links[url, False]
    }
    decided = {url: margin >= 0 for url, margin in lead.items()} | canonical
    is_habit = sum(decided.values()) > len(decided) / 2
    return {url for url in candidates if decided.get(url, is_habit)}
