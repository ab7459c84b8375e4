"""Loads the messages with the owner's changes, picks a visitor's language, and formats in it."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from babel.numbers import format_decimal
from markupsafe import Markup, escape

from tse_common.errors import TseError

Message = str | dict[str, str]  # A text, or one for each plural category of CLDR.

DEFAULT_LANGUAGE = "en"
ALIASES = {"zh-tw": "zh-hant", "zh-hk": "zh-hant", "zh-mo": "zh-hant"}
PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
FIELD_PREFIX = "field_"  # Begins the key of a facet's label. An owner may add more.
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# By language or by script. Asking Babel would load every locale for each bundle.
_RIGHT_TO_LEFT = re.compile(
    r"^(ar|ckb|dv|fa|he|ks|ps|sd|ug|ur|yi)\b(?!-latn|-deva)|-(adlm|arab|hebr|nkoo|syrc)\b"
)
_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8})*")


@dataclass(frozen=True)
class Messages:
    """The messages of one language. `scripts/messages.js` in the box formats them alike in a browser."""

    language: str  # The visitor's whole tag, such as "en-gb", which decides how dates are written.
    texts: Mapping[str, Message]

    @property
    def direction(self) -> str:
        return "rtl" if _RIGHT_TO_LEFT.search(self.language) else "ltr"

    def text(self, key: str, **values: object) -> Markup:
        """A message with its placeholders filled. `n` is a count, and picks the plural form."""
        message = self.texts[key]
        count = values.get("n")
        if isinstance(message, dict):
            message = message.get(self._locale.plural_form(count), message["other"])  # type: ignore[arg-type]
        if isinstance(count, int):
            values["n"] = self.number(count)
        return Markup(_PLACEHOLDER.sub(lambda found: escape(values[found[1]]), escape(message)))

    def field(self, name: str) -> str:
        """The label of a facet."""
        return self.text(FIELD_PREFIX + name) if FIELD_PREFIX + name in self.texts else name.capitalize()

    def number(self, number: int) -> str:
        return format_decimal(number, locale=self._locale)

    def date(self, day: str) -> str:
        return format_date(date.fromisoformat(day), "medium", self._locale)

    def language_name(self, tag: str) -> str:
        """Gives the tag back if it names no known language: a page may declare anything."""
        locale = _known_locale(tag)
        return (locale and locale.get_display_name(self._locale)) or tag

    @cached_property
    def _locale(self) -> Locale:
        return next(filter(None, map(_known_locale, [*_fallbacks(self.language), DEFAULT_LANGUAGE])))


class Catalogue:
    def __init__(self, changes: Path | None = None) -> None:
        """`changes` is the owner's TOML file, with a table for each language that it changes or adds."""
        files = sorted(Path(__file__).parent.glob("*.toml"))
        tables = {file.stem: tomllib.loads(file.read_text("utf-8")) for file in files}
        if changes:
            for tag, table in _read_changes(changes, tables[DEFAULT_LANGUAGE]).items():
                tables[tag] = tables.get(tag, {}) | table
        # A missing message falls back to a broader tag, such as "pt" for "pt-br", and then to English.
        self.languages: dict[str, dict[str, Message]] = {}
        for tag in tables:
            chain = [tables.get(each, {}) for each in reversed([*_fallbacks(tag), DEFAULT_LANGUAGE])]
            self.languages[tag] = {key: message for table in chain for key, message in table.items()}
        for alias, tag in ALIASES.items():
            self.languages[alias] = self.languages[tag] | tables.get(alias, {})

    def messages(self, wanted: Iterable[str]) -> Messages:
        """The messages in the first of these lower-case tags that the catalogue has, or else in English."""
        for tag in wanted:
            tags = _fallbacks(tag)
            if known := next((each for each in tags if each in self.languages), None):
                return Messages(tags[0], self.languages[known])
        return Messages(DEFAULT_LANGUAGE, self.languages[DEFAULT_LANGUAGE])


def _fallbacks(tag: str) -> list[str]:
    """The tag's first three parts, then ever fewer: "zh-hant-tw", "zh-hant", "zh"."""
    subtags = tag.split("-")[:3]
    return ["-".join(subtags[:count]) for count in range(len(subtags), 0, -1)]


@lru_cache(maxsize=256)
def _known_locale(tag: str) -> Locale | None:
    try:
        return Locale.parse(tag, sep="-") if _TAG.fullmatch(tag.lower()) else None
    except (ValueError, UnknownLocaleError):
        return None


def _read_changes(path: Path, english: Mapping[str, Message]) -> dict[str, dict[str, Message]]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TseError(f"The messages in {path} cannot be read: {error}") from error
    changes: dict[str, dict[str, Message]] = {}
    for name, table in tables.items():
        tag = name.lower().replace("_", "-")
        if not isinstance(table, dict) or not _TAG.fullmatch(tag):
            raise TseError(f"{path}: {name} is not a language's table. Put messages under one such as [de].")
        for key, message in table.items():
            if problem := _problem_with(key, message, english):
                raise TseError(f"{path}: {key} under [{name}] {problem}")
        changes.setdefault(tag, {}).update(table)
    return changes


def _problem_with(key: str, message: object, english: Mapping[str, Message]) -> str:
    """What is wrong with one of the owner's messages, if anything."""
    if key not in english and not key.startswith(FIELD_PREFIX):
        similar = get_close_matches(key, english, 1)
        return "is not a message." + (f" Did you mean {similar[0]}?" if similar else "")
    allowed = set(_PLACEHOLDER.findall(str(english.get(key, ""))))
    forms = message if isinstance(message, dict) else {"other": message}
    if isinstance(message, dict) and "n" not in allowed:
        return "counts nothing, so it has no plural forms."
    if "other" not in forms or not forms.keys() <= set(PLURAL_CATEGORIES):
        return f"needs the form `other`, and may have {', '.join(PLURAL_CATEGORIES[:-1])}."
    if not all(isinstance(text, str) for text in forms.values()):
        return "must be text in quotes."
    if unknown := set(_PLACEHOLDER.findall(str(message))) - allowed:
        return f"has no {{{min(unknown)}}}. It has: {', '.join(sorted(allowed)) or 'no placeholder'}."
    return ""
