"""Web archives, read as if their captures were the replies of a crawl.

The files are streamed twice, and only one body is in memory at a time. The first pass lists the captures
and chooses one for each URL. The second reads the bodies of those that were chosen.
"""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from tse_common.errors import TseError
from tse_common.kinds import kind_of
from tse_common.pages import DamagedPageError
from tse_common.terminal import counted, say
from tse_common.urls import identity, resolve, split, without_tracking
from tse_scrapy.importing.source import Source, stored_content
from tse_scrapy.importing.warc_http import Head, read_body, read_head
from tse_scrapy.importing.warc_records import Record, read_records
from tse_scrapy.items import Content, NoPage, Outcome, Redirect
from tse_scrapy.replies import outcome_of
from tse_scrapy.states import UNANSWERED, State

RecordNumber = tuple[Path, int]  # An archive, and the number of a record in it.
_NO_ORIGINAL = NoPage(State.FAILED, "its record revisits a capture that is in none of the archives")


@dataclass(slots=True)
class Capture:
    """One record of a URL, without its body."""

    url: str
    date: datetime
    ids: list[str]  # Its record's own, and those of the records that were written with it.
    outcome: Outcome | None = None  # None for a page.
    body_at: RecordNumber | None = None  # The record that has the page's body.
    head: Head | None = None  # Of a revisit that has its own.

    def is_answer(self) -> bool:
        """Whether it says something of the page. An error, or a redirect to itself, does not."""
        if isinstance(self.outcome, Redirect):
            return identity(self.outcome.target) != identity(self.url)
        return not (isinstance(self.outcome, NoPage) and self.outcome.state in UNANSWERED)


def read_archives(source: Source) -> Iterator[tuple[str, Outcome]]:
    """Each URL of the archives, with its newest page or the reason why it has none."""
    catalogue = _Catalogue(source)
    for path in source.archives:
        catalogue.scan(path)
    wanted: defaultdict[RecordNumber, list[Capture]] = defaultdict(list)
    for capture in catalogue.newest():
        if outcome := source.refusal(capture.url) or capture.outcome:
            yield capture.url, outcome
        elif capture.body_at:
            wanted[capture.body_at].append(capture)
    for path in source.archives:
        for number, record in enumerate(read_records(path)):
            if record and (captures := wanted.get((path, number))):
                head, body = _read_response(record)
                yield from (
                    (each.url, _outcome(source, each.url, each.head or head, body)) for each in captures
                )


class _Catalogue:
    """The captures of some archives."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._captures: list[Capture] = []
        self._originals: dict[str, Capture] = {}  # By each name that a revisit may give its original.
        self._revisits: list[tuple[Capture, list[str]]] = []
        self._not_get: set[str] = set()  # The record ids of requests such as POST, and of their responses.

    def scan(self, path: Path) -> None:
        records = damaged = 0
        for number, record in enumerate(read_records(path)):
            damaged += not (record and record.block)
            if record:
                records += 1
                self._add(record, (path, number))
        if not records:
            raise TseError(
                f"{path} is not a web archive: it has no WARC record. Give WARC or WACZ files, or a folder."
            )
        if damaged:
            say(f"Skipped {counted(damaged, 'damaged record')} in {path}.")

    def newest(self) -> Iterable[Capture]:
        """The capture that counts for each URL. As in a crawl, an error does not replace an earlier page."""
        for revisit, names in self._revisits:
            original = next(filter(None, map(self._originals.get, names)), None)
            revisit.outcome = original.outcome if original else _NO_ORIGINAL
            revisit.body_at = original.body_at if original else None
        replies = [capture for capture in self._captures if self._not_get.isdisjoint(capture.ids)]
        replies.sort(key=lambda capture: (capture.is_answer(), capture.date))
        return {identity(capture.url): capture for capture in replies}.values()

    def _add(self, record: Record, place: RecordNumber) -> None:
        headers = record.headers
        record_type = headers.get("WARC-Type")
        ids = list(filter(None, (headers.get("WARC-Record-ID"), headers.get("WARC-Concurrent-To"))))
        if record_type == "request" and record.block and record.block.read(4) not in (b"GET ", b""):
            self._not_get.update(ids)
        url = _page_url(headers.get("WARC-Target-URI", ""))
        if not url or record_type not in ("response", "resource", "revisit"):
            return
        capture = Capture(url, _date(headers.get("WARC-Date", "")), ids)
        self._captures.append(capture)
        try:
            if not record.block:
                raise DamagedPageError(f"its record in {place[0].name} is damaged")
            if record_type == "revisit":
                self._add_revisit(capture, record)
            else:
                self._add_response(capture, record, place)
        except DamagedPageError as error:
            capture.outcome = NoPage(State.FAILED, str(error))

    def _add_response(self, capture: Capture, record: Record, place: RecordNumber) -> None:
        outcome = _outcome(self._source, capture.url, *_read_response(record))
        if isinstance(outcome, Content):
            capture.body_at = place
        else:
            capture.outcome = outcome
        if capture.body_at or (isinstance(outcome, NoPage) and outcome.state is State.TYPE):
            names = [
                *capture.ids[:1],
                record.headers.get("WARC-Payload-Digest"),
                _dated(capture.url, capture.date),
            ]
            self._originals |= dict.fromkeys(filter(None, names), capture)

    def _add_revisit(self, capture: Capture, record: Record) -> None:
        """A revisit has no body: that of an earlier capture, perhaps of another URL, was the same."""
        head = read_head(record)
        if head and head.status not in (200, 304):
            outcome = outcome_of(capture.url, head.status, head.headers, b"")
            if not isinstance(outcome, Content):
                capture.outcome = outcome
                return
        capture.head = head if head and head.status == 200 and head.get("content-type") else None
        headers = record.headers
        url = _page_url(headers.get("WARC-Refers-To-Target-URI", "")) or capture.url
        dated = _dated(url, _date(headers.get("WARC-Refers-To-Date", "")))
        self._revisits.append(
            (capture, [headers.get("WARC-Refers-To"), headers.get("WARC-Payload-Digest"), dated])
        )


def _read_response(record: Record) -> tuple[Head, bytes]:
    head = read_head(record)
    if not head:
        raise DamagedPageError("its record is empty")
    return head, read_body(record, head) if 200 <= head.status < 300 else b""


def _outcome(source: Source, url: str, head: Head, body: bytes) -> Outcome:
    outcome = outcome_of(url, head.status, head.headers, body)
    if not isinstance(outcome, Content):
        return outcome
    kind = kind_of(url, outcome.facts.content_type, body, outcome.facts.file_name)
    if not kind or not source.arguments.keeps(kind):
        return NoPage(State.TYPE, outcome.facts.content_type)
    facts = replace(outcome.facts, ignore_robots=not source.arguments.robots)
    return stored_content(io.BytesIO(body), len(body), kind, facts)


def _page_url(target: str) -> str | None:
    """The URL of a record, unless it is one that a crawl would never store. wget puts it in <brackets>."""
    url = without_tracking(resolve(target.strip("<>"), "") or "")
    scheme, _, _, path = split(url)
    return url if scheme in ("http", "https") and path != "/robots.txt" else None


def _date(text: str) -> datetime:
    """A date that cannot be read is older than any other."""
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        date = datetime.min
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _dated(url: str, date: datetime) -> str:
    return f"{identity(url)} {date.isoformat(timespec='seconds')}"
