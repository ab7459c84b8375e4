"""`tse watch`."""

from pathlib import Path

import click

from tse_common.terminal import Command, say
from tse_common.web.options import listening_options


@click.command(cls=Command)
@click.argument("pages", type=click.Path(path_type=Path))
@listening_options(default_port=8081)
@click.pass_context
def watch(context: click.Context, pages: Path, port: int, host: str, public_names: tuple[str, ...]) -> None:
    """Serve a dashboard for the crawl in PAGES, running or finished.

    Example: tse watch data/example.org
    """
    from tse_common.web import serving
    from tse_common.web.access import Access
    from tse_scrapy.dashboard.app import create_app
    from tse_scrapy.queue import CrawlQueue

    # Opening the queue refuses a folder that holds no crawl, before anything listens.
    with CrawlQueue.open(pages):
        listener = serving.listen(host, port)
    access = Access.of(listener, host, public_names)
    app = create_app(pages, access, (context.obj or {}).get("not_indexed"))
    say(f"The dashboard is at {access.url(for_owner=True)} until you press Ctrl-C.")
    serving.serve(app, listener)
