"""Reads a Markdown file as a document."""

import re
from dataclasses import replace

from indexer.extract import plain_text
from indexer.extract.dates import day_in
from indexer.extract.document import ContentRules, Document
from indexer.extract.html.reader import read_converted
from tse_common.pages import Page

_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?---\r?\n(.{0,4000}?)\n---", re.DOTALL)
_FIELD = re.compile(r"^(date|lang|language):[ \t\"']*(.*)", re.MULTILINE)


def read(page: Page, rules: ContentRules) -> Document:
    from tse_common.kinds import markdown  # Its parser is slow to import.

    if len(page.body) > markdown.MAX_MARKDOWN_BYTES:
        return plain_text.read(page, rules)
    rendered, declared_title = markdown.render(page)
    document = read_converted(rendered, rules)
    front_matter = _FRONT_MATTER.match(page.body)
    fields = dict(_FIELD.findall(front_matter[1].decode(errors="replace"))) if front_matter else {}
    opening = document.sections[0].text if document.sections else ""
    return replace(
        document,
        title=declared_title or document.title or plain_text.guess_title(opening, page),
        language=fields.get("lang") or fields.get("language", ""),
        date=day_in(fields.get("date", "")),
    )
