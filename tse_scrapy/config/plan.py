"""The plan of a crawl: what the user gives now, on top of what the page directory remembers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tse_common.errors import TseError
from tse_common.pages import FORMAT_VERSION
from tse_common.terminal import command_line, say
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.seeds import DATA, default_directory, names_a_folder, read_seeds, typed_url

CONFIG_VARIABLE = "TSE_BUILDING"  # Tells a crawl which tse.toml it is run for.


@dataclass(frozen=True)
class Plan:
    """What to crawl, and how."""

    seeds: list[str]
    arguments: Arguments
    settings: dict[str, str] = field(default_factory=dict)  # Scrapy's, as given with -s.
    listed: list[str] = field(default_factory=list)  # The seeds that come from the file, and leave with it.
    source: dict[str, Any] | None = None  # What the pages were imported from, if they were not crawled.
    config: str = ""  # The tse.toml that has this site, if one does.

    def as_marker(self) -> dict[str, object]:
        """The content of the page directory's marker file."""
        return {
            "version": FORMAT_VERSION,
            "seeds": self.seeds,
            "arguments": self.arguments.remembered(),
            "settings": self.settings,
            "listed": self.listed,
            "source": self.source,
            "config": self.config,
        }

    @classmethod
    def from_marker(cls, marker: Mapping[str, Any]) -> Self:
        """The reverse of `as_marker`. Version 1 had only seeds and arguments."""
        return cls(
            [typed_url(seed, routes=True) for seed in marker["seeds"]],
            Arguments.parse(marker["arguments"]),
            dict(marker.get("settings", {})),
            list(marker.get("listed", [])),
            marker.get("source"),
            marker.get("config", ""),
        )


def folder_for(asked: Arguments) -> Path:
    """The page directory that the arguments name."""
    if asked.seed and names_a_folder(asked.seed):
        importing = command_line("import", asked.seed, "--url", "PUBLIC_URL")
        raise TseError(f"{asked.seed} is a folder, not a site. To read it from disk: {importing}")
    if asked.out:
        return asked.out
    if asked.seeds:
        return DATA / asked.seeds.stem
    if asked.seed:
        return default_directory(asked.seed)
    raise TseError("Nothing to crawl. Give a seed URL, a file of seeds, or out to repeat the crawl there.")


def make_plan(folder: Path, given: Mapping[str, str], settings: Mapping[str, str], last: Plan | None) -> Plan:
    """Merges the given arguments and settings into the last plan. An empty value removes what it had."""
    asked = Arguments.parse(given)
    if last and last.source is not None:
        raise TseError(f"{folder} was imported, not crawled. To refresh it: {command_line('update', folder)}")
    # The plan of a crawl that saved nothing, perhaps for a typing mistake, is forgotten.
    if not last or asked.forget or ((asked.seed or asked.seeds) and not (folder / "1").exists()):
        last = Plan([], Arguments())
    arguments = Arguments.parse({**last.arguments.remembered(), **given})
    typed = [typed_url(asked.seed, arguments.render)] if asked.seed else []
    listed = read_seeds(asked.seeds, arguments.render) if asked.seeds else []
    kept = last.seeds
    if arguments.seeds and arguments.seeds.absolute() == last.arguments.seeds:
        kept = list(set(last.seeds) - set(last.listed))
        listed = listed or _read_again(arguments.seeds, arguments.render, last)
    elif last.seeds and not asked.out and not {*typed, *listed} <= set(last.seeds):
        raise TseError(
            f"{folder} holds a crawl from {last.seeds[0]}. "
            f"Give --out {folder} to add this seed to it, or another --out to keep them apart."
        )
    fixed = (set(kept) - set(listed)) | set(typed)
    seeds = _in_earlier_order([*kept, *typed, *listed], last.seeds)
    _check(folder, seeds, arguments)
    merged = {name: value for name, value in {**last.settings, **settings}.items() if value}
    config = os.environ.get(CONFIG_VARIABLE, last.config)
    return Plan(seeds, arguments, merged, [seed for seed in seeds if seed not in fixed], config=config)


def _read_again(file: Path, routes: bool, last: Plan) -> list[str]:
    if file.is_file():
        return read_seeds(file, routes)
    say(f"The file of seeds {file} is not there any more, so the crawl goes on with the seeds that it had.")
    return last.listed


def _in_earlier_order(seeds: list[str], earlier: list[str]) -> list[str]:
    """Each seed once, so that the same seeds always make the same plan."""
    wanted = set(seeds)
    return [seed for seed in dict.fromkeys(earlier + seeds) if seed in wanted]


def _check(folder: Path, seeds: list[str], arguments: Arguments) -> None:
    if not seeds:
        raise TseError(f"{folder} holds no crawl to repeat. Give a seed URL to start one.")
    if arguments.scope == "any" and not arguments.max_hosts:
        raise TseError("With scope=any a crawl would never end. Give max_hosts too, as in --max-hosts 20.")
    if arguments.scope == "any" and not arguments.robots:
        raise TseError("robots=0 is for crawling your own site, so it cannot be used with scope=any.")
