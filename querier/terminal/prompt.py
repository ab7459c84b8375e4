"""The prompt at a terminal: history, completion, help and more results."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from querier.engine import Engine, split_last_word
from querier.query.options import OPTIONS, Option, Options
from querier.query.parser import QueryError
from querier.terminal.display import show
from tse_common.terminal import counted, printable, say

HELP = """\
  Type words or a question. Spelling is corrected, and the pages with every word come first.

  "a b"      the phrase           a and b    both words        a -b    a without b
  pre*       words that begin so  a or b     either word       ( )     grouping
  title:a    site:host    url:part    lang:de    version:2    type:pdf    tag:a    author:a    artist:a

  :match all          every word must match; :match best goes back, and :match any takes any word
  :typed              the last query again, without correcting its spelling
  :filter NAME=VALUE  lang, tag, any other field, after or before; :filter alone clears them
  :sort date          the newest first; :sort relevance goes back
  :facets, :explain   turn on or off the counts by language and so on, or the parts of each score

  Enter alone shows more results, or takes the suggestion. Tab completes a word.
  The up arrow and Ctrl-R bring back earlier queries. :quit or Ctrl-D leaves.
"""
_LINES_A_HIT = 5
_SETTINGS = {
    f":{option.parameter}": option
    for option in OPTIONS
    if option.name in ("match", "filters", "sort", "facets", "explain")
}


class _Request(NamedTuple):
    line: str
    options: Options
    offset: int = 0


def run_prompt(engine: Engine, options: Options, limit: int | None) -> None:
    """Without a limit, shows as many hits at a time as fit the window."""
    session: PromptSession[str] = PromptSession(
        [("bold ansigreen", "tse> ")],
        history=_history(),
        completer=_IndexCompleter(engine),
        complete_while_typing=False,
        reserve_space_for_menu=4,
    )
    click.echo(
        f"{counted(len(engine), 'document')} to search. Type some words, ? for help, or Ctrl-D to leave.\n"
    )
    prompt = _Prompt(engine, options, limit)
    while True:
        try:
            typed = session.prompt().strip()
            if typed.lower() in (":q", ":quit", ":exit"):
                return
            prompt.reply(typed)
        except QueryError as error:
            say(str(error))
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


@dataclass
class _Prompt:
    """The prompt's state: its options, the last query, and the request that Enter alone makes."""

    engine: Engine
    options: Options
    limit: int | None
    last_line: str = ""
    follow_up: _Request | None = None

    def reply(self, typed: str) -> None:
        command, _, argument = typed.partition(" ")
        if typed.lower() in ("?", ":h", ":help"):
            click.echo(HELP)
        elif typed.lower() in ("", ":more"):
            if self.follow_up:
                self._answer(self.follow_up)
        elif command.lower() in (":typed", *_SETTINGS):
            self._run_command(command.lower(), argument.strip())
        else:
            self._answer(_Request(typed, self.options))

    def _run_command(self, command: str, argument: str) -> None:
        """Changes an option, and asks the last query again."""
        if command == ":typed":
            options = replace(self.options, correct=False)
        else:
            options = _changed(self.options, _SETTINGS[command], argument)
            self.engine.search("", 0, 0, options)  # Refuses a wrong filter before it is kept.
            self.options = options
            settings = [f"match {options.match}", f"sort {options.sort}", *options.filters]
            settings += [name for name in ("facets", "explain") if getattr(options, name)]
            click.secho(printable(f"Now: {', '.join(settings)}."), dim=True)
        if self.last_line:
            self._answer(_Request(self.last_line, options))

    def _answer(self, request: _Request) -> None:
        line, options, offset = request
        fitting = max(3, min(10, (shutil.get_terminal_size().lines - 4) // _LINES_A_HIT))
        answer = self.engine.search(line, self.limit or fitting, offset, options)
        show(answer, offset, as_typed="enter :typed")
        self.last_line = line
        self.follow_up = None
        shown = offset + len(answer.hits)
        if shown < answer.total:
            click.secho(f"Press Enter for more ({answer.total - shown:,} left).", dim=True)
            self.follow_up = request._replace(offset=shown)
        elif answer.suggestion:
            click.secho("Press Enter to take the suggestion.", dim=True)
            self.follow_up = _Request(answer.suggestion, self.options)


def _changed(options: Options, option: Option, argument: str) -> Options:
    """A flag is turned on or off. A list gains the argument, or without one is cleared."""
    value: Any = getattr(options, option.name)
    if option.type is bool:
        value = not value
    elif not option.choices:
        value = (*value, argument) if argument else ()
    elif (value := argument.lower()) not in option.choices:
        raise QueryError(
            f"Write {' or '.join(f':{option.parameter} {choice}' for choice in option.choices)}."
        )
    return replace(options, **{option.name: value})


def _history() -> History:
    with suppress(OSError, RuntimeError):  # A home that cannot be written is no reason not to search.
        path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "tse", "history")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        return FileHistory(path)
    return InMemoryHistory()


class _IndexCompleter(Completer):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        before, start = split_last_word(line)
        for completed in self._engine.completions(line):
            yield Completion(completed.removeprefix(before), -len(start))
