"""How often to refresh, for `tse update --every` and the `every` of tse.toml."""

import time

from tse_common.errors import TseError
from tse_common.guard import seconds_in
from tse_common.terminal import say


def parse_interval(name: str, text: str) -> float:
    """The seconds in a text such as "6h". `name` is what the user calls the value, for the error."""
    try:
        return seconds_in(text)
    except ValueError as error:
        raise TseError(f"{name} takes {error}, not {text!r}.") from error


def announce_update(due: float) -> None:
    """Says when the next update is, given its Unix time."""
    say(f"Next update at {time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(max(due, time.time())))}.")
