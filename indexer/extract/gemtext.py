"""Reads a gemtext page as a document, or as evidence of its capsule's template."""

import re
from collections.abc import Iterator, Set

from indexer.extract import display_titles, plain_text
from indexer.extract.dates import labelled_day, opening_day, own_day
from indexer.extract.document import ContentRules, Document
from indexer.extract.languages import language_of
from indexer.extract.sections import heading, sections_of
from indexer.extract.template import Evidence
from tse_common.kinds.gemtext import Block, blocks_of
from tse_common.markup import marks
from tse_common.pages import Page

_LANGUAGE = re.compile(r';\s*lang\s*=\s*"?([\w-]+)', re.IGNORECASE)
_ITEMS = re.compile(r"(?:^\* .*\n)+", re.MULTILINE)
_QUOTED = re.compile(r"(?:^>.*\n)+", re.MULTILINE)
_MARGIN_LINES = 40  # A header or a footer lies within so many lines of the page's ends.
_BYLINE_LINES = 3


def read(page: Page, rules: ContentRules) -> Document:
    template = rules.template
    lines = list(_lines(page))
    title = _title(lines, page)
    content = _without_margins(lines, template.runs)
    sections = tuple(sections_of(_marked(content)))
    short_title = display_titles.without_site_name(title, template)
    return Document(
        title=title,
        sections=sections,
        links=tuple((line.url, line.text) for line in content if line.url),
        language=_declared_language(page),
        display_title=display_titles.best_title(short_title, _top_heading(content), sections, template),
        date=_byline_day(content) or own_day(labelled_day(_margin_text(lines)), template.days),
    )


def evidence(page: Page) -> Evidence:
    lines = list(_lines(page))
    texts = [line.text for line in lines]
    dated = labelled_day(_margin_text(lines))
    return Evidence(
        url=page.url,
        language=language_of(_declared_language(page), texts),
        title=_title(lines, page),
        runs=frozenset(texts[:_MARGIN_LINES] + texts[-_MARGIN_LINES:]),
        day=dated.day if dated else "",
    )


def entry_dates(page: Page) -> dict[str, str]:
    """The dates in a gemlog's index, whose links have labels such as "2024-06-02 Regatta"."""
    days = ((block.url, opening_day(block.text)) for block in blocks_of(page) if block.url)
    return {url: day for url, day in days if day}


def _lines(page: Page) -> Iterator[Block]:
    """The page's blocks, with a block for each line near the ends of a run of plain text."""
    for block in blocks_of(page):
        if block.level or block.url or block.alt is not None:
            yield block
            continue
        *first, rest = block.text.split("\n", _MARGIN_LINES)
        yield from (Block(line.rstrip()) for line in first + rest.rsplit("\n", _MARGIN_LINES) if line.strip())


def _without_margins(lines: list[Block], repeated: Set[str]) -> list[Block]:
    """Drops the repeated lines before the page's first own line and after its last.

    Links to the neighbouring posts and a heading may be among those lines, and do not end a margin.
    """
    own = [at for at, line in enumerate(lines) if line.text not in repeated]
    prose = [at for at in own if not (lines[at].url or lines[at].level)] or own
    if not prose:
        return lines
    return [
        line
        for at, line in enumerate(lines)
        if line.text not in repeated or prose[0] < at < prose[-1] or (line.level > 1 and at == prose[0] - 1)
    ]


def _marked(lines: list[Block]) -> str:
    """Headings, links and code start with a mark, so only plain lines are taken for items or quotes."""
    marked = []
    for line in lines:
        text = marks.literal(line.text)
        if line.level:
            text = heading(line.level, text) if text else ""
        elif line.url:
            text = marks.link(text, line.url)
        elif line.alt is not None:
            text = marks.code_block(text, line.alt.lower() if re.fullmatch(r"[\w+#-]+", line.alt) else "")
        marked.append(f"{text}\n")
    text = _ITEMS.sub(lambda run: marks.listing(f"\n{run[0]}".split("\n* ")[1:]) + "\n", "".join(marked))
    text = _QUOTED.sub(lambda run: marks.QUOTE + f"\n{run[0]}".replace("\n>", "\n") + marks.END, text)
    return text.replace("\n", marks.LINE_BREAK)


def _title(lines: list[Block], page: Page) -> str:
    opening = "\n".join(line.text.lstrip("*> ") for line in lines[:_MARGIN_LINES])
    return _top_heading(lines) or plain_text.guess_title(opening, page)


def _top_heading(lines: list[Block]) -> str:
    headings = [line for line in lines if line.level and line.text]
    return min(headings, key=lambda line: line.level).text if headings else ""


def _byline_day(lines: list[Block]) -> str:
    """The date that opens the page's heading or one of its first lines."""
    days = (opening_day(line.text) for line in lines[:_BYLINE_LINES] if not line.url)
    return next(filter(None, days), "")


def _margin_text(lines: list[Block]) -> str:
    return "\n".join(line.text[:200] for line in lines[:_BYLINE_LINES] + lines[-_MARGIN_LINES:])


def _declared_language(page: Page) -> str:
    language = _LANGUAGE.search(page.facts.content_type)
    return language[1] if language else ""
