"""Finds error pages that were served with status 200: soft 404s, and a static host's own 404 file."""

import re
from collections import defaultdict
from os.path import commonprefix

import numpy as np

from indexer.corpus.editions.families import without_edition
from indexer.corpus.error_signs import ErrorSign
from indexer.corpus.summary import PageTable
from tse_common.arrays import Array

_PAGE_ENDING = r"(?:\.html?|/(?:index\.html)?)?"
_ERROR_FILE = re.compile(rf"(https?://.*/)404{_PAGE_ENDING}")
_NUMBERED_PAGE = re.compile(rf"(?!40[0134]|5\d\d)\d\d\d{_PAGE_ENDING}")  # Any number but a common error's.


def find_error_pages(pages: PageTable) -> Array:
    """A mask of them. A weak sign counts if its site has the same notice under another file name."""
    signs = pages.traits["error_sign"]
    found = np.asarray(signs >= ErrorSign.NOT_FOUND)
    found[_error_files(pages)] = True
    alike = defaultdict(list)
    for page in np.flatnonzero(signs).tolist():
        sketch = pages.sketches[page]
        # The notice may quote the URL, so only the number of its sentences is compared.
        alike[pages.hosts[page], sketch["title"], np.count_nonzero(sketch["sample"])].append(page)
    for group in alike.values():
        names = {pages.urls[page].removesuffix("index.html").rstrip("/").rpartition("/")[2] for page in group}
        found[group] |= len(names) > 1
    return found


def _error_files(pages: PageTable) -> list[int]:
    """The pages called 404 in the top folder of their site, whatever its path, or of one of its editions.

    That folder must not be a list of numbered things, such as status codes or rooms.
    """
    folders = {page: match[1] for page, url in enumerate(pages.urls) if (match := _ERROR_FILE.fullmatch(url))}
    if not folders:
        return []
    sites = list(zip(pages.directories.tolist(), pages.hosts, strict=True))
    urls = defaultdict(list)
    for site, url in zip(sites, pages.urls, strict=True):
        urls[site].append(url)
    tops = {site: commonprefix(own).rpartition("/")[0] + "/" for site, own in urls.items()}  # noqa: RUF071
    return [
        page
        for page, folder in folders.items()
        if without_edition(folder) == without_edition(tops[sites[page]])
        and not any(_NUMBERED_PAGE.fullmatch(url.removeprefix(folder)) for url in urls[sites[page]])
    ]
