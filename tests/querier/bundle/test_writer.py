"""What a bundle's folder holds, and how it changes."""

import zlib

import pytest

from indexer.build import build_index
from querier.bundle import writer
from querier.bundle.writer import write_bundle
from tests.corpus import indexed, write_page
from tests.querier.bundle import node, sites
from tse_common.errors import TseError
from tse_common.index.recipe import Recipe

PAGES = {"a": sites.page("Anchors", "<p>Drop the anchor."), "b": sites.page("Buoys", "<p>Pick up a buoy.")}


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def content_of(folder):
    files = files_in(folder).items()
    return b"".join(zlib.decompress(content) if name.endswith(".bin") else content for name, content in files)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return indexed(tmp_path_factory.mktemp("index"), PAGES)


def test_what_a_visitor_may_not_read_is_in_no_file(tmp_path):
    written = write_bundle(indexed(tmp_path, sites.CLUB, **sites.CLUB_OPTIONS), tmp_path / "tse")
    assert (written.pages, written.private) == (len(sites.CLUB) - 1, 1)
    content = content_of(tmp_path / "tse").lower()
    assert b"tie a bowline" in content
    for secret in (b"embezzl", b"launder", b"/members", b"scandal", b"the gate code is"):
        assert secret not in content


def test_a_bundle_has_no_stem_of_a_private_spelling_and_no_page_numbers(tmp_path):
    pages = {"hr/plan": "ProjectBlueFalcon starts in May", "open": "the projectbluefalcon folder"}
    write_bundle(indexed(tmp_path, pages, readers={"/hr/": ["hr"]}), tmp_path / "tse")
    part, whole = node.search(tmp_path / "tse", "bluefalcon", "projectbluefalcons")
    assert (part["total"], [hit["doc"] for hit in whole["hits"]]) == (0, [0])


def test_an_index_with_no_public_page_gives_a_bundle_that_finds_nothing(tmp_path):
    assert write_bundle(indexed(tmp_path, PAGES, readers={"": ["crew"]}), tmp_path / "tse")[:2] == (0, 2)
    answers = node.search(tmp_path / "tse", "anchor", "anchr", '"the anchor"', "-buoy", facets=True)
    assert [answer["total"] for answer in answers] == [0, 0, 0, 0]


def test_a_small_edit_changes_few_files(tmp_path):
    site = sites.made_up(300)
    index, folder = indexed(tmp_path, site), tmp_path / "tse"
    write_bundle(index, folder)
    before = files_in(folder)
    write_page(
        tmp_path / "pages", 8, "page7.html", site["page7.html"].replace("<p>", "<p>Newly added words. ", 1)
    )
    build_index(tmp_path / "pages", index, Recipe())
    write_bundle(index, folder)
    after = files_in(folder)
    assert len(after.items() - before.items()) < 0.06 * len(before)
    assert {name for name in before.keys() & after.keys() if before[name] != after[name]} == {
        "tse-bundle.json"
    }
    assert node.search(folder, "newly")[0]["total"] == 1

    write_bundle(index, tmp_path / "fresh")
    assert files_in(tmp_path / "fresh") == after


def test_only_a_folder_that_it_wrote_is_replaced(index, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for taken in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(TseError, match="did not write it"):
            write_bundle(index, taken)
    assert files_in(tmp_path) == {"notes.txt": b"mine"}


def test_a_second_write_mends_damage_and_keeps_the_files_of_others(index, tmp_path):
    write_bundle(index, tmp_path)
    whole = files_in(tmp_path)
    for path in sorted(tmp_path.glob("pieces/*"))[::7]:
        path.write_bytes(path.read_bytes()[:5])
    (tmp_path / "pieces/000000000000.bin").write_text("left by a write that was killed")
    (tmp_path / "CNAME").write_text("docs.test")
    write_bundle(index, tmp_path)
    assert files_in(tmp_path) == whole | {"CNAME": b"docs.test"}


def test_a_write_that_fails_leaves_the_last_bundle_whole(index, tmp_path, monkeypatch):
    write_bundle(index, tmp_path / "tse")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(writer, "write_pairs", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_bundle(indexed(tmp_path, {"c": sites.page("Charts", "<p>Buy a chart.")}), tmp_path / "tse")
    assert [answer["total"] for answer in node.search(tmp_path / "tse", "anchor", "chart")] == [1, 0]
