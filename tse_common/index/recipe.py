"""The owner's options for a build. They are plain data, which the index keeps as JSON for the next one."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from tse_common.errors import TseError
from tse_common.index.fields import RESERVED_NAMES, is_own_field
from tse_common.readers import Readers, parse_readers
from tse_common.text.words import text_key


@dataclass(frozen=True)
class Curation:
    """What the owner adds to the ranking under `--match best`."""

    synonyms: list[list[str]] = field(default_factory=list)  # Groups of words or phrases that mean the same.
    pins: dict[str, list[str]] = field(default_factory=dict)  # A query, and the URLs to show first for it.
    # A regular expression, and the factor for the score of each URL in which it is found.
    boosts: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Raises TseError for an entry that could never apply."""
        for group in self.synonyms:
            if len(group) < 2:
                raise TseError(
                    f"A group of synonyms needs two or more words or phrases, and {group} has not."
                )
        for phrase in [*self.pins, *(phrase for group in self.synonyms for phrase in group)]:
            if not text_key(phrase):
                raise TseError(f"{phrase!r} has no word that a query could match.")
        for pattern, factor in self.boosts.items():
            _check_pattern(pattern, "The boost")
            if not 0 < factor < math.inf:
                raise TseError(
                    f"The boost for {pattern!r} must be above 0. Use 0.5 to halve, or 2 to double."
                )


@dataclass(frozen=True)
class ContentOptions:
    """What to take from each page."""

    keep: str = ""  # CSS selectors.
    ignore: str = ""
    wrappers: dict[str, str] = field(default_factory=dict)  # The TOML text, by file name.

    @property
    def content(self) -> "ContentOptions":
        """These options alone, without those of a subclass."""
        return ContentOptions(self.keep, self.ignore, self.wrappers)


@dataclass(frozen=True)
class Selection(ContentOptions):
    """The options for one page directory."""

    name: str = ""  # Its pages' `source`.
    readers: Readers | None = None  # In place of those that the directory has.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Selection":
        readers = stored.get("readers")
        fields: dict[str, Any] = stored | {"readers": None if readers is None else tuple(readers)}
        return cls(**fields)


@dataclass(frozen=True)
class Recipe(ContentOptions):
    """The options for a whole index. Those for content apply to a lone page directory."""

    curation: Curation = field(default_factory=Curation)
    meaning: dict[str, Any] = field(default_factory=dict)  # The options of search by meaning. Empty: off.
    # A regular expression, and the readers of each URL in which it is found.
    readers: dict[str, list[str]] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # The selector of each of the owner's fields.

    def __post_init__(self) -> None:
        """Raises TseError for an entry that could never apply."""
        for pattern, names in self.readers.items():
            _check_pattern(pattern, "The readers' pattern")
            parse_readers(names)
        for name in self.fields:
            if name in RESERVED_NAMES:
                raise TseError(f"{name!r} is a filter already. Give the field another name.")
            if not is_own_field(name):
                raise TseError(
                    f"{name!r} cannot name a field. Use up to 40 lower-case letters, digits, - and _, "
                    "with a letter first."
                )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Recipe":
        fields: dict[str, Any] = stored | {"curation": Curation(**stored.get("curation", {}))}
        return cls(**fields)

    @property
    def selection(self) -> Selection:
        return Selection(**vars(self.content))


def _check_pattern(pattern: str, role: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise TseError(f"{role} {pattern!r} is not a regular expression: {error}.") from error
