"""Reads and checks tse.toml, and turns it into the commands that carry it out."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from indexer.recipe import selection_with
from tse.config import keys
from tse.config.recipe import as_list, read_recipe, readers_in
from tse.config.toml_file import TomlFile
from tse.options import Stage, as_texts, check_option, options_of, parse_interval
from tse_common.cluster.address import Location, locate_index
from tse_common.errors import TseError, system_failures
from tse_common.index.location import location_from
from tse_common.index.recipe import Recipe, Selection
from tse_common.urls import split
from tse_scrapy.config.seeds import DATA, default_directory, names_a_folder, typed_url
from tse_scrapy.importing.source import folder_host, is_archive

DEFAULT_EVERY = "1d"


@dataclass(frozen=True)
class Site:
    name: str  # The owner's name for it, or else its URL, or the path that it is read from.
    pages: Path
    stage: Stage  # The crawl or import that brings its pages up to date.
    selection: Selection


@dataclass(frozen=True)
class Config:
    path: Path
    index: Location
    every: float  # In seconds.
    recipe: Recipe  # Without its meaning, as choosing a model may download it.
    meaning: dict[str, Any] | None  # The arguments of `choose_meaning`, or None if it is off.
    sites: list[Site]
    serve: Stage
    bundle: Path | None
    messages: Path | None


def read_config(path: Path) -> Config:
    """Raises TseError, with the line, for the first key or value that is wrong."""
    with system_failures():
        file = TomlFile(path)
    with file.locating_errors():
        meaning = _read_meaning(file)  # First, as it also refuses any unknown top-level key.
        typed = location_from(
            path.parent, _text("index", file.get("index", default=f"{DATA / path.stem}.index"))
        )
        if re.search(r"://[^/]*@", typed):
            raise TseError(keys.NO_CREDENTIALS)
        index = locate_index(typed)
        every = parse_interval("every", str(file.get("every", default=DEFAULT_EVERY)))
        check_option("crawl", "hold", hold := file.get("hold"))
        messages, bundle = _top_path(file, "messages"), _top_path(file, "bundle")
        if bundle and not isinstance(index, Path):
            raise TseError("A bundle is written from a local index, and this one is on OpenSearch.")
        options = {
            key: _option_value(file, "serve", key, value)
            for key, value in keys.settings_of(file, keys.SERVE, "serve")
        }
        serve = Stage("serve", [typed], {"messages": messages} | options)
        recipe, sites = read_recipe(file), _read_sites(file, hold)
    if not sites:
        raise TseError(f'{path} has no site. Add a line [[site]], and url = "https://..." under it.')
    return Config(path, index, every, recipe, meaning, sites, serve, bundle, messages)


def _top_path(file: TomlFile, key: str) -> Path | None:
    return None if (value := file.get(key)) is None else Path(file.resolve(_text(key, value)))


def _read_meaning(file: TomlFile) -> dict[str, Any] | None:
    """As with `tse index`, any option of the model turns meaning on."""
    given = {
        key: _option_value(file, "index", key, value)
        for key, value in keys.settings_of(file, keys.TOP)
        if key in keys.MEANING
    }
    if not given.pop("meaning", bool(given)):
        return None
    typed = {key: int(value) if key == "passages" else str(value) for key, value in given.items()}
    return typed | {"base": file.path.parent}


def _read_sites(file: TomlFile, hold: object) -> list[Site]:
    tables = file.get("site", default=[])
    if not isinstance(tables, list):
        raise TseError("Each site starts with a line [[site]], in double brackets.")
    sites: dict[Path, Site] = {}
    hosts: Counter[str] = Counter()
    for number in range(len(tables)):
        site = _read_site(file, number, hold)
        if earlier := sites.get(site.pages.resolve()):
            raise TseError(
                f"This site and {earlier.name} would share the page directory {site.pages}. "
                'Remove one, or give one out = "FOLDER".'
            )
        if site.stage.command == "import" and "url" not in site.stage.options:
            # The folder's name is the host of its files' URLs, so a second one of that name is numbered.
            folder = Path(site.stage.operands[0]).resolve()
            hosts[host := folder_host(folder.name)] += 1
            if hosts[host] > 1 and not is_archive(str(folder)):
                site = replace(site, stage=site.stage.with_options(name=f"{host}-{hosts[host]}"))
        sites[site.pages.resolve()] = site
    return list(sites.values())


def _read_site(file: TomlFile, number: int, hold: object) -> Site:
    command = "import" if {"folder", "archives"} & dict(file.items("site", number)).keys() else "crawl"
    values: dict[str, Any] = {}
    selection = Selection()
    for key, value in keys.settings_of(file, keys.SITE, "site", number):
        if key == "name":
            selection = replace(selection, name=_text(key, value))
        elif key == "readers":
            selection = replace(selection, readers=readers_in(key, value))
        elif key in keys.SELECTION:
            texts = as_texts(key, options_of("index")[key], _option_value(file, "index", key, value))
            selection = selection_with(selection, *(texts if each == key else () for each in keys.SELECTION))
        else:
            values[key] = _site_value(file, command, key, value)
    if "folder" in values and "archives" in values:
        raise TseError("A site has a folder or archives, not both. Give each a [[site]] of its own.")
    paths = values.pop("folder", None) or values.pop("archives", [])
    if not (paths or "url" in values or "seeds" in values):
        raise TseError('This site needs url = "https://...", or else folder, archives or seeds.')
    name = values.get("url") or values.get("seeds") or paths[0]
    values.setdefault("out", _default_pages(file, values.get("url"), name, imported=bool(paths)))
    operands = paths or ([values.pop("url")] if "url" in values else [])
    stage = Stage(command, operands, {"hold": hold, **values, "forget": True})
    return Site(selection.name or name, Path(values["out"]), stage, selection)


def _site_value(file: TomlFile, command: str, key: str, value: object) -> object:
    """Checks one of a site's values, and gives it with its URL or its paths resolved."""
    if key == "url":
        if command == "crawl" and names_a_folder(file.resolve(_text(key, value))):
            raise TseError(
                f"{value} is a folder, not a site. To read it from disk, write folder in place of url."
            )
        return typed_url(_text(key, value))
    if key in ("folder", "archives"):
        paths = as_list(value) if key == "archives" else [value]
        return [file.resolve(_text(key, each)) for each in paths]
    if key not in options_of(command):
        raise TseError(f"{key} is for a site that is crawled, and this one is read from disk. Remove it.")
    if key == "login" and re.search(r"[\s:=]", str(value)) and not Path(file.resolve(str(value))).exists():
        raise TseError(f"login must name a file. {keys.NO_CREDENTIALS}")
    return _option_value(file, command, key, value)


def _default_pages(file: TomlFile, url: str | None, path: str, imported: bool) -> str:
    """A page directory named after the site's URL or path, in a subfolder that `tse crawl` does not use."""
    name = default_directory(url).name + split(url)[3] if url else os.path.relpath(path, file.path.parent)
    slug = re.sub(r"[^\w.-]+", "_", name).strip("._")[:100] or "site"
    return str(file.path.parent / DATA / file.path.stem / (f"{slug}.imported" if imported else slug))


def _option_value(file: TomlFile, command: str, key: str, value: Any) -> Any:
    """Checks the value of a command's option, and resolves it from the file's folder if it is a path."""
    option = options_of(command)[key]
    if isinstance(option.type, click.Path):
        paths = [file.resolve(_text(key, text)) for text in as_texts(key, option, value)]
        value = paths if option.multiple else paths[0]
    check_option(command, key, value)
    return value


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise TseError(f"{key} must be some text in quotes, not {value!r}.")
    return value.strip()
