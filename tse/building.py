"""The Python API for crawling, importing and building. Each function runs the command of the same purpose."""

import os
from collections.abc import Mapping, Sequence

from tse_common.errors import require_posix

_Path = str | os.PathLike[str]
_Value = _Path | int | float | bool | Sequence[_Path] | Mapping[str, str | int | float | bool] | None


def crawl(url: str, pages: _Path, **options: _Value) -> None:
    """Crawls a site into the page directory `pages`, or resumes or refreshes the crawl that is there.

    The options are those of `tse crawl`, as in `depth=5, also=["pdf"]`.
    """
    run_command("crawl", [url], options | {"out": pages})


def import_pages(source: _Path | Sequence[_Path], pages: _Path, **options: _Value) -> None:
    """Reads a built site's folder, or one or more WARC files, into the page directory `pages`.

    The options are those of `tse import`, as in `url="https://example.org/"`.
    """
    run_command(
        "import", [source] if isinstance(source, str | os.PathLike) else source, options | {"out": pages}
    )


def build_index(pages: _Path, index: _Path, **options: _Value) -> None:
    """Builds the index of a page directory. The options are those of `tse index`, as in `ignore=".ad"`."""
    run_command("index", [pages, index], options)


def build(file: _Path = "tse.toml", **options: _Value) -> None:
    """Brings the sites of a tse.toml and their index up to date. The options are those of `tse build`."""
    run_command("build", [file], options)


def run_command(command: str, operands: Sequence[_Path], options: Mapping[str, _Value]) -> None:
    """Runs a `tse` command in a child process, which a caller with threads needs. Raises TseError."""
    require_posix()
    # Imported here, so that a program which only searches does not load them.
    from tse.options import Stage
    from tse.processes import run_quietly

    run_quietly(Stage(command, operands, options))
