"""A TOML file that tracks which value is being read, so that an error message can give its line."""

import bisect
import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from tse_common.errors import TseError, system_failures

MAX_FILE_BYTES = 2**20
Key = str | int  # A name in a table, or a position in a list.


class TomlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise TseError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a tse.toml.")
            text = path.read_text("utf-8-sig")
            self._data = tomllib.loads(text)
        except FileNotFoundError as error:
            raise TseError(f"There is no {path}. Name the file, or write one with: tse init URL") from error
        except UnicodeError as error:
            raise TseError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        except (ValueError, RecursionError) as error:
            raise TseError(
                f"{path} is not valid TOML: {error}. Common causes are a key given twice, text without "
                "straight quotes, a no-break space, and a backslash in double quotes rather than single ones."
            ) from error
        self._lines = text.split("\n")
        self._cursor: Sequence[Key] = ()  # The keys that lead to the value that was read last.

    def get(self, *keys: Key, default: Any = None) -> Any:
        """The value that the keys lead to. It moves the cursor there."""
        self._cursor = keys
        value = _value_at(self._data, keys)
        return default if value is None else value

    def items(self, *keys: Key) -> Iterator[tuple[str, Any]]:
        """The entries of a table. The cursor moves to each in turn, and then back to the table."""
        table = self.get(*keys, default={})
        if not isinstance(table, dict):
            heading = "[[site]]" if keys[0] == "site" else f"[{keys[0]}]"
            hint = " A site's own readers go under its [[site]]." if keys[0] == "readers" else ""
            raise TseError(f"{keys[0]} must be a table: a line {heading}, with its keys under it.{hint}")
        for key in table:
            yield key, self.get(*keys, key)
        self._cursor = keys

    def resolve(self, text: str) -> str:
        """A path that the file names, which is relative to the file's folder."""
        return str(self.path.parent / os.path.expanduser(text))  # noqa: PTH111 (pathlib raises on ~$a)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Starts the message of any error in the block with the file, and the line of the cursor."""
        try:
            with system_failures():
                yield
        except TseError as error:
            # tomllib keeps no positions, so this finds the shortest start of the file that has the value.
            line = bisect.bisect_left(range(len(self._lines)), True, key=self._reaches_cursor)
            raise TseError(f"{self.path}, line {line}: {error}") from error

    def _reaches_cursor(self, count: int) -> bool:
        """Parses the first lines of the file, closing any list or string that they end inside."""
        for closing in ("", "]", "]]", '"""', "'''"):
            with suppress(tomllib.TOMLDecodeError):
                start = tomllib.loads("\n".join([*self._lines[:count], closing]))
                return _value_at(start, self._cursor) is not None
        return True


def _value_at(value: Any, keys: Sequence[Key]) -> Any:
    """None if there is none. TOML itself has no null."""
    with suppress(LookupError):
        return reduce(getitem, keys, value)
