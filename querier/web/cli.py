"""`tse serve`."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Any

import click

from tse_common.cluster.address import locate_index
from tse_common.terminal import Command
from tse_common.web.options import listening_options

MAX_DEFAULT_WORKERS = 8
MAX_WORKERS = 64


def _origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*|https?://[^/\s]+", origin):
        raise ValueError(f"{origin} is not an origin. Write it as https://example.org.")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]*", name, re.ASCII):
        raise ValueError(f"{name} is not the name of a header. Write it as X-Forwarded-User.")
    return name


def _network(text: str) -> object:
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError as error:
        raise ValueError(f"{error}. Write it as 10.0.0.5 or 10.0.0.0/24.") from error


@click.command(cls=Command)
@click.argument("index")
@listening_options(default_port=8080)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    type=_origin,
    help="A site whose pages may use the API and the box, also for private pages: https://example.org.",
)
@click.option(
    "--user-header",
    default="",
    metavar="NAME",
    type=_header_name,
    help="The header in which a proxy names the visitor who has signed in.",
)
@click.option(
    "--groups-header",
    default="",
    metavar="NAME",
    type=_header_name,
    help="The header in which it lists their groups, separated by commas.",
)
@click.option(
    "--proxy",
    "proxies",
    multiple=True,
    metavar="ADDRESS",
    type=_network,
    help="The IP address or network from which those headers count, in place of loopback.",
)
@click.option(
    "--title", default="", metavar="TEXT", help="The name on the page. By default, the site's host."
)
@click.option(
    "--messages",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A TOML file that changes the messages of the page and the box, or adds a language.",
)
@click.option("--stats/--no-stats", default=True, help="Whether to count searches and opened hits.")
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help=f"How many processes search. By default, one for each core, up to {MAX_DEFAULT_WORKERS}.",
)
@click.option(
    "--gemini",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Also answer Gemini clients on this port, which is usually 1965.",
)
@click.pass_obj
def serve(hooks: dict[str, Any], /, index: str, workers: int | None, **options: Any) -> None:
    """Serve a search page, a search box and a JSON API for INDEX.

    Example: tse serve data/example.org.index
    """
    from querier.web.app import run_server
    from querier.web.service import Settings
    from tse_common.web.serving import run_until_stopped

    if options["proxies"] and not (options["user_header"] or options["groups_header"]):
        raise click.UsageError("--proxy needs --user-header or --groups-header.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    settings = Settings(locate_index(index), workers=workers or min(cores, MAX_DEFAULT_WORKERS), **options)
    run_until_stopped(run_server(settings, hooks["routes"]))
