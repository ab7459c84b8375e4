"""Stores what a source has in a page directory, and says what happened."""

import time
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tse_common.errors import KeptOldError, TseError
from tse_common.kinds import file_name, kind_of
from tse_common.terminal import command_line, counted, say
from tse_scrapy.importing.source import Source
from tse_scrapy.importing.writer import open_writer
from tse_scrapy.items import Content, NoPage, Outcome
from tse_scrapy.report.commands import held_advice
from tse_scrapy.states import UNANSWERED, State

EXAMPLES = 5
EXTENSIONS_SHOWN = 10
_ADVICE = " Give the folder of the built HTML, or add --also for other kinds, such as --also text,pdf."

_Outcomes = Iterator[tuple[str, Outcome]]


def store_source(source: Source, pages: Path, prune: bool) -> None:
    """Makes the page directory hold the source's pages. Raises KeptOldError if the guard holds any."""
    started = time.monotonic()
    last = Source.remembered(pages) if (pages / "1").exists() else None
    is_repeat = bool(last and source.folder and source.folder == last.folder)
    outcomes = None if is_repeat or (last and prune) else _refuse_if_empty(source, pages, bool(last))
    left_out = []
    with open_writer(pages, source=source.as_json()) as writer:
        for url, outcome in outcomes or _read(source, writer.etags, writer.queue.pages.restricted_urls()):
            if isinstance(outcome, NoPage):
                left_out.append((url, outcome))
            writer.add(url, outcome)
        holds = writer.finish(replace(source.arguments, prune=prune), bool(last and source.replaces(last)))
        saved = counted(writer.queue.pages.count(), "page")
        changes = writer.queue.pages.describe_changes()
    say(f"Saved {saved} in {pages} in {time.monotonic() - started:.1f} s{changes}.")
    _report_left_out(source, left_out)
    if any(outcome.state is State.IGNORED for _, outcome in left_out):
        say(f"To let one in: {command_line('queue', pages, 'why', 'PATH')}")
    if holds:
        raise KeptOldError(" ".join(map(str.strip, held_advice(writer.plan, pages, holds))))


def _read(source: Source, etags: Mapping[str, str], restricted: Container[str] = ()) -> _Outcomes:
    # Each reader has imports that the other should not wait for.
    if source.folder:
        from tse_scrapy.importing.folder import read_folder

        return read_folder(source, etags, restricted)
    from tse_scrapy.importing.archives import read_archives

    return read_archives(source)


def _refuse_if_empty(source: Source, pages: Path, has_stored_pages: bool) -> _Outcomes:
    """Reads up to the first page before the directory is touched, so that a wrong path costs nothing."""
    outcomes = _read(source, {})
    taken = []
    for url, outcome in outcomes:
        taken.append((url, outcome))
        if isinstance(outcome, Content):
            return chain(taken, outcomes)
    _report_left_out(source, [(url, outcome) for url, outcome in taken if isinstance(outcome, NoPage)])
    if has_stored_pages:
        raise KeptOldError(f"{source.name} has no pages, so those in {pages} are kept.")
    raise TseError(f"{source.name} has no pages.{_ADVICE if source.folder else ''}")


def _report_left_out(source: Source, left_out: Sequence[tuple[str, NoPage]]) -> None:
    skipped: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for url, outcome in left_out:
        if outcome.state not in UNANSWERED:
            skipped[_reason(url, outcome)][_extension(url, bool(source.folder))] += 1
    if skipped:
        say("Skipped:")
    for reason, extensions in sorted(skipped.items(), key=lambda pair: -pair[1].total()):
        shown = [
            f"{count:,} {name}" if name else counted(count, "folder")
            for name, count in extensions.most_common(EXTENSIONS_SHOWN)
        ]
        say(f"{extensions.total():>8,} {reason}: {', '.join(shown)}{', …' * (len(extensions) > len(shown))}")
    failures = [(url, outcome) for url, outcome in left_out if outcome.state in UNANSWERED]
    if failures:
        say(f"Failed: {counted(len(failures), 'page')}")
    for url, outcome in failures[:EXAMPLES]:
        say(f"  {url}: {outcome.detail}")


def _extension(url: str, is_file: bool) -> str:
    """Empty for a folder."""
    if is_file and url.endswith("/"):
        return ""
    stem, _, extension = file_name(url).lower().rpartition(".")
    return f".{extension[:12]}" if stem else "with no extension"


def _reason(url: str, outcome: NoPage) -> str:
    if outcome.state is State.IGNORED:
        return outcome.detail
    kind = kind_of(url, outcome.detail) if outcome.state is State.TYPE and outcome.detail else None
    if not kind or not kind.also or kind.name == "feed":  # Most XML files are sitemaps, and no feeds.
        return outcome.state.label
    return f"of a type that --also {kind.also} would keep"
