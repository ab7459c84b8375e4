"""Embeds the passages of an index's documents, and gives the columns that hold their vectors."""

import random
import sqlite3
import string
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from indexer.extract.document import Document
from indexer.meaning.passages import passages_of
from indexer.meaning.vector_cache import VectorCache
from indexer.pool import CORES
from tse_common.arrays import Array, bounds
from tse_common.meaning.hub import find_model
from tse_common.meaning.model import Model
from tse_common.meaning.settings import Encoding, MeaningSettings
from tse_common.meaning.vectors import PASSAGE, Vectors, quantize
from tse_common.progress import ProgressLine, erase
from tse_common.terminal import counted, say

USUAL_PASSAGES = 32  # For each page. It is halved until the site has no more than USUAL_TOTAL.
USUAL_TOTAL = 20_000
_SAVED_AT_ONCE = 64
_PROBES = 32


def meaning_columns(
    loaders: Sequence[Callable[[], Document]], options: dict[str, Any], folder: Path
) -> dict[str, Array]:
    """`loaders` give the index's documents, in order. `folder` outlasts the build."""
    settings = MeaningSettings(**options)
    path = folder / "vectors.sqlite"
    try:
        return _columns(loaders, settings, path)
    except sqlite3.DatabaseError:
        for file in folder.glob(f"{path.name}*"):  # A damaged cache only costs time.
            file.unlink()
        return _columns(loaders, settings, path)


def _columns(
    loaders: Sequence[Callable[[], Document]], settings: MeaningSettings, path: Path
) -> dict[str, Array]:
    files = find_model(settings.model, settings.revision, download=True)
    model = Model(files, Encoding.of(files.folder, settings.query_prefix, settings.passage_prefix))
    limit = settings.passages or usual_limit(len(loaders))
    counts = []
    rows = []
    with closing(VectorCache(path, f"{files.revision} {model.encoding}")) as cache:
        for load in loaders:
            document = load()
            passages = passages_of(document, limit) if settings.knows(document.language) else []
            cache.want(passage.text for passage in passages)
            counts.append(len(passages))
            rows += [(passage.section, passage.offset, 0) for passage in passages]
        _embed_missing(cache, model)
        joined = cache.vectors()
    if foreign := counts.count(0):
        say(
            f"{counted(foreign, 'page')} in languages that {settings.model} does not know will be found by "
            "words alone. Name a multilingual model to change that."
        )
    if not rows:
        return {}
    values = np.frombuffer(joined, np.int8).reshape(len(rows), -1)
    vectors = Vectors.of(bounds(counts), np.array(rows, PASSAGE), values, _probes(model), model.encoding)
    return vectors.as_columns()


def usual_limit(documents: int) -> int:
    limit = USUAL_PASSAGES
    while limit > 1 and limit * documents > USUAL_TOTAL:
        limit //= 2
    return limit


def _embed_missing(cache: VectorCache, model: Model) -> None:
    def embed(text: str) -> bytes:
        return quantize(model.embed(text, "passage")).tobytes()

    def progress() -> str:
        left = timedelta(seconds=round((time.monotonic() - started) * (total - done) / done))
        return f"Embedding passages: {done:,} of {total:,}, with {left} left"

    started = time.monotonic()
    total = cache.count_missing()
    done = 0
    line = ProgressLine()
    with ThreadPoolExecutor(CORES) as threads:
        for texts in cache.missing(_SAVED_AT_ONCE):
            cache.add(texts, threads.map(embed, texts))
            done += len(texts)
            line.show(progress)
    erase()
    if total:
        say(f"Embedded {counted(total, 'passage')}.")


def _probes(model: Model) -> Array:
    """The vectors of queries of random letters, which measure how similar a passage is by chance."""
    generator = random.Random(0)

    def word() -> str:
        return "".join(generator.choices(string.ascii_lowercase, k=generator.randint(4, 8)))

    return np.array([model.embed(f"{word()} {word()}", "query") for _ in range(_PROBES)])
