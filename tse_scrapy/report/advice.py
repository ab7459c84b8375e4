"""The one command that lets a missing page in: it clears every obstacle, and keeps what is remembered."""

import re
from dataclasses import dataclass, field

from tse_common.kinds import kind_of
from tse_common.pages import MAX_BODY_BYTES
from tse_common.urls import DEFAULT_PORTS, host_of, split
from tse_scrapy.config.plan import Plan
from tse_scrapy.config.protocols import PROTOCOLS
from tse_scrapy.fetch.links import says
from tse_scrapy.frontier.robots_txt import Rules
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.entry import UNREACHED
from tse_scrapy.states import CRAWLED, TO_CRAWL, State

LARGEST_INDEXED_BYTES = 2 * MAX_BODY_BYTES

# A page that is a seed is free of these.
_CLEARED_BY_A_SEED = {State.UNLINKED, State.PROTOCOL, State.PATH, State.INCLUDE, State.TRAP, State.REDIRECTS}
_WITHOUT_REMEDY = {
    State.LENGTH: "its URL is too long",
    State.GONE: "the server does not have it",
    State.REFUSED: "the request was refused. A refresh will try it again",
    State.LOGIN: "it needs credentials",
}
_PLAIN = re.compile(r"[0-9.]+|true|false", re.IGNORECASE)
_GLOBAL_FLAGS = re.compile(r"(?:\(\?[a-zA-Z]+\))*")


@dataclass
class Remedy:
    """What stands between a URL and the index, and the options that clear it all."""

    obstacles: list[State] = field(default_factory=list)
    options: dict[str, object] = field(default_factory=dict)  # Crawl arguments, by name.
    settings: dict[str, object] = field(default_factory=dict)
    impossible: str = ""  # Why no command will do.

    @property
    def is_for_owners(self) -> bool:
        return "robots" in self.options


def as_typed(url: str) -> str:
    """A URL's host as `allow` takes it, without a port that goes without saying."""
    scheme, name, port, _ = split(url)
    return name if port == DEFAULT_PORTS.get(scheme) else host_of(url)


def excluding_also(exclude: re.Pattern[str] | None, pattern: str) -> str:
    return f"{exclude.pattern}|{pattern}" if exclude else pattern


def unknown_entry(url: str) -> Entry:
    """Stands for a URL that the crawl has never met."""
    return Entry(0, url, host_of(url), UNREACHED)


class Adviser:
    def __init__(self, queue: CrawlQueue, plan: Plan) -> None:
        self._queue = queue
        self.plan = plan
        self._arguments = plan.arguments
        self._scope = Scope(plan.seeds, plan.arguments)
        self._seeds = [entry for entry in map(queue.find, plan.seeds) if entry]
        for seed in self._seeds:
            self._scope.note_redirect(seed.url, seed.detail)

    def remedy(self, entry: Entry) -> Remedy:
        """For the last URL of a chain of redirects."""
        remedy = Remedy(self._obstacles(entry))
        if entry.url.partition(":")[0] not in PROTOCOLS:
            remedy.impossible = "TSE does not speak its protocol"
            return remedy
        remedy.impossible = next(
            (_WITHOUT_REMEDY[state] for state in remedy.obstacles if state in _WITHOUT_REMEDY), ""
        )
        is_barred = State.ROBOTS in remedy.obstacles or self.says_noindex(entry)
        # `robots=0` holds only on the seeds' hosts.
        needs_a_seed = is_barred and not self._scope.is_on_a_seeds_host(entry.url)
        if not entry.stored or entry.state != State.SAVED or needs_a_seed:
            self._reach(entry, remedy, needs_a_seed)
            self._keep_its_kind(entry, remedy)
            self._make_room_for_its_size(entry, remedy)
        if is_barred and self._arguments.scope == "any":
            remedy.impossible = "the site asks robots to leave it out, and a survey of other hosts obeys that"
        elif is_barred:
            remedy.options["robots"] = 0
        if "seed" in remedy.options and not (self.plan.config or (self._queue.folder / "1").exists()):
            # A new seed makes a crawl that has saved nothing forget its arguments.
            remedy.options = {**self._arguments.remembered(), **remedy.options}
            # Other text that a stranger's directory holds might name code.
            settings = self.plan.settings.items()
            harmless = {
                name: text for name, text in settings if name == "USER_AGENT" or _PLAIN.fullmatch(text)
            }
            remedy.settings = {**harmless, **remedy.settings}
        return remedy

    def says_noindex(self, entry: Entry) -> bool:
        return bool(entry.stored) and says(self._queue.pages.read(entry), "noindex")

    def _obstacles(self, entry: Entry) -> list[State]:
        """The state that the queue has recorded comes first."""
        url = entry.url
        found = [State(entry.state), self._scope.host_refusal(url)]
        found += self._scope.path_refusals(url, entry.is_seed)
        if not entry.stored and (entry.depth or 0) > self._arguments.depth:
            found.append(State.DEPTH)
        if self._is_forbidden(entry):
            found.append(State.ROBOTS)
        if entry.state not in CRAWLED and any(
            row.purged for row in self._queue.hosts.rows() if row.host == entry.host
        ):
            found.append(State.PURGED)
        return [state for state in dict.fromkeys(found) if state and state not in TO_CRAWL | {State.SAVED}]

    def _is_forbidden(self, entry: Entry) -> bool:
        rules = self._queue.hosts.robots_txt(entry.host)
        protocol = PROTOCOLS.get(entry.url.partition(":")[0])
        if not rules or not protocol or self._scope.ignores_robots(entry.url):
            return False
        return not Rules(rules, protocol.robots).allow(entry.url)

    def _reach(self, entry: Entry, remedy: Remedy, needs_a_seed: bool) -> None:
        arguments = self._arguments
        obstacles = set(remedy.obstacles)
        # Under a limit, other pages might take the room that is made. A seed goes first.
        is_limited = bool(arguments.max_pages or arguments.max_pages_per_host or arguments.max_hosts)
        needs_a_seed |= entry.depth is None or (is_limited and not entry.stored)
        if needs_a_seed or obstacles & _CLEARED_BY_A_SEED:
            remedy.options["seed"] = entry.url
            self._raise_limits(entry, remedy)
            if not arguments.robots and not self._scope.is_on_a_seeds_host(entry.url):
                remedy.options["robots"] = 0  # It would now hold for this host too, so the user is told.
            if arguments.scope == "path" and self._scope.allows(entry.url):
                remedy.options["scope"] = "host"  # Or the seed would narrow its host to one folder.
        else:
            if obstacles & {State.HOST, State.PRIVATE}:
                remedy.options["allow"] = ",".join([*arguments.allow, as_typed(entry.url)])
            if State.DEPTH in obstacles:
                remedy.options["depth"] = entry.depth
        if State.EXCLUDE in obstacles and arguments.exclude:
            remedy.options["exclude"] = excluding_all_but(arguments.exclude.pattern, entry.url)
        if State.PURGED in obstacles:
            remedy.options["restart"] = 1

    def _raise_limits(self, entry: Entry, remedy: Remedy) -> None:
        """Makes room for the URL, and for each other seed that may get in before it."""
        queue = self._queue
        ends = [queue.redirect_chain(seed)[-1] for seed in self._seeds]
        waiting = {end.url: end.host for end in ends if not end.stored} | {entry.url: entry.host}
        pages = queue.pages.count_by_host()
        needed = {
            "max_pages": pages.total() + len(waiting),
            "max_pages_per_host": pages[entry.host] + list(waiting.values()).count(entry.host),
            "max_hosts": len({*queue.hosts_with(TO_CRAWL | CRAWLED), *pages, *waiting.values()}),
        }
        for name, least in needed.items():
            limit = getattr(self._arguments, name)
            if limit and limit < least:
                remedy.options[name] = least

    def _keep_its_kind(self, entry: Entry, remedy: Remedy) -> None:
        """Before a URL has been fetched, its extension is all there is to go by."""
        is_known = entry.state == State.TYPE
        detail = entry.detail if is_known else ""
        kind = kind_of(entry.url, detail, name=detail)  # The detail ends with the file's name, if it has one.
        if kind and not self._arguments.keeps(kind):
            remedy.options["also"] = ",".join([*self._arguments.also, kind.also])
        elif is_known and not kind:
            remedy.impossible = "TSE cannot read files of that type"

    def _make_room_for_its_size(self, entry: Entry, remedy: Remedy) -> None:
        if entry.state != State.SIZE:
            return
        announced = re.search(r"([0-9,]+) bytes", entry.detail)
        size = int(announced[1].replace(",", "")) if announced else 0
        limit = float(self.plan.settings.get("DOWNLOAD_MAXSIZE", MAX_BODY_BYTES))
        if size > LARGEST_INDEXED_BYTES or limit >= LARGEST_INDEXED_BYTES:
            remedy.impossible = "it is larger than any page that can be indexed"
        remedy.settings["DOWNLOAD_MAXSIZE"] = LARGEST_INDEXED_BYTES


def excluding_all_but(pattern: str, url: str, ending: str = "") -> str:
    """A pattern that matches what the old one did, apart from one URL and any `ending` after it."""
    flags = _GLOBAL_FLAGS.match(pattern)
    start = flags.end() if flags else 0
    return f"{pattern[:start]}^(?!{re.escape(url)}{ending}$).*?(?:{pattern[start:]})"
