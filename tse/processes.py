"""Runs a `tse` command for another command or for a program, and raises its failure.

A crawl needs a process of its own, because Twisted's reactor runs only once in each. The Python API and
`tse up` run builds so too, which keeps their forks, signal handlers and memory out of the caller.
"""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from tse.cli import load_command
from tse.options import Stage
from tse_common.errors import KeptOldError, TseError, system_failures
from tse_common.terminal import STAGE_VARIABLE, say, tse_script

INTERRUPTED = 128 + signal.SIGINT
STOP_SECONDS = 10  # How long a child may take to stop before it is killed.


class Child(subprocess.Popen[str]):
    """A running command. It writes to our standard output and error, or with `capture` to one pipe."""

    def __init__(self, stage: Stage, capture: bool = False) -> None:
        self.stage = stage
        arguments = stage.arguments()
        self._error = tempfile.NamedTemporaryFile(prefix="tse-")  # noqa: SIM115
        program = [script] if (script := tse_script()) else ["-m", "tse"]
        paths = filter(None, (str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")))
        super().__init__(
            # -P keeps a folder of the user's named `tse` or `indexer` from being imported in place of ours.
            [sys.executable, "-P", *program, stage.command, *arguments],
            env=os.environ | {STAGE_VARIABLE: self._error.name, "PYTHONPATH": os.pathsep.join(paths)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if capture else None,
            stderr=subprocess.STDOUT if capture else None,
            errors="replace",
        )

    def error_message(self) -> str:
        """What the command gave as the cause of its failure. Empty if it was killed, or crashed."""
        return Path(self._error.name).read_text("utf-8")

    def finish(self) -> TseError | None:
        """Waits for the command's end, and gives its failure."""
        with self, self._error:
            status = self.wait()
            message = self.error_message() or f"tse {self.stage.command} ended with status {status}."
        kind = KeptOldError if status == KeptOldError.exit_status else TseError
        return kind(message) if status else None

    def stop(self) -> None:
        """Asks the command to stop, unless it has ended, and waits for it."""
        self.terminate()
        try:
            self.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
        self._error.close()
        self.wait()


def run_in_foreground(stage: Stage) -> TseError | None:
    """Runs a crawl or an import with its output shown, and gives its failure. Ctrl-C ends both commands."""
    if stage.command == "import":
        return _run_in_process(stage)
    child = Child(stage)
    # Ctrl-C reaches the child too, which shuts down cleanly.
    handlers = {
        signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None),
        signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: child.terminate()),
    }
    failure = child.finish()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if child.returncode == INTERRUPTED or -child.returncode in handlers:
        sys.exit(INTERRUPTED)
    return failure


def _run_in_process(stage: Stage) -> TseError | None:
    command = load_command(stage.command)
    context = command.make_context(stage.command, stage.arguments(), click.get_current_context())
    try:
        with context, system_failures():
            click.Command.invoke(command, context)
    except TseError as error:
        say(f"Error: {error}")
        return error
    return None


def run_quietly(stage: Stage) -> None:
    """Runs a command for a program: its output goes to the logger "tse", and its failure is raised."""
    child = Child(stage, capture=True)
    try:
        for line in child.stdout or ():
            logging.getLogger("tse").info("%s", line.rstrip())
        if failure := child.finish():
            raise failure
    finally:
        child.stop()


def announce_update(due: float) -> None:
    """Says when the next update is, given its Unix time."""
    say(f"Next update at {time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(max(due, time.time())))}.")
