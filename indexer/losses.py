"""Asks the guard whether a build may go live, given the live documents that it would lose.

The crawler has already judged what the site did, so what is left to catch is damaged page files, a missing
reader, and the page directories of other crawlers.
"""

import time
from collections import Counter
from collections.abc import Container, Iterator, Sequence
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
from tse_common.readers import PUBLIC
from tse_common.terminal import command_line
from tse_common.urls import host_of

_ABSENT = Skip("no longer among the pages")
_MARKED = "marked "  # How the reasons begin for noindex, a draft and a private note.


class LiveDocument(NamedTuple):
    url: str
    title_key: int
    page: int  # Its page's number in the new build.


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
    old_pages = tables.documents["page"].tolist() + table.copy_pages.tolist()
    old_inputs = live.manifest.directories
    successors = _successors(index, old_inputs, inputs, dict(zip(urls, old_pages, strict=True)), collection)
    pages = [
        successors[page // DIRECTORY_STRIDE] * DIRECTORY_STRIDE + page % DIRECTORY_STRIDE
        if page // DIRECTORY_STRIDE in successors
        else None
        for page in old_pages
    ]
    before = old_inputs or [InputDirectory("", live.manifest.recipe.selection, 0)]
    pruned = {new for old, new in successors.items() if inputs[new].pruned_at > before[old].pruned_at}
    reselected = {
        new
        for old, new in successors.items()
        if inputs[new].selection.content != before[old].selection.content
    }
    documents = [
        LiveDocument(url, key, page)
        for url, key, page in zip(urls, tables.documents["title_keys"][:, 0].tolist(), pages, strict=False)
        if page is not None and page // DIRECTORY_STRIDE not in pruned
    ]
    folders = [each.folder(index) for each in inputs]
    refusal = judge_losses(
        documents, reading, collection, reselected, hold, (folders, index), refused_build(index)
    )
    if refusal:
        accesses = (table.accesses[code] for code in table.access_codes.tolist())
        closed = [
            url
            for url, page, access in zip(urls, pages, accesses, strict=True)
            if page is not None
            and reading.patterns.access(url, reading.accesses.get(page, PUBLIC), replaces=False)
            not in (access, PUBLIC)
        ]
        refuse(index, refusal._replace(withdrawn=[*withdrawn_urls(urls, collection, refusal), *closed]))


def withdrawn_urls(live: Sequence[str], collection: Collection, refusal: RefusedBuild) -> list[str]:
    """The live URLs that a refused build would have lost, and that the guard does not hold."""
    kept = {entry.url for entry in collection.entries}
    kept.update(Lines(collection.addresses.copy_urls).as_list(), *(each.urls for each in refusal.holds))
    return [url for url in live if url not in kept]


def _successors(
    index: Path,
    old: Sequence[InputDirectory],
    new: Sequence[InputDirectory],
    old_pages: dict[str, int],
    collection: Collection,
) -> dict[int, int]:
    """The number that each of the live build's directories has now, unless its owner has removed it.

    One that lies elsewhere now is known by its URLs. So is that of an index too old to name it.
    """
    paths = {each.path: number for number, each in enumerate(new)}
    successors = {number: paths[each.path] for number, each in enumerate(old) if each.path in paths}
    if not old and index_of(new[0].folder(index)).resolve() == index.resolve():
        return {0: 0}
    moved = (
        {number for number, each in enumerate(old) if not (each.folder(index) / MARKER).exists()}
        if old
        else {0}
    )
    for entry in collection.entries if moved else ():
        if (number := old_pages.get(entry.url, -1) // DIRECTORY_STRIDE) in moved:
            successors.setdefault(number, entry.page // DIRECTORY_STRIDE)
    return successors


def judge_losses(
    live: Sequence[LiveDocument],
    reading: Reading,
    collection: Collection,
    reselected: Container[int],
    hold: float | None,
    command: tuple[Sequence[Path], object],
    earlier: RefusedBuild | None,
) -> RefusedBuild | None:
    """Why the build must not go live, if the guard holds a loss.

    `reselected` are the directories with new selectors, and `command` has the directories and the index.
    """
    lost = {
        document: skip
        for document in _missing(live, collection)
        if not _is_explained(
            document, skip := collection.skipped.get(document.page, _ABSENT), reading, reselected
        )
    }
    losses = [
        Loss(document.url, Cause.UNREADABLE if skip.reason == UNREADABLE else Cause.GONE, str(skip))
        for document, skip in lost.items()
    ]
    now = time.time()
    seconds = hold or max(record.hold_seconds for record in reading.records)
    sizes = Counter(host_of(document.url) for document in live) if losses else Counter()
    holds = decide(losses, sizes, earlier.holds if earlier else (), now, seconds)
    if not holds:
        return None
    folders, index = command
    directory = next(each.page for each in lost if each.url == holds[0].urls[0]) // DIRECTORY_STRIDE
    config = reading.records[directory].config
    words = ("build", config, "--no-crawl") if config else ("index", folders[directory], index)
    message = (
        f"The old index stays live. {' '.join(each.message for each in holds)} "
        f"Only if the change is meant, this discards them now: {command_line(*words, '--prune')}"
    )
    return RefusedBuild(message, now, sum(len(each.urls) for each in holds), len(live), holds)


def _is_explained(document: LiveDocument, skip: Skip, reading: Reading, reselected: Container[int]) -> bool:
    """Whether the crawler's guard has let the loss through, or the owner's new selectors cause it."""
    directory, number = divmod(document.page, DIRECTORY_STRIDE)
    record = reading.records[directory]
    if record.withdrawn is not None and (
        number in record.withdrawn or skip.reason.startswith((_MARKED, COPY, MOVED))
    ):
        return True
    return directory in reselected and skip.reason in (NO_TEXT, COPY)


def _missing(live: Sequence[LiveDocument], collection: Collection) -> Iterator[LiveDocument]:
    """The documents that the new build lacks.

    One has only moved if it redirects to a new URL, or a new URL has its title. Each new URL stands for one
    document, so a site whose pages all redirect to a login form has lost them.
    """
    old_urls = {document.url for document in live}
    new_urls = {entry.url for entry in collection.entries}
    arrived = {entry.url: entry.title for entry in collection.entries if entry.url not in old_urls}
    gone = [
        document
        for document in live
        if document.url not in new_urls
        and arrived.pop(collection.redirects.final(document.url), None) is None
    ]
    titles = Counter(map(title_key, arrived.values()) if gone else ())
    for document in gone:
        titles[document.title_key] -= 1
        if titles[document.title_key] < 0:
            yield document


def refuse(folder: Path, refusal: RefusedBuild) -> NoReturn:
    """Ends the build, and leaves a note in a folder for the next one, the querier and the status."""
    replace_file(folder / REFUSAL_FILE, refusal.as_json().encode())
    raise KeptOldError(refusal.message)


# BRIDGE, to the end
# ruff: noqa
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from indexer.read.collection import Collection, Indexable
from indexer.write.generation import LiveBuild
from indexer.write.publishing import replace_file
from indexer.write.segment import title_key
from tse_common.arrays import Lines
from tse_common.errors import KeptOldError
from tse_common.index.format import (
    DIRECTORY_STRIDE,
    DamagedIndexError,
    InputDirectory,
    Manifest,
    Skip,
    Tables,
)
from tse_common.index.location import index_of
from tse_common.index.refusal import REFUSAL_FILE, RefusedBuild
from tse_common.index.tables import read_tables
from tse_common.pages import MARKER
from tse_common.terminal import command_line, counted

MOST_LOST_SHARE = 0.2
MOST_LOST_ALWAYS = 10  # So many documents may go whatever their share, unless they are the last.

_ABSENT = Skip("no longer among the pages")


class Guarded(NamedTuple):
    """A live document that the owner has not asked to go."""

    url: str
    title_key: int
    page: int  # Its page's number in the new build.


def check_losses(
    live: LiveBuild, inputs: Sequence[InputDirectory], folders: Sequence[Path], collection: Collection
) -> None:
    """Raises KeptOldError if the collection lacks too many live documents. `folders` name the inputs."""
    index = live.generation.folder
    try:
        tables = read_tables(live.generation, live.manifest)
    except DamagedIndexError:
        return  # An index that cannot answer has nothing to lose.
    guarded = _guarded_documents(index, live.manifest, tables, inputs, collection.entries)

    def confirm(example: Guarded) -> str:
        return command_line("index", folders[example.page // DIRECTORY_STRIDE], index, "--prune")

    if losses := describe_losses(guarded, collection, confirm):
        _refuse(index, *losses, live=len(guarded))


def describe_losses(
    guarded: Sequence[Guarded], collection: Collection, confirm: Callable[[Guarded], str]
) -> tuple[str, int] | None:
    """A message and the number of lost documents, if too many are. `confirm` gives the command to type."""
    lost = _lost_documents(guarded, collection.entries, collection.redirects)
    allowed = max(MOST_LOST_ALWAYS, MOST_LOST_SHARE * len(guarded)) if collection.entries else 0
    if len(lost) <= allowed:
        return None
    skips = [collection.skipped.get(document.page, _ABSENT) for document in lost]
    reasons = [skip.reason for skip in skips]
    reason, count = Counter(reasons).most_common(1)[0]
    example = reasons.index(reason)
    share = "Each" if count == len(lost) else f"Of these, {count:,}"
    message = (
        f"The old index stays live, because the new one would lose {len(lost):,} of its "
        f"{counted(len(guarded), 'document')}. {share} went as {lost[example].url} did: {skips[example]}. "
        f"If they should go, confirm it with: {confirm(lost[example])}"
    )
    return message, len(lost)


def _guarded_documents(
    index: Path,
    manifest: Manifest,
    tables: Tables,
    inputs: Sequence[InputDirectory],
    entries: Sequence[Indexable],
) -> list[Guarded]:
    """Leaves out those of a page directory that is not in the new build, has new options, or was pruned."""
    urls = Lines(tables.urls).as_list()
    pages = tables.documents["page"].tolist()
    old_inputs = manifest.directories
    if manifest.format == 1:
        # It does not name its directory. That is the first one, if it leads here or shares a page with it.
        shared = set(zip(pages, urls, strict=True)).intersection((each.page, each.url) for each in entries)
        same = [
            each for each in inputs[:1] if shared or index_of(each.folder(index)).resolve() == index.resolve()
        ]
        old_inputs = [InputDirectory(each.path, manifest.recipe.selection, 0) for each in same]
    new_places = {
        old_place: place
        for old_place, old in enumerate(old_inputs)
        for place, new in enumerate(inputs)
        if (old.path, old.selection) == (new.path, new.selection) and new.pruned_at <= old.pruned_at
    }
    guarded = []
    for url, key, page in zip(urls, tables.documents["title_keys"][:, 0].tolist(), pages, strict=True):
        place, number = divmod(page, DIRECTORY_STRIDE)
        if place in new_places:
            guarded.append(Guarded(url, key, new_places[place] * DIRECTORY_STRIDE + number))
    return guarded


def _lost_documents(
    guarded: Sequence[Guarded], entries: Sequence[Indexable], redirects: dict[str, str]
) -> list[Guarded]:
    """Those that the new build lacks.

    A document has only moved if it redirects to a new URL, or a new URL has its title. Each new URL stands
    for one document, so a site whose pages all redirect to a login form has lost them.
    """
    old_urls = {document.url for document in guarded}
    new_urls = {entry.url for entry in entries}
    arrived = {entry.url: entry.title for entry in entries if entry.url not in old_urls}
    gone = [
        document
        for document in guarded
        if document.url not in new_urls and arrived.pop(_final_url(document.url, redirects), None) is None
    ]
    titles = Counter(map(title_key, arrived.values()) if gone else ())
    lost = []
    for document in gone:
        titles[document.title_key] -= 1
        if titles[document.title_key] < 0:
            lost.append(document)
    return lost


def _refuse(index: Path, message: str, lost: int, live: int) -> NoReturn:
    """Ends the build, and leaves a note for the dashboard and the metrics."""
    note = RefusedBuild(message, time.time(), lost, live)
    replace_file(index / REFUSAL_FILE, json.dumps(note._asdict()).encode())
    raise KeptOldError(message)


def _final_url(url: str, redirects: dict[str, str]) -> str:
    seen = set()
    while url in redirects and url not in seen:
        seen.add(url)
        url = redirects[url]
    return url
