"""What a build did, and the lines that tell the user."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from indexer.read.batch import NO_TEXT, NOINDEX
from indexer.read.directories import Reading
from tse_common.cluster.address import Location
from tse_common.index.format import DIRECTORY_STRIDE, NAME_ONLY, Skip
from tse_common.pages import QUEUE, DamagedPageError, read_crawl_record, read_page
from tse_common.readers import EVERYONE, OWNER_ONLY
from tse_common.terminal import command_line, counted


@dataclass(frozen=True)
class BuildReport:
    pages: int
    tracks: int
    private: int  # How many of those are not for everyone.
    skipped: dict[int, Skip]  # By page number.
    warnings: list[str]
    pages_read: int  # The other pages came from the cache.
    documents_written: int  # The other documents were in the segments already.
    # The pages that are for the owner alone, and whether each is so because of its file's mode.
    owner_only: dict[int, bool]

    @classmethod
    def of(
        cls, reading: Reading, counts: tuple[int, int, int], skipped: dict[int, Skip], written: int
    ) -> Self:
        owner_only = {
            page: page in reading.restricted
            for page, access in reading.accesses.items()
            if access == OWNER_ONLY and (page not in skipped or skipped[page].reason == NAME_ONLY)
        }
        return cls(*counts, skipped, reading.warnings, reading.pages_read, written, owner_only)

    @classmethod
    def joined(cls, reports: Sequence[Self]) -> Self:
        """One report from those of the page directories, which were built one by one."""
        totals: dict[str, Any] = {"skipped": {}, "owner_only": {}, "warnings": []}
        for directory, report in enumerate(reports):
            first = directory * DIRECTORY_STRIDE
            for name, value in vars(report).items():
                if isinstance(value, dict):
                    totals[name] |= {first + page: each for page, each in value.items()}
                else:
                    totals[name] = totals.get(name, 0) + value
        return cls(**totals)


def describe(report: BuildReport, folders: Sequence[Path], index: Location, seconds: float) -> Iterator[str]:
    yield from report.warnings
    tracks = f" and {counted(report.tracks, 'track')}" if report.tracks else ""
    yield f"Indexed {counted(report.pages, 'page')}{tracks} into {index} in {seconds:.1f} s."
    documents = report.pages + report.tracks
    if report.documents_written < documents:
        yield f"  {documents - report.documents_written:,} unchanged since the last build"
    reasons = Counter(skip.reason for skip in report.skipped.values())
    if name_only := reasons.pop(NAME_ONLY, 0):
        yield f"  {name_only:,} found by name alone: no text could be read"
    yield from (f"  {count:,} left out: {reason}" for reason, count in reasons.most_common())
    if report.private:
        yield f"  {report.private:,} private: for you, and for the readers that you name"
        yield from _how_to_open(report.owner_only, folders, index)
    if not documents and reasons:
        yield _why_empty(folders, *max(report.skipped.items(), key=lambda pair: reasons[pair[1].reason]))
    elif not documents:
        yield from map(_why_no_pages, folders)


def _how_to_open(owner_only: Mapping[int, bool], folders: Sequence[Path], index: Location) -> Iterator[str]:
    """A line for each page directory that has pages with no readers."""
    kinds = {(page // DIRECTORY_STRIDE, is_restricted) for page, is_restricted in owner_only.items()}
    for directory, is_restricted in sorted(kinds):
        folder = folders[directory]
        record = read_crawl_record(folder)
        name = record.source or folder
        if is_restricted:
            yield (
                f"Some files of {name} are closed to this machine's other users, so they are for you alone. "
                "To open one, change its mode with chmod, or give it readers under [readers] in tse.toml."
            )
        elif record.has_private_pages and record.config:
            yield f'To let all read {name}, add to its [[site]] in {record.config}: readers = ["{EVERYONE}"]'
        elif record.has_private_pages:
            verb = "import" if record.folder else "crawl"
            store = command_line(verb, "--out", folder, "--readers", EVERYONE)
            yield f"To let all read {name}: {store} && {command_line('index', folder, index)}"


def _why_empty(folders: Sequence[Path], page: int, skip: Skip) -> str:
    directory, number = divmod(page, DIRECTORY_STRIDE)
    folder = folders[directory]
    try:
        example = read_page(folder, number).url
    except DamagedPageError:
        example = str(folder / str(number))
    advice = ""
    if (folder / QUEUE).exists() and skip.reason == NOINDEX:
        advice = f" If the site is yours: {command_line('crawl', '--out', folder, '--robots', 0)}"
    elif (folder / QUEUE).exists() and skip.reason == NO_TEXT:
        advice = f" If scripts write its text: {command_line('crawl', '--out', folder, '--render')}"
    return f"The index is empty, because every page was left out. For example, {example}: {skip}.{advice}"


def _why_no_pages(folder: Path) -> str:
    advice = f" To see why: {command_line('queue', folder, 'status')}" if (folder / QUEUE).exists() else ""
    return f"The index is empty, because {folder} has no pages.{advice}"
