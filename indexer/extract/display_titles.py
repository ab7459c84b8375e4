"""Chooses the title to show for a page."""

import re
from collections.abc import Sequence

from indexer.extract.document import Section
from indexer.extract.template import Template
from tse_common.index.titles import TITLE_SEPARATOR

# What programs write when the author gave no title.
_PLACEHOLDER = re.compile(
    r"|untitled\b.*|no title|document|new page \d*|slide ?1|(powerpoint )?presentation ?\d*"
    r"|microsoft \w+ - .*|\w+://\S+|\S*\.(html?|php|aspx?|md)"
    r"|.*\.(docx?|xlsx?|pptx?|od[tsp]|dvi|indd|pdf|ps|tex)",
    re.IGNORECASE,
)
_ID = re.compile(r"[a-z0-9.-]+|\S*[_:/]\S*|[A-Z]{1,5}-?\d+|[0-9A-F-]{8,}", re.ASCII)


def is_placeholder(title: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(title))


def without_site_name(title: str, template: Template, site_name: str = "") -> str:
    """The title less the start and the end that the site repeats, or that is the name it declares."""
    title = " ".join(title.split())
    cuts = list(TITLE_SEPARATOR.finditer(title))
    start = 0
    end = len(title)
    for cut in reversed(cuts):
        if title[cut.start() :] in template.title_suffixes or title[cut.end() :] == site_name:
            end = cut.start()
    for cut in cuts:
        is_site_name = title[: cut.end()] in template.title_prefixes or title[: cut.start()] == site_name
        if is_site_name and cut.end() < end:
            start = cut.end()
    return title[start:end] or title


def best_title(title: str, top_heading: str, sections: Sequence[Section], template: Template) -> str:
    """The page's heading if its title is an id, a placeholder or the same as other pages'. Else the title."""
    if is_placeholder(title):
        return top_heading or title
    if title in template.titles:
        headings = [top_heading, *(section.heading for section in sections)]
        own = (each for each in headings if each and each != title and each not in template.runs)
        return next(own, title)
    # An id may also be the name of what the page describes, above a heading such as "Synopsis".
    opens_page = any(section.heading == top_heading for section in sections[:2])
    if _ID.fullmatch(title) and top_heading and opens_page and top_heading not in template.runs:
        return top_heading
    return title
