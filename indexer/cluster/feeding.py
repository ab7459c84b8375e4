"""Brings page directories' records on OpenSearch up to date. A failed build leaves the old answers.

Each directory is a feed, which is compared only with itself and goes live by itself.
"""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from functools import partial
from os.path import relpath
from pathlib import Path
from tempfile import TemporaryDirectory

from indexer import cache
from indexer.cluster.feeds import NAME_FILE, cache_of, feed_name, selection_of
from indexer.cluster.records import records_of
from indexer.cluster.writer import IndexWriter, send_records
from indexer.losses import LiveAddress, judge_losses, refuse
from indexer.pool import Pool, batches
from indexer.read.collection import collect
from indexer.read.directories import read_directories
from indexer.report import BuildReport
from indexer.write.publishing import replace_file
from indexer.write.segment import title_key, weight
from tse_common.cluster.address import ClusterIndex
from tse_common.cluster.connection import Json
from tse_common.cluster.schema import FORMAT_VERSION, MAX_FEEDS, Feed
from tse_common.errors import KeptOldError, TseError
from tse_common.index.format import Skip
from tse_common.index.recipe import Recipe, Selection
from tse_common.index.refusal import REFUSAL_FILE, refused_build
from tse_common.pages import page_numbers
from tse_common.readers import PUBLIC, Access, access_of
from tse_common.text.stems import stemming_language
from tse_common.text.words import RULES_VERSION

TOO_LARGE = "too large for OpenSearch"
BATCH_BYTES = 2**20  # Of text. Analysed, it is about five times as much.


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

    with closing(IndexWriter(index)) as writer:
        feeds = writer.feeds()
        dropped = [feed for name, feed in feeds.items() if name not in names and names.keys() & feed.siblings]
        others = [feed for name, feed in feeds.items() if name not in names and feed not in dropped]
        if len(names) + len(others) > MAX_FEEDS:
            raise TseError(f"{index} would have more than {MAX_FEEDS} page directories, which is the limit.")
        updates = [
            _Update(writer, folder, selections[folder], feeds.get(name, Feed(name)), recipe, prune, full)
            for name, folder in names.items()
        ]
        access = _common_access(index, updates, others)
        writer.create()
        for feed in dropped:
            writer.remove(feed)
        reports = []
        held = []
        for update in updates:
            try:
                reports.append(update.apply(access, names, hold))
            except KeptOldError as error:
                held.append(str(error))
    if held:
        raise KeptOldError(" ".join(held))
    return BuildReport.joined(reports)


class _Update:
    """The next build of one feed. Making it reads the pages, and changes nothing on OpenSearch."""

    def __init__(
        self,
        writer: IndexWriter,
        pages: Path,
        selection: Selection,
        live: Feed,
        recipe: Recipe,
        prune: bool,
        full: bool,
    ) -> None:
        self._writer, self._pages, self._selection, self._live = writer, pages, selection, live
        self._recipe, self._prune = recipe, prune
        self._version = f"{cache.code_version()} {live.build if full else ''}"  # A new one sends all again.
        self._root = root = cache_of(pages)
        if full:
            shutil.rmtree(root, ignore_errors=True)
        root.mkdir(exist_ok=True)
        replace_file(root / NAME_FILE, live.name.encode())
        with _pool() as pool:
            self._reading = read_directories({pages: selection}, recipe, root, pool, erase=prune)
        if self._reading.erases:
            cache.note_erasure(root, self._reading.began_at)
        if self._reading.has_private:
            cache.close_tree(root)
        self.collection = collect(self._reading)

    def apply(self, access: Access, folders: Mapping[str, Path], hold: float | None) -> BuildReport:
        """Sends the changes and makes them live. `folders` has each page directory of the build, by feed."""
        writer, live, reading, collection = self._writer, self._live, self._reading, self.collection
        writer.delete(live.replaced)  # What a killed build left.
        writer.refresh()
        fields = ["build", "url", "own_title", "page", "is_copy"]
        hits = writer.scan({"query": {"term": {"feed": live.name}}, "sort": ["key"], "_source": fields})
        stored = {hit["_id"]: hit["_source"] for hit in hits}
        published = {key: record for key, record in stored.items() if record["build"] <= live.build}
        if not self._prune and reading.pruned_at[0] <= live.pruned_at:
            self._guard(published, access, hold)
        (self._root / REFUSAL_FILE).unlink(missing_ok=True)

        wanted = records_of(collection, live.name, self._recipe.curation.boosts, self._version)
        records = {record.key: record for record in wanted}
        new = [record for key, record in records.items() if key not in stored]
        shares = batches(new, [weight(record.entry) for record in new], BATCH_BYTES)
        jobs = [partial(send_records, writer.index, live.build + 1, share) for share in shares]
        with _pool() as pool:
            too_large = [
                records.pop(key).facts for keys in pool.run("Sending documents", jobs) for key in keys
            ]
        writer.delete(stored.keys() - published.keys() - records.keys())

        facts = [record.facts for record in records.values()]
        stemmers = Counter(stemming_language(each["labels"].get("lang", "")) for each in facts)
        documents = sum(not each["is_copy"] for each in facts)
        own = self._pages.resolve()
        siblings = {name: relpath(each.resolve(), own) for name, each in folders.items() if name != live.name}
        writer.publish(
            Feed(
                live.name,
                build=live.build + 1,
                replaced=sorted(published.keys() - records.keys()),
                documents=documents,
                has_twins=len({each["family"] for each in facts}) < len(facts),
                languages=[language for language, _ in stemmers.most_common()],
                recipe=asdict(self._recipe),
                pruned_at=reading.pruned_at[0],
                checked_at=float(collection.checked_at.max(initial=0)),
                format=FORMAT_VERSION,
                word_rules=RULES_VERSION,
                access=access,
                fields=list(collection.columns.fields),
                selection=asdict(self._selection),
                siblings=siblings,
            )
        )

        reading.warnings += [f"Skipped {each['url']}: it is {TOO_LARGE}." for each in too_large]
        skipped = collection.skipped | {each["page"]: Skip(TOO_LARGE) for each in too_large}
        tracks = collection.counts()[1]
        counts = documents - tracks, tracks, 0 if access == PUBLIC else documents
        written = sum(not record.facts["is_copy"] for record in new if record.key in records)
        return BuildReport.of(reading, counts, skipped, written)

    def _guard(self, published: Mapping[str, Json], access: Access, hold: float | None) -> None:
        """Raises KeptOldError if a loss is held. Withdrawals and narrower readers still apply at once."""
        writer, live = self._writer, self._live
        access = access_of(live.access + access)  # The new one may be too wide for pages that are held.
        addresses = [
            LiveAddress(
                each["url"], access, each["page"], None if each["is_copy"] else title_key(each["own_title"])
            )
            for each in published.values()
        ]
        reselected = [0] if selection_of(live).content != self._selection.content else []
        targets = [(self._pages, writer.index)]
        earlier = refused_build(self._root)
        refusal = judge_losses(addresses, self._reading, self.collection, reselected, hold, targets, earlier)
        if refusal:
            withdrawn = set(refusal.withdrawn)
            writer.delete(key for key, each in published.items() if each["url"] in withdrawn)
            documents = sum(
                not each["is_copy"] and each["url"] not in withdrawn for each in published.values()
            )
            writer.publish(replace(live, access=access, documents=documents, replaced=[]))
            refuse(self._root, refusal)


@contextmanager
def _pool() -> Iterator[Pool]:
    with TemporaryDirectory(prefix="tse-") as scratch, closing(Pool(Path(scratch))) as pool:
        yield pool


def _common_access(index: ClusterIndex, updates: Sequence[_Update], others: Sequence[Feed]) -> Access:
    """The one access of all the pages. Raises TseError if they have several."""
    examples = {feed.access: f"those of {feed.name.partition(' ')[0]}" for feed in others if feed.documents}
    for each in updates:
        table = each.collection.addresses
        for url, code in zip(each.collection.urls, table.access_codes.tolist(), strict=True):
            examples.setdefault(table.accesses[code], url)
    if len(examples) > 1:
        one, other, *_ = examples.values()
        raise TseError(
            f"An index on OpenSearch has one list of readers for all its pages, but {one} and {other} have "
            f"different readers, so {index} was left as it was. Give them the same, or use a local index."
        )
    return next(iter(examples), PUBLIC)
