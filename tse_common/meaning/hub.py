"""Finds a model's files: in a folder, in Hugging Face's cache, or by downloading them."""

import os
from errno import EACCES, EDQUOT, ENOSPC, ENOTDIR, EPERM, EROFS
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from tse_common.errors import TseError, needs_extra
from tse_common.meaning.settings import SETTINGS_FILES

TOKENIZER = "tokenizer.json"
CARD = "README.md"
# Where a model may keep its network. The smallest and quickest comes first.
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx")
_WEIGHTS = "[._]data*"  # A large network keeps its weights in files with such an end to its name.
_DISK_ERRORS = (EACCES, EDQUOT, ENOSPC, ENOTDIR, EPERM, EROFS)


class ModelFiles(NamedTuple):
    folder: Path
    network: Path
    revision: str  # A commit on Hugging Face, or the hashes of a folder's network and weights.


def find_model(name: str, revision: str | None = None, download: bool = False) -> ModelFiles:
    """Finds a model by its name on Hugging Face, or by the absolute path of its folder.

    A build may download it, and needs its card and settings too. A search finds those in the index.
    """
    if Path(name).is_absolute():
        return _in_folder(Path(name), revision)
    wanted = [TOKENIZER, CARD, *SETTINGS_FILES] if download else [TOKENIZER]
    files = _from_hub(name, revision, wanted, offline=True)
    if not files and download:
        files = _from_hub(name, revision, wanted, offline=False)
    if not files:
        arguments = f"{name} --revision {revision}" if revision else name
        raise TseError(
            f"The model {name} is not on this machine{', and has no ONNX file to download' * download}. "
            f"To get it: hf download {arguments}"
        )
    return files


def _in_folder(folder: Path, revision: str | None) -> ModelFiles:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    if not network or not (folder / TOKENIZER).is_file():
        raise TseError(f"{folder} is not a model. It needs {TOKENIZER} and one of {', '.join(_NETWORKS)}.")
    digest = "".join(map(_digest, [network, *sorted(network.parent.glob(network.name + _WEIGHTS))]))
    if revision and not digest.startswith(revision):  # An index of format 2 has only the network's.
        raise TseError(
            f"The model in {folder} has changed since the index was built. Build it again with --meaning."
        )
    return ModelFiles(folder, network, digest)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha1").hexdigest()


def _from_hub(name: str, revision: str | None, wanted: list[str], offline: bool) -> ModelFiles | None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    with needs_extra("meaning", "Search by meaning"):
        from huggingface_hub import constants, errors, snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

    for network in _NETWORKS:
        patterns = [network, network + _WEIGHTS, *wanted]
        try:
            with disable_progress_bars():
                found = snapshot_download(
                    name, revision=revision, allow_patterns=patterns, local_files_only=offline
                )
        except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
            raise TseError(f"{name} is neither a folder nor a model on Hugging Face.") from error
        except Exception as error:  # Its HTTP client raises errors of its own, too.
            if offline:
                continue
            if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
                raise TseError(
                    f"Cannot store the model {name} in {constants.HF_HUB_CACHE}: {error.strerror}. "
                    "Set HF_HOME to a folder that can be written."
                ) from error
            cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
            raise TseError(
                f"Cannot download the model {name} ({cause}). On a machine that reaches huggingface.co, run "
                f"'hf download {name} --local-dir model'. Copy that folder here, and name it as the model."
            ) from error
        folder = Path(found)
        if (folder / network).is_file() and (folder / TOKENIZER).is_file():
            return ModelFiles(folder, folder / network, folder.name)
    return None


def languages_of(name: str, files: ModelFiles) -> list[str]:
    """The languages that a model knows, by its card or its name: English unless they say more. Empty: all."""
    with needs_extra("meaning", "Search by meaning"):
        from huggingface_hub import metadata_load

    card = files.folder / CARD
    listed = ((card.is_file() and metadata_load(card)) or {}).get("language", [])
    tags = [str(tag).lower() for tag in (listed if isinstance(listed, list) else [listed])]
    if "multilingual" in tags or (not tags and "multilingual" in name.lower()):
        return []
    return [tag.partition("-")[0] for tag in tags] or ["en"]
