"""Reads the index's recipe from tse.toml: synonyms, pins, boosts, readers and fields.

`Recipe` and `Curation` check their entries. Each is given to them alone, so that an error has its line.
"""

from typing import Any

from indexer.extract.fields import check_selector
from tse.config.keys import misplaced_key_hint
from tse.config.toml_file import TomlFile
from tse_common.errors import TseError
from tse_common.index.recipe import Curation, Recipe
from tse_common.readers import Readers, parse_readers
from tse_common.urls import as_crawled

_SYNONYMS = 'synonyms is a list of groups, as in: synonyms = [["pto", "vacation"], ["sso", "single sign-on"]]'


def read_recipe(file: TomlFile) -> Recipe:
    groups = file.get("synonyms", default=[])
    if not isinstance(groups, list):
        raise TseError(_SYNONYMS)
    synonyms = [_synonyms(file.get("synonyms", number)) for number in range(len(groups))]
    pins = {query: _pin(query, urls) for query, urls in file.items("pins")}
    boosts = {pattern: _boost(pattern, factor) for pattern, factor in file.items("boosts")}
    return Recipe(
        curation=Curation(synonyms, pins, boosts),
        readers={pattern: _readers(pattern, names) for pattern, names in file.items("readers")},
        fields={name: _field(name, selector) for name, selector in file.items("fields")},
    )


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def readers_in(key: str, value: Any) -> Readers:
    if not all(isinstance(name, str) for name in as_list(value)):
        raise TseError(f'{key} must be a list of groups, as in ["hr", "user:ada"], or ["everyone"].')
    return parse_readers(value)


def _synonyms(group: object) -> list[str]:
    if not isinstance(group, list) or not all(isinstance(phrase, str) for phrase in group):
        raise TseError(_SYNONYMS)
    return Curation(synonyms=[group]).synonyms[0]


def _pin(query: str, value: object) -> list[str]:
    urls = [as_crawled(url) if isinstance(url, str) else "" for url in as_list(value)]
    if not all(urls):
        advice = misplaced_key_hint(query) or 'Write it as: "release notes" = "https://example.org/news"'
        raise TseError(f"The pin for {query!r} must be a whole URL, or a list of them. {advice}")
    return Curation(pins={query: urls}).pins[query]


def _boost(pattern: str, factor: Any) -> float:
    if type(factor) not in (int, float):
        advice = misplaced_key_hint(pattern) or "Write it as: '/guide/' = 2"
        raise TseError(f"The boost for {pattern!r} must be a number. {advice}")
    return Curation(boosts={pattern: factor}).boosts[pattern]


def _readers(pattern: str, names: object) -> list[str]:
    # `synonyms = [...]` under [readers] would otherwise pass for a pattern and its groups.
    if hint := misplaced_key_hint(pattern):
        raise TseError(f"{hint} If you mean the URLs with that word, write '({pattern})'.")
    return Recipe(readers={pattern: list(readers_in(repr(pattern), names))}).readers[pattern]


def _field(name: str, selector: object) -> str:
    if not isinstance(selector, str):
        advice = misplaced_key_hint(name) or 'Write it as: course = ".recipe .course"'
        raise TseError(f"The field {name} must be a CSS selector in quotes. {advice}")
    check_selector(selector)
    return Recipe(fields={name: selector}).fields[name]
