"""The command `tse import`."""

from contextlib import nullcontext
from copy import copy
from pathlib import Path

import click

from tse_common.errors import TseError
from tse_common.terminal import Command, command_line, is_stage, say
from tse_scrapy.cli import crawl
from tse_scrapy.config.arguments import Arguments, take_operand
from tse_scrapy.importing.source import NOTHING_TO_IMPORT, Source, default_pages
from tse_scrapy.queue.crawl_queue import noting_failure

# The options that are shared with `tse crawl`, with other help where the crawl's would mislead.
_SHARED = {
    "out": None,
    "also": None,
    "include": "Take only the URLs that match.",
    "exclude": None,
    "robots": "0 indexes the pages that say noindex too.",
    "readers": None,
    "hold": None,
    "prune": None,
    "full": "Read every file, changed or not.",
    "forget": "Use only the sources and options given now.",
}


def _shared_options() -> list[click.Parameter]:
    options = [copy(each) for each in crawl.params if isinstance(each, click.Option) and each.name in _SHARED]
    for option in options:
        option.help = _SHARED[str(option.name)] or option.help
    return list(options)


@click.command("import", cls=Command, params=_shared_options())
@click.argument("paths", metavar="FOLDER|FILE.warc...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--url", metavar="URL", help="The public address of FOLDER. Without it, its files are private.")
@click.option("--name", metavar="NAME", help="What URLs call a FOLDER with no --url. [default: its name]")
def import_pages(paths: tuple[Path, ...], url: str | None, name: str | None, **options: str | None) -> None:
    """Read a built site, a drive or web archives, into a page directory.

    The page directory remembers what was imported, and `tse update` reads it again.

    \b
    Examples:
      tse import build/html --url https://example.org/docs/
      tse import site.warc.gz --also pdf
    """
    if taken := take_operand(options):
        paths = (Path(taken), *paths)
    given = {name: value for name, value in options.items() if value is not None}
    arguments = Arguments.parse(given)
    if not (paths or arguments.out):
        raise TseError(NOTHING_TO_IMPORT)
    pages = arguments.out or default_pages(paths[0], url)
    last = Source.remembered(pages)

    from tse_scrapy.importing.storing import store_source

    with noting_failure(pages) if last and arguments.out else nullcontext():
        source = Source.of(paths, url, given, None if arguments.forget else last, name)
        if last and not arguments.out and not source.is_same_site(last):
            raise TseError(
                f"{pages} holds {last.name}. Give --out {pages} to replace that, or another --out."
            )
        store_source(source, pages, arguments.prune)
    if not is_stage():
        say(f"Next: {command_line('index', pages)}")
