"""The indexer's command."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tse_common.cluster.address import ClusterIndex, Location, locate_index
from tse_common.errors import TseError
from tse_common.guard import seconds_in
from tse_common.index.location import default_index, remember_index
from tse_common.terminal import Command, command_line, counted, say

if TYPE_CHECKING:
    from tse_common.index.recipe import Recipe, Selection


@click.command("index", cls=Command)
@click.argument("pages", type=click.Path(path_type=Path))
@click.argument("typed", metavar="[INDEX]", required=False)
@click.option(
    "--keep", metavar="CSS", multiple=True, help="Index only these elements, on pages that have one."
)
@click.option("--ignore", metavar="CSS", multiple=True, help="Leave these elements out.")
@click.option(
    "--wrapper",
    "wrappers",
    metavar="FILE",
    type=click.Path(),
    multiple=True,
    help="A TOML file that finds a site's tracks.",
)
@click.option(
    "--meaning/--no-meaning", default=None, help="Also find pages by meaning. Needs the extra 'meaning'."
)
@click.option("--model", metavar="NAME", help="The model for --meaning: a name on Hugging Face, or a folder.")
@click.option(
    "--passages",
    metavar="N",
    type=click.IntRange(0),
    help="Embed at most so many passages of a page. 1 takes leads only.",
)
@click.option(
    "--query-prefix", metavar="TEXT", help="What the model wants before a query, as e5 does 'query: '."
)
@click.option("--passage-prefix", metavar="TEXT", help="What it wants before a passage, as in 'passage: '.")
@click.option("--hold", metavar="TIME", help="How long a large loss of documents is doubted, as in 6h.")
@click.option(
    "--prune", is_flag=True, help="Accept a large loss now, and erase withdrawn text from the index's files."
)
@click.option("--full", is_flag=True, help="Read every page again, and reuse nothing of the last build.")
@click.option("--classic", is_flag=True, help="Write the text index of the original Tiny Search Engine.")
def index(
    pages: Path,
    typed: str | None,
    keep: tuple[str, ...],
    ignore: tuple[str, ...],
    wrappers: tuple[str, ...],
    meaning: bool | None,
    hold: str | None,
    prune: bool,
    full: bool,
    classic: bool,
    **model_options: Any,
) -> None:
    """Build the index of a page directory.

    INDEX is PAGES.index unless you name it, or PAGES.index.txt with --classic. Only what has changed
    since the last build is read. An index remembers its options until you give them again. An empty
    --keep, --ignore or --wrapper forgets that one.

    \b
    Example:
      tse index data/example.org --ignore '.cookie-banner'
    """
    target = locate_index(typed) if typed else None
    changes_meaning = any(each is not None for each in (meaning, *model_options.values()))
    if classic:
        if changes_meaning:
            raise TseError("A classic index holds only words. Leave out --meaning and its options.")
        if keep or ignore or wrappers:
            raise TseError(
                "A classic index holds every word of a page. Leave out --keep, --ignore and --wrapper."
            )
        if isinstance(target, ClusterIndex):
            raise TseError("A classic index is a file. Name one, or leave out --classic.")
        from indexer.classic import write_classic_index

        target = target or default_index(pages, ".index.txt")
        say(f"Indexed {counted(write_classic_index(pages, target), 'page')} into {target}.")
        say(f"Next: {command_line('query', pages, target)}")
    else:
        from indexer.recipe import remembered, selection_with

        target = target or default_index(pages)
        directories, recipe = remembered(pages, target)
        directories[pages] = selection_with(directories[pages], keep, ignore, wrappers)
        if changes_meaning:
            from indexer.meaning.choosing import changed_meaning

            recipe = replace(recipe, meaning=changed_meaning(recipe.meaning, meaning, **model_options))
        build_exactly(directories, target, recipe, prune=prune, full=full, hold=_seconds(hold))
        say(f"Next: {command_line('query', target)}")


def build_and_report(pages: Path, target: Location, *, prune: bool = False, full: bool = False) -> None:
    """Builds an index with the options that it remembers, and says what it holds."""
    from indexer.recipe import remembered

    directories, recipe = remembered(pages, target)
    build_exactly(directories, target, recipe, prune=prune, full=full)


def build_exactly(
    directories: Mapping[Path, "Selection"],
    target: Location,
    recipe: "Recipe",
    *,
    prune: bool = False,
    full: bool = False,
    hold: float | None = None,
) -> None:
    """Builds an index from these page directories and options alone, and says what it holds."""
    started = time.monotonic()
    from indexer.report import describe

    if isinstance(target, ClusterIndex):
        from indexer.cluster.feeding import feed_cluster

        report = feed_cluster(directories, target, recipe, prune=prune, full=full, hold=hold)
    else:
        from indexer.build import build_index

        report = build_index(directories, target, recipe, prune=prune, full=full, hold=hold)
    for pages in directories:
        remember_index(pages, target)
    for line in describe(report, list(directories), target, time.monotonic() - started):
        say(line)


def _seconds(hold: str | None) -> float | None:
    try:
        return None if hold is None else seconds_in(hold)
    except ValueError as error:
        raise TseError(f"--hold {hold!r} is not a time. Give {error}.") from None
