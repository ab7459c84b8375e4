"""Which pages become documents."""

import multiprocessing
import os
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.build import build_index
from indexer.read import batch, limits
from indexer.write import updating
from querier.local_engine import LocalEngine
from tests.corpus import SITE, engine_for, finds, store_pages
from tests.media import mp3
from tse_common.errors import TseError
from tse_common.index.format import Skip
from tse_common.index.recipe import Recipe


def report_on(tmp_path, pages):
    return build_index(store_pages(tmp_path / "pages", pages), tmp_path / "index", Recipe())


def test_pages_that_are_left_out_have_a_reason(tmp_path):
    pages = {"a": "otter", "a?copy": "<nav>menu</nav><p>otter</p>", "gone": "", "blank": "<p> </p>"}
    pages |= {
        "shy": "<meta name=robots content=noindex>otter",
        "old": "<meta http-equiv=refresh content='0;a'>Go",
    }
    report = report_on(tmp_path, pages)
    assert report.pages == 1
    assert report.skipped == {
        2: Skip("a copy of another page", SITE + "a"),
        3: Skip("empty, or gone from the site"),
        4: Skip("no text"),
        5: Skip("marked noindex"),
        6: Skip("only forwards to another page"),
    }


def test_each_site_has_its_own_template(tmp_path):
    menu = "<div><a href=/p>Prices</a></div>"
    pages = {f"http://small.test/{n}": f"{menu}<p>story {n}</p>" for n in range(3)}
    pages |= {str(n): f"<p>tale {n}</p>" for n in range(30)} | {"prices": f"{menu}<p>list</p>"}
    assert finds(engine_for(tmp_path, pages), "prices") == ["prices"]


def test_an_empty_directory_gives_an_index_that_finds_nothing(tmp_path):
    engine = engine_for(tmp_path, {})
    assert [engine.search(query).total for query in ("otter", '"a b"', "-x", "o*", "site:x")] == [0] * 5


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        pytest.param("<div>" * 300_000, "too long", id="nested", marks=pytest.mark.slow),
        pytest.param(
            "<p>" + "".join(f"<b a={n}>" for n in range(2000)) + "<p>x" * 20_000,
            "too long|too much memory",
            id="reopened",
        ),
        pytest.param(" ".join(f"w{n}" for n in range(2000)), "different words", id="vocabulary"),
    ],
)
def test_a_page_past_a_limit_costs_only_itself(tmp_path, monkeypatch, body, cause):
    monkeypatch.setattr(limits, "PAGE_SECONDS", 1)
    monkeypatch.setattr(limits, "SECONDS_A_MEGABYTE", 0)
    monkeypatch.setattr(batch, "MAX_VOCABULARY", 1000)
    report = report_on(tmp_path, {"a": "otter one", "hard": body, "b": "otter two"})
    assert finds(LocalEngine(tmp_path / "index"), "otter") == ["a", "b"]
    (warning,) = report.warnings
    assert re.search(f"{SITE}hard.*({cause})", warning)


def test_large_things_within_the_limits_are_found(tmp_path):
    pages = {
        "word": "x" * 2**20 + " otter",
        "nested": "<span>" * 50_000 + "stoat",
        "links": "".join(f"<a href={n}>link</a> " for n in range(20_000)) + "vole",
    }
    engine = engine_for(tmp_path, pages)
    assert [finds(engine, word) for word in ("otter", "x" * 300, "stoat", "vole")] == [
        ["word"], ["word"], ["nested"], ["links"],
    ]  # fmt: skip
    assert "otter" in engine.search("otter").hits[0].snippet


def test_a_crash_outside_any_page_fails_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr(updating, "write_segment", crash)
    with pytest.raises(TseError, match="process was killed"):
        report_on(tmp_path, {"a": "otter"})
    assert not (tmp_path / "index").exists()


def test_a_build_leaves_its_callers_other_children_alone(tmp_path):
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[600])
    child.start()
    try:
        report_on(tmp_path, {"a": "otter"})
        child.join(0.2)
        assert child.exitcode is None
    finally:
        child.kill()
        child.join()


def test_a_track_is_checked_only_when_its_own_file_is_fetched(tmp_path):
    engine = engine_for(
        tmp_path, {"a": "<audio src=far.mp3></audio><audio src=near.mp3></audio>", "near.mp3": mp3()}
    )
    assert engine.look_up(SITE + "far.mp3").checked_at == 0
    assert engine.look_up(SITE + "near.mp3").checked_at == (tmp_path / "pages" / "2").stat().st_mtime


def crash(*arguments):
    os._exit(3)


PIECES = [
    b"http://docs.test/",
    b"gemini://c/x.gmi",
    b".pdf",
    b".mp3",
    b"\n",
    b"\r\n",
    b"1",
    b"<h1>",
    b"\xff",
    b"a b",
]


@pytest.mark.slow
@settings(derandomize=True, max_examples=8, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES) | st.binary(max_size=4)).map(b"".join), min_size=25, max_size=25
    )
)
def test_any_bytes_in_page_files_are_indexed_or_accounted_for(tmp_path_factory, files):
    folder = store_pages(tmp_path_factory.mktemp("fuzz") / "pages", {})
    for number, content in enumerate(files, 1):
        (folder / str(number)).write_bytes(b"http://docs.test/%d\n0\n" % number * (number % 2) + content)
    report = build_index(folder, folder.with_name("index"), Recipe())
    found = {document["doc"] for document in LocalEngine(folder.with_name("index")).documents()}
    assert found | report.skipped.keys() == set(range(1, 26))
