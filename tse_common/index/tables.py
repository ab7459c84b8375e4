"""Writing and opening the file that holds an index's `Tables`."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

import numpy as np

from tse_common.arrays import Array
from tse_common.index.files import checksum, read_arrays, write_arrays
from tse_common.index.format import DamagedIndexError, Generation, Manifest, Tables

_COLUMN = "column "  # The prefix of a column's name in the file.


def write_tables(path: Path, tables: Tables, blocks: Iterable[Array] | None = None) -> None:
    """`blocks` gives the largest table in parts, in place of `tables.blocks`."""
    arrays = {each.name: getattr(tables, each.name) for each in fields(tables) if each.name != "columns"}
    arrays |= {_COLUMN + name: array for name, array in tables.columns.items()}
    write_arrays(path, arrays if blocks is None else arrays | {"blocks": blocks})


def read_tables(generation: Generation, manifest: Manifest) -> Tables:
    """Checks the file and maps it."""
    path = generation.folder / manifest.tables
    try:
        if path.suffix == ".npz":
            with np.load(path, allow_pickle=False) as loaded:
                arrays = dict(loaded)
        elif checksum(path) == manifest.checksums[path.name]:
            arrays = read_arrays(path)
        else:
            raise ValueError("wrong checksum")
        names = [name for name in arrays if name.startswith(_COLUMN)]
        columns = {name.removeprefix(_COLUMN): arrays.pop(name) for name in names}
        if manifest.is_old:
            from tse_common.index.upgrade import upgraded_tables

            return upgraded_tables(arrays, columns, manifest, generation.folder)
        return Tables(**arrays, columns=columns)
    except PermissionError:
        raise
    except Exception as error:  # A damaged file can fail in many ways.
        raise DamagedIndexError(generation.folder, f"{path.name} cannot be read") from error
