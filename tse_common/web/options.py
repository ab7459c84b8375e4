"""The options of every command that serves pages."""

from collections.abc import Callable
from typing import Any

import click

from tse_common.web.address import PublicAddress


def listening_options(default_port: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=default_port,
        show_default=True,
        metavar="N",
        help="The port to listen on; 0 takes any free one.",
    )
    host = click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        metavar="ADDRESS",
        help="Where to listen. 0.0.0.0 serves the network.",
    )
    names = click.option(
        "--public-url",
        "--public-name",
        "public_names",
        multiple=True,
        metavar="URL",
        type=_public_name,
        help="Where people reach this server, as through a proxy: a URL or a host name.",
    )
    return lambda function: port(host(names(function)))


def _public_name(text: str) -> str:
    try:
        PublicAddress.parse(text)
    except ValueError:
        advice = "Write it as https://example.org/search/."
        raise ValueError(f"{text} is not the address of a server. {advice}") from None
    return text
