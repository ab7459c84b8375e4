"""Turns the owner's choice of a model into the settings that an index records."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from tse_common.errors import TseError
from tse_common.meaning.hub import find_model, languages_of
from tse_common.meaning.model import Model
from tse_common.meaning.settings import DEFAULT_MODEL, MAX_PASSAGES, Encoding, MeaningSettings


def choose_meaning(
    model: str = DEFAULT_MODEL,
    passages: int = 0,
    query_prefix: str | None = None,
    passage_prefix: str | None = None,
    base: Path = Path(),
) -> dict[str, Any]:
    """Gives `Recipe.meaning`, and downloads the model if need be. A model's folder is relative to `base`."""
    if not 0 <= passages <= MAX_PASSAGES:
        raise TseError(f"passages must be from 1 to {MAX_PASSAGES}, or 0 to suit the site's size.")
    folder = base / Path(model).expanduser()
    name = str(folder.resolve()) if folder.is_dir() else model
    files = find_model(name, download=True)
    Model(files, Encoding.of(files.folder))  # What cannot be used is refused before any page is read.
    languages = languages_of(name, files)
    return asdict(MeaningSettings(name, files.revision, languages, passages, query_prefix, passage_prefix))


def changed_meaning(
    remembered: dict[str, Any],
    meaning: bool | None,
    model: str | None,
    passages: int | None,
    **prefixes: str | None,
) -> dict[str, Any]:
    """Applies a command's options to those that the index remembers. An option of None was not given."""
    options = {"model": model or None, "passages": passages, **prefixes}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if meaning is False:
        if given:
            raise TseError(f"--no-meaning turns the model off. Leave out --{min(given).replace('_', '-')}.")
        return {}
    if not (meaning or given):
        return remembered
    # Prefixes belong to their model.
    kept = ("passages",) if model else ("model", "passages", "query_prefix", "passage_prefix")
    return choose_meaning(**{name: remembered[name] for name in kept if name in remembered} | given)
