"""`tse bundle`: search for a static host, from a built site or from an index."""

import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click

from querier.bundle.folder import check_folder
from querier.bundle.jobs import Jobs
from tse_common.errors import TseError, require_posix
from tse_common.pages import BUNDLE_MARKER, INDEX_MARKER, MARKER, read_page
from tse_common.terminal import Command, counted, is_stage, say

BUNDLE_FOLDER = "tse"
PLACEHOLDER_URL = "https://site.invalid/"  # The base URL of a site whose home page has no canonical link.

_PAGE_SUFFIXES = (".html", ".htm")
_SOURCE = "folder"  # In a folder of working files, the file that names their site.
# Finds the box's script, <base> or the head's end. Comments and raw text match too, to skip the tags in them.
_TAGS = re.compile(
    rb"""<!--.*?-->
    | (?P<box> <script\b[^>]*\ssrc\s*=\s*["']?(?:[^"'\s>]*/)?tse/embed\.js )
    | <(script|style|textarea|title)\b.*?</\2
    | <base\b[^>]*\bhref\s*=\s*["']? (?P<base> [^"'\s>\[\]]* )
    | (?P<end> </head\s*> | <body\b | </body\s*> )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_CANONICAL = re.compile(
    rb"""<link\b(?=[^>]*\brel=["']?canonical)[^>]*\bhref=["']?(https?://[^"'\s>?#]+)""", re.I
)


@click.command("bundle", cls=Command)
@click.argument("source", metavar="FOLDER|INDEX", type=click.Path(path_type=Path))
@click.argument("out", metavar="[OUT]", required=False, type=click.Path(path_type=Path))
@click.option("--inject", is_flag=True, help="Add the search box's script to the pages of FOLDER.")
@click.option(
    "--exclude", metavar="REGEX", multiple=True, help="Leave out the pages of FOLDER whose /path matches."
)
@click.option(
    "--messages",
    metavar="FILE",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="A TOML file that changes the box's messages.",
)
def bundle(
    source: Path, out: Path | None, inject: bool, exclude: tuple[str, ...], messages: Path | None
) -> None:
    """Write search for a static host, which needs no server.

    Reads the built site in FOLDER and writes FOLDER/tse. Or writes the public pages of an INDEX into OUT.

    \b
    Examples:
      mkdocs build && tse bundle site --inject
      tse bundle data/example.org.index site/tse
    """
    require_posix()
    if ":/" in str(source):
        raise TseError(
            "A bundle is made from a folder or from a local index. Crawl a site first, with tse run."
        )
    if out:
        if inject or exclude:
            raise TseError("--inject and --exclude are for a built site. Give its folder alone, with no OUT.")
        bundle_index(source, out, messages)
    elif (source / INDEX_MARKER).exists() or (source / MARKER).exists():
        raise TseError(f"{source} is no built site. To bundle an index, name the folder to write too.")
    elif not source.is_dir():
        raise TseError(f"There is no folder {source}. Build the site first, and give the folder of its HTML.")
    else:
        _bundle_site(source, inject, exclude, messages)


def bundle_index(
    index: Path, out: Path, messages: Path | None = None, base: str = "", started: float | None = None
) -> None:
    """Writes the public pages of a local index, and says what it wrote."""
    started = started or time.monotonic()
    from querier.bundle.writer import write_bundle

    pages, private, files, size = write_bundle(index, out, base=base, messages=messages)
    written = f"{counted(files, 'file')}, {size / 1e6:.1f} MB"
    say(f"Bundled {counted(pages, 'page')} into {out} in {time.monotonic() - started:.1f} s ({written}).")
    if private:
        say(f"Left out {counted(private, 'private page')}: a bundle is open to everyone.")


def _bundle_site(folder: Path, inject: bool, exclude: Sequence[str], messages: Path | None) -> None:
    started = time.monotonic()
    out = folder / BUNDLE_FOLDER
    check_folder(out)
    for pattern in exclude:
        try:
            re.compile(pattern)
        except re.error as error:
            raise TseError(f"--exclude {pattern!r} is not a regular expression: {error}.") from None
    with Jobs() as jobs:
        work = _working_folder(folder)
        # The script goes in before the pages are read, so that the next run finds them unchanged.
        stored = jobs.start(lambda: (inject and _inject(folder), *_import(folder, exclude, work / "pages")))
        # These take about as long to load as a thousand pages take to store.
        import querier.bundle.writer  # noqa: F401
        from indexer.build import build_index
        from tse_common.index.recipe import Recipe

        injected, base, left_out = stored()
    report = build_index(work / "pages", work / "index", Recipe(), prune=True)
    # A page that has gone since an earlier run keeps an empty file.
    left_out.update(
        skip.reason for page, skip in report.skipped.items() if read_page(work / "pages", page).body
    )
    reasons = [f"{counted(count, 'file')} left out: {reason}" for reason, count in left_out.most_common()]
    if not report.pages + report.tracks:
        raise TseError(
            ". ".join([f"{folder} has no pages to search", *reasons, "Give the folder of the built HTML."])
        )
    for line in (*report.warnings, *reasons):
        say(line)
    bundle_index(work / "index", out, messages, base, started)
    if injected:
        say(f"Added the search box to {counted(injected, 'page')}.")
    elif not inject and not is_stage():
        say(f'Next: use --inject, or give its pages <script src="/{BUNDLE_FOLDER}/embed.js" defer></script>')


def _import(folder: Path, exclude: Sequence[str], pages: Path) -> tuple[str, Counter[str]]:
    """Gives the base URL of the stored pages, and how many were left out for each reason."""
    from tse_scrapy.importing.folder import read_folder
    from tse_scrapy.importing.source import Source
    from tse_scrapy.importing.writer import open_writer
    from tse_scrapy.items import NoPage
    from tse_scrapy.states import State

    class Site(Source):
        def refusal(self, *spellings: str) -> NoPage | None:
            """Searches for `exclude` in each /path of a page, with and without its percent-encoding."""
            paths = [url.removeprefix(self.base[:-1]) for url in spellings]
            found = (
                re.search(pattern, path) for pattern in exclude for path in {*paths, *map(unquote, paths)}
            )
            return NoPage(State.EXCLUDE) if any(found) else None

    source = Site.of([folder], _base_url(folder), {}, None)
    left_out: Counter[str] = Counter()
    with open_writer(pages, source=source.as_json()) as writer:
        for url, outcome in read_folder(source, writer.etags):
            writer.add(url, outcome)
            is_own = url == f"{source.url}{BUNDLE_FOLDER}/"
            if isinstance(outcome, NoPage) and outcome.state is not State.TYPE and not is_own:
                left_out[outcome.detail or outcome.state.label] += 1
        writer.finish(replace(source.arguments, prune=True), True)
    return str(source.url), left_out


def _base_url(folder: Path) -> str:
    """The home page's canonical URL, by which the site's absolute links to itself count as internal."""
    home = folder / "index.html"
    found = _CANONICAL.search(home.read_bytes()) if home.is_file() else None
    is_folder = found and found[1].endswith((b"/", b"/index.html")) and found[1].isascii()
    return found[1].decode() if found and is_folder else PLACEHOLDER_URL


def _working_folder(folder: Path) -> Path:
    """Where a site's pages and index are kept between runs. Those of sites that have gone are removed."""
    from platformdirs import user_cache_path

    bundles = user_cache_path("tse") / "bundles"
    for source_file in bundles.glob(f"*/{_SOURCE}"):
        with suppress(OSError):  # Another run may be removing it too.
            if not Path(os.fsdecode(source_file.read_bytes())).exists():
                shutil.rmtree(source_file.parent)
    site = folder.resolve()
    work = bundles / sha256(os.fsencode(site)).hexdigest()[:16]
    work.mkdir(parents=True, exist_ok=True)
    (work / _SOURCE).write_bytes(os.fsencode(site))
    return work


def _inject(folder: Path) -> int:
    """Adds the box's script to each page that lacks it, and says to how many."""
    count = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [] if BUNDLE_MARKER in names else [name for name in folders if name[0] != "."]
        for path in (Path(parent, name) for name in names if BUNDLE_MARKER not in names):
            if path.suffix.lower() in _PAGE_SUFFIXES and not path.is_symlink():
                page = path.read_bytes()
                source = os.path.relpath(folder / BUNDLE_FOLDER / "embed.js", _base_of(page, path, folder))
                if (changed := _with_script(page, source)) != page:
                    _rewrite(path, changed)
                    count += 1
    return count


def _base_of(page: bytes, path: Path, site: Path) -> Path:
    """The folder that a page's relative links start from, which `<base href>` changes."""
    found = next((tag for tag in _TAGS.finditer(page) if tag["base"] or tag["end"]), None)
    href = urlsplit(found["base"].decode(errors="replace")).path if found and found["base"] else ""
    folders = unquote(href).split("/")[:-1]
    if not href.startswith("/"):
        return path.parent.joinpath(*folders)
    # The site may be published under any path, so take the longest end of this one that the site has.
    ends = (site.joinpath(*folders[start:]) for start in range(len(folders)))
    return next((end for end in ends if end.is_dir()), site)


def _with_script(page: bytes, source: str) -> bytes:
    """Inserts it at the end of the head. An HTML fragment, with no head or body, is left as it is."""
    if b"tse/embed.js" in page and any(found["box"] for found in _TAGS.finditer(page)):
        return page
    end = next((found.start() for found in _TAGS.finditer(page) if found["end"]), None)
    if end is None and not re.search(rb"<(?:!doctype\s+html|html|title)\b", page, re.IGNORECASE):
        return page
    end = len(page) if end is None else end
    return page[:end] + f'<script src="{source}" defer></script>'.encode() + page[end:]


def _rewrite(path: Path, content: bytes) -> None:
    """Replaces a file by a rename, which is atomic and leaves a hard-linked source file unchanged."""
    draft = path.with_name(f".tse-{os.getpid()}.new")  # The page's own name may leave no room for more.
    draft.write_bytes(content)
    shutil.copymode(path, draft)
    draft.replace(path)
