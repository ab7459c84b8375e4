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
