"""Commands that run several stages in a row: `tse run` and `tse update`."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import click

from indexer.cli import build_and_report
from querier.cli import query
from tse.options import Stage, options_of, parse_interval
from tse.processes import announce_update, run_in_foreground
from tse.sample import QUERIES, serve_sample
from tse_common.cluster.address import Location, locate_index
from tse_common.errors import KeptOldError, TseError, system_failures
from tse_common.index.location import cluster_of, index_of
from tse_common.pages import page_numbers
from tse_common.terminal import Command, command_line, say
from tse_scrapy.config.arguments import Arguments, take_operand
from tse_scrapy.config.seeds import default_directory
from tse_scrapy.importing.source import default_pages, is_imported, is_on_disk

_ONLY_FOR_CRAWL = ("settings", "seed", "seeds", "redis")
_CRAWL_OPTIONS = [option for name, option in options_of("crawl").items() if name not in _ONLY_FOR_CRAWL]


@click.command(cls=Command, params=[options_of("import")["url"], *_CRAWL_OPTIONS])
@click.argument("site", metavar="[URL|FOLDER]", required=False)
def run(site: str | None, **options: str | None) -> None:
    """Index a site or a folder, and open the prompt.

    Without a URL or a folder, it uses a sample site.

    \b
    Examples:
      tse run https://example.org --depth 3
      tse run build/html
    """
    context = click.get_current_context()
    site = site or take_operand(options) or options.pop("url")
    given = {name: value for name, value in options.items() if value is not None}
    if site:
        index = _fetch_and_index(site, given)
        say(f"To search it again: {command_line('query', index)}")
        say(f"To search it in a browser: {command_line('serve', index)}")
    else:
        seed = context.with_resource(serve_sample())
        scratch = context.with_resource(tempfile.TemporaryDirectory(prefix="tse-"))
        say(f"Serving a sample site about search engines at {seed}")
        index = _fetch_and_index(seed, {"out": str(Path(scratch, "sample"))} | given)
        for line in ("", "Some queries to try:", *(f"  {each}" for each in QUERIES), ""):
            say(line)
    context.invoke(query, paths=(index,))


@click.command(cls=Command)
@click.argument("pages", type=click.Path(path_type=Path))
@click.argument("index", required=False)
@click.option("--every", metavar="TIME", help="Keep doing it, so often: 90s, 30m, 6h, 1d.")
@click.option("--prune", is_flag=True, help="Confirm a change that drops or replaces many pages.")
def update(pages: Path, index: str | None, every: str | None, prune: bool) -> None:
    """Refresh a crawl or an import, then its index.

    INDEX is the one that was last built from PAGES, unless you name another. The exit status is 3 if old
    pages or the old index were kept, because the new ones looked wrong.

    \b
    Example:
      tse update data/example.org --every 6h
    """
    interval = None if every is None else parse_interval("--every", every)
    page_numbers(pages)  # Refuses what is not a page directory.
    stage = Stage("import" if is_imported(pages) else "crawl", options={"out": pages})
    while True:
        started = time.time()
        try:
            with system_failures():
                target = _refresh(stage.with_options(prune=prune), pages, index, prune)
        except TseError as error:
            if not interval:
                raise
            say(f"Error: {error}")
        if not interval:
            say(f"Next: {command_line('query', target)}")
            return
        prune = False  # It confirms the change that the owner has seen, and no later one.
        announce_update(started + interval)
        time.sleep(max(started + interval - time.time(), 0))


def _fetch_and_index(site: str, options: Mapping[str, str]) -> Location:
    """Crawls a URL, or imports a folder or an archive, and gives its index."""
    if is_on_disk(site, options.get("url")):
        command = "import"
        pages = default_pages(Path(site), options.get("url"))
        if unknown := sorted(options.keys() - options_of(command).keys()):
            raise TseError(f"{unknown[0]} is for a crawl, and {site} is read from disk. Leave it out.")
    else:
        command = "crawl"
        pages = default_directory(site)
    pages = Path(options.get("out") or pages).expanduser()
    prune = Arguments.parse({"prune": options.get("prune", "")}).prune
    return _refresh(Stage(command, [site], options), pages, None, prune)


def _refresh(stage: Stage, pages: Path, index: str | None, prune: bool) -> Location:
    """Runs a crawl or an import, then builds the index and gives it."""
    failure = run_in_foreground(stage)
    if failure and not isinstance(failure, KeptOldError):
        raise TseError(f"The {stage.command} failed, so no index was built.")
    # The pages that changed are indexed, also while others are held.
    target = locate_index(index) if index else cluster_of(pages) or index_of(pages)
    build_and_report(pages, target, prune=prune)
    if failure:
        confirm = command_line("update", pages, *filter(None, [index]), "--prune")
        raise KeptOldError(f"The index still has the old pages. If the change is real: {confirm}")
    return target
