"""Whether a URL is to be fetched: the crawl's hosts, its scope, its depth and its limits."""

from collections import Counter
from collections.abc import Callable, Iterable

from tse_common.urls import identity
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.protocols import PROTOCOLS
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.queue import Entry
from tse_scrapy.queue.entry import depth_of, redirects_of
from tse_scrapy.states import State

HostCheck = Callable[[str], State | None]  # Why a URL's host is refused, or None if it is not.


class Admission:
    """A URL is judged when it is found, and again when its turn comes, as a limit may be reached by then."""

    def __init__(self, arguments: Arguments, scope: Scope, check_host: HostCheck, max_depth: int) -> None:
        self.scope = scope
        self._max_depth = max_depth
        self._arguments = arguments
        self._check_host = check_host
        self._pages = 0
        self._pages_by_host: Counter[str] = Counter()
        self._hosts: set[str] = set()  # Those that count against max_hosts.
        self._purged: set[str] = set()
        self._new_addresses: set[str] = set()  # The identities of the URLs that stored pages redirect to.

    def start_from(self, pages_by_host: Counter[str], hosts: Iterable[str]) -> None:
        """Sets what already counts against the limits."""
        self._pages = pages_by_host.total()
        self._pages_by_host = pages_by_host
        self._hosts = set(hosts)
        self._new_addresses.clear()

    def count_page(self, host: str) -> None:
        self._pages += 1
        self._pages_by_host[host] += 1

    def purge(self, host: str) -> None:
        self._purged.add(host)

    def note_move(self, target: str) -> None:
        """Exempts a URL from the limits, as it takes the place of a stored page."""
        self._new_addresses.add(identity(target))

    def is_exempt_from_limits(self, entry: Entry) -> bool:
        """Whether the URL is a stored page, or the new address of one."""
        return bool(entry.stored or (self._new_addresses and identity(entry.url) in self._new_addresses))

    def judge(self, entry: Entry) -> State:
        refusal = self.scope_refusal(entry) or self._limit(entry)
        if refusal:
            return refusal
        if entry.host in self._purged:
            return State.PURGED
        self._hosts.add(entry.host)
        return State.QUEUED

    def scope_refusal(self, entry: Entry) -> State | None:
        refusal = self._check_host(entry.url)
        if refusal or entry.sitemap:
            return refusal
        return next(self.scope.path_refusals(entry.url, entry.is_seed), None)

    def _limit(self, entry: Entry) -> State | None:
        if entry.stored:
            return None
        if redirects_of(entry.distance) > PROTOCOLS[entry.url.partition(":")[0]].max_redirects:
            return State.REDIRECTS
        if self.is_exempt_from_limits(entry):
            return None
        if depth_of(entry.distance) > self._max_depth:
            return State.DEPTH
        most_hosts = self._arguments.max_hosts
        if most_hosts and entry.host not in self._hosts and len(self._hosts) >= most_hosts:
            return State.MAX_HOSTS
        # A redirect or a sitemap takes no room, and may be the only way to pages that are stored.
        return None if entry.redirected or entry.sitemap else self.page_limit(entry.host)

    def page_limit(self, host: str, coming: int = 0, coming_from_host: int = 0) -> State | None:
        """The limit that one more page would pass, if the pages that are coming were all stored."""
        most = self._arguments.max_pages
        if most and self._pages + coming >= most:
            return State.MAX_PAGES
        most = self._arguments.max_pages_per_host
        if most and self._pages_by_host[host] + coming_from_host >= most:
            return State.MAX_PER_HOST
        return None

    def public_only(self, entry: Entry) -> bool:
        """Whether only public pages link to the URL, so that it must not lead to a private address."""
        return self.scope.any_host and not (entry.trusted or self.scope.allows(entry.url))

    def ignores_robots(self, entry: Entry) -> bool:
        return self.scope.ignores_robots(entry.url)

    def wants_sitemaps(self, entry: Entry) -> bool:
        """Whether the sitemaps of the URL's host are to be read."""
        return self._arguments.sitemap and self.scope.names(entry.url)
