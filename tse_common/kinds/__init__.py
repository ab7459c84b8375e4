"""The kinds of document. A new kind is one module in this package and one line in KINDS."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from tse_common.document import ContentRules, Document
from tse_common.pages import Page


class Reader(Protocol):
    """What a kind's module offers."""

    def outlinks(self, page: Page) -> Sequence[str]:
        """The absolute URLs, without fragments, that a crawler may follow, in the page's order."""

    def read(self, page: Page, rules: ContentRules) -> Document | None:
        """What to index, or None if the page only leads to tracks. May raise DamagedPageError."""


@dataclass(frozen=True)
class Kind:
    name: str  # Of its module.
    media_types: tuple[str, ...]
    also: str = ""  # The value of the crawler's `also` argument that keeps it. Empty: always kept.

    @property
    def reader(self) -> Reader:
        return cast(Reader, import_module(f"{__name__}.{self.name}"))


KINDS = (Kind("html", ("text/html", "application/xhtml+xml")),)


def kind_of(url: str, content_type: str) -> Kind | None:
    """The kind of a reply, from its headers alone. With no type, as in a bare directory, it is HTML."""
    media_type = content_type.partition(";")[0].strip().lower() or "text/html"
    return next((kind for kind in KINDS if media_type in kind.media_types), None)
