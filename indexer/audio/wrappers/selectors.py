"""A user's wrapper: a TOML file of a URL pattern and CSS selectors."""

import re
import tomllib
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from indexer.extract.fields import Selector, check_selectors
from indexer.extract.html.tree import base_url, parse
from indexer.extract.readers import kind_name
from tse_common.errors import TseError
from tse_common.kinds.audio import Track
from tse_common.pages import Page
from tse_common.urls import resolve

FORMAT_VERSION = 1
_REQUIRED = ("url", "track", "media")
_DETAILS = ("title", "artist", "album")


class SelectorWrapper:
    def __init__(self, toml_text: str, name: str) -> None:
        """Raises TseError if the text is no wrapper."""
        try:
            values = _values(toml_text)
            self._track = values["track"]
            self._media, *self._details = (
                Selector.parse(values.get(key, "")) for key in ("media", *_DETAILS)
            )
            for css in (self._track, *(field.css for field in (self._media, *self._details))):
                check_selectors(css or "*")
            self._url = re.compile(values["url"])
        except tomllib.TOMLDecodeError as error:
            advice = "Write each line as key = 'value'."
            raise TseError(f"The wrapper {name} is not TOML: {error}. {advice}") from error
        except re.error as error:
            raise TseError(f"In the wrapper {name}, url is not a regular expression: {error}.") from error
        except (ValueError, TseError) as error:
            raise TseError(f"In the wrapper {name}, {str(error).removesuffix('.')}.") from error

    def tracks(self, page: Page) -> Iterator[Track]:
        if not self._url.search(page.url) or kind_name(page) != "html":
            return
        tree = parse(page)
        rows = tree.css(self._track)
        base = base_url(page, tree.tags("base"))
        columns = [_column(field, rows, tree) for field in self._details]
        for row, *details in zip(rows, *columns, strict=True):
            address = _address(self._media, row)
            if address and (url := resolve(base, address)):
                yield Track._make((url, *details, 0))


def _find(field: Selector, row: LexborNode) -> LexborNode | None:
    """The element that has a track's value. "@title" is an attribute of the track's own."""
    if field.css:
        return row.css_first(field.css)
    return row if field.attribute else None


def _address(field: Selector, row: LexborNode) -> str:
    node = _find(field, row)
    names = [field.attribute] if field.attribute else ["href", "src"]
    return next(filter(None, map(node.attributes.get, names)), "") if node else ""


def _column(field: Selector, rows: list[LexborNode], tree: LexborHTMLParser) -> list[str]:
    """A field's value for each track. If no track has the element, the page's first serves for all."""
    nodes = [_find(field, row) for row in rows]
    if field.css and not any(nodes):
        nodes = [tree.css_first(field.css)] * len(rows)
    return [field.value(node) if node else "" for node in nodes]


def _values(toml_text: str) -> dict[str, str]:
    table = {key.lower(): value for key, value in tomllib.loads(toml_text).items()}
    if str(table.pop("version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise ValueError(f"version must be {FORMAT_VERSION}. Upgrade TSE if the file is for a newer one")
    for key, value in table.items():
        if key not in _REQUIRED + _DETAILS:
            raise ValueError(f"{key} is not a key. The keys are {', '.join(_REQUIRED + _DETAILS)}")
        if not isinstance(value, str):
            raise ValueError(f"{key} must be text in quotes")
    values = {key: value.strip() for key, value in table.items()}
    if missing := [key for key in _REQUIRED if not values.get(key)]:
        raise ValueError(f"{missing[0]} is missing. Every wrapper has {', '.join(_REQUIRED)}")
    return values
