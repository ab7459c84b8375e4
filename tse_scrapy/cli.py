"""The command `tse crawl`. Other commands borrow its options, so it imports little."""

import os
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import click

from tse_common.errors import TseError
from tse_common.terminal import Command
from tse_scrapy.config.arguments import SWITCHES, Arguments, take_operand


class CommaList(click.types.StringParamType):
    """The type of an option that takes several values in one text, separated by commas."""


class NameValue(click.types.StringParamType):
    """The type of an option that takes NAME=VALUE."""


def _option(argument: Field[Any]) -> click.Option:
    names = [f"--{argument.name.replace('_', '-')}"]
    metavar, help = argument.metadata["metavar"], argument.metadata["help"]
    if argument.name in SWITCHES:
        return click.Option(names, is_flag=False, flag_value="1", metavar=metavar, help=help)
    if argument.default:
        help += f" [default: {argument.default}]"
    types: dict[object, Any] = {Path | None: click.Path(readable=False), tuple[str, ...]: CommaList()}
    return click.Option(names, type=types.get(argument.type), metavar=metavar, help=help)


@click.command(cls=Command, params=[_option(argument) for argument in fields(Arguments)])
@click.argument("url", required=False)
@click.option(
    "-s",
    "settings",
    type=NameValue(),
    multiple=True,
    metavar="NAME=VALUE",
    help="Set a Scrapy setting. Most are remembered.",
)
def crawl(url: str | None, settings: tuple[str, ...], **options: str | None) -> None:
    """Crawl a site into a page directory. The same command resumes it, or refreshes it.

    \b
    tse crawl https://example.org/docs/ --scope path --depth 5
    """
    url = url or take_operand(options)
    if url and options["seed"]:
        raise TseError("Give one URL, or a file of them with --seeds.")
    options["seed"] = url or options["seed"]
    arguments = [f"-a{name}={value}" for name, value in options.items() if value is not None]
    os.environ["SCRAPY_SETTINGS_MODULE"] = "tse_scrapy.settings"
    from scrapy.cmdline import execute

    execute(["scrapy", "crawl", "tse", *arguments, *(f"-s{setting}" for setting in settings)])
