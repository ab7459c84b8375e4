"""Small page directories and their indexes, and the commands as a user runs them."""

import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from indexer.build import build_index
from indexer.write import updating
from querier.local_engine import LocalEngine
from querier.query.options import Options
from tse_common.index.format import Generation
from tse_common.index.recipe import Recipe
from tse_common.index.tables import read_tables

PROJECT = Path(__file__).parents[1]
SITE = "http://docs.test/"


def store_pages(folder, pages):
    """A bare page directory from {path or URL: body}."""
    folder.mkdir(parents=True)
    (folder / ".crawler").touch()
    for number, (name, body) in enumerate(pages.items(), 1):
        write_page(folder, number, name, body)
    return folder


def write_page(folder, number, name, body):
    url = name if "://" in name else SITE + name
    content = body if isinstance(body, bytes) else body.encode()
    (folder / str(number)).write_bytes(b"%s\n1\n%s" % (url.encode(), content))


def indexed(folder, pages, segment_bytes=updating.SEGMENT_BYTES, **recipe):
    with patch.object(updating, "SEGMENT_BYTES", segment_bytes):
        build_index(store_pages(folder / "pages", pages), folder / "index", Recipe(**recipe))
    return folder / "index"


def tables_of(index):
    live = Generation.live(index)
    return read_tables(live, live.read_manifest())


def engine_for(folder, pages, **recipe):
    return LocalEngine(indexed(folder, pages, **recipe))


def names(hits):
    return [hit.url.removeprefix(SITE) for hit in hits]


def finds(engine, query, **options):
    """The paths of all the hits, best first."""
    return names(engine.search(query, 1000, 0, Options(**options)).hits)


def run(module, *arguments, stdin="", status=0, **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    options = {"cwd": PROJECT, "encoding": "utf-8", "timeout": 120} | options
    done = subprocess.run(command, input=stdin, capture_output=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done
