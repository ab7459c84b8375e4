"""Brings page directories' records on OpenSearch up to date. A failed build leaves the old answers.

Each directory is a feed, which is compared only with itself and goes live by itself.
"""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from indexer import cache
from indexer.cluster.bulk import BATCH_BYTES, TIMEOUT_SECONDS, delete_records, send_records
from indexer.cluster.feeds import FeedIndex, cache_of, feed_name, remember_feed_name, selection_of
from indexer.cluster.records import Record, records_of
from indexer.losses import LiveDocument, judge_losses, refuse, withdrawn_urls
from indexer.pool import Pool, batches
from indexer.read.collection import Collection, collect
from indexer.read.directories import Reading, read_directories
from indexer.report import BuildReport
from indexer.write.segment import title_key, weight
from tse_common.arrays import Lines
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import Connection
from tse_common.cluster.schema import FORMAT_VERSION, MAX_FEEDS, Feed
from tse_common.errors import KeptOldError, TseError
from tse_common.index.format import Skip
from tse_common.index.recipe import Recipe, Selection
from tse_common.index.refusal import REFUSAL_FILE, refused_build
from tse_common.pages import page_numbers
from tse_common.readers import PUBLIC, Access
from tse_common.text.stems import stemming_language
from tse_common.text.words import RULES_VERSION

TOO_LARGE = "too large for OpenSearch"


class _Stored(NamedTuple):
    """A record that OpenSearch has."""

    build: int
    url: str
    document: LiveDocument | None  # None for a copy.


@dataclass(frozen=True)
class _Directory:
    """A page directory that has been read."""

    pages: Path
    live: Feed
    reading: Reading
    collection: Collection


def feed_cluster(
    pages: Path | Mapping[Path, Selection],
    index: ClusterIndex,
    recipe: Recipe,
    *,
    prune: bool = False,
    full: bool = False,
    hold: float | None = None,
) -> BuildReport:
    """As `build_index`. A directory that was last sent with these, and is not among them now, is removed."""
    selections = {pages: recipe.selection} if isinstance(pages, Path) else pages
    if recipe.meaning:
        raise TseError("Search by meaning needs a local index. Leave it out, or name a folder as the index.")
    for folder in selections:
        page_numbers(folder)  # Refuses what is not a page directory.
    names = {feed_name(folder): folder for folder in selections}
    if len(names) < len(selections):
        raise TseError("Two page directories have the same name and first page. Rename one.")

    with closing(Connection(index, TIMEOUT_SECONDS)) as connection:
        target = FeedIndex(connection)
        feeds = target.feeds()
        others = [feed for name, feed in feeds.items() if name not in names]
        dropped = [feed for feed in others if not names.keys().isdisjoint(feed.siblings)]
        if len(names) + len(others) - len(dropped) > MAX_FEEDS:
            raise TseError(f"{index} would have more than {MAX_FEEDS} page directories, which is the limit.")
        directories = [
            _read(folder, selections[folder], feeds.get(name, Feed(name)), recipe, prune, full)
            for name, folder in names.items()
        ]
        access = _common_access(index, directories, [feed for feed in others if feed not in dropped])
        target.prepare()
        target.remove(dropped)

        reports = []
        held = []
        for each in directories:
            siblings = {
                name: os.path.relpath(folder.resolve(), each.pages.resolve())
                for name, folder in names.items()
                if folder != each.pages
            }
            plan = replace(each.live, recipe=asdict(recipe), access=access, siblings=siblings)
            try:
                reports.append(_feed(target, each, plan, prune, full, hold))
            except KeptOldError as error:
                held.append(str(error))
    if held:
        raise KeptOldError(" ".join(held))
    return BuildReport.joined(reports)


@contextmanager
def _pool() -> Iterator[Pool]:
    with TemporaryDirectory(prefix="tse-") as scratch, closing(Pool(Path(scratch))) as pool:
        yield pool


def _read(
    pages: Path, selection: Selection, live: Feed, recipe: Recipe, prune: bool, full: bool
) -> _Directory:
    root = cache_of(pages)
    if full:
        shutil.rmtree(root, ignore_errors=True)
    root.mkdir(exist_ok=True)
    remember_feed_name(pages, live.name)
    with _pool() as pool:
        reading = read_directories({pages: selection}, recipe, root, pool, erase=prune)
    if reading.erases:
        cache.note_erasure(root, reading.began_at)
    if reading.has_private:
        cache.close_tree(root)
    return _Directory(pages, live, reading, collect(reading))


def _common_access(index: ClusterIndex, directories: Sequence[_Directory], others: Sequence[Feed]) -> Access:
    """The one access of all the pages. Raises TseError if they have several."""
    examples = {feed.access: f"those of {feed.name.partition(' ')[0]}" for feed in others if feed.documents}
    for each in directories:
        table = each.collection.addresses
        urls = [entry.url for entry in each.collection.entries] + Lines(table.copy_urls).as_list()
        for url, code in zip(urls, table.access_codes.tolist(), strict=True):
            examples.setdefault(table.accesses[code], url)
    if len(examples) > 1:
        one, other, *_ = examples.values()
        raise TseError(
            f"An index on OpenSearch has one list of readers for all its pages, but {one} and {other} have "
            f"different readers, so {index} was left as it was. Give them the same, or use a local index."
        )
    return next(iter(examples), PUBLIC)


def _feed(
    target: FeedIndex, directory: _Directory, plan: Feed, prune: bool, full: bool, hold: float | None
) -> BuildReport:
    connection, live, reading, collection = (
        target.connection,
        directory.live,
        directory.reading,
        directory.collection,
    )
    (selection,), (pruned_at,) = reading.selections, reading.pruned_at
    delete_records(connection, target.name, live.replaced)  # What a killed build left.
    stored = _stored_records(target, live)
    root = cache_of(directory.pages)
    if not (prune or pruned_at > live.pruned_at):
        documents = [each.document for each in stored.values() if each.document and each.build <= live.build]
        reselected = [0] if selection_of(live).content != selection.content else []
        command = ([directory.pages], connection.index)
        if refusal := judge_losses(
            documents, reading, collection, reselected, hold, command, refused_build(root)
        ):
            # Withdrawals and new readers do not wait.
            withdrawn = set(withdrawn_urls([each.url for each in stored.values()], collection, refusal))
            delete_records(
                connection, target.name, [key for key, each in stored.items() if each.url in withdrawn]
            )
            target.publish(replace(live, access=plan.access, replaced=[]))
            refuse(root, refusal)
    (root / REFUSAL_FILE).unlink(missing_ok=True)

    version = f"{cache.code_version()} {live.build if full else ''}"
    records = {
        each.key: each
        for each in records_of(collection, live.name, plan.recipe["curation"]["boosts"], version)
    }
    new = [record for key, record in records.items() if key not in stored]
    shares = batches(new, [weight(record.entry) for record in new], BATCH_BYTES)
    jobs = [partial(send_records, connection.index, target.name, live.build + 1, share) for share in shares]
    with _pool() as pool:
        too_large = [records.pop(key) for keys in pool.run("Sending documents", jobs) for key in keys]

    unwanted = stored.keys() - records.keys()
    delete_records(connection, target.name, [key for key in unwanted if stored[key].build > live.build])
    feed = replace(
        _described(plan, list(records.values())),
        build=live.build + 1,
        replaced=sorted(key for key in unwanted if stored[key].build <= live.build),
        pruned_at=pruned_at,
        checked_at=float(collection.checked_at.max(initial=0)),
        fields=list(collection.columns.fields),
        selection=asdict(selection),
    )
    target.publish(feed)

    reading.warnings += [f"Skipped {record.facts['url']}: it is {TOO_LARGE}." for record in too_large]
    skipped = collection.skipped | {record.facts["page"]: Skip(TOO_LARGE) for record in too_large}
    tracks = collection.counts()[1]
    counts = feed.documents - tracks, tracks, feed.documents if feed.access != PUBLIC else 0
    written = sum(not record.facts["is_copy"] for record in new if record.key in records)
    return BuildReport.of(reading, counts, skipped, written)


def _stored_records(target: FeedIndex, feed: Feed) -> dict[str, _Stored]:
    target.refresh()
    body = {
        "query": {"term": {"feed": feed.name}},
        "sort": ["key"],
        "_source": ["build", "url", "own_title", "page", "is_copy"],
    }
    stored = {}
    for hit in target.connection.scan(target.name, body):
        source = hit["_source"]
        document = LiveDocument(source["url"], title_key(source["own_title"]), source["page"])
        stored[hit["_id"]] = _Stored(source["build"], source["url"], None if source["is_copy"] else document)
    return stored


def _described(feed: Feed, records: Sequence[Record]) -> Feed:
    stemmers = Counter(stemming_language(record.facts["labels"].get("lang", "")) for record in records)
    return replace(
        feed,
        documents=sum(not record.facts["is_copy"] for record in records),
        has_twins=len({record.facts["family"] for record in records}) < len(records),
        languages=[language for language, _ in stemmers.most_common()],
        format=FORMAT_VERSION,
        word_rules=RULES_VERSION,
    )
