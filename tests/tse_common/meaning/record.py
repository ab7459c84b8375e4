"""Records a tiny model, and the vectors that sentence-transformers gives for it under many settings.

Run it in an environment of its own, with torch, sentence-transformers and onnx: python record.py

The model is a BERT with random weights and eight dimensions. The settings files are those that the
library saves, or else written as its older versions and published models have them.
"""

import json
import shutil
import string
import tempfile
from importlib.metadata import version
from pathlib import Path

import onnx
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
from transformers import BertConfig, BertModel, BertTokenizer

HERE = Path(__file__).parent / "reference"
SIZE = 8
QUERY, PASSAGE = "When is High Tide?", "The ebb is strong at the Harbour mouth."
E5 = {"query": "query: ", "passage": "passage: "}
CASES = {
    **{mode: {"pooling": mode} for mode in ("mean", "cls", "max", "lasttoken", "mean_sqrt_len_tokens")},
    **{
        f"flag {flag}": {
            "write": {
                "1_Pooling/config.json": {"word_embedding_dimension": SIZE, f"pooling_mode_{flag}": True}
            }
        }
        for flag in ("cls_token", "max_tokens", "lasttoken", "mean_tokens")
    },
    "passage prompt": {"prompts": E5, "names": ("query", "passage")},
    "document prompt": {"prompts": {"query": "q: ", "document": "d: "}, "names": ("query", "document")},
    "default prompt": {"prompts": {"search": "find: "}, "default": "search"},
    "prompt left out": {"prompts": E5, "names": ("query", "passage"), "include_prompt": False},
    "lower case": {"write": {"sentence_bert_config.json": {"max_seq_length": 128, "do_lower_case": True}}},
    "short texts": {"write": {"sentence_bert_config.json": {"max_seq_length": 12}}},
    "weightedmean": {"pooling": "weightedmean"},
    "two modes": {"pooling": ("cls", "mean")},
    "dense": {"dense": True},
}
SAVED = (
    "modules.json",
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
)


class Network(torch.nn.Module):
    def __init__(self, forward, *parts):
        super().__init__()
        self.parts, self.forward = torch.nn.ModuleList(parts), forward


def export(name, network, inputs, outputs):
    ids = torch.ones(1, 5, dtype=torch.long)
    axes = {each: {0: "batch", 1: "tokens"} for each in (*inputs, outputs[0])}
    examples = tuple(ids.clone() for _ in inputs)
    torch.onnx.export(
        network.eval(),
        examples,
        HERE / name,
        input_names=inputs,
        output_names=outputs,
        dynamic_axes=axes,
        dynamo=False,
    )


def record(
    base,
    folder,
    pooling="mean",
    include_prompt=True,
    dense=False,
    prompts=None,
    default=None,
    names=(None, None),
    write=(),
):
    modules = [Transformer(base), Pooling(SIZE, pooling, include_prompt), *[Dense(SIZE, 4)] * dense]
    SentenceTransformer(modules=modules, prompts=prompts, default_prompt_name=default).save(
        str(folder), create_model_card=False
    )
    for name in write:
        (folder / name).write_text(json.dumps(write[name]))
    model = SentenceTransformer(str(folder))
    vectors = [
        [
            round(value, 5)
            for value in model.encode(text, prompt_name=name, normalize_embeddings=True).tolist()
        ]
        for text, name in zip((QUERY, PASSAGE), names, strict=True)
    ]
    if dense:

        def both(ids, mask):
            features = model({"input_ids": ids, "attention_mask": mask})
            return features["token_embeddings"], features["sentence_embedding"]

        export(
            "pooled.onnx",
            Network(both, model),
            ["input_ids", "attention_mask"],
            ["token_embeddings", "sentence_embedding"],
        )
    return {"files": {name: json.loads((folder / name).read_text()) for name in SAVED}, "vectors": vectors}


def main(scratch):
    torch.manual_seed(0)
    letters = string.ascii_letters + ":?."
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{each}" for each in letters)]
    tokenizer = BertTokenizer({piece: number for number, piece in enumerate(pieces)}, do_lower_case=False)
    shape = {"hidden_size": SIZE, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": SIZE}
    bert = BertModel(
        BertConfig(vocab_size=len(pieces), max_position_embeddings=128, initializer_range=0.5, **shape)
    )
    for part in (tokenizer, bert):
        part.save_pretrained(scratch / "base")
    HERE.mkdir(exist_ok=True)
    shutil.copy(scratch / "base/tokenizer.json", HERE)
    inputs = ["input_ids", "attention_mask", "token_type_ids", "position_ids"]
    tokens = Network(lambda *values: bert(**dict(zip(inputs, values, strict=True)))[0], bert)
    export("model.onnx", tokens, inputs, ["last_hidden_state"])
    # As large networks do, it keeps its weights in a second file.
    (HERE / "model.onnx_data").unlink(missing_ok=True)
    onnx.save(
        onnx.load(HERE / "model.onnx"),
        HERE / "model.onnx",
        save_as_external_data=True,
        location="model.onnx_data",
    )
    cases = {name: record(str(scratch / "base"), scratch / name, **case) for name, case in CASES.items()}
    about = {
        "library": f"sentence-transformers {version('sentence-transformers')}",
        "texts": [QUERY, PASSAGE],
    }
    real = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(about["texts"]).tolist()
    about["all-MiniLM-L6-v2"] = [[round(value, 4) for value in vector] for vector in real]
    (HERE / "vectors.json").write_text(json.dumps(about | {"cases": cases}) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
