"""A page as its reader sees it, whatever its kind."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from indexer.extract.template import Template
from tse_common.index.sections import Section as Section

# An absolute URL without its fragment, and the link's text. A site has millions, and a plain pair is cheap.
Link = tuple[str, str]


class Document(NamedTuple):
    title: str = ""
    sections: tuple[Section, ...] = ()
    links: tuple[Link, ...] = ()  # From the main content.
    language: str = ""  # A tag such as "en" or "pt-BR". Empty if it is not known.
    canonical: str = ""
    noindex: bool = False
    forwards: bool = False  # It only sends its reader to another page.
    names: tuple[str, ...] = ()  # Terms that the page defines, and its author's names for places in it.
    display_title: str = ""  # The title to show, if that is not `title`.
    kind: str = ""  # The name of its Kind, such as "html" or "docx".
    date: str = ""  # The day that it gives for itself, as in "2024-06-02".
    alternates: tuple[str, ...] = ()  # The URLs of its translations.
    fields: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 ("tag", "author" and the owner's; never changed)
    keywords: tuple[str, ...] = ()  # Words that its author wants it found by, which it need not show.
    withheld: str = ""  # Why its author keeps it from readers, as in "marked as a draft".
    unread: str = ""  # Why only its name can be indexed, as in "the PDF is locked with a password".


@dataclass(frozen=True, slots=True)
class ContentRules:
    """Which parts of a site's pages are content."""

    keep: str = ""  # CSS selectors.
    ignore: str = ""
    template: Template = field(default_factory=Template)
    fields: Mapping[str, str] = field(default_factory=dict)  # Name -> "selector" or "selector@attribute".
