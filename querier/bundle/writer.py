"""Writes a bundle: the tables of an index's public view, the engine that reads them, and the box."""

from contextlib import closing
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from querier.box import bundle_files
from querier.box.linker import link
from querier.bundle.folder import PIECES, check_folder, claim, publish
from querier.bundle.jobs import Jobs
from querier.bundle.pages import Pages
from querier.bundle.pieces import Pieces, Varints, as_json, content_name
from querier.bundle.rules import BROWSER, engine_script
from querier.bundle.site import Site
from querier.bundle.terms import read_postings, write_pairs, write_terms
from querier.bundle.words import Words
from querier.query.spelling import has_full_list
from querier.query.stopwords import stopwords_of
from querier.storage.index import Index
from tse_common.pages import BUNDLE_MARKER
from tse_common.text.stems import stem_keys
from tse_common.text.words import fold, is_unspaced, tokens, words

_UNSPACED_LANGUAGES = ("ja", "ko", "th", "zh")


class Written(NamedTuple):
    pages: int
    private: int  # The pages that were left out.
    files: int
    size: int  # In bytes.


def write_bundle(index: Path, folder: Path, *, base: str = "", messages: Path | None = None) -> Written:
    """Writes the public pages of a local index. With `base`, hits are relative to the folder's parent."""
    check_folder(folder)
    pieces = Pieces(folder / PIECES)
    with closing(Index.open(index)) as opened, Jobs() as jobs:
        scripts = jobs.start(lambda: (bundle_files(messages), engine_script().encode()))
        site = Site(opened, base)
        named, script = scripts()
        named |= {"search.js": link(BROWSER / "search.js", module=True).encode()}
        before = claim(folder)
        root = _write_tables(jobs, pieces, site)
    engine = f"{PIECES}/{content_name(script)}.js"
    sizes = {f"{PIECES}/{name}": size for name, size in pieces.sizes.items()}
    manifest = as_json({"engine": engine, "root": root, "files": sorted(named)}).encode()
    sizes = publish(folder, sizes, {engine: script, **named, BUNDLE_MARKER: manifest}, before)
    return Written(len(site.addresses), opened.manifest.private, len(sizes), sum(sizes.values()))


def _write_tables(jobs: Jobs, pieces: Pieces, site: Site) -> str:
    """Gives the name of the root: the piece that holds or names all the others."""
    languages = site.view.languages
    pages = pieces.write_in(jobs, lambda: Pages(site).write(pieces))
    postings, word_at = read_postings(site)
    pairs = pieces.write_in(jobs, lambda: write_pairs(pieces, site, word_at))
    documents = site.view.postings.frequencies(np.arange(len(site.vocabulary)))
    used = np.bincount(postings.terms, minlength=len(documents)) > 0
    known = Words(site, used, documents)
    unknown = pieces.write_in(jobs, lambda: known.write_unknown(pieces))
    terms = write_terms(pieces, site, postings, documents, known.notes())

    has_unspaced = any(map(is_unspaced, compress(site.vocabulary, used)))
    with_stopwords = sorted({*languages, *(_UNSPACED_LANGUAGES if has_unspaced else ())} - {"en"})
    head, columns = pages()
    head |= {
        "terms": terms,
        "pairs": pairs(),
        "unknown": unknown(),
        "languages": languages,
        "hasList": has_full_list(languages),
        "english": _stopwords("en"),
        "stopwords": {language: pieces.add(_stopwords(language)) for language in with_stopwords},
        "synonyms": [[_phrase(each, languages) for each in group] for group in site.view.curation.synonyms],
        "columns": [(name, len(column)) for name, column in columns.items()],
    }
    return pieces.add(head, Varints(np.concatenate(list(columns.values()))).run())


def _stopwords(language: str) -> list[list[str]]:
    """Those that count for nothing, and the weak ones."""
    weights = stopwords_of(language)
    return [sorted(word for word in weights if bool(weights[word]) == is_weak) for is_weak in (False, True)]


def _phrase(phrase: str, languages: list[str]) -> list[Any]:
    """A synonym's tokens, and for each of its words what the browser may make of any of its forms."""
    keys = [
        [fold(word), *sorted(key >> 32 & 0xFFFFFFFF for each in languages for key in stem_keys(word, each))]
        for token in tokens(phrase)
        for word in words(token)
    ]
    return [tokens(phrase), keys]
