"""Brings an index from an older TSE to today's shape, in memory, as it is opened. Its files are not changed.

Version 1 deletes no documents, names its segments only in Whoosh's table of contents, and has no columns.
Version 2 has one set of columns, with one value of each field. Neither has readers or sections' details.
"""

import io
import os
import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from tse_common.arrays import Array, Lines, Numbering, bounds, letter_sets, pack_lines, ranges
from tse_common.index.addresses import AddressColumns, AddressTable, Comparison
from tse_common.index.fields import BUILT_IN_FIELDS, SINGLE_FIELDS, FieldValues
from tse_common.index.files import OpenFile
from tse_common.index.format import (
    BLOCK,
    SECTION,
    SPELLING,
    TEXT_SUFFIX,
    WORD,
    Field,
    Generation,
    Manifest,
    Tables,
)
from tse_common.index.stored import StoredReader
from tse_common.pages import LocalFolder
from tse_common.readers import PUBLIC
from tse_common.text.stems import stemmable_form, term_keys
from tse_common.text.words import RULES_VERSION, fold

_PICKLED_CLASSES = {"W3Segment", "W3Codec", "defaultdict", "long", "int"}


def upgraded_manifest(stored: dict[str, Any], generation: Generation) -> dict[str, Any]:
    """The JSON of an older manifest, with today's keys."""
    if stored["format"] == 1:
        stored = stored | {
            "segments": _listed_segments(generation),
            "texts": [generation.manifest.with_suffix(TEXT_SUFFIX).name],
            "tables": generation.manifest.with_suffix(".npz").name,
            "directories": [],
            "fields": ["site", "artist", "album"],
        }
    del stored["artists"]
    return stored | {
        "segments": [[*segment, False] for segment in stored["segments"]],
        "texts": stored.get("texts", [segment[0] + TEXT_SUFFIX for segment in stored["segments"]]),
        "fields": stored.get("fields", list(SINGLE_FIELDS)),
    }


def upgraded_tables(
    arrays: dict[str, Array], columns: dict[str, Array], manifest: Manifest, folder: Path
) -> Tables:
    """Today's tables, from the arrays of an older file."""
    size = len(arrays["documents"])
    if manifest.format == 1:
        arrays |= _without_deletions(arrays)
    if "sections" not in arrays:
        spellings = Lines(arrays.pop("spellings")).as_list()
        spelled = np.array([(term, 0) for term, each in enumerate(spellings) if each], SPELLING)
        arrays |= {"spelled": spelled, "spelled_forms": pack_lines(filter(None, spellings))}
        arrays["sections"] = np.zeros(arrays["first_spans"][size], SECTION)
    tables = Tables(**arrays, columns=columns)
    if "contents" not in columns:
        old = columns if "families" in columns else _derived_columns(tables, manifest, folder)
        tables = replace(tables, columns=columns | _address_table(tables, old).as_arrays())
    return _with_current_word_rules(tables, manifest) if manifest.word_rules < RULES_VERSION else tables


def _without_deletions(arrays: dict[str, Array]) -> dict[str, Array]:
    """What version 1 lacks. It keeps the documents and their text in Whoosh's order."""
    in_order = np.arange(len(arrays["documents"]))
    blocks = np.zeros(len(arrays["blocks"]), BLOCK)
    for name in ("segment", "field", "offset", "documents"):
        blocks[name] = arrays["blocks"][name]
    blocks["written"] = blocks["documents"]
    text_starts = arrays["span_places"][arrays["first_spans"][in_order]]
    return {"blocks": blocks, "from_whoosh": in_order, "to_whoosh": in_order, "text_starts": text_starts}


def _derived_columns(tables: Tables, manifest: Manifest, folder: Path) -> dict[str, Array]:
    """The columns of version 2, as far as version 1 has the data."""
    size = len(tables.documents)
    stored = StoredReader(folder, manifest.segments, tables, lambda name: OpenFile(folder / name))
    is_track = np.diff(tables.first_spans[Field.ARTIST * size :][: size + 1]).tolist()
    credits = [stored.fields(document) if is_track[document] else {} for document in range(size)]
    fields = {"site": FieldValues.of([url.split("/")[2].lower() for url in Lines(tables.urls).as_list()])}
    for name in ("artist", "album"):
        fields[name] = FieldValues.of([each.get(name, "") for each in credits]).with_spellings_merged()
    columns = dict.fromkeys(("copy_urls", "copy_pages", "copy_documents"), np.zeros(0, np.uint8))
    columns |= dict.fromkeys(("dates", "version_ranks", "roles"), np.zeros(size, np.int32))
    for name, field in fields.items():
        columns |= {name: field.first, f"{name}_values": pack_lines(field.values)}
    return columns | {"families": np.arange(size)}


def _address_table(tables: Tables, old: dict[str, Array]) -> AddressTable:
    """From the columns of version 2. All its pages are public."""
    documents = np.concatenate([np.arange(len(tables.documents)), old["copy_documents"]])
    addresses = np.arange(len(documents))
    fields = dict.fromkeys(BUILT_IN_FIELDS, FieldValues.of([""] * len(addresses)))
    for name in old.keys() & SINGLE_FIELDS:
        having = np.flatnonzero(old[name])
        values = Lines(old[f"{name}_values"]).as_list()
        fields[name] = FieldValues(len(addresses), values, having, old[name][having])
    _, firsts, groups = np.unique(old["families"], return_index=True, return_inverse=True)
    columns = AddressColumns(
        documents=documents,
        families=firsts[groups],
        dates=old["dates"],
        version_ranks=old["version_ranks"],
        roles=old["roles"][documents],
        pagerank=tables.documents["pagerank"][documents],
        track_numbers=np.zeros(len(addresses)),
        fields=fields,
    )
    files = [url for url in Lines(tables.urls).as_list() if url.startswith("file:")]
    root = os.path.commonprefix(files).rpartition("/")[0]  # noqa: RUF071
    return AddressTable(
        old["copy_urls"],
        old["copy_pages"],
        [PUBLIC],
        np.zeros(len(addresses), np.uint8),
        [LocalFolder(unquote(root.removeprefix("file://")), f"{root}/")] if files else [],
        [Comparison(frozenset([0]), addresses, columns)],
    )


def _with_current_word_rules(tables: Tables, manifest: Manifest) -> Tables:
    """Folds the terms again, and adds the stems of those that older rules stemmed in another way."""
    old_terms = Lines(tables.vocabulary).as_list()
    folded = [term if term.isascii() else fold(term) for term in old_terms]
    vocabulary = sorted(set(folded))
    numbering = Numbering()
    numbering.of(vocabulary)
    numbers = numbering.of(folded)  # [old term]

    order = numbers.argsort(kind="stable")
    block_counts = np.diff(tables.words["first_block"])
    words = np.zeros(len(vocabulary) + 1, WORD)
    words["first_block"] = bounds(np.bincount(numbers, block_counts))
    words["documents"][:-1] = np.bincount(numbers, tables.words["documents"][:-1])
    words["length"][:-1] = list(map(len, vocabulary))
    words["letters"][:-1] = letter_sets(vocabulary)

    spellings = dict(zip(tables.spelled["term"].tolist(), Lines(tables.spelled_forms).as_list(), strict=True))
    # Since version 2 of the rules, only the stems of terms outside ASCII have changed.
    changed = (
        (number, stemmable_form(spellings.get(number, term)))
        for number, term in enumerate(old_terms)
        if not term.isascii() or number in spellings or (manifest.word_rules == 1 and not term.isalpha())
    )
    added = [
        (key, number)
        for number, form in changed
        for language in (manifest.languages if form else ())
        for key in term_keys(form, language)
    ]
    keys, terms = np.hstack(
        [[tables.stem_keys, tables.stem_terms], np.array(added, np.int64).reshape(-1, 2).T]
    )
    by_key = keys.argsort(kind="stable")
    spelled = sorted((int(numbers[term]), spelling) for term, spelling in spellings.items())
    return replace(
        tables,
        vocabulary=pack_lines(vocabulary),
        words=words,
        blocks=tables.blocks.take(ranges(tables.words["first_block"][order], block_counts[order])),
        stem_keys=keys[by_key],
        stem_terms=numbers[terms[by_key]],
        spelled=np.array([(term, 0) for term, _ in spelled], SPELLING),
        spelled_forms=pack_lines(spelling for _, spelling in spelled),
    )


class _Inert(dict[Any, Any]):
    """Replaces each class that the pickle names, and only holds the state that it is given."""

    def __init__(self, *arguments: object) -> None:
        super().__init__()


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Inert]:
        if name not in _PICKLED_CLASSES:
            raise pickle.UnpicklingError(f"{module}.{name} does not belong in a table of contents")
        return type(name, (_Inert,), {})


def _listed_segments(generation: Generation) -> list[list[Any]]:
    """Reads the file as `TOC.read` in `whoosh/index.py` does, but imports and calls nothing that it names."""
    from whoosh.filedb.structfile import StructFile

    file = io.BytesIO(generation.contents.read_bytes())
    file.seek(3 + 4 + 4 + 3)  # The sizes of three types, a byte order mark, and two versions.
    StructFile(file).read_string()  # The schema.
    file.seek(4 + 4, io.SEEK_CUR)  # The generation, and an unused number.
    states = map(vars, _InertUnpickler(file).load())
    return [[f"{state['indexname']}_{state['segid']}", int(state["_doccount"]), True, {}] for state in states]
