"""The `tse` command. Each subcommand is imported when it is called, so that none waits for the others."""

from importlib import import_module
from pathlib import Path

import click

COMMANDS = {
    "run": "tse.stages",
    "crawl": "tse_scrapy.cli",
    "index": "indexer.cli",
    "query": "querier.cli",
    "serve": "querier.web.cli",
    "update": "tse.stages",
    "queue": "tse_scrapy.cli",
    "watch": "tse_scrapy.dashboard.cli",
    "export": "querier.cli",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(COMMANDS[name]), name) if name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tiny-search-engine")
@click.pass_context
def main(context: click.Context) -> None:
    """Tiny Search Engine: a search engine for a website or a Gemini capsule.

    \b
    Try it on a sample site, then on your own:
      tse run
      tse run https://example.org
    """
    context.obj = {"not_indexed": _not_indexed}


def _not_indexed(pages: Path, number: int) -> str | None:
    """The indexer's part of `why`, which the crawler cannot ask for itself."""
    from indexer.skipped import why_not_indexed

    return why_not_indexed(pages, number)
