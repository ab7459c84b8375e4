"""Brings one page directory's records on OpenSearch up to date. A failed build leaves the old answers."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from indexer.cache import code_version
from indexer.cluster.bulk import BATCH_BYTES, TIMEOUT_SECONDS, delete_records, send_records
from indexer.cluster.records import Record, records_of
from indexer.losses import Guarded, describe_losses
from indexer.pool import Pool, batches
from indexer.read.collection import Collection, collect
from indexer.read.directories import read_directories
from indexer.report import BuildReport
from indexer.write.publishing import replace_file
from indexer.write.segment import title_key, weight
from tse_common.arrays import key_of
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import ClusterError, Connection
from tse_common.cluster.schema import DEFINITION, FORMAT_VERSION, MAX_FEEDS, Feed, check_format, read_feeds
from tse_common.errors import KeptOldError, TseError
from tse_common.index.format import Recipe
from tse_common.index.location import default_index
from tse_common.pages import DamagedPageError, page_numbers, read_page
from tse_common.terminal import command_line
from tse_common.text.stems import stemming_language

GRACE_SECONDS = 1  # Replaced records stay so long, for the searches that began before the build went live.
_CACHE = ".cache"  # The suffix of a folder beside the page directory.


class _Stored(NamedTuple):
    """A record that OpenSearch has."""

    build: int
    guarded: Guarded | None  # None for a copy.


def remembered_recipe(pages: Path, index: ClusterIndex) -> Recipe:
    """The options with which these pages were last sent."""
    with closing(Connection(index, TIMEOUT_SECONDS)) as connection:
        exists = _check_name(connection)
        return Recipe.from_json(_live_feed(connection, pages).recipe) if exists else Recipe()


def feed_cluster(
    pages: Path, index: ClusterIndex, recipe: Recipe, *, prune: bool = False, full: bool = False
) -> BuildReport:
    """Raises KeptOldError if the index would lose many of the directory's documents, unless `prune`."""
    if recipe.meaning:
        raise TseError("Search by meaning needs a local index. Leave it out, or name a folder as the index.")
    page_numbers(pages)  # Refuses what is not a page directory.
    name = _name_behind_alias(index)
    with (
        TemporaryDirectory(prefix="tse-") as scratch,
        closing(Pool(Path(scratch))) as pool,
        closing(Connection(index, TIMEOUT_SECONDS)) as connection,
    ):
        if not _check_name(connection):
            _create(connection, name)
        live = _live_feed(connection, pages)
        cache = Path(scratch) if full else default_index(pages, _CACHE)
        reading = read_directories({pages: recipe.selection}, recipe, cache, pool)
        collection = collect(reading)
        delete_records(connection, name, live.replaced)  # What a killed build left.
        stored = _stored_records(connection, name, live)
        is_asked = (
            prune
            or reading.pruned_at[0] > live.pruned_at
            or Recipe.from_json(live.recipe).selection != recipe.selection
        )
        if not is_asked:
            _check_losses(stored, live, collection, command_line("index", pages, index, "--prune"))

        version = f"{code_version()} {live.build if full else ''}"
        records = list(records_of(collection, live.name, recipe.curation.boosts, version))
        new = [record for record in records if record.key not in stored]
        shares = batches(new, [weight(record.entry) for record in new], BATCH_BYTES)
        jobs = [partial(send_records, index, name, live.build + 1, share) for share in shares]
        list(pool.run("Sending documents", jobs))

        unwanted = stored.keys() - {record.key for record in records}
        delete_records(connection, name, [key for key in unwanted if stored[key].build > live.build])
        feed = replace(
            _described(live, records, recipe),
            build=live.build + 1,
            replaced=sorted(key for key in unwanted if stored[key].build <= live.build),
            pruned_at=reading.pruned_at[0],
            checked_at=float(collection.checked_at.max(initial=0)),
        )
        _name_file(pages).parent.mkdir(exist_ok=True)
        replace_file(_name_file(pages), feed.name.encode())
        _publish(connection, name, feed)
    tracks = sum(bool(entry.track) for entry in collection.entries)
    written = sum(not record.facts["is_copy"] for record in new)
    return BuildReport(
        feed.documents - tracks, tracks, collection.skipped, reading.warnings, reading.pages_read, written
    )


def _name_behind_alias(index: ClusterIndex) -> str:
    return f"{index.name}.tse{FORMAT_VERSION}"


def _check_name(connection: Connection) -> bool:
    """Whether the index exists. Raises TseError if its name is taken by something that is not ours."""
    try:
        check_format(connection, connection.index.name)
    except ClusterError as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        return False
    return True


def _create(connection: Connection, name: str) -> None:
    try:
        connection.request("PUT", f"/{name}", DEFINITION)
    except ClusterError as error:
        if error.kind != "resource_already_exists_exception":  # Another first build made it.
            raise
        check_format(connection, name)


def _feed_name(pages: Path) -> str:
    """The name that the directory was last sent under. At first, its own name and its first page's URL."""
    with suppress(OSError):
        return _name_file(pages).read_text(encoding="utf-8")
    with suppress(DamagedPageError):
        return f"{pages.resolve().name} {read_page(pages, 1).url}"
    return pages.resolve().name


def _name_file(pages: Path) -> Path:
    return default_index(pages, _CACHE) / "feed"


def _live_feed(connection: Connection, pages: Path) -> Feed:
    own = _feed_name(pages)
    feeds = {feed.name: feed for feed in read_feeds(connection, _name_behind_alias(connection.index))}
    if own not in feeds and len(feeds) >= MAX_FEEDS:
        raise TseError(f"{connection.index} has {MAX_FEEDS} page directories, which is the limit.")
    return feeds.get(own, Feed(own))


def _stored_records(connection: Connection, name: str, feed: Feed) -> dict[str, _Stored]:
    _refresh(connection, name)
    body = {
        "query": {"term": {"feed": feed.name}},
        "sort": ["key"],
        "_source": ["build", "url", "own_title", "page", "is_copy"],
    }
    stored = {}
    for hit in connection.scan(name, body):
        source = hit["_source"]
        guarded = Guarded(source["url"], title_key(source["own_title"]), source["page"])
        stored[hit["_id"]] = _Stored(source["build"], None if source["is_copy"] else guarded)
    return stored


def _check_losses(stored: dict[str, _Stored], live: Feed, collection: Collection, confirm: str) -> None:
    guarded = [each.guarded for each in stored.values() if each.guarded and each.build <= live.build]
    if losses := describe_losses(guarded, collection, lambda example: confirm):
        raise KeptOldError(losses[0])


def _described(feed: Feed, records: Sequence[Record], recipe: Recipe) -> Feed:
    stemmers = Counter(stemming_language(record.facts["labels"].get("lang", "")) for record in records)
    return replace(
        feed,
        documents=sum(not record.facts["is_copy"] for record in records),
        has_twins=len({record.facts["family"] for record in records}) < len(records),
        languages=[language for language, _ in stemmers.most_common()],
        recipe=asdict(recipe),
    )


def _publish(connection: Connection, name: str, feed: Feed) -> None:
    """Makes a build live by one write, then deletes the records that it replaces."""
    path = f"/{name}/_doc/feed-{key_of(feed.name)}"
    _refresh(connection, name)
    connection.request("PUT", path, asdict(feed), refresh="true")
    connection.request("PUT", f"/{name}/_alias/{connection.index.name}")
    if feed.replaced:
        time.sleep(GRACE_SECONDS)
        delete_records(connection, name, feed.replaced)
        _refresh(connection, name)
        connection.request("PUT", path, asdict(replace(feed, replaced=[])), refresh="true")


def _refresh(connection: Connection, name: str) -> None:
    """Makes all that was sent searchable."""
    if connection.request("POST", f"/{name}/_refresh")["_shards"]["failed"]:
        raise ClusterError(f"A part of {connection.index} is down. See that all its nodes are up.")
