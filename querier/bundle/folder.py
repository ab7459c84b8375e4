"""A bundle's folder, and how one bundle takes the place of another in it.

New pieces are written beside the old ones, then the manifest is replaced, and only then do the old pieces go.
So the folder answers at every moment, and a write that fails or is killed leaves the last bundle whole.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tse_common.errors import TseError
from tse_common.pages import BUNDLE_MARKER

PIECES = "pieces"


def check_folder(folder: Path) -> None:
    """Raises TseError unless a bundle may be written there."""
    if (
        folder.exists()
        and not (folder / BUNDLE_MARKER).is_file()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise TseError(
            f"{folder} exists, and tse bundle did not write it. Move it away, or use another folder."
        )


def claim(folder: Path) -> list[str]:
    """Marks the folder as a bundle's before anything else is in it. Gives the last bundle's named files."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / BUNDLE_MARKER).touch()
    (folder / PIECES).mkdir(exist_ok=True)
    try:
        return [str(name) for name in json.loads((folder / BUNDLE_MARKER).read_bytes())["files"]]
    except (ValueError, LookupError, TypeError):
        return []


def publish(
    folder: Path, pieces: Mapping[str, int], files: Mapping[str, bytes], before: list[str]
) -> dict[str, int]:
    """Writes the files in order, and gives the size of each file and piece by its name.

    Then what an earlier bundle wrote goes. A file that somebody else put in the folder stays.
    """
    for name, content in files.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{path.name}.new")
            draft.write_bytes(content)
            draft.replace(path)
    sizes = {**pieces, **{name: len(content) for name, content in files.items()}}
    for name in {*before, *(f"{PIECES}/{path.name}" for path in (folder / PIECES).iterdir())} - set(sizes):
        path = folder / name
        if path.resolve().is_relative_to(folder.resolve()) and path.is_file():
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
    return sizes
