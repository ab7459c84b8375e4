"""What the server asks of an engine. Each task runs in a worker, and gives plain data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from querier.engine import Engine, Origin
from querier.query.options import Options
from querier.results.answer import Answer, PageText
from querier.web.links import as_crawled
from tse_common.readers import ANONYMOUS, Reader
from tse_common.urls import route_of, without_anchor

PAGE_SIZE = 10
COMPLETIONS = 5
EXAMPLES = 8


@dataclass(frozen=True)
class Overview:
    """All that one reader may know of an index as a whole."""

    size: int
    origins: dict[str, Origin]
    facets: dict[str, dict[str, int]]  # Those with more than one value.
    examples: list[str]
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
            examples=engine.best_titles(EXAMPLES),
            artists=engine.artists(),
            notices=engine.notices() if reader.is_owner else [],
            has_private_pages=has_private_pages,
            needs_sign_in=has_private_pages and reader == ANONYMOUS and not len(engine),
        )


@dataclass(frozen=True)
class ResultPage:
    """One page of results, with all that a person is shown beside them."""

    answer: Answer
    number: int
    completions: Sequence[str]
    unfiltered_total: int  # If the filters leave nothing, how many hits there are without them.

    @property
    def offset(self) -> int:
        return (self.number - 1) * PAGE_SIZE

    @property
    def last_number(self) -> int:
        return _last_page(self.answer)


def search(engine: Engine, query: str, limit: int, offset: int, options: Options) -> Answer:
    return engine.search(query, limit, offset, options)


def result_page(engine: Engine, query: str, number: int, options: Options) -> ResultPage:
    """That page of the results, or the last one if they end sooner."""
    answer = engine.search(query, PAGE_SIZE, (number - 1) * PAGE_SIZE, options)
    if number > _last_page(answer):
        return result_page(engine, query, _last_page(answer), options)
    unfiltered_total = 0
    if options.filters and not answer.total:
        unfiltered_total = engine.search(query, 1, 0, replace(options, filters=(), facets=False)).total
    completions = complete(engine, query) if options.typing or not answer.total else []
    return ResultPage(answer, number, completions, unfiltered_total)


def complete(engine: Engine, query: str) -> list[str]:
    return engine.completions(query, COMPLETIONS)


def page_text(engine: Engine, url: str) -> PageText | None:
    return engine.page(url) or engine.page(as_crawled(url))


def facets_of(engine: Engine, url: str) -> dict[str, str]:
    return engine.facets_of(url)


def page_of(engine: Engine, link: str) -> str | None:
    """The indexed URL that a hit's link opens, if there is one."""
    url = without_anchor(link)
    # After a route in the fragment, a section is named by "?id=".
    candidates = [url, url.rpartition("?id=")[0]] if route_of(url) else [url]
    return next((each for each in candidates if engine.checked_at(each) is not None), None)


def checked_at(engine: Engine, urls: Iterable[str]) -> dict[str, float | None]:
    """None for a URL that is not in the index, or not public."""
    return {url: engine.checked_at(url) if engine.is_public(url) else None for url in urls}


def _last_page(answer: Answer) -> int:
    return max(1, -(-answer.total // PAGE_SIZE))
