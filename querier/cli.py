"""The querier's commands."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from querier.opening import open_engine
from querier.query.options import OPTIONS, Options
from tse_common.cluster.address import Location, locate_index
from tse_common.errors import TseError
from tse_common.readers import reader_as
from tse_common.terminal import Command, command_line, say

if TYPE_CHECKING:
    from querier.engine import Engine

DEFAULT_LIMIT = 10


def _search_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds an option for each one that `Options` declares."""
    for option in reversed(OPTIONS):
        flag, settings = f"--{option.parameter}", {"default": option.default, "help": option.help}
        if option.name == "correct":
            flag = "--as-typed"
            settings |= {"flag_value": False, "help": "Do not correct spelling."}
        elif option.name == "match":
            default = " [default: best, but all with --json or --rank count]"
            settings = {"help": option.help + default}
        if option.choices:
            settings["type"] = click.Choice(option.choices)
        elif option.type is bool:
            settings["is_flag"] = True
        else:
            settings |= {"multiple": True, "metavar": "NAME=VALUE"}
        command = click.option(flag, option.name, **settings)(command)
    return command


@click.command("query", cls=Command)
@click.argument("paths", metavar="[PAGES] INDEX", nargs=-1, required=True)
@click.option("-q", "--query", "queries", metavar="QUERY", multiple=True, help="Answer this and exit.")
@click.option("--json", "as_json", is_flag=True, help="Print each answer as one line of JSON.")
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help=f"Hits to show. [default: {DEFAULT_LIMIT}]"
)
@_search_options
@click.option("--any", "any_word", is_flag=True, help="The same as --match any.")
@click.option(
    "--as", "groups", metavar="GROUPS", help="Search as a reader with these groups, such as hr,signed-in."
)
def query(
    paths: tuple[str | Location, ...],
    queries: tuple[str, ...] = (),
    as_json: bool = False,
    limit: int | None = None,
    any_word: bool = False,
    groups: str | None = None,
    **values: Any,
) -> None:
    """Search an index.

    It opens a prompt, or answers -q, or each line of standard input.
    Given PAGES and a classic index file, it behaves as the original Tiny Search Engine does.

    \b
    Examples:
      tse query data/example.org.index
      tse query data/example.org.index -q 'tide tables' --json
      tse query data/example.org.index -q regatta --filter lang=de --sort date
      tse query data/example.org.index -q salaries --as hr,signed-in
    """
    if len(paths) > 2:
        raise TseError("Give one index, and a query in quotes after -q.")
    index = locate_index(paths[-1])
    match = values.pop("match", None)
    options = Options(**values)
    if isinstance(index, Path) and index.is_file():
        if len(paths) == 1:
            raise TseError(
                f"A classic index needs its page directory: {command_line('query', 'PAGES', paths[0])}"
            )
        has_options = as_json or match or any_word or (limit, groups) != (None, None)
        if has_options or replace(options, rank="relevance") != Options():
            raise TseError(
                "A classic index has the original's queries and output. Leave out every option but -q."
            )
        _classic(Path(str(paths[0])), index, queries)
        return
    if any_word and match not in (None, "any"):
        raise TseError(f"--any means --match any. Leave it out, or leave out --match {match}.")

    options = replace(
        options,
        match=match or ("any" if any_word else "all" if as_json or options.rank == "count" else "best"),
        languages=() if as_json else _reader_languages(),
    )
    engine = open_engine(index)
    if groups is not None:
        engine = engine.for_reader(reader_as(groups))
    if options.filters:
        engine.search("", 0, 0, options)  # Refuses a wrong filter once, before any query.
    for notice in engine.notices():
        say(notice)
    if not (queries or as_json) and sys.stdin.isatty() and sys.stdout.isatty():
        from querier.terminal.prompt import run_prompt

        run_prompt(engine, options, limit)
        return
    # While typing, a space at the end of a line says that its last word is finished.
    lines = (line.strip("\r\n" if options.typing else None) for line in _input_lines() if line.strip())
    answered = [
        _answer(engine, line, DEFAULT_LIMIT if limit is None else limit, options, as_json, bool(queries))
        for line in queries or lines
    ]
    if queries and not all(answered):
        sys.exit(1)


@click.command(cls=Command)
@click.argument("index")
def export(index: str) -> None:
    """Write every document of an index as JSON Lines.

    \b
    Example:
      tse export data/example.org.index > pages.jsonl
    """
    for document in open_engine(locate_index(index)).documents():
        _print_json(document)


def _answer(engine: "Engine", line: str, limit: int, options: Options, as_json: bool, warn: bool) -> bool:
    """Prints the answer, or the error and returns False. With `warn`, JSON's error goes to stderr too."""
    from querier.query.parser import QueryError
    from querier.terminal.display import show

    try:
        answer = engine.search(line, limit, 0, options)
    except QueryError as error:
        if as_json:
            _print_json({"query": line, "error": str(error)})
        if warn or not as_json:
            say(f"Error: {error}")
        return False
    if as_json:
        _print_json(answer.as_json())
    else:
        show(answer, as_typed="add --as-typed")
    return True


def _classic(pages: Path, index: Path, queries: Iterable[str]) -> None:
    from querier.classic import PROMPT, ClassicQuerier

    querier = ClassicQuerier(pages, index)
    for line in queries or _input_lines(PROMPT if sys.stdin.isatty() else ""):
        for printed in querier.answer(line):
            click.echo(printed)


def _reader_languages() -> list[str]:
    """The languages of the user's locale, the most wanted first: "de_AT.UTF-8" gives "de_AT"."""
    locales = ":".join(os.environ.get(name, "") for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return [locale.partition(".")[0] for locale in locales.split(":") if locale]


def _input_lines(prompt: str = "") -> Iterator[str]:
    stream = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")
    click.echo(prompt, nl=False)
    for line in stream:
        yield line
        click.echo(prompt, nl=False)
    if prompt:
        click.echo()


def _print_json(value: object) -> None:
    click.echo(json.dumps(value))
