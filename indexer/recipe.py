"""The options of a build: those given now, and for the rest those that the index remembers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from indexer.audio.wrappers import parse_wrapper
from indexer.extract.fields import check_selectors
from tse_common.cluster.address import ClusterIndex, Location
from tse_common.errors import TseError
from tse_common.index.format import live_manifest
from tse_common.index.recipe import Recipe, Selection


def remembered(pages: Path, index: Location) -> tuple[dict[Path, Selection], Recipe]:
    """The page directories and options for building `index` from `pages`.

    If `pages` is one of several directories that the index was built from, the others stay in it.
    """
    if isinstance(index, ClusterIndex):
        from indexer.cluster.feeds import remembered_build

        return remembered_build(pages, index)
    manifest = live_manifest(index)
    if not manifest:
        return {pages: Selection()}, Recipe()
    directories = {each.folder(index): each.selection for each in manifest.directories}
    if pages.resolve() not in directories:
        return {pages: manifest.recipe.selection}, manifest.recipe
    as_typed = {pages.resolve(): pages}
    return {as_typed.get(folder, folder): each for folder, each in directories.items()}, manifest.recipe


def selection_with(
    selection: Selection, keep: Sequence[str], ignore: Sequence[str], wrappers: Sequence[str]
) -> Selection:
    """Replaces the options that are given. Raises TseError for a bad selector or wrapper file."""
    if keep:
        selection = replace(selection, keep=_selectors(keep))
    if ignore:
        selection = replace(selection, ignore=_selectors(ignore))
    if wrappers:
        selection = replace(selection, wrappers={name: _wrapper_text(name) for name in wrappers if name})
    return selection


def _selectors(values: Sequence[str]) -> str:
    given = [value for value in values if value.strip()]
    for value in given:
        check_selectors(value)
    return ", ".join(given)


def _wrapper_text(name: str) -> str:
    try:
        text = Path(name).read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise TseError(f"The wrapper {name} is not UTF-8 text. Save it as UTF-8.") from None
    parse_wrapper(text, name)
    return text
