"""Turns options that are given by name, in tse.toml or a Python call, into a command line.

Nothing is declared here: the names, types and checks are read from the commands themselves.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import click

from tse.cli import load_command
from tse_common.errors import TseError
from tse_common.guard import seconds_in
from tse_common.terminal import likely_name
from tse_scrapy.cli import CommaList, NameValue
from tse_scrapy.config.arguments import Arguments


@dataclass(frozen=True)
class Stage:
    """A call of a `tse` command. An option whose value is None is left out."""

    command: str
    operands: Sequence[str | os.PathLike[str]] = ()
    options: Mapping[str, object] = field(default_factory=dict)

    def with_options(self, **options: object) -> "Stage":
        return replace(self, options={**self.options, **options})

    def arguments(self) -> list[str]:
        """What follows the command's name on a command line. Raises TseError for a wrong option."""
        flags = [flag for each in self.options.items() for flag in check_option(self.command, *each)]
        return [*flags, "--", *(os.fspath(each) for each in self.operands)]


def options_of(command: str) -> dict[str, click.Option]:
    """A command's options by name: `--max-pages` is max_pages."""
    return {
        flag[2:].replace("-", "_") if flag.startswith("--") else str(option.name): option
        for option in load_command(command).params
        if isinstance(option, click.Option)
        for flag in option.opts
    }


def as_texts(name: str, option: click.Option, value: object) -> list[str]:
    """An option's value as it would be typed: one text for each time that the option is given."""
    if isinstance(value, Mapping) and isinstance(option.type, NameValue):
        return [f"{key}={_text(name, each)}" for key, each in value.items()]
    if not isinstance(value, list | tuple):
        return [_text(name, value)]
    texts = [_text(name, each) for each in value]
    if option.multiple:
        return texts
    if isinstance(option.type, CommaList):
        return [",".join(texts)]
    raise TseError(f"{name} takes one value, not a list.")


def check_option(command: str, name: str, value: object) -> list[str]:
    """Gives the option's flags. Raises TseError unless the command takes this value."""
    options = options_of(command)
    if name not in options:
        raise TseError(f"tse {command} has no option called {name}. {likely_name(name, options)}")
    option = options[name]
    if value is None:
        return []
    if option.is_flag:
        if not isinstance(value, bool):
            raise TseError(f"{name} must be true or false, not {value!r}.")
        return option.opts[-1:] if value else option.secondary_opts[-1:]
    texts = as_texts(name, option, value)
    if command in ("crawl", "import") and name in Arguments.__dataclass_fields__:
        Arguments.parse({name: texts[0]})
    try:
        option.process_value(click.Context(click.Command(name)), texts if option.multiple else texts[0])
    except click.BadParameter as error:
        raise TseError(f"{name}: {error.message}") from error
    flag = f"--{name.replace('_', '-')}"
    return [f"{flag}={text}" if flag in option.opts else option.opts[0] + text for text in texts]


def parse_interval(name: str, text: str) -> float:
    """The seconds in a text such as "6h". `name` is what the user calls the value, for the error."""
    try:
        return seconds_in(text)
    except ValueError as error:
        raise TseError(f"{name} takes {error}, not {text!r}.") from error


def _text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float | os.PathLike) or "\0" in str(value):
        raise TseError(f"{name} must be text or a number, not {value!r}.")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
