"""Hints from the conventional words in a URL. They decide nothing alone: `/docs/print` may be an article."""

import re
from enum import IntEnum

from tse_common.kinds import file_name

_LIST = re.compile(
    r"""[/=&?] (?: tags? | categor(?:y|ies) | labels? | authors? | archives? | series
                | sitemap ) (?![a-z-])
      | /page/\d | [?&] (?: paged? | cat | offset ) = \d | /index\d+\.html?$
      | /(?:19|20)\d\d (?: /\d\d? ){0,2} /? (?: index\.html? )? $""",
    re.VERBOSE | re.IGNORECASE,
)
_PRINT = re.compile(
    r"(?<![a-z]) (?: print(?:able|er|view|page)? | amp ) (?![a-z])", re.VERBOSE | re.IGNORECASE
)
# Parameters that choose an order or a layout. Apache's lists of files sort by `?C=N;O=D`.
_VIEW_PARAMETER = re.compile(
    r"""(?<=[?&;]) (?: (?i: sort\w* | order\w* | dir | direction | print\w* | amp ) (?: =[^&;]* )?
                     | \w+ = (?i: print\w* ) | [CO]=[A-Z] ) (?: [&;] | $ )""",
    re.VERBOSE,
)
_CHANGES_PATH = re.compile(
    r"""/(?: change[-_]?logs? | changes | release[-_]?notes? | what-?s[-_]?new
           | releases? (?=[-_/]v?\d+[-_.]\d) ) (?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
_CHANGES_TITLE = re.compile(
    r"\b(?:change ?log|release notes|what.s new|notes de version|versionshinweise|notas de la versión)\b",
    re.IGNORECASE,
)


class Hint(IntEnum):
    NONE = 0
    LIST = 1  # Of a tag, an author or a month, or a further page of a list.
    VIEW = 2  # Another page's text, laid out for print or sorted in another order.


def hint_of(url: str) -> Hint:
    path = url.removeprefix(origin_of(url))
    if _PRINT.search(path) or _VIEW_PARAMETER.search(path):
        return Hint.VIEW
    return Hint.LIST if _LIST.search(path) else Hint.NONE


def lists_changes(url: str, title: str) -> bool:
    """Whether a page is called release notes or a change log."""
    return bool(_CHANGES_PATH.search(url.removeprefix(origin_of(url))) or _CHANGES_TITLE.search(title))


def without_view(url: str) -> str:
    """The URL less its parameters that only choose an order or a layout."""
    return _VIEW_PARAMETER.sub("", url).rstrip("?&;")


def origin_of(url: str) -> str:
    """A URL's scheme, host and port."""
    return "/".join(url.split("/", 3)[:3])


def file_stem(url: str) -> str:
    """The name of a URL's file without its extension, or of its folder for an index page."""
    name = file_name(url.removesuffix("index.html").rstrip("/"))
    return name.rpartition(".")[0] or name
