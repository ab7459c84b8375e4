"""Building an index with vectors: its model, its passages, and what it does not do twice."""

import os
import shutil
import subprocess
import sys

import pytest

from indexer.build import build_index
from indexer.extract.document import Document, Section
from indexer.meaning import embedding
from indexer.meaning.choosing import changed_meaning
from indexer.meaning.passages import passages_of
from querier.local_engine import LocalEngine
from tests.corpus import PROJECT, finds, indexed, run, store_pages, write_page
from tests.models import real_meaning
from tests.servers import page
from tse_common.errors import TseError
from tse_common.index.recipe import Recipe
from tse_common.meaning.hub import find_model
from tse_common.meaning.model import Model
from tse_common.meaning.settings import DEFAULT_MODEL

pytestmark = pytest.mark.slow

PAGES = {f"p{number}": page(f"Notes on boat {number}.", title=f"Boat {number}") for number in range(5)}


@pytest.fixture
def embedded(monkeypatch):
    """The passages that the model has been given."""
    texts = []
    embed = Model.embed

    def noting(model, text, role):
        texts.extend([text] if role == "passage" else [])
        return embed(model, text, role)

    monkeypatch.setattr(Model, "embed", noting)
    return texts


@pytest.fixture
def model_folder(tmp_path):
    real_meaning()
    return shutil.copytree(find_model(DEFAULT_MODEL).folder, tmp_path / "model")


def build(folder, **options):
    build_index(folder / "pages", folder / "index", Recipe(meaning=real_meaning(**options)))


def test_only_what_changed_is_embedded(tmp_path, embedded):
    store_pages(tmp_path / "pages", PAGES)
    build(tmp_path)
    assert len(embedded) == len(PAGES)
    write_page(tmp_path / "pages", 2, "p1", page("Salaries go out monthly.", title="Payroll"))
    build(tmp_path)
    assert embedded[len(PAGES) :] == ["Payroll. Salaries go out monthly."]
    assert finds(LocalEngine(tmp_path / "index"), "wages", match="best") == ["p1"]


def test_a_first_build_that_is_interrupted_resumes(tmp_path, embedded, monkeypatch):
    def interrupt(line, text):
        raise KeyboardInterrupt

    store_pages(tmp_path / "pages", PAGES)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(embedding, "_SAVED_AT_ONCE", 2)
        patch.setattr(embedding.ProgressLine, "show", interrupt)
        build(tmp_path)
    build(tmp_path)
    assert len(embedded) == len(set(embedded)) == len(PAGES)


def test_a_damaged_cache_only_costs_time(tmp_path):
    store_pages(tmp_path / "pages", PAGES)
    build(tmp_path)
    next((tmp_path / "index").rglob("vectors.sqlite")).write_bytes(b"damaged" * 1000)
    write_page(tmp_path / "pages", 2, "p1", page("Salaries go out monthly.", title="Payroll"))
    build(tmp_path)
    assert finds(LocalEngine(tmp_path / "index"), "wages", match="best") == ["p1"]


def test_a_page_gives_its_lead_and_then_a_passage_of_each_section():
    sections = tuple(
        Section(name, name, f"{name.lower()} word. " * size)
        for name, size in [("A", 100), ("B", 9), ("C", 900)]
    )
    document = Document("Title", sections)
    assert [passage.section for passage in passages_of(document, 1)] == [0]
    lead, *others = passages_of(document, 4)
    assert lead.text.startswith("Title. A a word.")
    assert [(passage.section, passage.offset) for passage in others] == [(2, 1), (1, 1), (2, 91)]


def test_a_large_site_takes_fewer_passages_of_a_page():
    assert [embedding.usual_limit(pages) for pages in (100, 2_000, 100_000)] == [32, 8, 1]


def test_a_model_in_a_folder_is_used_for_the_languages_that_its_card_names(tmp_path, model_folder, embedded):
    (model_folder / "README.md").write_text("---\nlanguage: [de]\n---\n")
    pages = {"en": page("Boats"), "de": '<html lang="de-AT"><p>Boote'}
    index = indexed(tmp_path, pages, meaning=real_meaning(model=str(model_folder)))
    assert embedded == ["Boote. Boote"]
    assert LocalEngine(index).notices() == []
    with (model_folder / "onnx/model_quantized.onnx").open("ab") as network:
        network.write(b"\0")
    assert "has changed" in LocalEngine(index).notices()[0]


def test_an_index_remembers_its_model_until_it_is_turned_off():
    remembered = real_meaning(passages=1)
    assert len(remembered["revision"]) == 40
    assert changed_meaning(remembered, True, None, None) == remembered
    assert changed_meaning(remembered, False, None, None) == {}


def test_the_owners_prefixes_are_remembered_with_their_model(model_folder):
    remembered = changed_meaning({}, None, None, None, query_prefix="query: ", passage_prefix="")
    again = changed_meaning(remembered, None, None, 2)
    assert (again["query_prefix"], again["passage_prefix"]) == ("query: ", "")
    assert changed_meaning(remembered, None, str(model_folder), None)["query_prefix"] is None


def test_another_prefix_or_pooling_embeds_every_passage_again(tmp_path, model_folder, embedded):
    store_pages(tmp_path / "pages", PAGES)
    build(tmp_path, model=str(model_folder))
    build(tmp_path, model=str(model_folder), passage_prefix="passage: ")
    (model_folder / "1_Pooling").mkdir()
    (model_folder / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    build(tmp_path, model=str(model_folder), passage_prefix="passage: ", passages=3)
    assert len(embedded) == 3 * len(PAGES)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(TseError, match=r"needs tokenizer\.json"):
        changed_meaning({}, None, str(tmp_path), None)


def test_offline_a_build_says_how_to_get_the_model(tmp_path):
    pytest.importorskip("huggingface_hub")
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    done = run("tse", "index", store_pages(tmp_path / "pages", PAGES), "--meaning", env=offline, status=1)
    assert f"hf download {DEFAULT_MODEL}" in done.stderr
    assert not (tmp_path / "pages.index").exists()


def test_an_index_without_meaning_imports_none_of_its_libraries(tmp_path):
    program = (
        "import sys, tse; tse.open_index(sys.argv[1]).search('boat');"
        " print({'onnxruntime', 'tokenizers', 'huggingface_hub'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", program, indexed(tmp_path, PAGES)]
    assert (
        subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=True).stdout == "set()\n"
    )
