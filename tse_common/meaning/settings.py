"""What an index records of its search by meaning: the owner's choice, and how the model encodes a text."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tse_common.errors import TseError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_PASSAGES = 256
MAX_TOKENS = 128  # Of a passage or a query. The time to embed a text grows with its tokens.
IN_NETWORK = "network"  # The pooling of a model whose network must give the whole text's vector itself.

_MODULES = "modules.json"
_TRANSFORMER = "sentence_bert_config.json"
_PROMPTS = "config_sentence_transformers.json"
SETTINGS_FILES = (_MODULES, _TRANSFORMER, _PROMPTS, "*Pooling/config.json")
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}
_POOLING_FLAG = re.compile(r"pooling_mode_(mean_sqrt_len_tokens|\w+?)(?:_tokens?)?")


@dataclass(frozen=True)
class MeaningSettings:
    model: str  # Its name on Hugging Face, or the absolute path of its folder.
    revision: str
    languages: list[str]  # Those that the model knows. Empty: all.
    passages: int = 0  # The most to embed of a page. 0: as many as the size of the site allows.
    query_prefix: str | None = None  # The owner's. None: the model's own prompt.
    passage_prefix: str | None = None

    def knows(self, tag: str) -> bool:
        """Whether the model reads a language. A page that names none is taken for English."""
        return not self.languages or (tag.lower().partition("-")[0] or "en") in self.languages


@dataclass(frozen=True)
class Encoding:
    """From a model's sentence-transformers settings. It is stored with the vectors, and queries follow it."""

    pooling: str = ""  # Empty if the model does not say.
    query_prefix: str = ""
    passage_prefix: str = ""
    pools_prefix: bool = True  # Whether the prefix's tokens count in the pooling.
    lower_case: bool = False
    max_tokens: int = MAX_TOKENS

    @classmethod
    def of(
        cls, folder: Path, query_prefix: str | None = None, passage_prefix: str | None = None
    ) -> "Encoding":
        """The owner's prefixes, where given, replace the model's prompts."""
        try:
            listed = _read(folder / _MODULES) or ()
            modules = {each["type"].rpartition(".")[2]: each["path"] for each in listed}
            pooling = _read(folder / modules.get("Pooling", "1_Pooling") / "config.json")
            transformer = _read(folder / _TRANSFORMER)
            query, passage = _prompts(_read(folder / _PROMPTS))
            return cls(
                pooling=IN_NETWORK if modules.keys() - _PLAIN_MODULES else _pooling_mode(pooling),
                query_prefix=query if query_prefix is None else query_prefix,
                passage_prefix=passage if passage_prefix is None else passage_prefix,
                pools_prefix=pooling.get("include_prompt", True),
                lower_case=transformer.get("do_lower_case", False),
                max_tokens=min(transformer.get("max_seq_length") or MAX_TOKENS, MAX_TOKENS),
            )
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise TseError(f"The settings of the model in {folder} cannot be read: {error}") from error

    @classmethod
    def of_older_index(cls, folder: Path) -> "Encoding":
        """What an index of format 2 was embedded with. It stores none, and read only these settings."""
        prompts = _read(folder / _PROMPTS).get("prompts", {})
        pooling = "cls" if _read(folder / "1_Pooling/config.json").get("pooling_mode_cls_token") else "mean"
        return cls(pooling, prompts.get("query") or "", prompts.get("document") or "")


def _pooling_mode(settings: dict[str, Any]) -> str:
    """Several modes are joined by "+"."""
    # Older versions of sentence-transformers save a flag for each mode, such as "pooling_mode_cls_token".
    flags = (_POOLING_FLAG.fullmatch(name) for name, is_set in settings.items() if is_set)
    modes = settings.get("pooling_mode") or [flag[1] for flag in flags if flag]
    return modes if isinstance(modes, str) else "+".join(modes)


def _prompts(settings: dict[str, Any]) -> tuple[str, str]:
    """For a query and for a passage. sentence-transformers saves an empty "document" beside the others."""
    prompts = settings.get("prompts") or {}
    query = prompts.get("query") or ""
    passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    default = prompts.get(settings.get("default_prompt_name")) or ""
    return (query, passage) if query or passage else (default, default)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
