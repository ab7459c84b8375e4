"""Reads a batch of page files into the cache."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from indexer.audio.tracks import find_tracks
from indexer.audio.wrappers import Wrapper
from indexer.corpus.summary import WEB_PAGE_KINDS, summarize
from indexer.extract.document import ContentRules, Document
from indexer.extract.readers import is_packed, listed_dates, read_document
from indexer.read.cached import BatchWriter, Outcome
from indexer.read.limits import PageLimits
from indexer.read.page_files import PageFile, Site
from tse_common.directives import forbids
from tse_common.index.fields import MAX_OWN_FIELDS, MAX_VALUE_LENGTH, MAX_VALUES, is_own_field, name_key
from tse_common.index.format import NAME_ONLY, UNREADABLE, Skip
from tse_common.kinds import file_name
from tse_common.pages import MAX_BODY_BYTES, DamagedPageError, Page
from tse_common.text.words import is_unspaced, visible

MAX_FILE_BYTES = 2 * MAX_BODY_BYTES  # Another crawler may have stored more than ours would.
MAX_VOCABULARY = 1_000_000  # Of one page.
MAX_LABEL_LENGTH = 500  # Of a title, or the text of a link.
RUN_BYTES = 2**23  # Of files and their text: the most that wait between two steps.

NOINDEX = "marked noindex"
NO_TEXT = "no text"


class _Work(NamedTuple):
    """A page on its way through the steps."""

    source: PageFile
    page: Page = Page("", b"")
    document: Document | None = None  # If it has one to index.
    outcome: Outcome = Outcome()


def read_batch(
    batch: Path,
    sources: Sequence[PageFile],
    rules: Mapping[Site, ContentRules],
    wrappers: Sequence[Sequence[Wrapper]],
    scratch: Path,
) -> None:
    """`wrappers` has a list for each page directory."""
    limits = PageLimits(scratch)

    def extract(work: _Work) -> _Work:
        site = work.source.site
        with limits.reading(work.source.number, work.source.size, is_packed(work.page)):
            outcome, document = _read(work.page, rules[site], wrappers[site.directory])
        return work._replace(outcome=outcome, document=document)

    def add_summary(work: _Work) -> _Work:
        try:
            summary = summarize(work.page, work.document) if work.document else None
        except Exception as error:  # It needs no limits, as its work grows only with the text.
            raise DamagedPageError(repr(error)) from error
        return work._replace(outcome=work.outcome._replace(summary=summary))

    works: Iterable[_Work] = map(_Work, sources)
    for step in (_load, extract, add_summary):
        works = _in_runs(map(partial(_attempt, step), works))
    writer = BatchWriter(batch)
    for work in works:
        writer.add(work.source, work.outcome, work.document)
    writer.finish(_label)


def _in_runs(works: Iterable[_Work]) -> Iterator[_Work]:
    """Holds pages back until there is a run of them.

    A step that takes many pages in a row keeps its code in the processor's cache, and so is much quicker.
    """
    run = []
    size = 0
    for work in works:
        run.append(work)
        size += work.source.size + (_text_length(work.document) if work.document else 0)
        if size >= RUN_BYTES:
            yield from run
            run.clear()
            size = 0
    yield from run


def _attempt(step: Callable[[_Work], _Work], work: _Work) -> _Work:
    """Takes a page through a step, unless it has been skipped."""
    try:
        return work if work.outcome.skip and not work.document else step(work)
    except DamagedPageError as error:
        address = f" ({work.page.url})" if work.page.url else ""
        warning = f"Skipped {work.source.path}{address}: {error}."
        failure = Outcome(skip=Skip(UNREADABLE, str(error)), warnings=[warning])
        # The cause may pass, as a want of memory does. With no stamp, the next build tries again.
        return _Work(work.source._replace(stamp=0), outcome=failure)


def _load(work: _Work) -> _Work:
    if work.source.size > MAX_FILE_BYTES:
        raise DamagedPageError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
    return _Work(work.source, work.source.read())


def _read(page: Page, rules: ContentRules, wrappers: Sequence[Wrapper]) -> tuple[Outcome, Document | None]:
    """What a page holds, and its document if it has one to index."""
    if not page.body:
        return Outcome(skip=Skip("empty, or gone from the site")), None
    document = read_document(page, rules)
    is_noindex = forbids("noindex", page.facts.robots.splitlines()) or (document and document.noindex)
    if is_noindex and not page.facts.ignore_robots:
        return Outcome(skip=Skip(NOINDEX)), None
    if document and document.withheld and not page.facts.ignore_robots:
        return Outcome(skip=Skip(document.withheld)), None
    if document and document.forwards:
        return Outcome(skip=Skip("only forwards to another page")), None
    mentions, warnings = find_tracks(page, wrappers)
    outcome = Outcome(mentions=mentions, dates=list(listed_dates(page).items()), warnings=warnings)
    if document:
        _check_vocabulary(document)
        document = _tidied(document, page)
    if document and (document.title or _has_text(document)):
        return outcome._replace(skip=Skip(NAME_ONLY, document.unread) if document.unread else None), document
    return outcome._replace(skip=None if mentions else Skip(NO_TEXT)), None


def _tidied(document: Document, page: Page) -> Document:
    """With a title, and with labels and fields within their limits. A file with no text keeps its name."""
    headings = (section.heading for section in document.sections)
    title = _label(document.title) or _label(next(filter(None, headings), ""))
    if document.kind not in WEB_PAGE_KINDS and not _has_text(document):
        title = title or _label(page.facts.file_name or file_name(page.url))
        document = replace(document, unread=document.unread or "it has no text")
    fields = {name: _values(values) for name, values in document.fields.items() if is_own_field(name)}
    named = [(name, values) for name, values in fields.items() if values][: MAX_OWN_FIELDS + 2]
    return replace(document, title=title, display_title=_label(document.display_title), fields=dict(named))


def _values(values: Iterable[str]) -> tuple[str, ...]:
    """A field's values on one page, each in its first spelling."""
    distinct: dict[str, str] = {}
    for value in values:
        if len(distinct) < MAX_VALUES and (label := _label(value)[:MAX_VALUE_LENGTH].rstrip()):
            distinct.setdefault(name_key(label), label)
    return tuple(distinct.values())


def _has_text(document: Document) -> bool:
    return any(section.heading.strip() or section.text.strip() for section in document.sections)


def _check_vocabulary(document: Document) -> None:
    """Refuses a dump of data, since each different word costs a kilobyte of memory to index."""
    if _text_length(document) > MAX_VOCABULARY:
        chunks = {chunk for section in document.sections for chunk in section.text.split()}
        if sum(len(chunk) // 2 if is_unspaced(chunk) else 1 for chunk in chunks) > MAX_VOCABULARY:
            raise DamagedPageError(f"it has more than {MAX_VOCABULARY:,} different words")


def _text_length(document: Document) -> int:
    return sum(len(section.text) for section in document.sections)


def _label(text: str) -> str:
    return " ".join(visible(text).split())[:MAX_LABEL_LENGTH]
