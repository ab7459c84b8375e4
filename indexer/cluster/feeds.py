"""Which feed a page directory is, and the options that the feed remembers."""

from contextlib import closing, suppress
from pathlib import Path

from indexer.cluster.writer import IndexWriter
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.schema import Feed
from tse_common.index.location import default_index
from tse_common.index.recipe import Recipe, Selection
from tse_common.pages import DamagedPageError, read_page

NAME_FILE = "feed"  # In the directory's cache.


def cache_of(pages: Path) -> Path:
    return default_index(pages, ".cache")


def feed_name(pages: Path) -> str:
    """The name that the directory was last sent under. At first, its own name and its first page's URL."""
    with suppress(OSError):
        return (cache_of(pages) / NAME_FILE).read_text(encoding="utf-8")
    with suppress(DamagedPageError):
        return f"{pages.resolve().name} {read_page(pages, 1).url}"
    return pages.resolve().name


def remembered_build(pages: Path, index: ClusterIndex) -> tuple[dict[Path, Selection], Recipe]:
    """The page directories and the options with which these pages were last sent."""
    with closing(IndexWriter(index)) as writer:
        feeds = writer.feeds()
    own = feeds.get(feed_name(pages), Feed(""))
    directories = {pages: selection_of(own)}
    for name, path in own.siblings.items():
        if name in feeds:
            directories[(pages.resolve() / path).resolve()] = selection_of(feeds[name])
    return directories, Recipe.from_json(own.recipe)


def selection_of(feed: Feed) -> Selection:
    return Selection.from_json(feed.selection) if feed.selection else Recipe.from_json(feed.recipe).selection
