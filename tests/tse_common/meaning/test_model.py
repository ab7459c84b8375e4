"""The vectors are those that sentence-transformers gives, as `record.py` recorded them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.models import real_meaning
from tse_common.arrays import bounds
from tse_common.errors import TseError
from tse_common.meaning.hub import find_model
from tse_common.meaning.model import Model
from tse_common.meaning.settings import DEFAULT_MODEL, Encoding
from tse_common.meaning.vectors import PASSAGE, Vectors, quantize

pytest.importorskip("onnxruntime")

REFERENCE = Path(__file__).parent / "reference"
RECORDED = json.loads((REFERENCE / "vectors.json").read_text())
CASES = RECORDED["cases"]
UNSUPPORTED = {"weightedmean": "weightedmean", "two modes": r"cls\+mean", "dense": "Dense"}


def model_folder(folder, case):
    shutil.copytree(REFERENCE, folder)
    for name, settings in CASES[case]["files"].items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(settings))
    return folder


def vectors_of(name, **prefixes):
    files = find_model(str(name))
    model = Model(files, Encoding.of(files.folder, **prefixes))
    return np.array(list(map(model.embed, RECORDED["texts"], ("query", "passage"))))


def expected(case):
    return pytest.approx(np.array(CASES[case]["vectors"]), abs=1e-4)


@pytest.mark.parametrize("case", [case for case in CASES if case not in UNSUPPORTED])
def test_a_models_settings_give_the_reference_vectors(tmp_path, case):
    assert vectors_of(model_folder(tmp_path / "model", case)) == expected(case)
    is_mean = case in ("mean", "mean_sqrt_len_tokens", "flag mean_tokens")
    assert (np.array(CASES["mean"]["vectors"]) == expected(case)) == is_mean


@pytest.mark.parametrize(("case", "cause"), UNSUPPORTED.items())
def test_what_would_be_embedded_wrongly_is_refused(tmp_path, case, cause):
    with pytest.raises(TseError, match=cause):
        vectors_of(model_folder(tmp_path / "model", case))


def test_a_network_that_holds_the_further_layers_gives_the_vector_itself(tmp_path):
    folder = model_folder(tmp_path / "model", "dense")
    (folder / "pooled.onnx").replace(folder / "model.onnx")
    assert vectors_of(folder) == expected("dense")


def test_the_owners_prefixes_replace_the_models_prompts(tmp_path):
    folder = model_folder(tmp_path / "model", "document prompt")
    assert vectors_of(folder, query_prefix="query: ", passage_prefix="passage: ") == expected(
        "passage prompt"
    )
    assert vectors_of(folder, query_prefix="", passage_prefix="") == expected("mean")


def test_an_older_index_embeds_queries_as_it_did_its_passages(tmp_path):
    model = Model(find_model(str(model_folder(tmp_path / "model", "cls"))), None)
    assert model.embed(RECORDED["texts"][0], "query") == pytest.approx(CASES["mean"]["vectors"][0], abs=1e-4)


def test_damaged_settings_are_named(tmp_path):
    folder = model_folder(tmp_path / "model", "mean")
    (folder / "modules.json").write_text("[{")
    with pytest.raises(TseError, match="settings of the model"):
        vectors_of(folder)


def test_other_weights_make_another_model(tmp_path):
    folder = model_folder(tmp_path / "model", "mean")
    revision = find_model(str(folder)).revision
    (folder / "model.onnx_data").write_bytes(b"\0")
    with pytest.raises(TseError, match="has changed"):
        find_model(str(folder), revision)


@pytest.mark.slow
def test_the_default_model_is_near_its_unquantized_original():
    real_meaning()
    assert (vectors_of(DEFAULT_MODEL) * RECORDED["all-MiniLM-L6-v2"]).sum(axis=1).min() > 0.98


def test_the_floor_of_some_documents_is_that_of_an_index_of_them_alone():
    def stored(rows):
        values = np.array([quantize(row) for row in rows])
        vectors = Vectors.of(
            bounds([1] * len(rows)), np.zeros(len(rows), PASSAGE), values, probes, Encoding("cls")
        )
        return Vectors.from_columns(vectors.as_columns())

    probes, rows = np.split(np.random.default_rng(0).normal(size=(232, 64)), [32])
    whole = stored(rows)
    assert whole.floor_among(np.arange(200) < 20) == pytest.approx(stored(rows[:20]).floor[0])
    assert whole.floor_among(np.arange(200) < 20) < whole.floor[0]
    assert whole.encoding == Encoding("cls")
