"""Renders the results on the server, for visitors without JavaScript.

`scripts/template.js` has the same filters, and a test checks that the two give the same markup.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import jinja2
from markupsafe import Markup

from querier.messages import Messages
from tse_common.terminal import printable

RESULTS_TEMPLATE = "results.html"
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def _marked(text: str, marks: list[tuple[int, int]]) -> Markup:
    pieces = []
    position = 0
    for start, end in marks:
        pieces.append(Markup("{}<mark>{}</mark>").format(text[position:start], text[start:end]))
        position = end
    return Markup().join([*pieces, text[position:]])


def _readable_address(url: str) -> str:
    return printable(unquote(url.removeprefix("https://").removeprefix("http://")))


def _direction(text: str) -> str:
    """The way that most of the text's letters run. `dir="auto"` would go by the first one alone."""
    return "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)) else "ltr"


def _commonest_first(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda value: (-counts[value], value))


class _Environment(jinja2.Environment):
    def getitem(self, obj: Any, argument: Any) -> Any:
        """Never an attribute in place of a missing item: a facet's value may be called "keys"."""
        try:
            return obj[argument]
        except (LookupError, TypeError):
            return self.undefined()


TEMPLATES = _Environment(
    loader=jinja2.PackageLoader("querier.box"),
    autoescape=True,
    undefined=jinja2.ChainableUndefined,  # An answer leaves out what does not apply.
    finalize=lambda value: "" if value is None else value,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "marked": _marked,
    "readable_address": _readable_address,
    "direction": _direction,
    "commonest_first": _commonest_first,
}


def render_results(messages: Messages, **context: Any) -> Markup:
    """The template's first comment says what the context holds."""
    return Markup(
        TEMPLATES.get_template(RESULTS_TEMPLATE).render(context, messages=messages, t=messages.text)
    )
