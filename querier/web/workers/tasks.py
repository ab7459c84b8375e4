"""What the server asks of an engine. Each task runs in a worker, and gives plain data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pydantic_core import to_json

from querier.engine import Engine, Origin, SourceFile
from querier.query.options import Options
from querier.results.answer import Answer, PageText
from querier.web.usage.statistics import Outcome
from tse_common.readers import ANONYMOUS, Reader
from tse_common.urls import DEFAULT_PORTS

COMPLETIONS = 5


@dataclass(frozen=True)
class Overview:
    """All that one reader may know of an index as a whole."""

    size: int
    origins: dict[str, Origin]
    facets: dict[str, dict[str, int]]  # Those with more than one value.
    artists: dict[str, int]
    notices: list[str]  # For the owner.
    has_private_pages: bool
    needs_sign_in: bool  # Nothing is public, and the reader has not signed in.
    name: str = ""  # For the pages' titles. The service sets it.

    @classmethod
    def of(cls, engine: Engine, reader: Reader) -> "Overview":
        has_private_pages = engine.has_private_pages()
        return cls(
            size=len(engine),
            origins=engine.origins(),
            facets={name: counts for name, counts in engine.facets().items() if len(counts) > 1},
            artists=engine.artists(),
            notices=engine.notices() if reader.is_owner else [],
            has_private_pages=has_private_pages,
            needs_sign_in=has_private_pages and reader == ANONYMOUS and not len(engine),
        )


class Target(NamedTuple):
    """What a hit's link leads to."""

    url: str
    is_public: bool
    file: SourceFile | None  # If it has no address on the web.

    def link(self, asked: str) -> str:
        """The indexed URL, with the section that was asked for. Nothing else of a request's link is kept."""
        fragment = asked.partition("#")[2]
        return f"{self.url.partition('#')[0]}#{fragment}" if fragment else self.url


def search(engine: Engine, query: str, limit: int, offset: int, options: Options) -> Answer:
    return engine.search(query, limit, offset, options)


def search_as_json(
    engine: Engine, query: str, limit: int, offset: int, options: Options
) -> tuple[bytes, Outcome, float]:
    """The answer's JSON, outcome and milliseconds. These cross to the server far quicker than its objects."""
    answer = engine.search(query, limit, offset, options)
    return to_json(answer.as_json()), Outcome.of(answer), answer.took_ms


def complete(engine: Engine, query: str) -> list[str]:
    return engine.completions(query, COMPLETIONS)


def page_text(engine: Engine, url: str) -> PageText | None:
    return engine.page(url)


def target_of(engine: Engine, link: str) -> Target | None:
    """None also for a page file's URL with a scheme that might run code in a browser."""
    url = engine.url_of(link)
    file = engine.file_of(link)
    if url is None or not (file or url.partition("://")[0] in DEFAULT_PORTS):
        return None
    return Target(url, engine.is_public(link), file)


def checked_at(engine: Engine, urls: Iterable[str]) -> dict[str, float | None]:
    """None for a URL that is not in the index, or not public."""
    return {url: engine.checked_at(url) if engine.is_public(url) else None for url in urls}
