"""Asks the guard whether a build may go live, given the live documents that it would lose.

The crawler has already guarded against the site's outages. This catches damaged page files, a file format
that can no longer be read, and losses in the page directories of other crawlers.
"""

import time
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, NoReturn

from indexer.corpus.catalogue import COPY, MOVED
from indexer.read.batch import NO_TEXT
from indexer.read.collection import Collection
from indexer.read.directories import Reading
from indexer.write.generation import LiveBuild
from indexer.write.publishing import replace_file
from indexer.write.segment import title_key
from tse_common.arrays import Lines
from tse_common.errors import KeptOldError
from tse_common.guard import Cause, Loss, decide
from tse_common.index.addresses import AddressTable
from tse_common.index.format import DIRECTORY_STRIDE, UNREADABLE, DamagedIndexError, InputDirectory, Skip
from tse_common.index.location import index_of
from tse_common.index.refusal import REFUSAL_FILE, RefusedBuild, refused_build
from tse_common.index.tables import read_tables
from tse_common.pages import MARKER
from tse_common.readers import PUBLIC, Access, implies
from tse_common.terminal import command_line
from tse_common.urls import host_of

_ABSENT = Skip("no longer among the pages")
_MARKED = "marked "  # How the reasons begin for noindex, a draft and a private note.


class LiveAddress(NamedTuple):
    url: str
    access: Access
    page: int  # The number that its page file has in the new build.
    title_key: int | None  # None if it is not guarded: it is a copy, or its owner has confirmed the loss.


def check_directories(index: Path, folders: Sequence[Path]) -> None:
    """Raises KeptOldError if a page directory has gone since the build began."""
    for folder in folders:
        if not (folder / MARKER).is_file():
            cause = f"{folder} was moved or removed while its pages were read"
            last = refused_build(index) or RefusedBuild("", 0, 0, 0)
            message = f"{cause}, so {index} was left as it was. Build it again."
            refuse(index, last._replace(message=message, refused_at=time.time()))


def guard_build(
    live: LiveBuild,
    inputs: Sequence[InputDirectory],
    reading: Reading,
    collection: Collection,
    hold: float | None,
) -> None:
    """Raises KeptOldError if the guard holds any loss. `hold` is in seconds, or None for the directories'."""
    index = live.generation.folder
    try:
        tables = read_tables(live.generation, live.manifest)
    except DamagedIndexError:
        return  # An index that cannot answer has nothing to lose.
    table = AddressTable.from_arrays(tables.columns)
    urls = Lines(tables.urls).as_list() + Lines(table.copy_urls).as_list()
    pages = tables.documents["page"].tolist() + table.copy_pages.tolist()
    previous = live.manifest.directories
    successors = _successors(index, previous, inputs, zip(urls, pages, strict=True), collection)
    previous = previous or [InputDirectory("", live.manifest.recipe.selection, 0)]
    guarded, reselected = set(), set()
    for old, new in successors.items():
        if inputs[new].pruned_at <= previous[old].pruned_at:
            guarded.add(old)
        if inputs[new].selection.content != previous[old].selection.content:
            reselected.add(new)
    addresses = []
    keys = tables.documents["title_keys"][:, 0].tolist()
    for url, code, page, key in zip_longest(urls, table.access_codes.tolist(), pages, keys):
        old, number = divmod(page, DIRECTORY_STRIDE)
        renumbered = successors.get(old, -1) * DIRECTORY_STRIDE + number
        addresses.append(LiveAddress(url, table.accesses[code], renumbered, key if old in guarded else None))
    targets = [(each.folder(index), index) for each in inputs]
    earlier = refused_build(index)
    if refusal := judge_losses(addresses, reading, collection, reselected, hold, targets, earlier):
        refuse(index, refusal)


def _successors(
    index: Path,
    old: Sequence[InputDirectory],
    new: Sequence[InputDirectory],
    old_pages: Iterable[tuple[str, int]],
    collection: Collection,
) -> dict[int, int]:
    """Maps the live build's page directories to the new build's, but for those that the owner has removed.

    A directory that has moved is recognised by its URLs. So is that of an index too old to name it.
    """
    if not old and index_of(new[0].folder(index)).resolve() == index.resolve():
        return {0: 0}
    paths = {each.path: number for number, each in enumerate(new)}
    successors = {number: paths[each.path] for number, each in enumerate(old) if each.path in paths}
    moved = [not (each.folder(index) / MARKER).exists() for each in old] or [True]
    directories = {
        url: page // DIRECTORY_STRIDE for url, page in old_pages if moved[page // DIRECTORY_STRIDE]
    }
    for entry in collection.entries:
        if entry.url in directories:
            successors.setdefault(directories[entry.url], entry.page // DIRECTORY_STRIDE)
    return successors


def judge_losses(
    live: Sequence[LiveAddress],
    reading: Reading,
    collection: Collection,
    reselected: Container[int],
    hold: float | None,
    targets: Sequence[tuple[Path, object]],
    earlier: RefusedBuild | None,
) -> RefusedBuild | None:
    """Why the build must not go live, if the guard holds a loss.

    `reselected` are the page directories with new selectors. `targets` pairs each with the index.
    """
    documents = [each for each in live if each.title_key is not None]
    losses = []
    for document in _missing(documents, collection):
        skip = collection.skipped.get(document.page, _ABSENT)
        if not _is_expected(document.page, skip, reading, reselected):
            cause = Cause.UNREADABLE if skip.reason == UNREADABLE else Cause.GONE
            losses.append(Loss(document.url, cause, str(skip)))
    now = time.time()
    seconds = hold or max(record.hold_seconds for record in reading.records)
    sizes = Counter(host_of(document.url) for document in documents if losses)
    holds = decide(losses, sizes, earlier.holds if earlier else (), now, seconds)
    if not holds:
        return None
    directory = next(each.page for each in documents if each.url == holds[0].urls[0]) // DIRECTORY_STRIDE
    config = reading.records[directory].config
    words = ("build", config, "--no-crawl") if config else ("index", *targets[directory])
    message = (
        f"The old index stays live. {' '.join(each.message for each in holds)} "
        f"Only if the change is meant, this discards them now: {command_line(*words, '--prune')}"
    )
    # Losses that are not held, and pages with fewer readers, are hidden at once.
    held = [url for each in holds for url in each.urls]
    kept = {*collection.urls, *held}
    withdrawn = [each.url for each in live if each.url not in kept or _is_restricted(each, reading)]
    return RefusedBuild(message, now, len(held), len(documents), holds, withdrawn)


def _is_restricted(address: LiveAddress, reading: Reading) -> bool:
    """Whether the new build would shut out some of a page's present readers."""
    access = reading.patterns.access(address.url, reading.accesses.get(address.page, PUBLIC), replaces=False)
    return not implies(address.access, access)


def _is_expected(page: int, skip: Skip, reading: Reading, reselected: Container[int]) -> bool:
    """Whether the crawler's guard has accepted a loss, or the owner's new selectors cause it."""
    directory, number = divmod(page, DIRECTORY_STRIDE)
    withdrawn = reading.records[directory].withdrawn
    if withdrawn is not None and (number in withdrawn or skip.reason.startswith((_MARKED, COPY, MOVED))):
        return True
    return directory in reselected and skip.reason in (NO_TEXT, COPY)


def _missing(live: Sequence[LiveAddress], collection: Collection) -> Iterator[LiveAddress]:
    """The documents that the new build lacks.

    One has only moved if it redirects to a new URL, or a new URL has its title. Each new URL accounts for one
    document, so a site whose pages all redirect to a login form has lost them.
    """
    old_urls = {document.url for document in live}
    new_urls = {entry.url for entry in collection.entries}
    added = {entry.url: entry.title for entry in collection.entries if entry.url not in old_urls}
    gone = [
        document
        for document in live
        if document.url not in new_urls and added.pop(collection.redirects.final(document.url), None) is None
    ]
    titles: Counter[int | None] = Counter(map(title_key, added.values()) if gone else ())
    for document in gone:
        titles[document.title_key] -= 1
        if titles[document.title_key] < 0:
            yield document


def refuse(folder: Path, refusal: RefusedBuild) -> NoReturn:
    """Ends the build, and leaves a note in a folder for the next one, the querier and the status."""
    replace_file(folder / REFUSAL_FILE, refusal.as_json().encode())
    raise KeptOldError(refusal.message)
