"""Tiny Search Engine, from Python.

    with tse.open_index("all.index") as index:
        print(index.search("how do I ask for leave").hits[0].title)

The names in `__all__` are public, and later releases keep them. The modules behind them are not.
"""

from tse.building import build, build_index, crawl, import_pages
from tse.searching import Answer, Heading, Hit, Index, Page, Section, open_index
from tse_common.errors import KeptOldError, TseError

__all__ = [
    "Answer",
    "Heading",
    "Hit",
    "Index",
    "KeptOldError",
    "Page",
    "Section",
    "TseError",
    "build",
    "build_index",
    "crawl",
    "import_pages",
    "open_index",
]
