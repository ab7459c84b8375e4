"""`tse serve`."""

import re
from contextlib import closing
from pathlib import Path

import click

from tse_common.terminal import Command, say
from tse_common.web.options import listening_options


def _check_origins(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    origins = [origin.lower().removesuffix("/") for origin in given]
    for origin in origins:
        if not re.fullmatch(r"\*|https?://[^/\s]+", origin):
            raise click.BadParameter(f"{origin} is not an origin. Write it as https://example.org.")
    return [re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin) for origin in origins]


@click.command(cls=Command)
@click.argument("index", type=click.Path(path_type=Path))
@listening_options(default_port=8080)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    callback=_check_origins,
    help="A site whose pages may call the API, such as https://example.org.",
)
@click.option(
    "--title", default="", metavar="TEXT", help="The name on the page. By default, the site's host."
)
@click.option("--stats/--no-stats", default=True, help="Whether to count searches and opened hits.")
def serve(
    index: Path,
    port: int,
    host: str,
    public_names: tuple[str, ...],
    origins: list[str],
    title: str,
    stats: bool,
) -> None:
    """Serve a search page and a JSON API for INDEX.

    Example: tse serve data/example.org.index
    """
    from querier.web.app import create_app
    from querier.web.service import Service
    from tse_common.web import serving
    from tse_common.web.access import Access

    with serving.listen(host, port) as listener, closing(Service(index, title, stats)) as service:
        access = Access.of(listener, host, public_names)
        app = create_app(service, access, origins)
        if stats:
            say(f"Statistics, for you alone: {access.url('stats', for_owner=True)}")
        say(f"The search page is at {access.url()} until you press Ctrl-C.")
        serving.serve(app, listener)
