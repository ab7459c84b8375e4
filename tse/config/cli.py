"""The commands that work from tse.toml: `tse init`, `tse build` and `tse up`."""

import json
from importlib.resources import files
from pathlib import Path
from string import Template

import click

from tse.options import options_of
from tse_common.errors import TseError
from tse_common.terminal import Command, command_line, is_stage, say
from tse_scrapy.config.seeds import typed_url
from tse_scrapy.importing.source import is_archive, is_on_disk

FILE_NAME = "tse.toml"
FIRST_DEPTH = 10  # Deeper than a crawl's default, as the owner of a site wants all of it.

_file_argument = click.argument(
    "file",
    type=click.Path(path_type=Path),
    default=FILE_NAME,
    callback=lambda _context, _argument, path: path / FILE_NAME if path.is_dir() else path,
)


@click.command(cls=Command, params=[options_of("import")["url"]])
@click.argument("site", metavar="[URL|FOLDER]", required=False)
def init(site: str | None, url: str | None) -> None:
    """Write a tse.toml to start from.

    \b
    Examples:
      tse init https://wiki.example.org
      tse init site --url https://docs.example.org
    """
    template = Template(files(__package__).joinpath("template.toml").read_text("utf-8"))
    text = template.substitute(site="\n".join(_site_lines(site, url)))
    try:
        with Path(FILE_NAME).open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise TseError(f"There is a {FILE_NAME} here already. To add a site, add a [[site]] to it.") from None
    say(f"Wrote {FILE_NAME}. {'Next' if site or url else 'Put your site in it, then'}: {command_line('up')}")


def _site_lines(site: str | None, url: str | None) -> list[str]:
    if site and is_archive(site):
        return ["[[site]]", _setting("archives", [site])]
    if site and is_on_disk(site, url):
        hint = '# url = "https://docs.example.org/"   # Its public address. Without one, it is private.'
        return ["[[site]]", _setting("folder", site), _setting("url", typed_url(url)) if url else hint]
    if address := site or url:
        return ["[[site]]", _setting("url", typed_url(address)), f"depth = {FIRST_DEPTH}"]
    return ["# [[site]]", '# url = "https://wiki.example.org/"', f"# depth = {FIRST_DEPTH}"]


def _setting(key: str, value: str | list[str]) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"  # JSON's strings and lists are TOML's too.


@click.command(cls=Command, params=[options_of("index")["prune"], options_of("index")["full"]])
@_file_argument
@click.option("--crawl/--no-crawl", default=True, help="With --no-crawl, build from the stored pages.")
@click.option("--only", metavar="NAME", multiple=True, help="Refresh only the site with this name.")
def build(file: Path, crawl: bool, only: tuple[str, ...], prune: bool, full: bool) -> None:
    """Bring its sites and their index up to date.

    FILE is tse.toml unless you name another. The exit status is 1 if a site failed, and 3 if old pages or
    the old index were kept, because the new ones looked wrong.

    \b
    Example, after a change of synonyms, pins, boosts or readers:
      tse build --no-crawl
    """
    from tse.config.reading import read_config
    from tse.config.refresh import refresh

    config = read_config(file)
    refresh(config, crawl=crawl, only=only, prune=prune, full=full)
    if not is_stage():
        say(f"Next: {command_line('query', config.index)}")


@click.command(cls=Command)
@_file_argument
def up(file: Path) -> None:
    """Build, serve, and keep the index fresh.

    FILE is tse.toml unless you name another. Edits to it take effect at once, and the server goes on when
    a site fails. Ctrl-C or SIGTERM ends it.

    \b
    Example:
      tse up /srv/search/tse.toml
    """
    from tse.config.supervisor import Supervisor

    Supervisor(file).run()
