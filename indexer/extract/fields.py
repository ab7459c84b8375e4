"""A page's fields: the owner's selectors, and the attributes that name a filter."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Self

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from tse_common.errors import TseError

FILTER_ATTRIBUTES = ("data-tse-filter", "data-pagefind-filter")
# "name", "name[attribute]" or "name:value", which takes all the rest.
_FILTER = re.compile(r"([^,:\[\]]+)(?:\[([^\]]*)\]|:(.*))?", re.DOTALL)
_SEPARATOR = re.compile(r"[,;，、]")

FieldValue = tuple[str, str]  # A field's name, and one of its values.


class Selector(NamedTuple):
    """Where a value is: "h2" is that element's text, and "a@title" its attribute."""

    css: str
    attribute: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(.*)@([\w:-]+)", text, re.DOTALL)
        return cls(match[1].strip(), match[2].lower()) if match else cls(text, "")

    def value(self, node: LexborNode) -> str:
        return (node.attributes.get(self.attribute) or "") if self.attribute else node.text()


def check_selector(text: str) -> None:
    """Raises TseError unless the text is "selector" or "selector@attribute"."""
    check_selectors(Selector.parse(text).css or text)


def check_selectors(selectors: str) -> None:
    try:
        LexborHTMLParser("").css(selectors)
    except SelectolaxError:
        raise TseError(f"{selectors!r} is not a CSS selector. Write one such as 'div.post, #main'.") from None


def selected_values(parser: LexborHTMLParser, selectors: Mapping[str, str]) -> Iterator[FieldValue]:
    for name, text in selectors.items():
        selector = Selector.parse(text)
        yield from ((name, selector.value(node)) for node in parser.css(selector.css))


def filter_values(node: LexborNode) -> Iterator[FieldValue]:
    """What an element's `data-tse-filter` or `data-pagefind-filter` lists."""
    for filters in map(node.attributes.get, FILTER_ATTRIBUTES):
        for name, attribute, value in _FILTER.findall(filters or ""):
            yield name, value or Selector("", attribute.strip().lower()).value(node)


def split_list(text: str) -> list[str]:
    """The items of a list such as "tides, moon"."""
    return list(filter(None, map(str.strip, _SEPARATOR.split(text))))


def named(name: str, values: Iterable[str]) -> list[FieldValue]:
    return [(name, value) for value in values]


def grouped(values: Iterable[FieldValue]) -> dict[str, tuple[str, ...]]:
    """Each field's distinct values, in order."""
    fields: dict[str, dict[str, None]] = {}
    for name, value in values:
        if name.strip() and (value := " ".join(value.split())):
            fields.setdefault("-".join(name.lower().split()), {})[value] = None
    return {name: tuple(own) for name, own in fields.items()}
