"""What the server asks of an engine. Each task runs in a worker, and gives plain data."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pydantic_core import to_json

from querier.engine import Engine, Origin
from querier.query.options import Options
from querier.web.usage.statistics import Outcome
from tse_common.readers import ANONYMOUS, Reader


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
    name: str  # For the pages' titles.

    @classmethod
    def of(cls, engine: Engine, reader: Reader) -> "Overview":
        has_private_pages, origins, facets = engine.has_private_pages(), engine.origins(), engine.facets()
        return cls(
            size=len(engine),
            origins=origins,
            facets={name: counts for name, counts in facets.items() if len(counts) > 1},
            artists=engine.artists(),
            notices=engine.notices() if reader.is_owner else [],
            has_private_pages=has_private_pages,
            needs_sign_in=has_private_pages and reader == ANONYMOUS and not len(engine),
            name=_name_for(origins, facets.get("source", ())),
        )


def _name_for(origins: Iterable[str], sources: Collection[str]) -> str:
    """The largest site's host, and how many more there are. Imported folders go by their names."""
    hosts = dict.fromkeys(url.partition("://")[2] for url in origins if not url.startswith("file:"))
    first, *others = hosts or sources or ["TSE"]
    return f"{first} +{len(others)}" if others else first


def search_as_json(
    engine: Engine, query: str, limit: int, offset: int, options: Options
) -> tuple[bytes, Outcome, float]:
    """The answer's JSON, outcome and milliseconds. These pickle far faster than its objects."""
    answer = engine.search(query, limit, offset, options)
    return to_json(answer.as_json()), Outcome.of(answer), answer.took_ms


def checked_at(engine: Engine, urls: Iterable[str]) -> dict[str, float | None]:
    """When a crawl last found each URL. None for one that is not in the index, or not public."""
    found = {url: engine.look_up(url) for url in urls}
    return {url: each.checked_at if each and each.is_public else None for url, each in found.items()}
