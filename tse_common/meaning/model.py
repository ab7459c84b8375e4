"""A sentence embedding model, run on ONNX Runtime."""

import os
from collections.abc import Callable
from typing import Literal

import numpy as np

from tse_common.arrays import Array
from tse_common.errors import TseError, needs_extra
from tse_common.meaning.hub import TOKENIZER, ModelFiles
from tse_common.meaning.settings import IN_NETWORK, Encoding

_BYTES_A_TOKEN = 2.6
_POOLED_OUTPUT = "sentence_embedding"
# Each makes a text's vector from its tokens'. Only the direction counts, so a sum serves as a mean.
_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda tokens: tokens.sum(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
}
# Each input that a network may have, from the ids of a text's tokens.
_INPUTS: dict[str, Callable[[Array], Array]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.arange(ids.size, dtype=np.int64)[None],
}


class Model:
    """Turns a text into a unit vector. Threads may share it, and each then uses one core."""

    def __init__(self, files: ModelFiles, encoding: Encoding | None) -> None:
        """Takes None for the encoding of an index that stores none. Refuses what it would embed wrongly."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when the library is imported.
        with needs_extra("meaning", "Search by meaning"):
            import onnxruntime
            from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Its errors are raised too.
        try:
            self.encoding = encoding or Encoding.of_older_index(files.folder)
            self._network = onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(files.folder / TOKENIZER)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=self.encoding.max_tokens)
            self._tokenizer = tokenizer.compile()
            self._inputs = [each.name for each in self._network.get_inputs()]
            if unknown := sorted(set(self._inputs) - _INPUTS.keys()):
                raise ValueError(f"its network takes the input {unknown[0]}, which TSE does not give.")
            self._output = self._choose_output()
            self.embed("a trial", "query")
        except Exception as error:  # Both libraries raise plain exceptions.
            raise TseError(f"The model in {files.folder} cannot be used: {error}") from error

    def embed(self, text: str, role: Literal["query", "passage"]) -> Array:
        """Embeds one text. A batch is no quicker, and in a quantized network its texts affect each other."""
        prefix = self.encoding.query_prefix if role == "query" else self.encoding.passage_prefix
        ids = np.array([self._token_ids(prefix + text)], np.int64)
        [[vector]] = self._network.run([self._output], {name: _INPUTS[name](ids) for name in self._inputs})
        if self._output != _POOLED_OUTPUT:
            start = self._prefix_length(prefix) if prefix and not self.encoding.pools_prefix else 0
            vector = _POOLINGS[self.encoding.pooling or "mean"](vector[min(start, len(vector) - 1) :])
        return np.asarray(vector / np.linalg.norm(vector), np.float32)

    def knows_word(self, word: str) -> bool:
        """Whether a word is one token or a few long ones. Random letters fall apart into short ones."""
        tokens = len(self._tokenizer.encode(word, add_special_tokens=False))
        return tokens == 1 or len(word.encode()) >= _BYTES_A_TOKEN * tokens

    def _token_ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.lower() if self.encoding.lower_case else text).ids)

    def _prefix_length(self, prefix: str) -> int:
        """How many tokens a text's prefix takes, with the special one before it."""
        ids = self._token_ids(prefix)
        return len(ids) - (ids[-1:] == self._token_ids("")[-1:])

    def _choose_output(self) -> str:
        outputs = {each.name: len(each.shape) for each in self._network.get_outputs()}
        pooling = self.encoding.pooling
        if pooling in ("", IN_NETWORK) and _POOLED_OUTPUT in outputs:
            return _POOLED_OUTPUT
        if pooling == IN_NETWORK:
            raise ValueError("its modules.json lists a layer, such as Dense, that its ONNX file lacks.")
        if pooling and pooling not in _POOLINGS:
            raise ValueError(f"TSE does not support its pooling, {pooling}.")
        name = next((name for name, rank in outputs.items() if rank == 3 and name != "logits"), None)
        if name is None:
            raise ValueError("its network gives no vector for each token, so it is no embedding model.")
        return str(name)
