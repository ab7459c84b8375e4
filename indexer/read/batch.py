"""Reads a batch of page files into the cache."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from indexer.audio.tracks import find_tracks
from indexer.audio.wrappers import Wrapper
from indexer.corpus.summary import WEB_PAGE_KINDS, summarize
from indexer.extract.document import ContentRules, Document
from indexer.extract.readers import is_packed, listed_dates, start_reading
from indexer.read.cached import BatchWriter, Outcome
from indexer.read.limits import PageLimits, as_damage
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

NOINDEX = "marked noindex"
NO_TEXT = "no text"


def read_batch(
    batch: Path,
    sources: Sequence[PageFile],
    rules: Mapping[Site, ContentRules],
    wrappers: Sequence[Sequence[Wrapper]],
    scratch: Path,
) -> None:
    """`wrappers` has a list for each page directory.

    The pages take each step of reading in turn. That keeps its code in the processor's cache, and is a
    tenth quicker than to finish one page before the next.
    """
    limits = PageLimits(scratch)
    writer = BatchWriter(batch)

    def steps(source: PageFile) -> Iterator[bool]:
        """Pauses after each step. The first pause tells whether the page is a compressed file."""
        address = ""
        try:
            if source.size > MAX_FILE_BYTES:
                raise DamagedPageError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
            page = source.read()
            address = f" ({page.url})"
            if not page.body:
                writer.add(source, Outcome(skip=Skip("empty, or gone from the site")), None)
                return
            yield (packed := is_packed(page))
            with limits.reading(source.number, source.size, packed):
                finish = start_reading(page, rules[source.site])
            yield False
            with limits.reading(source.number, source.size, packed):
                outcome, document = _outcome_and_document(page, finish(), wrappers[source.site.directory])
            del finish
            yield False
            with as_damage():  # It needs no limits, as its work grows only with the text.
                outcome = outcome._replace(summary=summarize(page, document) if document else None)
            yield False
            writer.add(source, outcome, document)
        except DamagedPageError as error:
            warning = f"Skipped {source.path}{address}: {error}."
            failure = Outcome(skip=Skip(UNREADABLE, str(error)), warnings=[warning])
            # The cause may pass, as a want of memory does. With no stamp, the next build tries again.
            writer.add(source._replace(stamp=0), failure, None)

    run = []
    for source in sources:
        run.append(steps(source))
        # A compressed file may have much more text than a whole batch, so it waits for no other page.
        if next(run[-1], False) or source is sources[-1]:
            list(zip_longest(*run))
            run.clear()
    writer.finish(_label)


def _outcome_and_document(
    page: Page, document: Document | None, wrappers: Sequence[Wrapper]
) -> tuple[Outcome, Document | None]:
    """What a page holds, and its document if that is to be indexed."""
    if not page.facts.ignore_robots:
        if forbids("noindex", page.facts.robots.splitlines()) or (document and document.noindex):
            return Outcome(skip=Skip(NOINDEX)), None
        if document and document.withheld:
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
        document = document._replace(unread=document.unread or "it has no text")
    fields = {name: _values(values) for name, values in document.fields.items() if is_own_field(name)}
    named = [(name, values) for name, values in fields.items() if values][: MAX_OWN_FIELDS + 2]
    return document._replace(title=title, display_title=_label(document.display_title), fields=dict(named))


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
    if sum(len(section.text) for section in document.sections) > 2 * MAX_VOCABULARY:
        chunks = {chunk for section in document.sections for chunk in section.text.split()}
        if sum(len(chunk) // 2 if is_unspaced(chunk) else 1 for chunk in chunks) > MAX_VOCABULARY:
            raise DamagedPageError(f"it has more than {MAX_VOCABULARY:,} different words")


def _label(text: str) -> str:
    return " ".join(visible(text).split())[:MAX_LABEL_LENGTH]
