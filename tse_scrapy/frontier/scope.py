"""The crawl's scope: which URLs belong to it, judged by the URL alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from tse_common.urls import DEFAULT_PORTS, host_of, identity, resolve, split
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.protocols import PROTOCOLS, Protocol
from tse_scrapy.config.seeds import MAX_URL_LENGTH, host_matches
from tse_scrapy.states import State

MAX_PATH_SEGMENTS = 32
MAX_SEGMENT_REPEATS = 3

_Site = tuple[Protocol | None, str, int]


class Scope:
    """The host is checked apart from the rest of a URL, since AllowedDomainMiddleware decides on hosts."""

    def __init__(self, seeds: Sequence[str], arguments: Arguments, any_host: bool = False) -> None:
        self.arguments = arguments
        self.any_host = any_host or arguments.scope == "any"
        self._protocols = {_site(seed)[0] for seed in seeds}
        self._seeds: defaultdict[_Site, dict[str, str]] = defaultdict(dict)  # Each seed, with its folder.
        for seed in seeds:
            self._seeds[_site(seed)][seed] = _path(seed).rpartition("/")[0] + "/"

    def as_data(self) -> dict[str, Any]:
        """What a worker needs of it, as JSON: one seed for each host, and the arguments that it reads."""
        remembered = self.arguments.remembered()
        return {
            "seeds": [resolve(next(iter(seeds)), "/") for seeds in self._seeds.values()],
            "arguments": {name: remembered.get(name, "") for name in ("allow", "exclude", "robots")},
            "any_host": self.any_host,
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["seeds"], Arguments.parse(data["arguments"]), data["any_host"])

    def note_redirect(self, url: str, target: str) -> None:
        """A seed /docs that redirects to /docs/ was a folder itself, and not a page of the folder /."""
        seeds = self._seeds.get(_site(url), {})
        if url in seeds and _path(target) == _path(url) + "/":
            seeds[url] = _path(target)

    def is_on_a_seeds_host(self, url: str) -> bool:
        return _site(url) in self._seeds

    def is_in_allow(self, url: str) -> bool:
        """Whether `allow` names the URL's host."""
        return host_matches(host_of(url), self.arguments.allow)

    def is_named(self, url: str) -> bool:
        """Whether the user named the URL's host, as a seed's or in `allow`."""
        return self.is_on_a_seeds_host(url) or self.is_in_allow(url)

    def ignores_robots(self, url: str) -> bool:
        return not self.arguments.robots and self.is_on_a_seeds_host(url)

    def host_refusal(self, url: str) -> State | None:
        site = _site(url)
        if site in self._seeds:
            return None
        if site[0] not in self._protocols:
            return State.PROTOCOL
        return None if self.any_host or self.is_in_allow(url) else State.HOST

    def path_refusals(self, url: str, is_seed: bool = False) -> Iterator[State]:
        """Every reason but its host to leave the URL out. A seed need not match `include`, and is no trap."""
        if len(url) > MAX_URL_LENGTH:
            yield State.LENGTH
        if self.arguments.scope == "path" and not self._is_in_folder(url):
            yield State.PATH
        yield from self.arguments.refusals(url, is_seed)
        if not is_seed and _is_spider_trap(url):
            yield State.TRAP

    def _is_in_folder(self, url: str) -> bool:
        seeds = self._seeds.get(_site(url))
        return not seeds or (_path(url) + "/").startswith(tuple(seeds.values()))


def _site(url: str) -> _Site:
    """What a host shares with its www. twin, over http or https."""
    scheme, name, port, _ = split(url)
    return PROTOCOLS.get(scheme), name.removeprefix("www."), port * (port != DEFAULT_PORTS.get(scheme))


def _path(url: str) -> str:
    return split(identity(url))[3].partition("?")[0]


def _is_spider_trap(url: str) -> bool:
    segments = url.partition("?")[0].split("/")[3:]
    if len(segments) > MAX_PATH_SEGMENTS:
        return True
    may_repeat = len(segments) - len(set(segments)) >= MAX_SEGMENT_REPEATS  # Quicker than counting.
    return may_repeat and max(Counter(segments).values()) > MAX_SEGMENT_REPEATS
