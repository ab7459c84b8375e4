"""The `tse` command. Each subcommand is imported when it is called, so that none waits for the others."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import click

from tse_common.errors import DISTRIBUTION, TseError, require_posix
from tse_common.terminal import STAGE_VARIABLE

_PR_SET_PDEATHSIG = 1

# The sections of `tse --help`. Each command is given as module:attribute.
SECTIONS = {
    "Everyday": {
        "run": "tse.stages:run",
        "query": "querier.cli:query",
        "serve": "querier.web.cli:serve",
        "bundle": "tse.bundling:bundle",
        "update": "tse.stages:update",
    },
    "Several sites, from tse.toml": {
        "init": "tse.config.cli:init",
        "build": "tse.config.cli:build",
        "up": "tse.config.cli:up",
    },
    "One step at a time": {
        "crawl": "tse_scrapy.cli:crawl",
        "import": "tse_scrapy.importing.cli:import_pages",
        "index": "indexer.cli:index",
    },
    "Inside a crawl": {
        "queue": "tse_scrapy.report.cli:queue",
        "watch": "tse_scrapy.dashboard.cli:watch",
    },
    "For other programs": {
        "export": "querier.cli:export",
        "mcp": "tse.assistants:mcp",
    },
}
COMMANDS = {name: target for section in SECTIONS.values() for name, target in section.items()}


def load_command(name: str) -> click.Command:
    command: click.Command = resolve_name(COMMANDS[name])
    return command


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        gc.set_threshold(20_000)  # The default has it look for cycles hundreds of times while modules load.
        try:
            require_posix()
        except TseError as error:
            raise click.ClickException(str(error)) from error
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return load_command(name) if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in SECTIONS.items():
            rows = [(name.ljust(width), load_command(name).get_short_help_str(limit=200)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name=DISTRIBUTION)
@click.pass_context
def main(context: click.Context) -> None:
    """Tiny Search Engine: a search engine for a website or a Gemini capsule.

    \b
    Try it on a sample site, then on your own:
      tse run
      tse run https://example.org
    """
    if STAGE_VARIABLE in os.environ and sys.platform == "linux":
        import ctypes

        # A child asks for SIGTERM when its parent dies, so that `kill -9` leaves no orphan.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    # The three programs may not import each other, so a command is given what it needs from another.
    context.obj = {
        "not_indexed": _lazy("indexer.skipped:why_not_indexed"),
        "routes": [_lazy("tse.status.routes:status_routes"), _lazy("tse.assistants:routes")],
    }


def _lazy(function: str) -> Callable[..., Any]:
    return lambda *arguments: resolve_name(function)(*arguments)
