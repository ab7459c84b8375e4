"""Joins ES modules into one script, so that a page needs one request and a user no build step.

Modules import names from relative paths, without renaming, and no two declare the same name.
"""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)
_DECLARED = re.compile(r"^(?:export )?(?:async )?(?:function\*?|class|const|let) (\w+)", re.MULTILINE)
_COMMENT = re.compile(r"/\*\*.*?\*/|(?:^| )// [^\n]*", re.MULTILINE | re.DOTALL)


def link(entry: Path, generated: Mapping[Path, str] | None = None, module: bool = False) -> str:
    """The entry after all that it imports, without comments or indentation.

    `generated` has the source of modules that are not files. A `module` keeps the entry's exports.
    """
    linked: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in linked:
            source = (generated or {}).get(path) or _COMMENT.sub("", path.read_text("utf-8"))
            for imported in _IMPORT.findall(source):
                add((path.parent / imported).resolve())
            source = _IMPORT.sub("", source)
            linked[path] = source if module and path == entry.resolve() else _EXPORT.sub("", source)

    add(entry.resolve())
    declared = Counter(_DECLARED.findall("\n".join(linked.values())))
    if repeated := [name for name, times in declared.items() if times > 1]:
        raise ValueError(f"Two modules of {entry.name} declare {', '.join(repeated)}.")
    code = "".join(
        f"{line.strip()}\n" for source in linked.values() for line in source.split("\n") if line.strip()
    )
    return code if module else f'(() => {{\n"use strict";\n{code}}})();\n'
