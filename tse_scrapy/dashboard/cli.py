"""`tse watch`."""

import itertools
import time
from pathlib import Path

import click

from tse_common.errors import TseError
from tse_common.terminal import Command, say
from tse_common.web.options import listening_options

START_SECONDS = 15  # How long to wait for a crawler to claim its folder.


@click.command(cls=Command)
@click.argument("pages", type=click.Path(path_type=Path))
@listening_options(default_port=8081)
@click.pass_context
def watch(context: click.Context, pages: Path, port: int, host: str, public_names: tuple[str, ...]) -> None:
    """Serve a dashboard for the crawl in PAGES, starting, running or finished.

    Example: tse watch data/example.org
    """
    from tse_common.web import serving
    from tse_common.web.access import AccessControl
    from tse_common.web.address import ServerAddress
    from tse_common.web.credentials import owner_token
    from tse_scrapy.dashboard.app import create_app

    wait_for_crawl(pages, START_SECONDS)
    listener = serving.listen(host, port)
    access = AccessControl(ServerAddress.of(listener, host, public_names), owner_token(pages))
    app = create_app(pages, access, (context.obj or {}).get("not_indexed"))
    say(f"The dashboard is at {access.address.described(access.sign_in_query)} until you press Ctrl-C.")
    serving.serve(app, listener)


def wait_for_crawl(pages: Path, seconds: float) -> None:
    """Returns once the folder's queue opens. Raises TseError if no crawl is there or starts in time."""
    from tse_scrapy.queue import CrawlQueue
    from tse_scrapy.queue.directory import is_being_crawled

    give_up_at = time.monotonic() + seconds
    for attempt in itertools.count():
        # Asked first, since a crawler may make the queue just after a failed attempt to open it.
        is_claimed = is_being_crawled(pages)
        may_start = is_claimed or (_is_unused(pages) and time.monotonic() < give_up_at)
        try:
            with CrawlQueue.open(pages):
                return
        except TseError:
            if not may_start:
                raise
        if attempt == 0:
            say(f"Waiting for a crawl to start in {pages}.")
        time.sleep(0.1)


def _is_unused(folder: Path) -> bool:
    """Whether a folder is missing, or holds no visible file."""
    if not folder.is_dir():
        return not folder.exists()
    return all(path.name.startswith(".") for path in folder.iterdir())
