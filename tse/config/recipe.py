"""What tse.toml says of the whole index: synonyms, pins, boosts, readers and fields.

Each entry is checked alone, so that an error has its line.
"""

from typing import Any, cast

from indexer.extract.fields import check_selector
from tse.config.keys import home_of
from tse.config.toml_file import TomlFile
from tse_common.errors import TseError
from tse_common.index.recipe import Curation, Recipe
from tse_common.readers import Readers, parse_readers
from tse_common.urls import as_crawled

_SYNONYMS = 'synonyms is a list of groups, as in: synonyms = [["pto", "vacation"], ["sso", "single sign-on"]]'


def read_recipe(file: TomlFile) -> Recipe:
    curation = Curation(_synonyms(file), _pins(file), _boosts(file))
    return Recipe(curation=curation, readers=_readers(file), fields=_fields(file))


def readers_in(key: str, value: object) -> Readers:
    if not all(isinstance(name, str) for name in (value if isinstance(value, list) else [value])):
        raise TseError(f'{key} must be a list of groups, as in ["hr", "user:ada"], or ["everyone"].')
    return parse_readers(cast(str | list[str], value))


def _synonyms(file: TomlFile) -> list[list[str]]:
    groups: list[list[str]] = file.data.get("synonyms", [])
    with file.at("synonyms"):
        if not isinstance(groups, list):
            raise TseError(_SYNONYMS)
    for number, group in enumerate(groups):
        with file.at("synonyms", number):
            if not isinstance(group, list) or not all(isinstance(phrase, str) for phrase in group):
                raise TseError(_SYNONYMS)
            Curation(synonyms=[group])
    return groups


def _pins(file: TomlFile) -> dict[str, list[str]]:
    pins = {}
    for query, value in _table(file, "pins").items():
        with file.at("pins", query):
            urls = value if isinstance(value, list) else [value]
            pins[query] = [_pinned_url(query, url) for url in urls]
            Curation(pins={query: pins[query]})
    return pins


def _pinned_url(query: str, value: object) -> str:
    url = as_crawled(value) if isinstance(value, str) else ""
    if not url:
        advice = home_of(query) or 'Write it as: "release notes" = "https://example.org/news"'
        raise TseError(f"The pin for {query!r} must be a whole URL, or a list of them. {advice}")
    return url


def _boosts(file: TomlFile) -> dict[str, float]:
    boosts = _table(file, "boosts")
    for pattern, factor in boosts.items():
        with file.at("boosts", pattern):
            if type(factor) not in (int, float):
                advice = home_of(pattern) or "Write it as: '/guide/' = 2"
                raise TseError(f"The boost for {pattern!r} must be a number. {advice}")
            Curation(boosts={pattern: factor})
    return boosts


def _readers(file: TomlFile) -> dict[str, list[str]]:
    readers = {}
    for pattern, value in _table(file, "readers").items():
        with file.at("readers", pattern):
            _refuse_stray_key(pattern)
            readers[pattern] = list(readers_in(repr(pattern), value))
            Recipe(readers={pattern: readers[pattern]})
    return readers


def _refuse_stray_key(pattern: str) -> None:
    """`synonyms = [...]` under [readers] would otherwise pass for a pattern and its groups."""
    if home := home_of(pattern):
        raise TseError(f"{home} If you mean the URLs with that word, write '({pattern})'.")


def _fields(file: TomlFile) -> dict[str, str]:
    fields = _table(file, "fields")
    for name, selector in fields.items():
        with file.at("fields", name):
            if not isinstance(selector, str):
                advice = home_of(name) or 'Write it as: course = ".recipe .course"'
                raise TseError(f"The field {name} must be a CSS selector in quotes. {advice}")
            check_selector(selector)
            Recipe(fields={name: selector})
    return fields


def _table(file: TomlFile, name: str) -> dict[str, Any]:
    table: dict[str, Any] = file.data.get(name, {})
    with file.at(name):
        if not isinstance(table, dict):
            hint = " A site's own readers go under its [[site]]." if name == "readers" else ""
            raise TseError(f"{name} must be a table: a line [{name}], with its entries under it.{hint}")
    return table
