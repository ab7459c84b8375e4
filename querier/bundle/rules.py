"""The browser's engine as one script, with the Python engine's weights and limits filled in."""

import re
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from querier.box.linker import link
from querier.bundle.pieces import as_json

BROWSER = Path(__file__).resolve().parent / "browser"

# Where the modules are whose constants the scripts use. Of two with one name, the earlier is meant.
_PACKAGES = (
    *(f"querier.{name}" for name in ("bundle", "filters", "query", "ranking", "results", "retrieval")),
    *("querier.storage", "querier", "tse_common.index", "tse_common.text"),
)


def engine_script(entry: Path = BROWSER / "engine.js") -> str:
    """Puts the value of a Python constant in place of each `rules.module.NAME`."""
    return re.sub(r"\brules\.(\w+)\.([A-Z]\w*)", _constant, link(entry, module=True))


def _constant(use: re.Match[str]) -> str:
    package = next(package for package in _PACKAGES if find_spec(f"{package}.{use[1]}"))
    value = getattr(import_module(f"{package}.{use[1]}"), use[2])
    if isinstance(value, re.Pattern):
        value = value.pattern
    elif isinstance(value, range):
        value = list(value)
    elif isinstance(value, Mapping) and any(isinstance(key, tuple) for key in value):
        value = list(value.items())
    return f"({as_json(value)})"
