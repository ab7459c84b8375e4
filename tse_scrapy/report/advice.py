"""The one command that lets a missing page in: it clears every obstacle, and keeps what is remembered."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from tse_common.kinds import kind_of
from tse_common.pages import MAX_BODY_BYTES
from tse_common.terminal import command_line
from tse_common.urls import DEFAULT_PORTS, split
from tse_scrapy.config.plan import Plan
from tse_scrapy.config.protocols import protocol_of
from tse_scrapy.fetch.links import has_directive
from tse_scrapy.frontier.robots_txt import RobotsTxt
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.report.commands import change_lines, login_advice
from tse_scrapy.states import CRAWLED, TEMPORARY, TO_CRAWL, State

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
    """What keeps a URL out of the index, and the options that clear it all."""

    obstacles: list[State]
    options: dict[str, object] = field(default_factory=dict)  # Crawl arguments, by name.
    settings: dict[str, object] = field(default_factory=dict)
    impossible: str = ""  # Why no command will do.


class Adviser:
    def __init__(self, queue: CrawlQueue, plan: Plan) -> None:
        self.queue = queue
        self.plan = plan
        self.arguments = plan.arguments
        self.scope = Scope(plan.seeds, plan.arguments)
        self.command = partial(change_lines, plan, queue.folder)
        self._seeds = list(filter(None, map(queue.find, plan.seeds)))
        for seed in self._seeds:
            self.scope.note_redirect(seed.url, seed.detail)

    def advice(self, entry: Entry) -> Iterator[str]:
        """The further obstacles in a URL's way, and the command that clears them all, or why none can."""
        remedy = self.remedy(entry)
        if further := [state.label for state in remedy.obstacles if state is not entry.state]:
            yield f"It is also {'; and '.join(further)}."
        if self.says_noindex(entry):
            yield "It says noindex, so it stays out of the index."
        if remedy.impossible:
            yield f"No command can bring it in: {remedy.impossible}."
            if entry.state is State.LOGIN:
                yield login_advice(self.plan)
            return
        has_changes = remedy.options or remedy.settings
        if entry.state is State.SAVED and not has_changes:
            return
        if self.queue.notes["paused"]:
            yield "The crawl is paused. To lift that:"
            yield f"  {command_line('queue', self.queue.folder, 'resume')}"
        if entry.state in TO_CRAWL and not has_changes and self.queue.is_running():
            return
        if "robots" in remedy.options:
            yield "If the site is yours, this ignores what it asks of robots:"
        elif entry.state in TEMPORARY:
            yield "To try it again:"
        else:
            yield "To go on with the crawl:" if entry.state in TO_CRAWL else "To let it in:"
        yield from self.command(remedy.options, remedy.settings)

    def remedy(self, entry: Entry) -> Remedy:
        """The entry is the last of its chain of redirects."""
        remedy = Remedy(self._obstacles(entry))
        if not protocol_of(entry.url):
            remedy.impossible = "TSE does not speak its protocol"
            return remedy
        remedy.impossible = next(
            (_WITHOUT_REMEDY[state] for state in remedy.obstacles if state in _WITHOUT_REMEDY), ""
        )
        is_disallowed = State.ROBOTS in remedy.obstacles or self.says_noindex(entry)
        # `robots=0` holds only on the seeds' hosts.
        needs_a_seed = is_disallowed and not self.scope.is_on_a_seeds_host(entry.url)
        if not entry.stored or entry.state is not State.SAVED or needs_a_seed:
            self._bring_into_scope(entry, remedy, needs_a_seed)
            self._keep_kind(entry, remedy)
            self._raise_size_limit(entry, remedy)
        if is_disallowed and self.arguments.scope == "any":
            remedy.impossible = "the site asks robots to leave it out, and a survey of other hosts obeys that"
        elif is_disallowed:
            remedy.options["robots"] = 0
        if "seed" in remedy.options and not (self.plan.config or (self.queue.folder / "1").exists()):
            # A new seed makes a crawl that has saved nothing forget its arguments.
            remedy.options = {**self.arguments.remembered(), **remedy.options}
            # Any other setting in a stranger's directory might name code.
            settings = self.plan.settings.items()
            harmless = {
                name: text for name, text in settings if name == "USER_AGENT" or _PLAIN.fullmatch(text)
            }
            remedy.settings = {**harmless, **remedy.settings}
        return remedy

    def says_noindex(self, entry: Entry) -> bool:
        return bool(entry.stored) and has_directive(self.queue.pages.read(entry), "noindex")

    def _obstacles(self, entry: Entry) -> list[State]:
        """Every reason why a crawl would leave the URL out, the recorded one first."""
        url = entry.url
        found = [entry.state, self.scope.host_refusal(url)]
        found += self.scope.path_refusals(url, entry.is_seed)
        if not entry.stored and (entry.depth or 0) > self.arguments.depth:
            found.append(State.DEPTH)
        if self._is_forbidden(entry):
            found.append(State.ROBOTS)
        if entry.state not in CRAWLED and self.queue.db.value(
            "SELECT purged FROM hosts WHERE host = ?", entry.host
        ):
            found.append(State.PURGED)
        return [state for state in dict.fromkeys(found) if state and state not in TO_CRAWL | {State.SAVED}]

    def _is_forbidden(self, entry: Entry) -> bool:
        rules = self.queue.hosts.robots_txt(entry.host)
        protocol = protocol_of(entry.url)
        if not rules or not protocol or self.scope.ignores_robots(entry.url):
            return False
        return not RobotsTxt(rules, protocol).allows(entry.url)

    def _bring_into_scope(self, entry: Entry, remedy: Remedy, needs_a_seed: bool) -> None:
        arguments = self.arguments
        obstacles = set(remedy.obstacles)
        # Under a limit, other pages might take the room that is made. A seed goes first.
        is_limited = bool(arguments.max_pages or arguments.max_pages_per_host or arguments.max_hosts)
        needs_a_seed |= entry.depth is None or (is_limited and not entry.stored)
        if needs_a_seed or obstacles & _CLEARED_BY_A_SEED:
            remedy.options["seed"] = entry.url
            self._raise_limits(entry, remedy)
            if not arguments.robots and not self.scope.is_on_a_seeds_host(entry.url):
                remedy.options["robots"] = 0  # It would now hold for this host too, so the user is told.
            if arguments.scope == "path" and self.scope.is_in_allow(entry.url):
                remedy.options["scope"] = "host"  # Or the seed would narrow its host to one folder.
        else:
            if obstacles & {State.HOST, State.PRIVATE}:
                scheme, name, port, _ = split(entry.url)
                host = name if port == DEFAULT_PORTS[scheme] else entry.host
                remedy.options["allow"] = ",".join([*arguments.allow, host])
            if State.DEPTH in obstacles:
                remedy.options["depth"] = entry.depth
        if State.EXCLUDE in obstacles and arguments.exclude:
            remedy.options["exclude"] = excluding_all_but(arguments.exclude.pattern, entry.url)
        if State.PURGED in obstacles:
            remedy.options["restart"] = 1

    def _raise_limits(self, entry: Entry, remedy: Remedy) -> None:
        """Makes room for the URL, and for each other seed that may get in before it."""
        queue = self.queue
        ends = [queue.redirect_chain(seed)[-1] for seed in self._seeds]
        waiting = {end.url: end.host for end in ends if not end.stored} | {entry.url: entry.host}
        pages = queue.pages.count_by_host()
        needed = {
            "max_pages": pages.total() + len(waiting),
            "max_pages_per_host": pages[entry.host] + list(waiting.values()).count(entry.host),
            "max_hosts": len({*queue.hosts_with(TO_CRAWL | CRAWLED), *pages, *waiting.values()}),
        }
        for name, least in needed.items():
            limit = getattr(self.arguments, name)
            if limit and limit < least:
                remedy.options[name] = least

    def _keep_kind(self, entry: Entry, remedy: Remedy) -> None:
        """Adds its kind to `also`. Before a URL has been fetched, its extension is all there is to go by."""
        is_known = entry.state is State.TYPE
        detail = entry.detail if is_known else ""
        kind = kind_of(entry.url, detail, name=detail)  # The detail ends with the file's name, if it has one.
        if kind and not self.arguments.keeps(kind):
            remedy.options["also"] = ",".join([*self.arguments.also, kind.also])
        elif is_known and not kind:
            remedy.impossible = "TSE cannot read files of that type"

    def _raise_size_limit(self, entry: Entry, remedy: Remedy) -> None:
        if entry.state is not State.SIZE:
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
