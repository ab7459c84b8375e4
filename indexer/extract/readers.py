"""Chooses the reader for a page's kind, and adds what is found the same way for every kind."""

from collections.abc import Callable

from indexer.extract import gemtext, plain_text
from indexer.extract.dates import day_in, day_in_url
from indexer.extract.display_titles import is_placeholder
from indexer.extract.document import ContentRules, Document
from indexer.extract.html import reader as html
from indexer.extract.languages import language_of
from indexer.extract.template import Evidence
from tse_common.directives import forbids
from tse_common.kinds import KINDS, kind_of
from tse_common.pages import Page

_PACKED = [kind.name for kind in KINDS if kind.also in ("pdf", "office")]
_READERS: dict[str, Callable[[Page, ContentRules], Document]] = {
    "gemtext": gemtext.read,
    "text": plain_text.read,
    "csv": plain_text.read_csv,
}
_SAMPLERS: dict[str, Callable[[Page], Evidence | None]] = {"html": html.evidence, "gemtext": gemtext.evidence}


def start_reading(page: Page, rules: ContentRules) -> Callable[[], Document | None]:
    """Does the first half of the work on a page, and gives the rest. Each may raise DamagedPageError.

    The result is what to index, or None for audio and feeds, which give tracks.
    """
    kind = kind_name(page)
    if kind == "html":
        finish = html.start_reading(page, rules)
        return lambda: _completed(finish(), kind, page, rules)
    document = _read(kind, page, rules)
    return lambda: document and _completed(document, kind, page, rules)


def evidence_of(page: Page) -> Evidence | None:
    """What `learn_template` needs of one sampled page, or None if the page says nothing of the template."""
    kind = kind_name(page)
    return _SAMPLERS[kind](page) if kind in _SAMPLERS and page.body else None


def listed_dates(page: Page) -> dict[str, str]:
    """The day that a feed gives for each URL that it lists. Empty for a page that is no feed."""
    if kind_name(page) == "gemtext":
        return gemtext.entry_dates(page)
    if not is_feed(page):
        return {}
    from tse_common.kinds.feed import entry_dates  # Its parser is slow to import.

    return {url: day for url, written in entry_dates(page).items() if (day := day_in(written))}


def is_feed(page: Page) -> bool:
    """A feed is also known by its start, as many are served as HTML and a bare directory has no types."""
    start = page.body[:512]
    return b"<rss" in start or b"<feed" in start or kind_name(page) == "feed"


def is_packed(page: Page) -> bool:
    """Whether a page is a compressed file, whose size says little of what it takes to read."""
    return kind_name(page) in _PACKED


def kind_name(page: Page) -> str:
    """The name of a stored page's kind, or "" if it is of none."""
    kind = kind_of(page.url, page.facts.content_type, page.body, page.facts.file_name)
    return kind.name if kind else ""


def _read(kind: str, page: Page, rules: ContentRules) -> Document | None:
    # These two readers are slow to import, and most sites need neither.
    if kind == "markdown":
        from indexer.extract import markdown

        return markdown.read(page, rules)
    if kind in _PACKED:
        from indexer.extract.files import reader

        return reader.read(kind, page, rules)
    return _READERS[kind](page, rules) if kind in _READERS else None


def _completed(document: Document, kind: str, page: Page, rules: ContentRules) -> Document:
    facts = page.facts
    sections = document.sections
    if forbids("nosnippet", facts.robots.splitlines()):
        sections = tuple(section._replace(quotable=False) for section in sections)
    texts = (section.text for section in sections)
    return document._replace(
        sections=sections,
        kind=kind,
        language=language_of(document.language or facts.language, texts, rules.template.language),
        canonical=document.canonical or facts.canonical,
        forwards=document.forwards or html.is_instant(facts.refresh),
        date=document.date or day_in_url(page.url),
        display_title=_display_title(document, page) if kind in _SAMPLERS else "",
    )


def _display_title(document: Document, page: Page) -> str:
    title = " ".join(document.title.split())
    shown = document.display_title or title
    if is_placeholder(shown) and document.sections and document.sections[0].quotable:
        opening = document.sections[0]
        shown = opening.heading or plain_text.guess_title(opening.text, page) or shown
    return "" if shown == title else shown[: plain_text.MAX_TITLE_LENGTH * 2]
