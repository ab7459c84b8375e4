"""Creates an index on OpenSearch, and reads, publishes and removes its feeds."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from http import HTTPStatus
from pathlib import Path

from indexer.cluster.bulk import TIMEOUT_SECONDS, delete_records
from indexer.write.publishing import replace_file
from tse_common.arrays import key_of
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import ClusterError, Connection
from tse_common.cluster.schema import DEFINITION, Feed, check_versions, foreign_index, read_feeds
from tse_common.index.location import default_index
from tse_common.index.recipe import Recipe, Selection
from tse_common.pages import DamagedPageError, read_page

GRACE_SECONDS = 1  # Replaced records stay so long, for the searches that began before the build went live.


def cache_of(pages: Path) -> Path:
    return default_index(pages, ".cache")


def feed_name(pages: Path) -> str:
    """The name that the directory was last sent under. At first, its own name and its first page's URL."""
    with suppress(OSError):
        return (cache_of(pages) / "feed").read_text(encoding="utf-8")
    with suppress(DamagedPageError):
        return f"{pages.resolve().name} {read_page(pages, 1).url}"
    return pages.resolve().name


def remember_feed_name(pages: Path, name: str) -> None:
    replace_file(cache_of(pages) / "feed", name.encode())


def remembered_build(pages: Path, index: ClusterIndex) -> tuple[dict[Path, Selection], Recipe]:
    """The page directories and the options with which these pages were last sent."""
    with closing(Connection(index, TIMEOUT_SECONDS)) as connection:
        feeds = FeedIndex(connection).feeds()
    own = feeds.get(feed_name(pages), Feed(""))
    directories = {pages: selection_of(own)}
    for name, path in own.siblings.items():
        if name in feeds:
            directories[(pages.resolve() / path).resolve()] = selection_of(feeds[name])
    return directories, Recipe.from_json(own.recipe)


def selection_of(feed: Feed) -> Selection:
    return Selection.from_json(feed.selection) if feed.selection else Recipe.from_json(feed.recipe).selection


class FeedIndex:
    """The index behind the alias that searches use."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.name = f"{connection.index.name}.tse1"

    def feeds(self) -> dict[str, Feed]:
        """By name. Raises TseError if the alias or the index is something that is not ours."""
        self._exists(self.connection.index.name)
        feeds = read_feeds(self.connection, self.name) if self._exists(self.name) else []
        return {feed.name: feed for feed in feeds}

    def prepare(self) -> None:
        """Creates the index, or gives an older one today's mapping, which older releases then refuse."""
        try:
            self.connection.request("PUT", f"/{self.name}", DEFINITION)
        except ClusterError as error:
            if error.kind != "resource_already_exists_exception":
                raise
            mapping = {key: DEFINITION["mappings"][key] for key in ("_meta", "properties")}
            self.connection.request("PUT", f"/{self.name}/_mapping", mapping)

    def publish(self, feed: Feed) -> None:
        """Makes a build live by one write, then deletes the records that it replaces."""
        self.refresh()
        self._write(feed)
        self.connection.request("PUT", f"/{self.name}/_alias/{self.connection.index.name}")
        if feed.replaced:
            time.sleep(GRACE_SECONDS)
            delete_records(self.connection, self.name, feed.replaced)
            self.refresh()
            self._write(replace(feed, replaced=[]))

    def remove(self, feeds: Sequence[Feed]) -> None:
        """A feed is emptied first and deleted last, so the next build finishes what a killed one began."""
        for feed in feeds:
            self._write(replace(feed, build=0, documents=0))
            body = {"query": {"term": {"feed": feed.name}}}
            self.connection.request("POST", f"/{self.name}/_delete_by_query", body, conflicts="proceed")
            self.connection.request("DELETE", self._path_of(feed), refresh="true")

    def refresh(self) -> None:
        """Makes all that was sent searchable."""
        if self.connection.request("POST", f"/{self.name}/_refresh")["_shards"]["failed"]:
            raise ClusterError(f"A part of {self.connection.index} is down. See that all its nodes are up.")

    def _write(self, feed: Feed) -> None:
        self.connection.request("PUT", self._path_of(feed), asdict(feed), refresh="true")

    def _path_of(self, feed: Feed) -> str:
        return f"/{self.name}/_doc/feed-{key_of(feed.name)}"

    def _exists(self, name: str) -> bool:
        try:
            (index,) = self.connection.request("GET", f"/{name}/_mapping").values()
            versions = index["mappings"]["_meta"]
            check_versions(self.connection, versions["tse_format"], versions["word_rules"])
        except ClusterError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return False
        except (AttributeError, LookupError, TypeError, ValueError):
            raise foreign_index(self.connection) from None
        return True
