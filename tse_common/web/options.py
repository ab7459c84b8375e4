"""The options of every command that serves pages."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

TOKEN_VARIABLE = "TSE_TOKEN"
_Function = TypeVar("_Function", bound=Callable[..., Any])


def listening_options(default_port: int) -> Callable[[_Function], _Function]:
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
        help=f"Where to listen. Off loopback the owner needs a token: ${TOKEN_VARIABLE}, or a new one.",
    )
    names = click.option(
        "--public-name",
        "public_names",
        multiple=True,
        metavar="NAME",
        help="A host name that people reach this server by, as through a proxy. Turns the token on.",
    )
    return lambda function: port(host(names(function)))
