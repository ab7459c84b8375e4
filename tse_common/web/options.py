"""The options of every command that serves pages."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from tse_common.web.address import PublicAddress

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
        help="Where to listen. 0.0.0.0 serves the network.",
    )
    names = click.option(
        "--public-url",
        "--public-name",
        "public_names",
        multiple=True,
        metavar="URL",
        callback=_check_public_names,
        help="Where people reach this server, as through a proxy: a URL or a host name.",
    )
    return lambda function: port(host(names(function)))


def _check_public_names(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> tuple[str, ...]:
    for text in given:
        try:
            PublicAddress.parse(text)
        except ValueError as error:
            raise click.BadParameter(
                f"{text} is not the address of a server. Write it as https://example.org/search/."
            ) from error
    return given
