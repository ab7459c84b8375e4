"""The browser's engine as one script, with the Python engine's weights and limits filled in."""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from querier.box.linker import link
from querier.bundle.pieces import as_json

BROWSER = Path(__file__).resolve().parent / "browser"

# The modules whose constants the scripts may use, by package.
_MODULES = {
    "querier": "engine",
    "querier.bundle": "pages pieces terms words",
    "querier.filters": "conditions",
    "querier.query": "alternatives fillers intent morphology parser query_words rewrite spelling",
    "querier.ranking": "adjusting bm25 hit_list keywords page_signals scores sections span_signals",
    "querier.results": "excerpts snippets",
    "querier.retrieval": "choosing facets site_words",
    "querier.storage": "postings",
    "tse_common.index": "fields",
    "tse_common.text": "stems",
}


def engine_script(entry: Path = BROWSER / "engine.js") -> str:
    """Puts the value of a Python constant in place of each `rules.module.NAME`."""
    return re.sub(r"\brules\.(\w+)\.([A-Z]\w*)", _constant, link(entry, module=True))


def _constant(use: re.Match[str]) -> str:
    package = next(package for package, modules in _MODULES.items() if use[1] in modules.split())
    value = getattr(import_module(f"{package}.{use[1]}"), use[2])
    if isinstance(value, re.Pattern):
        value = value.pattern
    elif isinstance(value, range):
        value = list(value)
    elif isinstance(value, Mapping) and any(isinstance(key, tuple) for key in value):
        value = list(value.items())
    return f"({as_json(value)})"
