"""The keys that each table of tse.toml may have. Most are the options of the command that they go to."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from tse.config.toml_file import Key, TomlFile
from tse.options import options_of
from tse_common.errors import TseError
from tse_common.terminal import likely_name

MEANING = ("meaning", "model", "passages", "query_prefix", "passage_prefix")
_TABLES = ("pins", "boosts", "readers", "fields", "serve", "site")
TOP = ("index", "every", "hold", "bundle", "messages", *MEANING, "synonyms", *_TABLES)
SELECTION = ("keep", "ignore", "wrapper")
_CRAWL_KEYS = [key for key in options_of("crawl") if key not in ("seed", "forget")]
SITE = ("name", "url", "folder", "archives", *_CRAWL_KEYS, *SELECTION)
SERVE = tuple(options_of("serve"))
_KEYS_BY_PLACE = {
    "at the top of the file, above the first line in brackets": TOP,
    "under a line [[site]]": SITE,
    "under the line [serve]": SERVE,
}

_SECRET_NAME = re.compile(r"(?i)^(user(name)?|cookies?|auth(orization)?)$|passw|_pass$|token|secret|api_?key")
_URL_WITH_PASSWORD = re.compile(r"://[^/?#\s:]*:[^/?#\s@]*@")
NO_CREDENTIALS = (
    "Credentials stay out of this file, which is shared and committed. A site's go in TSE_LOGIN, or in a "
    "file that login names. The server's token goes in TSE_TOKEN."
)


def settings_of(file: TomlFile, known: Collection[str], *table: Key) -> Iterator[tuple[str, Any]]:
    """The keys and values of a table. An unknown key is refused, and so are credentials."""
    seen = set()
    for written, value in file.items(*table):
        key = written.replace("-", "_")
        if _SECRET_NAME.search(key) or (table and _holds_credentials(value)):
            raise TseError(NO_CREDENTIALS)
        if key not in known:
            raise TseError(
                f"There is no key {written} here. {misplaced_key_hint(key) or likely_name(key, known)}"
            )
        if key in seen:
            raise TseError(f"{key} is given twice.")
        seen.add(key)
        yield key, value


def misplaced_key_hint(key: str) -> str:
    """A sentence on which table a key belongs in, or "" if it is no key at all."""
    return next((f"{key} belongs {place}." for place, keys in _KEYS_BY_PLACE.items() if key in keys), "")


def _holds_credentials(value: object) -> bool:
    if isinstance(value, dict) and any(map(_SECRET_NAME.search, value)):
        return True
    return bool(_URL_WITH_PASSWORD.search(str(value)))
