"""Writes a bundle into its folder.

New pieces are written beside the old ones, then the manifest is replaced, and only then do the old pieces go.
So the folder answers at every moment, and a write that fails or is killed leaves the last bundle whole.
"""

import json
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from querier.box import bundle_files
from querier.box.linker import link
from querier.bundle.jobs import Jobs
from querier.bundle.pages import Pages
from querier.bundle.pieces import Varints, as_json, content_name
from querier.bundle.rules import BROWSER, engine_script
from querier.bundle.site import Site
from querier.bundle.terms import document_counts, read_postings, write_pairs, write_terms
from querier.bundle.words import Words
from querier.query.fillers import fillers_of
from querier.query.spelling import PARTIAL_LISTS
from querier.storage.index import Index
from tse_common.errors import TseError
from tse_common.pages import BUNDLE_MARKER
from tse_common.text.dictionary import has_list
from tse_common.text.stems import stem_keys
from tse_common.text.words import fold, is_unspaced, tokens, words

_PIECES = "pieces"
_UNSPACED_LANGUAGES = ("ja", "ko", "th", "zh")


class Written(NamedTuple):
    pages: int
    private: int  # The pages that were left out.
    files: int
    size: int  # In bytes.


def check_folder(folder: Path) -> None:
    """Raises TseError unless a bundle may be written there."""
    if (
        folder.exists()
        and not (folder / BUNDLE_MARKER).is_file()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise TseError(
            f"{folder} exists, and tse bundle did not write it. Move it away, or use another folder."
        )


def write_bundle(index: Path, folder: Path, *, base: str = "", messages: Path | None = None) -> Written:
    """Writes the public pages of a local index. With `base`, hits are relative to the folder's parent."""
    check_folder(folder)
    with closing(Index.open(index)) as opened, Jobs(folder / _PIECES) as jobs:
        site = Site(opened, base)
        named = bundle_files(messages) | {"search.js": link(BROWSER / "search.js", module=True).encode()}
        before = _claim(folder)
        root = _write_tables(jobs, site)
    script = engine_script().encode()
    engine = f"{_PIECES}/{content_name(script)}.js"
    manifest = as_json({"engine": engine, "root": root, "files": sorted(named)}).encode()
    sizes = {f"{_PIECES}/{name}": size for name, size in jobs.pieces.sizes.items()}
    for name, content in {engine: script, **named, BUNDLE_MARKER: manifest}.items():
        sizes[name] = _replace(folder / name, content)
    _remove_old(folder, before, sizes)
    return Written(len(site.addresses), opened.manifest.private, len(sizes), sum(sizes.values()))


def _write_tables(jobs: Jobs, site: Site) -> str:
    """Gives the name of the root: the piece that holds or names all the others."""
    pieces, languages = jobs.pieces, site.view.languages
    pages = jobs.start(lambda own: Pages(site).write(own))
    postings, word_at = read_postings(site)
    pairs = jobs.start(lambda own: write_pairs(own, site, word_at))
    documents = document_counts(site, postings)
    used = np.bincount(postings.terms, minlength=len(documents)) > 0
    known = Words(site, used, documents)
    unknown = jobs.start(known.write_unknown)
    terms = write_terms(pieces, site, postings, documents, known.notes())

    has_unspaced = any(is_unspaced(site.vocabulary[term]) for term in np.flatnonzero(used).tolist())
    with_fillers = sorted({*languages, *(_UNSPACED_LANGUAGES if has_unspaced else ())} - {"en"})
    head, columns = pages()
    head |= {
        "terms": terms,
        "pairs": pairs(),
        "unknown": unknown(),
        "languages": languages,
        "hasList": all(has_list(main) and main not in PARTIAL_LISTS for main in languages[:1]),
        "english": _fillers("en"),
        "fillers": {language: pieces.add(_fillers(language)) for language in with_fillers},
        "synonyms": [[_phrase(each, languages) for each in group] for group in site.view.curation.synonyms],
        "columns": [(name, len(column)) for name, column in columns.items()],
    }
    return pieces.add(head, Varints(np.concatenate(list(columns.values()))).run())


def _fillers(language: str) -> list[list[str]]:
    """Those that count for nothing, and the weak ones."""
    weights = fillers_of(language)
    return [sorted(word for word in weights if bool(weights[word]) == is_weak) for is_weak in (False, True)]


def _phrase(phrase: str, languages: list[str]) -> list[Any]:
    """A synonym's tokens, and for each of its words what the browser may make of any of its forms."""
    keys = [
        [fold(word), *sorted(key >> 32 & 0xFFFFFFFF for each in languages for key in stem_keys(word, each))]
        for token in tokens(phrase)
        for word in words(token)
    ]
    return [tokens(phrase), keys]


def _claim(folder: Path) -> list[str]:
    """Marks the folder as a bundle's before anything else is in it. Gives the last bundle's named files."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / BUNDLE_MARKER).touch()
    (folder / _PIECES).mkdir(exist_ok=True)
    try:
        return [str(name) for name in json.loads((folder / BUNDLE_MARKER).read_bytes())["files"]]
    except (ValueError, LookupError, TypeError):
        return []


def _replace(path: Path, content: bytes) -> int:
    """Leaves a file alone that has not changed, so that its date says so."""
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.new")
        draft.write_bytes(content)
        draft.replace(path)
    return len(content)


def _remove_old(folder: Path, before: list[str], kept: Mapping[str, int]) -> None:
    """Only what an earlier bundle wrote. A file that somebody else put in the folder stays."""
    for name in {*before, *(f"{_PIECES}/{path.name}" for path in (folder / _PIECES).iterdir())} - set(kept):
        path = folder / name
        if path.resolve().is_relative_to(folder.resolve()) and path.is_file():
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
