"""The values of fields, and the names of files, as filters and as words."""

import pytest

from indexer.build import build_index
from querier.local_engine import LocalEngine
from tests.commands import tse
from tests.corpus import engine_for, finds, indexed, store_pages
from tests.indexer.test_access import known_to
from tse_common.errors import TseError
from tse_common.index.fields import BUILT_IN_FIELDS, MAX_OWN_FIELDS, MAX_VALUE_LENGTH, MAX_VALUES
from tse_common.index.format import live_manifest
from tse_common.index.recipe import Recipe, Selection


def with_values(text, *pairs):
    return f"<p>{text}</p>" + "".join(f'<i data-tse-filter="{pair}"></i>' for pair in pairs)


def test_a_page_has_several_values_and_is_found_by_each(tmp_path):
    pages = {"a": with_values("Stew", "diet:vegan", "diet:Halal", "diet:VEGAN", "lang:xx"), "b": "<p>Pie</p>"}
    index = indexed(tmp_path, pages)
    fields = known_to(index)["a"]["fields"]
    assert (fields["diet"], fields["lang"], fields["source"]) == (["vegan", "Halal"], ["en"], ["docs.test"])
    assert live_manifest(index).fields == [*BUILT_IN_FIELDS, "diet"]
    (hit,) = LocalEngine(index).search("halal").hits
    assert hit.snippet == "Stew"


def test_a_sites_name_is_its_source_and_finds_its_pages(tmp_path):
    pages = store_pages(tmp_path / "pages", {"a": "Stew"})
    build_index({pages: Selection(name="Recipes")}, tmp_path / "index", Recipe())
    assert known_to(tmp_path / "index")["a"]["fields"]["source"] == ["Recipes"]
    assert finds(LocalEngine(tmp_path / "index"), "recipes stew") == ["a"]


def test_fields_and_values_are_kept_within_their_limits(tmp_path):
    pages = {f"p{n}": with_values(f"Page {n}", f"rare{n}:x", "usual:x") for n in range(MAX_OWN_FIELDS + 5)}
    pages["many"] = with_values("Many", "usual:" + "y" * 500, *(f"usual:{n}" for n in range(500)))
    fields = known_to(indexed(tmp_path, pages))["many"]["fields"]
    assert len(fields) == len(BUILT_IN_FIELDS) + MAX_OWN_FIELDS
    assert len(fields["usual"]) <= MAX_VALUES and len(fields["usual"][0]) <= MAX_VALUE_LENGTH


@pytest.mark.parametrize("name", ["lang", "after", "My field", ""])
def test_a_name_that_could_not_be_a_filter_is_refused(name):
    with pytest.raises(TseError, match=r"is a filter already|cannot name a field"):
        Recipe(fields={name: ".course"})


def test_a_file_is_found_by_its_name_and_folders_and_by_those_of_its_copies(tmp_path):
    pages = dict.fromkeys(
        ["Legal/Globex/NDA%20signed.txt", "Archive/2025/secrecy.txt"], "Both sides keep quiet."
    )
    engine = engine_for(tmp_path, pages | {"legal/web-page.html": "<p>Otter</p>"})
    assert [len(finds(engine, query)) for query in ("globex nda", "archive secrecy", "legal otter")] == [
        1,
        1,
        0,
    ]


def test_files_without_text_are_found_by_name_and_are_not_copies(tmp_path):
    pages = store_pages(tmp_path / "pages", dict.fromkeys(["berth/scan.txt", "mooring/scan.txt"], " \n"))
    assert "2 found by name alone" in tse("index", pages).stderr
    assert finds(LocalEngine(tmp_path / "pages.index"), "scan") == ["berth/scan.txt", "mooring/scan.txt"]


def test_files_that_share_a_templates_title_are_shown_by_name(tmp_path):
    def pdf(text):
        return (
            "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
            "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
            "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 400]/Contents 4 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
            f"4 0 obj<<>>stream\nBT/F 12 Tf 9 99 Td({text})Tj ET\nendstream endobj\n"
            "5 0 obj<</Title(Saltmarsh letterhead)>>endobj trailer<</Root 1 0 R/Info 5 0 R>>"
        )

    engine = engine_for(
        tmp_path, {"Mooring%20offer.pdf": pdf("A berth is free"), "Invoice.pdf": pdf("Pay us")}
    )
    assert sorted(hit.display_title for hit in engine.search("saltmarsh").hits) == [
        "Invoice",
        "Mooring offer",
    ]


def test_drafts_are_counted_and_why_tells_how_to_let_one_in(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/idea.md").write_text("---\ndraft: true\n---\nA ferry.")
    (tmp_path / "notes/plan.md").write_text("A bridge.")
    tse(
        "import",
        tmp_path / "notes",
        "--url",
        "http://docs.test/",
        "--also",
        "text",
        "--out",
        tmp_path / "pages",
    )
    assert "1 left out: marked as a draft" in tse("index", tmp_path / "pages").stderr
    assert "remove that mark" in tse("queue", tmp_path / "pages", "why", "http://docs.test/idea.md").stdout
