"""The state of each source of an index, from the build's record, the page directories and the index."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from tse.status.record import BuildRecord, RecordFile, SourceRecord
from tse_common.cluster.address import Location
from tse_common.errors import TseError
from tse_common.guard import Cause, Hold
from tse_common.index.format import DIRECTORY_STRIDE, NAME_ONLY, UNREADABLE, Generation, built_from
from tse_common.index.refusal import refused_build
from tse_common.pages import DamagedPageError, read_page
from tse_scrapy.report.health import FAILURES_LISTED, Health, health_of


@dataclass(frozen=True)
class Source:
    name: str
    pages: Path
    health: Health


@dataclass(frozen=True)
class Status:
    config: Path
    sources: list[Source]
    index: Health  # Of the build that follows the sources' refreshes.
    due: float  # When `tse up` refreshes next, in Unix time.

    @property
    def is_building(self) -> bool:
        return self.index.state == "refreshing"

    def state_of(self, source: Source) -> Health:
        """A fresh source takes the state of the index while that is held or has failed."""
        if source.health.state == "fresh" and self.index.state in ("held", "failed"):
            return replace(source.health, state=self.index.state, detail=self.index.detail)
        return source.health

    def as_json(self) -> dict[str, Any]:
        sources = []
        for source in self.sources:
            health = self.state_of(source)
            values = {key: getattr(health, key) for key in ("state", "refreshed", "detail", "pages")}
            sources.append({"name": source.name} | values)
        return {"sources": sources, "index": {"state": self.index.state, "detail": self.index.detail}}


def read_status(index: Location, is_starting: bool = False) -> Status | None:
    """None if `tse build` does not keep the index. `is_starting`: a build may not have its lock yet."""
    file = RecordFile(index)
    is_building = is_starting or file.is_building()
    record = file.read()
    if not record:
        return None
    sources = []
    for source in record.sources:
        pages = file.resolve(source.pages)
        sources.append(Source(source.name, pages, _source_health(source, pages, is_building)))
    health = Health("refreshing") if is_building else _index_health(index, record)
    return Status(file.resolve(record.config), sources, health, record.refreshed_at + record.every)


def _source_health(source: SourceRecord, pages: Path, is_building: bool) -> Health:
    health = health_of(pages)
    if source.failure and health.state != "refreshing" and source.failed_at > (health.refreshed or 0):
        return replace(health, state="failed", detail=source.failure)
    return Health("refreshing") if is_building and not pages.exists() else health


def _index_health(index: Location, record: BuildRecord) -> Health:
    if record.failure:
        return Health("failed", record.failure)
    if isinstance(index, Path):
        refusal = refused_build(index)
        return Health("held", refusal.message, holds=list(refusal.holds)) if refusal else Health("fresh")
    return Health("held", record.held) if record.held else Health("fresh")


def removal_digest(holds: Sequence[Hold]) -> str:
    """A digest of the pages that confirming would discard, or "" if there are none.

    A confirmation carries it, so that it accepts only what the owner was shown.
    """
    urls = sorted(url for hold in holds if hold.cause is not Cause.UNREADABLE for url in hold.urls)
    return hashlib.sha256("\n".join(urls).encode()).hexdigest()[:16] if urls else ""


def unreadable_files(index: Location, source: Source) -> list[tuple[str, str]]:
    """What the crawler could not fetch and what the indexer could not read: each URL with its reason."""
    skipped = _unread_by_indexer(index, source.pages) if isinstance(index, Path) else ()
    removals = {url for hold in source.health.holds if removal_digest([hold]) for url in hold.urls}
    return [
        *(each for each in source.health.failures if each[0] not in removals),
        *islice(skipped, FAILURES_LISTED),
    ]


def _unread_by_indexer(index: Path, pages: Path) -> Iterator[tuple[str, str]]:
    with suppress(TseError):  # A damaged index is reported as such.
        live, directories = Generation.live(index), built_from(index)
        for page, skip in live.read_skipped().items() if live else ():
            directory, number = divmod(page, DIRECTORY_STRIDE)
            if directories[directory : directory + 1] == [pages] and skip.reason in (UNREADABLE, NAME_ONLY):
                try:
                    yield read_page(pages, number).url, str(skip)
                except DamagedPageError:
                    yield str(pages / str(number)), str(skip)
