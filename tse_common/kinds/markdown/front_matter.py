"""Front matter: the YAML, TOML or JSON that opens a Markdown file."""

import json
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import yaml

MAX_LENGTH = 2**16

_START = r"(?:\s*+<!--.*?-->)*+\s*+"  # A licence, or a word to a linter, may come first.
_FLAGS = re.DOTALL | re.MULTILINE | re.IGNORECASE
_YAML = re.compile(rf"{_START}-{{3,}}+[ \t]*(?:ya?ml|json)?\n(.*?)^(?:-{{3,}}+|\.\.\.)[ \t]*$", _FLAGS)
_TOML = re.compile(rf"{_START}(?:\+\+\+|---[ ]?toml)[ \t]*\n(.*?)^(?:\+\+\+|---)[ \t]*$", _FLAGS)
_JSON = re.compile(rf'{_START}(\{{(?:"[^\n]*|\s*\n\s*".*?^)\}})[ \t]*$', _FLAGS)
# Keys up to a blank line, as Pelican has them, or after an unclosed fence. They may be text, and so stay.
_UNFENCED = re.compile(r"(?=(?:---\n|(?=title:[^\n]*+\n\w))((?:[\w-]++:[^\n]*+\n)++)$)", _FLAGS)
_KEY = r"""["']?([\w-]++)["']?[ \t]*+[:=](.*)"""
# A key at the start of a line, with the indented lines and the items of a list below it.
_ENTRY = re.compile(rf"""^{_KEY}(?:\n(?:[ \t\]-]|["'](?![\w-]++["']\s*+[:=])).*)*""", re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*(#.*)?\n", re.MULTILINE)
_ERRORS = (yaml.YAMLError, ValueError, RecursionError)


def split(source: str) -> tuple[dict[str, Any], str]:
    """The front matter, and the rest of the text."""
    for pattern, parse in ((_YAML, _yaml), (_TOML, tomllib.loads), (_JSON, json.loads), (_UNFENCED, _yaml)):
        block = pattern.match(source, 0, MAX_LENGTH)
        if block and (declared := _parsed(block[1], parse)) is not None:
            return declared, source[block.end() :]
    return {}, source


def _yaml(text: str) -> Any:
    """Every value stays text, so that the title "1.10" and the language "no" are what was written."""
    return yaml.load(text, yaml.BaseLoader) or {}


def _parsed(text: str, parse: Callable[[str], Any]) -> dict[str, Any] | None:
    """None if the text is no front matter, such as a paragraph between two rules.

    One bad line, such as a title with a colon, must not hide "draft: true". So if the whole is not valid,
    each entry is parsed by itself, and the lines of one that is not valid are taken as text.
    """
    with suppress(*_ERRORS):
        if isinstance(whole := parse(text), dict):
            return whole
    if not _ENTRY.match(_COMMENT.sub("", text)):
        return None
    declared: dict[str, Any] = {}
    for entry in _ENTRY.finditer(text.expandtabs(2)):
        own = {key: value.strip().strip("\"'") for key, value in re.findall(f"(?m)^ *{_KEY}", entry[0])}
        with suppress(*_ERRORS):
            own = dict(parse(entry[0]))
        declared = own | declared
    return declared
