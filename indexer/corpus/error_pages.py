"""Notices of errors that were served as a success, and the files that a host shows for a missing page."""

import re
from collections import defaultdict
from os.path import commonprefix

import numpy as np

from indexer.corpus.editions.families import without_edition
from indexer.corpus.missing import Missing
from indexer.corpus.summary import PageTable
from tse_common.arrays import Array
from tse_common.index.format import DIRECTORY_STRIDE

_PAGE_ENDING = r"(?:\.html?|/(?:index\.html)?)?"
_ERROR_FILE = re.compile(rf"(https?://.*/)404{_PAGE_ENDING}")
_NUMBERED_PAGE = re.compile(
    rf"(?!40[0134]|5\d\d)\d\d\d{_PAGE_ENDING}"
)  # Sites have pages for those errors too.


def find_error_pages(pages: PageTable) -> Array:
    """For each page, whether it is one.

    A page that only perhaps says so is one if its site gives the same title and text under another file name.
    """
    signs = pages.traits["missing"]
    found = np.asarray(signs >= Missing.SURELY)
    found[_error_files(pages)] = True
    alike = defaultdict(list)
    for page in np.flatnonzero(signs).tolist():
        sketch = pages.sketches[page]
        # The notice may quote the URL, so only the number of its sentences is compared.
        alike[pages.urls[page].split("/")[2], sketch["title"], np.count_nonzero(sketch["sample"])].append(
            page
        )
    for group in alike.values():
        names = {pages.urls[page].removesuffix("index.html").rstrip("/").rpartition("/")[2] for page in group}
        found[group] |= len(names) > 1
    return found


def _error_files(pages: PageTable) -> list[int]:
    """The pages called 404 in the top folder of their site, whatever its path, or of one of its editions.

    That folder must not be a list of numbered things, such as status codes or rooms.
    """
    named = {page: match[1] for page, url in enumerate(pages.urls) if (match := _ERROR_FILE.fullmatch(url))}
    sites = [
        (summary.number // DIRECTORY_STRIDE, summary.url.split("/", 3)[2])
        for summary in pages.summaries
        if named
    ]
    by_site = defaultdict(list)
    for site, url in zip(sites, pages.urls, strict=False):
        by_site[site].append(url)
    tops = {site: without_edition(_common_folder(urls)) for site, urls in by_site.items()}
    return [
        page
        for page, folder in named.items()
        if without_edition(folder) == tops[sites[page]]
        and not any(_NUMBERED_PAGE.fullmatch(url.removeprefix(folder)) for url in by_site[sites[page]])
    ]


def _common_folder(urls: list[str]) -> str:
    return commonprefix(urls).rpartition("/")[0] + "/"  # noqa: RUF071 (it is cut back to a slash)
