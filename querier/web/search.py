"""The state of the search page, which is kept in its query string, and the tasks that fill the page.

`scripts/address.js` in the box implements `Search` for a browser.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from querier.engine import Engine
from querier.query.options import Options, Sort
from querier.results.answer import Answer

PAGE_SIZE = 10
LAST_PAGE = 100_000
COMPLETIONS = 5
EXAMPLES = 8
MAX_FILTERS = 16  # Each gets a link that repeats all the others.


@dataclass(frozen=True)
class Search:
    query: str = ""
    filters: Sequence[str] = ()  # Each is NAME=VALUE.
    sort: Sort = "relevance"
    correct: bool = True
    typing: bool = False
    page: int = 1

    @classmethod
    def of(cls, given: QueryParams) -> "Search":
        """Parses a query string. People edit and share these, so an invalid value takes its default."""
        page = re.match(r"\s*0*([1-9][0-9]{0,8})", given.get("page", ""))
        filters = dict.fromkeys(each for each in given.getlist("filter") if "=" in each)
        return cls(
            query=given.get("q", ""),
            filters=tuple(filters)[:MAX_FILTERS],
            sort="date" if given.get("sort", "").startswith("date") else "relevance",
            correct=not given.get("correct", "").startswith("false"),
            typing=given.get("typing", "").startswith("true"),
            page=min(int(page[1]), LAST_PAGE) if page else 1,
        )

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to list. An artist or an album alone lists its tracks."""
        return not self.query.strip() and not {"artist", "album"} & set(self.filter_names())

    @property
    def parameters(self) -> list[tuple[str, str]]:
        """The query string's names and values, without those that have their default."""
        values = [
            ("q", self.query),
            *(("filter", each) for each in self.filters),
            ("sort", "date" if self.sort == "date" else ""),
            ("correct", "" if self.correct else "false"),
            ("typing", "true" if self.typing else ""),
            ("page", str(self.page) if self.page > 1 else ""),
        ]
        return [(name, value) for name, value in values if value]

    def options(self, languages: Sequence[str]) -> Options:
        return Options(
            match="best",
            typing=self.typing,
            correct=self.correct,
            filters=self.filters,
            facets=True,
            sort=self.sort,
            languages=languages,
        )

    def link(self, **changes: Any) -> str:
        """The relative address of the first page of this search, with some fields changed."""
        return f"?{urlencode(replace(self, **{'page': 1, **changes}).parameters)}"

    @staticmethod
    def link_to_tracks(**credits: str) -> str:
        """The address of the tracks of an `artist`, of an `album`, or of both."""
        return Search(filters=[f"{name}={value}" for name, value in credits.items() if value]).link()

    def link_toggling(self, name: str, value: str) -> str:
        """The address without that filter if it is set, or else with it in place of others of its name."""
        chosen = f"{name}={value}"
        if chosen in self.filters:
            return self.link(filters=[each for each in self.filters if each != chosen])
        return self.link(
            filters=[*(each for each in self.filters if not each.startswith(f"{name}=")), chosen]
        )

    def filter_names(self) -> list[str]:
        return list(dict.fromkeys(each.partition("=")[0] for each in self.filters))

    def filter_values(self, name: str) -> list[str]:
        return [each.partition("=")[2] for each in self.filters if each.startswith(f"{name}=")]


@dataclass(frozen=True)
class ResultPage:
    """One page of results, with all that a person is shown beside them."""

    answer: Answer
    page: int
    last_page: int
    offset: int
    completions: list[str]
    unfiltered_total: int  # If the filters leave nothing, how many hits there are without them.

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"answer": self.answer.as_json()}


def find(engine: Engine, query: str, page: int, options: Options) -> ResultPage:
    """That page of the results, or the last one if they end sooner."""
    offset = (page - 1) * PAGE_SIZE
    answer = engine.search(query, PAGE_SIZE, offset, options)
    last_page = max(1, -(-answer.total // PAGE_SIZE))
    if page > last_page:
        return find(engine, query, last_page, options)
    unfiltered_total = 0
    if options.filters and not answer.total:
        unfiltered_total = engine.search(query, 1, 0, replace(options, filters=(), facets=False)).total
    completions = engine.completions(query, COMPLETIONS) if options.typing or not answer.total else []
    return ResultPage(answer, page, last_page, offset, completions, unfiltered_total)


def starting_points(engine: Engine, languages: Sequence[str], url: str) -> dict[str, Any]:
    """Titles to start from in the visitor's language, and the language and version of their page."""
    return {
        "examples": engine.best_titles(EXAMPLES, tuple(languages)),
        "page": engine.facets_of(url) if url else {},
    }
