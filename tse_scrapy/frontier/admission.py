"""The URL filter: whether a URL is to be fetched, by the crawl's hosts, scope, depth and limits."""

from collections import Counter
from collections.abc import Callable, Iterable

from tse_common.urls import identity
from tse_scrapy.config.protocols import protocol_of
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.queue import Entry
from tse_scrapy.states import State

HostCheck = Callable[[str], State | None]  # Why a URL's host is refused, or None if it is not.


class Admission:
    """A URL is checked when it is found, and again when its turn comes, as a limit may be reached by then."""

    def __init__(self, scope: Scope, check_host: HostCheck, max_depth: int) -> None:
        self.scope = scope
        self.purged: set[str] = set()  # Hosts.
        self._max_depth = max_depth
        self._arguments = scope.arguments
        self._check_host = check_host
        self.start_from(Counter(), ())

    def start_from(self, pages_by_host: Counter[str], hosts: Iterable[str]) -> None:
        """Sets the pages and the hosts that already count against the limits."""
        self._pages = pages_by_host.total()
        self._pages_by_host = pages_by_host
        self._hosts = set(hosts)
        self._exempt: set[str] = set()  # The identities of the URLs that stored pages redirect to.

    def count_page(self, host: str) -> None:
        self._pages += 1
        self._pages_by_host[host] += 1

    def exempt(self, target: str) -> None:
        """Frees a URL from the limits, as a stored page has moved there."""
        self._exempt.add(identity(target))

    def is_exempt(self, entry: Entry) -> bool:
        """Whether the URL is a stored page, or the new address of one."""
        return bool(entry.stored or (self._exempt and identity(entry.url) in self._exempt))

    def check(self, entry: Entry) -> State:
        """QUEUED if the URL is to be fetched, and otherwise the reason why not."""
        if refusal := self.scope_refusal(entry) or self._limit(entry):
            return refusal
        if entry.host in self.purged:
            return State.PURGED
        self._hosts.add(entry.host)
        return State.QUEUED

    def scope_refusal(self, entry: Entry) -> State | None:
        refusal = self._check_host(entry.url)
        if refusal or entry.sitemap:
            return refusal
        return next(self.scope.path_refusals(entry.url, entry.is_seed), None)

    def _limit(self, entry: Entry) -> State | None:
        protocol = protocol_of(entry.url)
        if protocol and entry.redirects > protocol.max_redirects and not entry.stored:
            return State.REDIRECTS
        if self.is_exempt(entry):
            return None
        if (entry.depth or 0) > self._max_depth:
            return State.DEPTH
        most_hosts = self._arguments.max_hosts
        if most_hosts and entry.host not in self._hosts and len(self._hosts) >= most_hosts:
            return State.MAX_HOSTS
        # A redirect or a sitemap is not stored, and may be the only way to pages that are.
        return None if entry.redirected or entry.sitemap else self.page_limit(entry.host)

    def page_limit(self, host: str, in_flight: int = 0, in_flight_to_host: int = 0) -> State | None:
        """The limit that one more page would pass, if the requests in flight all gave pages."""
        most = self._arguments.max_pages
        if most and self._pages + in_flight >= most:
            return State.MAX_PAGES
        most = self._arguments.max_pages_per_host
        if most and self._pages_by_host[host] + in_flight_to_host >= most:
            return State.MAX_PER_HOST
        return None

    def public_only(self, entry: Entry) -> bool:
        """Whether only public pages link to the URL, so that it must not lead to a private address."""
        return self.scope.any_host and not (entry.trusted or self.scope.is_in_allow(entry.url))
