"""The exceptions that users see."""

import os
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

DISTRIBUTION = "tiny-search-engine"


class TseError(Exception):
    """A failure whose message is a sentence that names the cause and the way out."""

    exit_status = 1  # What a command exits with when this ends it.


class KeptOldError(TseError):
    """New pages or a new index looked wrong, so the old ones were kept. `--prune` confirms the change."""

    exit_status = 3


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Surrounds the imports of an optional library, and says how to install it if it is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TseError(f"{purpose} needs the extra '{extra}'. Run: {_install_command(extra)}") from error


def _install_command(extra: str) -> str:
    """Works however TSE was installed, as pip takes its name for the installed copy and adds what it lacks.

    TSE is not on PyPI, so in a checkout that is not installed, pip must get the folder and not the name.
    """
    from importlib.metadata import distributions

    package = DISTRIBUTION if list(distributions(name=DISTRIBUTION)) else Path(__file__).parents[1]
    return shlex.join([sys.executable, "-m", "pip", "install", f"{package}[{extra}]"])


def describe_os_error(error: OSError) -> str:
    """A failure of the system as a sentence that names the file."""
    place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
    return f"{place}{error.strerror or error}."


@contextmanager
def system_failures() -> Iterator[None]:
    """Raises a failure of the system as a TseError."""
    try:
        yield
    except BrokenPipeError:
        raise  # Click ends quietly when a reader such as `head` has had enough.
    except OSError as error:
        raise TseError(describe_os_error(error)) from error
    except MemoryError as error:
        raise TseError("There is not enough memory. Free some and try again.") from error


def require_posix() -> None:
    """TSE locks files with fcntl and limits its workers with resource, which Windows lacks."""
    if not (find_spec("fcntl") and find_spec("resource")):
        raise TseError("TSE needs Linux or macOS, so on Windows run it in WSL.")


def ignore_whoosh_warnings() -> None:
    """Python warns of Whoosh's old syntax when it first compiles it, which users can do nothing about."""
    for category in (SyntaxWarning, DeprecationWarning):
        warnings.filterwarnings("ignore", category=category, module=".*whoosh.*")
