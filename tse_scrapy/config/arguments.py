"""The arguments of a crawl, declared once for `-a name=value` and for `tse crawl --name value`."""

# ruff: noqa: RUF009 (these calls make dataclass fields, not shared defaults)

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from tse_common.errors import TseError
from tse_common.guard import DEFAULT_HOLD, seconds_in
from tse_common.kinds import KINDS, Kind
from tse_common.pages import LocalFolder
from tse_common.readers import parse_readers
from tse_common.terminal import likely_name
from tse_scrapy.config.seeds import host_pattern
from tse_scrapy.states import State

MAX_NUMBER = 10**9
DEFAULT_DEPTH = 2
MAX_DEPTH = 10**6  # It means no limit.
MAX_DELAY = 24 * 3600
MAX_CONCURRENCY = 256
ALSO = tuple(dict.fromkeys(kind.also for kind in KINDS if kind.also))
_NOT_REMEMBERED = ("seed", "out", "trust", "prune", "full", "restart", "forget", "trace", "redis")
_BOOLEANS = {"1": True, "true": True, "yes": True, "on": True}
_BOOLEANS |= {"0": False, "false": False, "no": False, "off": False}


def _whole(least: int, most: int = MAX_NUMBER) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,10}", text) and least <= int(text) <= most):
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(text)

    return parse


def _seconds(text: str) -> float:
    if not (re.fullmatch(r"[0-9]*\.?[0-9]+(e-[0-9]+)?", text) and float(text) <= MAX_DELAY):
        raise ValueError(f"seconds from 0 to {MAX_DELAY:,}, such as 0.5")
    return float(text)


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return text.lower()

    return parse


def _list_of(parse_one: Callable[[str], str]) -> Callable[[str], tuple[str, ...]]:
    return lambda text: tuple(sorted({parse_one(word) for word in text.replace(",", " ").split()}))


def _boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError("1 or 0, true or false")
    return _BOOLEANS[text.lower()]


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, OverflowError) as error:
        raise ValueError(f"a regular expression ({error})") from error


def _duration(text: str) -> str:
    seconds_in(text)
    return text


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _argument(parse: Callable[[str], object], metavar: str, help: str, default: object = None) -> Any:
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


def _switch(help: str, default: bool = False) -> Any:
    return _argument(_boolean, "[0|1]", help, default)


def _hosts(help: str) -> Any:
    return _argument(_list_of(host_pattern), "HOSTS", help, ())


@dataclass(frozen=True)
class Arguments:
    seed: str | None = _argument(str, "URL", "Where to start. example.org means https.")
    seeds: Path | None = _argument(_path, "FILE", "A file of seeds, one a line, with # comments.")
    depth: int = _argument(
        _whole(0, MAX_DEPTH), "N", "Hops from a seed; 0 is the seeds alone.", DEFAULT_DEPTH
    )
    out: Path | None = _argument(_path, "DIR", "The page directory. [default: data/HOST]")
    scope: str = _argument(
        _one_of("host", "path", "any"),
        "host|path|any",
        "A seed's host, only its folder there, or other hosts too.",
        "host",
    )
    allow: tuple[str, ...] = _hosts("More hosts, comma-separated.")
    include: re.Pattern[str] | None = _argument(_pattern, "REGEX", "Follow only the URLs that match.")
    exclude: re.Pattern[str] | None = _argument(_pattern, "REGEX", "Leave out the URLs that match.")
    max_pages: int | None = _argument(_whole(1), "N", "Store at most this many pages.")
    max_pages_per_host: int | None = _argument(_whole(1), "N", "Store at most this many from each host.")
    max_hosts: int | None = _argument(_whole(1), "N", "Visit at most this many hosts.")
    delay: float | None = _argument(_seconds, "SECONDS", "Between requests to a host.")
    concurrency: int | None = _argument(_whole(1, MAX_CONCURRENCY), "N", "Requests at once to a host.")
    order: str = _argument(_one_of("bfs", "dfs"), "bfs|dfs", "dfs takes the last link found first.", "bfs")
    sitemap: bool = _switch("Add the entries of the site's sitemaps, at depth 1.")
    also: tuple[str, ...] = _argument(
        _list_of(_one_of(*ALSO)), "KINDS", f"More to keep, comma-separated: {', '.join(ALSO)}.", ()
    )
    robots: bool = _switch(
        "0 ignores robots.txt, nofollow and noindex on the seeds' hosts. For their owner.", True
    )
    render: bool = _switch("Load pages that need their scripts in Chromium.")
    script_hosts: tuple[str, ...] = _hosts("Hosts whose scripts the browser may load. They are not crawled.")
    login: Path | None = _argument(_path, "FILE", "Credentials for sites, as in the variable TSE_LOGIN.")
    readers: tuple[str, ...] = _argument(
        parse_readers, "NAMES", "Who may read the pages: groups, user:NAME, signed-in or everyone.", ()
    )
    hold: str = _argument(_duration, "TIME", "How long a large removal is held.", DEFAULT_HOLD)
    ca: Path | None = _argument(_path, "FILE", "Certificates of the authorities to trust for https (PEM).")
    trust: tuple[str, ...] = _hosts("Accept a capsule's changed certificate.")
    prune: bool = _switch("Accept what is held, and discard the old copies.")
    full: bool = _switch("Fetch every page whole, changed or not.")
    restart: bool = _switch("Start again from the seeds, though URLs are left to crawl.")
    forget: bool = _switch("Use only the seeds, arguments and settings given now.")
    trace: bool = _switch("Print each step on standard output.")
    redis: str | None = _argument(str, "URL", "Share the crawl with workers. Alone: be a worker.")

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> Self:
        """From names and values as they are typed. An empty value means the default."""
        declared = {argument.name: argument for argument in fields(cls)}
        values = {}
        for name, text in given.items():
            if name not in declared:
                raise TseError(f"A crawl has no argument called {name}. {likely_name(name, declared)}")
            try:
                if text.strip():
                    values[name] = declared[name].metadata["parse"](text.strip())
            except ValueError as error:
                raise TseError(f"{name} must be {error}, not {text!r}.") from error
        return cls(**values)

    @property
    def names_a_crawl(self) -> bool:
        """Whether they say what to crawl. A worker's do not."""
        return bool(self.seed or self.seeds or self.out)

    def keeps(self, kind: Kind) -> bool:
        return kind.also in ("", *self.also)

    def refusals(self, url: str, is_seed: bool = False) -> Iterator[State]:
        """Which of `exclude` and `include` leave a URL out. A seed need not match `include`."""
        if self.exclude and self.exclude.search(url):
            yield State.EXCLUDE
        if self.include and not (is_seed or self.include.search(url)):
            yield State.INCLUDE

    def import_refusal(self, spellings: Sequence[str], folder: LocalFolder | None = None) -> State | None:
        """Why an import leaves a page out: `exclude` matches one of its URLs, or `include` matches none."""
        patterns = [pattern for pattern in (self.exclude, self.include) if pattern]
        if not patterns:
            return None
        if folder:  # A pattern may spell the file's whole path, unless the folder's own path matches it.
            root = Path(folder.path).as_uri() + "/"
            if not any(pattern.search(root) for pattern in patterns):
                spellings = [*spellings, *(url.replace(folder.url, root, 1) for url in spellings)]
        refusals = [set(self.refusals(url)) for url in spellings]
        if any(State.EXCLUDE in each for each in refusals):
            return State.EXCLUDE
        return State.INCLUDE if all(refusals) else None

    def remembered(self) -> dict[str, str]:
        """What a page directory keeps for its next crawl, in the form that `parse` reads."""
        return {
            argument.name: _as_text(value)
            for argument in fields(self)
            if argument.name not in _NOT_REMEMBERED
            and (value := getattr(self, argument.name)) != argument.default
        }


SWITCHES = [argument.name for argument in fields(Arguments) if isinstance(argument.default, bool)]


def take_operand(options: dict[str, str | None]) -> str | None:
    """A URL or a path that a switch took for its value, as in `--prune site`. The switch is turned on."""
    for name in SWITCHES:
        value = options.get(name)
        if value and value.lower() not in _BOOLEANS and (re.search(r"[.:]", value) or os.path.lexists(value)):
            options[name] = "1"
            return value
    return None


def _as_text(value: object) -> str:
    match value:
        case tuple():
            return ",".join(value)
        case re.Pattern():
            return str(value.pattern)
        case Path():
            return str(value.absolute())
        case bool():
            return str(int(value))
    return str(value)
