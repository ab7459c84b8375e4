"""The options of a search, declared once for the command, the API, the page and Python."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from tse_common.errors import TseError

Match = Literal["all", "any", "best"]
Rank = Literal["relevance", "count"]
Sort = Literal["relevance", "date"]


class About(NamedTuple):
    """Marks a field of `Options` as one that a user may set."""

    help: str
    parameter: str = ""  # Its name in a URL and on the command line, if that is not the field's.
    is_remote: bool = True  # Whether the server offers it too.


@dataclass(frozen=True, kw_only=True)
class Options:
    """Everything about a search but its text and its page of results."""

    match: Annotated[
        Match, About("best: what a person means. all: every word. any: plain text, of which any word.")
    ] = "all"
    typing: Annotated[bool, About("The last word may be unfinished.")] = False
    correct: Annotated[bool, About("Under best, replace misspelt words.")] = True
    filters: Annotated[
        Sequence[str],
        About("NAME=VALUE, such as lang=de, tag=news or after=2024. May be repeated.", "filter"),
    ] = ()
    facets: Annotated[bool, About("Count the hits by language, site, version, type and each field.")] = False
    sort: Annotated[Sort, About("date puts the newest first.")] = "relevance"
    rank: Annotated[Rank, About("How to score hits.", is_remote=False)] = "relevance"
    explain: Annotated[
        bool, About("Show how each word is searched, and each signal's share of a score.", is_remote=False)
    ] = False
    languages: Sequence[str] = ()  # The reader's language tags, the most wanted first.
    query_language: str = field(default="", repr=False)  # That of a sentence. The engine sets it.

    def __post_init__(self) -> None:
        for option in OPTIONS:
            if option.choices and (value := getattr(self, option.name)) not in option.choices:
                raise TseError(f"{option.name} must be one of {', '.join(option.choices)}, not {value!r}.")


class Option(NamedTuple):
    """One option's declaration, from which a front end makes its own parameter."""

    name: str  # In `Options`, and in Python.
    parameter: str
    type: Any  # bool, a Literal, or Sequence[str] for one that may be repeated.
    default: Any
    help: str
    is_remote: bool
    choices: tuple[str, ...]  # Of a Literal.


def _declared(name: str, kind: Any, about: About) -> Option:
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    return Option(
        name, about.parameter or name, kind, getattr(Options, name), about.help, about.is_remote, choices
    )


OPTIONS = tuple(
    _declared(name, *get_args(hint))
    for name, hint in Options.__annotations__.items()
    if hasattr(hint, "__metadata__")
)
