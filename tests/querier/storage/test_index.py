"""Opening an index whose files are damaged, replaced or not what they should be."""

import gc
import json
import os
import pickle
import random
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from indexer.build import build_index
from querier.local_engine import LocalEngine
from querier.storage.index import Index
from tests.corpus import PROJECT, SITE, indexed, write_page
from tse_common.errors import TseError
from tse_common.index.files import checksum, compress
from tse_common.index.recipe import Recipe

PAGES = {
    "a": "<title>Tides</title><p>The moon pulls the sea.</p>",
    "b": "<title>Moon</title><p>It has phases.</p>",
}


@pytest.fixture(params=[1, 2], ids=["version 1", "today"])
def folder(request, tmp_path):
    if request.param == 1:
        return shutil.copytree(PROJECT / "tests/released/552cb26/finished.index", tmp_path / "index")
    return indexed(tmp_path, PAGES)


def hits(folder):
    return LocalEngine(folder).search("the").hits


def own_files(folder):
    return [path for path in folder.iterdir() if path.name[0] != "."]


def replace(path, content):
    """Changes a file, and makes the manifest agree."""
    path.write_bytes(content)
    manifest = path.with_name("tse_1.json")
    stored = json.loads(manifest.read_text())
    stored["sizes"][path.name] = len(content)
    stored.get("checksums", {})[path.name] = checksum(path)
    manifest.write_text(json.dumps(stored))


@pytest.mark.parametrize("damage", ["removed", "halved", "overwritten"])
def test_a_damaged_file_is_refused_or_does_no_harm(folder, damage):
    expected = hits(folder)
    refused = set()
    for path in own_files(folder):
        whole = path.read_bytes()
        path.write_bytes(
            whole[: len(whole) // 2] if damage == "halved" else random.Random(1).randbytes(len(whole))
        )
        if damage == "removed":
            path.unlink()
        try:
            assert hits(folder) == expected
        except TseError as error:
            assert str(folder) in str(error)
            refused.add(path.suffix)
        path.write_bytes(whole)
    assert expected and refused >= {".json", ".pst", ".text", ".col"} and refused & {".npz", ".tables"}


class MakesFolder:
    """Unpickling this makes a folder, which shows that code ran."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.fixture
def sign(tmp_path):
    """A pickle that is not plain data. The test fails if it is ever loaded."""
    path = tmp_path / "ran"
    pickled = pickle.dumps(MakesFolder(path), 2)
    pickle.loads(pickled)
    path.rmdir()
    yield pickled
    assert not path.exists()


def test_stored_fields_that_are_not_plain_data_are_refused(folder, sign):
    value = zlib.compress(sign)
    documents = Index.open(folder).size
    (path,) = folder.glob("*._stored.col")
    replace(path, value * documents + struct.pack(">H", len(value)) * documents + b"H")
    with pytest.raises(TseError, match="cannot be read"):
        hits(folder)


def test_nothing_in_whooshs_table_of_contents_runs(folder, sign):
    expected = hits(folder)
    path = folder / "_MAIN_1.toc"
    whole = path.read_bytes()
    segments = whole.rindex(struct.pack(">ii", 1, 0) + b"\x80") + 8  # After the generation and a zero.
    assert len(sign) < 128 * 128
    length = bytes([len(sign) % 128 + 128, len(sign) // 128])
    replace(path, whole[:14] + length + sign + whole[segments - 8 :])  # In place of the schema.
    assert hits(folder) == expected
    replace(path, whole[:segments] + sign)
    if list(folder.glob("*.npz")):
        with pytest.raises(TseError, match="cannot be read"):
            hits(folder)
    else:
        assert hits(folder) == expected


def test_tables_that_are_not_plain_data_are_refused(folder, sign, tmp_path):
    for path in folder.glob("*.npz"):
        np.savez(path, documents=np.array([MakesFolder(tmp_path / "ran")]))
        replace(path, path.read_bytes())
    for path in folder.glob("*.tables"):
        replace(path, sign + bytes(8))
    with pytest.raises(TseError, match="cannot be read"):
        hits(folder)


def test_a_cache_that_is_not_plain_data_is_passed_over(tmp_path, sign):
    folder = indexed(tmp_path, PAGES)
    for path in folder.glob(".cache/*/*"):
        path.write_bytes(compress([sign])[0])
    write_page(tmp_path / "pages", 3, "c", "stars")
    assert build_index(tmp_path / "pages", folder, Recipe()).documents_written == 3


def test_a_file_that_is_changed_in_place_is_noticed(folder):
    for pattern in ("*.pst", "*.text", "*._stored.col", "tse_1.*[sz]"):
        (path,) = folder.glob(pattern)
        whole = path.read_bytes()
        index = Index.open(folder)
        assert not index.is_overwritten() and not index.is_stale()
        path.write_bytes(b"")
        assert index.is_overwritten() and index.is_stale()
        path.write_bytes(whole)


def test_a_large_index_is_read_without_mapping_and_answers_the_same(folder, monkeypatch):
    expected = hits(folder)
    monkeypatch.setattr("querier.storage.index.MAX_MAPPED", 0)
    assert expected and hits(folder) == expected


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "dropped"])
def test_an_index_gives_back_its_files(tmp_path, is_closed):
    folder = indexed(tmp_path, PAGES)

    def open_files():
        gc.collect()
        return len(list(Path("/dev/fd").iterdir()))

    before = open_files()
    engine = LocalEngine(folder)
    assert engine.search("moon").total == 2 and open_files() > before + 1
    if is_closed:
        engine.close()
        assert open_files() <= before + 1  # The mapped tables go with their last array.
    del engine
    assert open_files() <= before


def test_copying_another_index_over_an_open_one_leaves_it_whole(tmp_path):
    folder = indexed(tmp_path / "old", PAGES)
    engine = LocalEngine(folder)
    for path in own_files(indexed(tmp_path / "new", {"c": "the stars"})):
        shutil.copy(path, folder)
        assert not engine.is_overwritten() and engine.search("moon").total == 2
    assert engine.is_stale() and LocalEngine(folder).search("stars").total == 1


def test_a_later_build_that_is_copied_in_beside_the_old_one_is_noticed(tmp_path):
    folder = indexed(tmp_path, PAGES)
    served = shutil.copytree(folder, tmp_path / "served")
    index = Index.open(served)
    build_index(tmp_path / "pages", folder, Recipe(), full=True)
    shutil.copytree(folder, served, dirs_exist_ok=True)
    assert index.is_stale()


def test_the_text_keeps_its_lines_and_each_page_its_own_opening(tmp_path):
    pages = {"a": "<p>First</p><p>Second block.</p>", "b": "<pre>$ if ready:\n    go()</pre>"}
    engine = LocalEngine(indexed(tmp_path, pages))
    assert [engine.page(SITE + name).text for name in pages] == [
        "First\nSecond block.",
        "$ if ready:\n    go()",
    ]
    assert engine.search("ready").hits[0].snippet == "$ if ready: go()"


def test_postings_of_both_widths_answer_one_query(tmp_path):
    pages = {"short": "high tide", "long": "water " * 70_000 + "high tide"}
    folder = indexed(tmp_path, pages)
    assert sorted(segment.wide for segment in Index.open(folder).manifest.segments) == [False, True]
    found = LocalEngine(folder).search('"high tide"').hits
    assert [hit.snippet[slice(*hit.snippet_marks[0])] for hit in found] == ["high tide"] * 2
