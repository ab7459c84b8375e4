"""Front matter: the YAML, TOML or JSON that opens a Markdown file."""

import json
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import yaml

MAX_LENGTH = 2**16

_YAML = re.compile(r"\s*+---[ \t]*(?:ya?ml)?\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TOML = re.compile(r"\s*+\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_JSON = re.compile(r"\s*+(\{\s*\n\s*\".*?^\})[ \t]*$", re.DOTALL | re.MULTILINE)
# A key at the start of a line, with the indented lines and the items of a list below it.
_ENTRY = re.compile(r"^([\w-]+)[ \t]*[:=](.*)((?:\n[ \t-].*)*)", re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*(#.*)?\n", re.MULTILINE)
_ERRORS = (yaml.YAMLError, ValueError, RecursionError)


def split(source: str) -> tuple[dict[str, Any], str]:
    """The front matter, with its keys in lower case, and the rest of the text."""
    for pattern, parse in ((_YAML, _yaml), (_TOML, tomllib.loads), (_JSON, json.loads)):
        if (block := pattern.match(source, 0, MAX_LENGTH)) and (
            declared := _parsed(block[1], parse)
        ) is not None:
            return {str(key).lower(): value for key, value in declared.items()}, source[block.end() :]
    return {}, source


def _yaml(text: str) -> Any:
    """Every value stays text, so that the title "1.10" and the language "no" are what was written."""
    return yaml.load(text, yaml.BaseLoader) or {}


def _parsed(text: str, parse: Callable[[str], Any]) -> dict[str, Any] | None:
    """None if the text is no front matter, such as a paragraph between two rules.

    One bad line, such as a title with a colon, must not hide "draft: true". So if the whole is not valid,
    each entry is parsed by itself, and one that is not valid is taken as text.
    """
    with suppress(*_ERRORS):
        whole = parse(text)
        return whole if isinstance(whole, dict) else None
    if not _ENTRY.match(_COMMENT.sub("", text)):
        return None
    declared = {}
    for entry in _ENTRY.finditer(text.expandtabs(2)):
        declared[entry[1]] = entry[2].strip().strip("\"'")
        with suppress(*_ERRORS):
            declared |= parse(entry[0])
    return declared
