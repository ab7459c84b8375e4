"""What every command does at a terminal: safe text, messages, and failures without a traceback."""

import difflib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tse_common.errors import TseError, ignore_whoosh_warnings, system_failures

# Set for a command that another one runs as a child process. It names a file for the child's error message.
STAGE_VARIABLE = "TSE_STAGE"

# Control codes move the cursor or retitle the window, and bidirectional overrides disguise a URL.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Makes crawled text safe to print on one line, by replacing its control characters with spaces."""
    return _CONTROLS.sub(" ", text)


def say(message: str) -> None:
    """Writes a line of progress or a warning to standard error."""
    click.echo(printable(message), err=True)


def say_error(message: str, *commands: str) -> None:
    """Reports a failure, with any commands that would mend it, to the user and to the parent command."""
    say(f"Error: {message}")
    for command in commands:
        say(command)
    if file := os.environ.get(STAGE_VARIABLE):
        with suppress(OSError):  # The disk may be full, or the parent gone.
            Path(file).write_text("\n".join([message, *commands]), "utf-8", "replace")


def is_stage() -> bool:
    """Whether this command is a stage of another, and so should suggest no next step."""
    context = click.get_current_context(silent=True)
    caller = context.parent.command if context and context.parent else None
    return STAGE_VARIABLE in os.environ or isinstance(caller, Command)


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun, as in "1 page" or "1,169 pages"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def likely_name(name: str, known: Collection[str]) -> str:
    """A sentence that offers the closest of the known names, or else lists them."""
    spellings = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower(), spellings, n=1)
    return f"Did you mean {spellings[close[0]]}?" if close else f"There are: {', '.join(known)}."


def tse_script() -> str | None:
    """The path of the installed `tse` command, if that is what the user ran."""
    return sys.argv[0] if Path(sys.argv[0]).name == "tse" else None


def command_line(stage: str, *arguments: object) -> str:
    """How to run a stage, spelled for a checkout or for the installed `tse` command, whichever is in use."""
    if script := tse_script():
        program = ["tse" if shutil.which("tse") else script, stage]
    else:
        program = ["python", "-m", *{"index": ["indexer"], "query": ["querier"]}.get(stage, ["tse", stage])]
    return shlex.join([*program, *map(str, arguments)])


class Command(click.Command):
    """A command that reports bad input and failures of the system in a sentence, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        ignore_whoosh_warnings()
        try:
            with system_failures():
                return super().invoke(ctx)
        except TseError as error:
            say_error(str(error))
            ctx.exit(error.exit_status)
