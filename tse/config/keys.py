"""The keys that each table of tse.toml may have. Most are the options of the command that they go to."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from tse.config.toml_file import Key, TomlFile
from tse.options import options_of
from tse_common.errors import TseError
from tse_common.terminal import likely_name

MEANING_KEYS = ("meaning", "model", "passages", "query_prefix", "passage_prefix")
_TABLES = ("pins", "boosts", "readers", "fields", "serve", "site")
TOP_KEYS = ("index", "every", "hold", "bundle", "messages", *MEANING_KEYS, "synonyms", *_TABLES)
SELECTION_KEYS = ("keep", "ignore", "wrapper")
_CRAWL_KEYS = [key for key in options_of("crawl") if key not in ("seed", "forget")]
SITE_KEYS = ("name", "url", "folder", "archives", *_CRAWL_KEYS, *SELECTION_KEYS)
SERVE_KEYS = tuple(options_of("serve"))
_HOMES = {
    "at the top of the file, above the first line in brackets": TOP_KEYS,
    "under a line [[site]]": SITE_KEYS,
    "under the line [serve]": SERVE_KEYS,
}

_SECRET_NAME = re.compile(r"(?i)^(user(name)?|cookies?|auth(orization)?)$|passw|_pass$|token|secret|api_?key")
_URL_WITH_PASSWORD = re.compile(r"://[^/?#\s:]*:[^/?#\s@]*@")
NO_CREDENTIALS = (
    "Credentials stay out of this file, which is shared and committed. A site's go in TSE_LOGIN, or in a "
    "file that login names. The server's token goes in TSE_TOKEN."
)


class Setting(NamedTuple):
    key: str
    value: Any
    place: tuple[Key, ...]  # For TomlFile.at.


def settings_of(file: TomlFile, table: tuple[Key, ...], known: Collection[str]) -> Iterator[Setting]:
    """The keys and values of a table. An unknown key is refused, and so are credentials."""
    values: Any = file.data
    for part in table:
        values = values.get(part, {}) if isinstance(part, str) else values[part]
    with file.at(*table):
        if not isinstance(values, dict):
            heading = "[[site]]" if table[0] == "site" else f"[{table[0]}]"
            raise TseError(f"{table[0]} must be a table: a line {heading}, with its keys under it.")
    seen = set()
    for written, value in values.items():
        key = written.replace("-", "_")
        with file.at(*table, written):
            if _SECRET_NAME.search(key) or (table and _holds_credentials(value)):
                raise TseError(NO_CREDENTIALS)
            if key not in known:
                raise TseError(f"There is no key {written} here. {home_of(key) or likely_name(key, known)}")
            if key in seen:
                raise TseError(f"{key} is given twice.")
        seen.add(key)
        yield Setting(key, value, (*table, written))


def home_of(key: str) -> str:
    """A sentence on which table a key belongs in, or "" if it is no key at all."""
    return next((f"{key} belongs {home}." for home, keys in _HOMES.items() if key in keys), "")


def _holds_credentials(value: object) -> bool:
    if isinstance(value, dict) and any(map(_SECRET_NAME.search, value)):
        return True
    return bool(_URL_WITH_PASSWORD.search(str(value)))
