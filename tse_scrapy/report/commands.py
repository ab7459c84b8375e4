"""How advice is spelled: as a command to paste, or as keys if a tse.toml has the site.

Each command or key is a line of its own, and begins with two spaces.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from tse_common.guard import Cause, Hold
from tse_common.terminal import command_line, counted
from tse_scrapy.config.arguments import SWITCHES, Arguments
from tse_scrapy.config.plan import Plan

_FOR_ONE_RUN = ("prune", "restart")


def refresh_command(plan: Plan | None, folder: Path, *options: str) -> str:
    """The command that brings a page directory up to date."""
    if plan and plan.config:
        return command_line("build", plan.config, *options)
    return command_line("import" if plan and plan.source is not None else "crawl", "--out", folder, *options)


def change_lines(
    plan: Plan, folder: Path, options: Mapping[str, object], settings: Mapping[str, object] | None = None
) -> list[str]:
    """The command, or the keys, that give a crawl or an import these arguments and Scrapy settings."""
    lasting = {name: value for name, value in options.items() if name not in _FOR_ONE_RUN}
    if plan.config and (lasting or settings):
        keys = [line for name, value in lasting.items() for line in _keys(plan, name, value)]
        keys += [f"settings.{name} = {json.dumps(value)}" for name, value in (settings or {}).items()]
        return [f"  {line}" for line in (f"# In {plan.config}, under this site's [[site]]:", *keys)]
    if plan.config and "restart" not in options:
        return [f"  {refresh_command(plan, folder, *(f'--{name}' for name in options))}"]
    words: list[object] = ["--out", folder]
    for name, value in options.items():
        words += [value] if name == "seed" else [f"--{name.replace('_', '-')}", value]
    for name, value in (settings or {}).items():
        words += ["-s", f"{name}={value}"]
    return [f"  {command_line('crawl' if plan.source is None else 'import', *words)}"]


def _keys(plan: Plan, name: str, value: object) -> list[str]:
    if name == "seed":
        if plan.arguments.seeds:
            return [f"# Nothing for the seed. Add this line to {plan.arguments.seeds}: {value}"]
        return [f'seeds = "seeds.txt"  # A new file, with this line: {value}']
    parsed = getattr(Arguments.parse({name: str(value)}), name)
    is_plain = name in SWITCHES or isinstance(parsed, int | float | tuple)
    return [f"{name} = {json.dumps(parsed if is_plain else str(value), ensure_ascii=False)}"]


def login_advice(plan: Plan) -> str:
    if plan.arguments.login:
        return f"See that the login in {plan.arguments.login} is right, and has not expired."
    option = f'login = "FILE" to this site in {plan.config}' if plan.config else "--login FILE"
    return f"If you have an account, check it in TSE_LOGIN, or put it in a file and add {option}."


def held_advice(plan: Plan | None, folder: Path, holds: Sequence[Hold]) -> list[str]:
    """What is held and the likely remedy, then what `--prune` would discard, and its command."""
    lines = [hold.message for hold in holds]
    if plan and plan.source is None and any(hold.needs_a_login for hold in holds):
        lines.append(login_advice(plan))
    if count := sum(len(hold.urls) for hold in holds if hold.cause is not Cause.UNREADABLE):
        others = ", and whatever else is held in this project" if plan and plan.config else ""
        lines.append(
            f"Only if the change is meant, add --prune. It discards {counted(count, 'stored page')}{others}:"
        )
        lines.append(f"  {refresh_command(plan, folder, '--prune')}")
    return lines
