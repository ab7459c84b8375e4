"""The Python API for searching. It has its own result classes, so that the querier's may change."""

import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from tse_common.errors import TseError, ignore_whoosh_warnings, require_posix

if TYPE_CHECKING:
    from querier.engine import Engine

_Result = TypeVar("_Result", "Answer", "Hit", "Section", "Page", "Heading")


@dataclass(frozen=True, kw_only=True)
class Section:
    """A further part of a hit's page that matches the query."""

    link: str
    heading: str
    trail: list[str]
    snippet: str
    snippet_marks: list[tuple[int, int]]


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A page that answers a query. Its texts are plain text, to be escaped before they go into HTML."""

    url: str
    link: str  # The URL of the section that matches.
    title: str  # The page's own, or its URL if it has none.
    display_title: str  # The title without the site's name. Empty if the page has none.
    heading: str  # Of the section that matches. Empty if it has none, or only repeats the title.
    trail: list[str]  # The headings from below the page's title down to that section.
    snippet: str
    snippet_marks: list[tuple[int, int]]  # The start and end of each match in the snippet.
    score: float
    language: str | None
    type: str | None  # Such as "html" or "pdf".
    date: str | None  # Such as "2024-06-02".
    lacks: list[str]  # The query's content words that the page does not have.
    pinned: bool
    fields: dict[str, list[str]]  # Such as {"tag": ["a", "b"]}.
    sections: list[Section]  # Up to three more that match well.


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One page of results."""

    query: str
    corrected: str | None  # The query as it was searched, if its spelling was changed.
    suggestion: str | None  # Another query to offer.
    total: int  # All the hits, not only those listed.
    hits: list[Hit]
    near: list[Hit]  # The closest pages, if the query as it stands finds little.
    facets: dict[str, dict[str, int]] | None  # On request: how many hits have each value of each filter.


@dataclass(frozen=True, kw_only=True)
class Heading:
    """An entry in a page's outline."""

    link: str
    heading: str
    level: int  # From 1, as in <h1>.


@dataclass(frozen=True, kw_only=True)
class Page:
    """The indexed content of a page, or of one section with its children."""

    url: str
    title: str
    text: str  # A line holds a paragraph or a line of code.
    markdown: str  # CommonMark, with tables.
    outline: list[Heading]


class Index:
    """An open index, which `open_index` gives. It follows rebuilds, and threads may share it."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        require_posix()
        from querier.opening import LiveIndex
        from tse_common.cluster.address import locate_index
        from tse_common.index.location import location_from

        self._location = location_from(Path.cwd(), os.fspath(location))
        self._live: LiveIndex | None = LiveIndex(locate_index(self._location))
        with warnings.catch_warnings():
            ignore_whoosh_warnings()
            self._live_engine()

    def search(
        self,
        query: str,
        limit: int = 10,
        offset: int = 0,
        *,
        match: Literal["best", "all", "any"] = "best",
        typing: bool = False,
        filters: Sequence[str] = (),
        facets: bool = False,
        sort: Literal["relevance", "date"] = "relevance",
    ) -> Answer:
        """Answers a query. The options are those of `tse query`, and each filter is "NAME=VALUE"."""
        from querier.query.options import Options

        if limit < 0 or offset < 0:
            raise TseError("The limit and the offset of a search must be 0 or more.")
        filters = [filters] if isinstance(filters, str) else filters
        options = Options(match=match, typing=typing, filters=filters, facets=facets, sort=sort)
        return _public(Answer, self._live_engine().search(query, limit, offset, options))

    def page(self, url: str) -> Page:
        """The text of a page, or of one section if the URL has a fragment, as a hit's `link` may."""
        page = self._live_engine().page(url)
        if page is None:
            raise TseError(f"The index has no page or section at {url}. Use the url or link of a hit.")
        return _public(Page, page)

    def documents(self) -> Iterator[Page]:
        """Every page and track of the index, with its whole text."""
        engine = self._live_engine()
        for document in engine.documents():
            yield _public(Page, engine.page(document["url"]))

    def facets(self) -> dict[str, dict[str, int]]:
        """How many pages have each value of each filter, as in {"lang": {"en": 12}, "site": ...}."""
        return self._live_engine().facets()

    def close(self) -> None:
        """Closes the index's files. The end of a `with` block does too."""
        if self._live is not None:
            self._live.close()
        self._live = None

    def __len__(self) -> int:
        return len(self._live_engine())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _live_engine(self) -> "Engine":
        if self._live is None:
            raise TseError(f"The index {self._location} has been closed. Open it again.")
        return self._live.engine()


def open_index(index: str | os.PathLike[str]) -> Index:
    """Opens an index for searching."""
    return Index(index)


_LISTS: dict[str, Any] = {"hits": Hit, "near": Hit, "sections": Section, "outline": Heading}


def _public(kind: type[_Result], inner: object) -> _Result:
    """Copies one of the querier's results into its public class."""
    values = {field.name: getattr(inner, field.name) for field in fields(kind)}
    for name in values.keys() & _LISTS.keys():
        values[name] = [_public(_LISTS[name], each) for each in values[name]]
    return kind(**values)
