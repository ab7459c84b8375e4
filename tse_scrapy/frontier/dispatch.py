"""The frontier: takes URLs from the queue as each host's robots.txt, pace and health allow."""

import heapq
import itertools
import math
import secrets
import time
from dataclasses import replace

from tse_common.urls import host_of, resolve, route_of
from tse_scrapy.config.protocols import protocol_of
from tse_scrapy.frontier.admission import Admission
from tse_scrapy.frontier.pacing import MAX_WAIT, Host, Pace, Visit
from tse_scrapy.frontier.robots_txt import MAX_ROBOTS_REDIRECTS, RobotsTxt
from tse_scrapy.frontier.trace import trace
from tse_scrapy.items import Content, Job, JobResult, NoPage, Redirect
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.entry import one_further
from tse_scrapy.states import UNANSWERED, State

FAILURES_BEFORE_PROBE = 10
EXTRA_RETRIES = 2  # For a host that throttles us, or whose robots.txt has been read before.


class Frontier:
    """Hands out visits and receives their results. It handles robots.txt and retries by itself."""

    def __init__(self, queue: CrawlQueue, admission: Admission, pace: Pace) -> None:
        self._queue = queue
        self._admission = admission
        self._scope = admission.scope
        self._arguments = admission.scope.arguments
        self._tickets = itertools.count(secrets.randbits(48))  # Random, to differ from an earlier run's.
        self._hosts: dict[str, Host] = {}
        self._active = queue.hosts.active  # The hosts that may have something to fetch.
        self._asleep: dict[str, float] = {}  # A cache of `Host.ready_at`, as there may be thousands.
        self.pace = replace(pace, multi_request="audio" in self._arguments.also or self._arguments.render)
        self.paused = False
        self.in_flight: dict[str, Visit] = {}  # By ticket.
        self.wake_at = math.inf  # When `take` may next have something, unless a response comes first.

    def host(self, name: str) -> Host:
        if name not in self._hosts:
            self._hosts[name] = Host(name, self.pace)
        return self._hosts[name]

    def active_hosts(self) -> list[Host]:
        return [self.host(name) for name in self._active]

    def has_work(self) -> bool:
        """Whether a request is in flight or waiting. A host with no URL left is not waited for."""
        return bool(self.in_flight) or any(
            host.retries or host.robots_visit or not self._queue.is_empty(host.name)
            for host in self.active_hosts()
        )

    def load_controls(self) -> None:
        """Applies what other processes have written to the queue: a pause, a pace, priorities and purges."""
        notes = self._queue.notes
        self.paused = bool(notes["paused"])
        self.pace.delay = self._arguments.delay if notes["delay"] is None else notes["delay"]
        self.pace.concurrency = notes["concurrency"] or self._arguments.concurrency
        self._asleep.clear()
        for row in self._queue.hosts.rows():
            self.host(row.host).load(row)
            if row.purged:
                self._admission.purged.add(row.host)

    def new_job(self, url: str) -> Job:
        """A job with the arguments that a fetcher needs to read the response."""
        arguments = self._arguments
        return Job(
            url,
            also=arguments.also,
            trace=arguments.trace,
            ignore_robots=self._scope.ignores_robots(url),
            render=arguments.render,
            script_hosts=arguments.script_hosts,
        )

    def take(self, seeds_only: bool = False) -> Visit | None:
        """The next visit that may start now. Hosts of one priority take turns."""
        self.wake_at = math.inf
        if self.paused:
            return None
        now = time.monotonic()
        awake = (self.host(name) for name in self._active if self._asleep.get(name, 0) <= now)
        for host in sorted(awake, key=lambda host: (-host.priority, host.last_start)):
            ready_at = host.ready_at()
            if ready_at > now:
                self._asleep[host.name] = ready_at
                continue
            self._asleep.pop(host.name, None)
            if visit := self._next_of(host, now, seeds_only):
                self._start(host, visit, now)
                return visit
        self.wake_at = min([self.wake_at, *self._asleep.values()])
        return None

    def _start(self, host: Host, visit: Visit, now: float) -> None:
        host.in_flight += 1
        host.last_start = now
        visit.sent_at = now
        # A redirect may have led the request for robots.txt to another host.
        pin = host.pin if host.pin and host_of(visit.job.url) == host.name else ""
        visit.job = replace(visit.job, ticket=str(next(self._tickets)), pin=pin, delay=host.delay)
        self.in_flight[visit.job.ticket] = visit

    def _next_of(self, host: Host, now: float, seeds_only: bool) -> Visit | None:
        if host.closed:
            host.robots_visit = None
            while host.retries:
                self._queue.release(host.retries.pop().entry)
        if host.robots_visit:
            return host.robots_visit
        retry_is_due = host.retries and host.retries[0].due <= now
        # During a back-off new URLs go first. They show whether the whole host throttles, or a few pages.
        if (not retry_is_due or host.is_backing_off) and (visit := self._new_visit(host, now, seeds_only)):
            return visit
        if retry_is_due:
            return heapq.heappop(host.retries)
        if host.retries:
            self.wake_at = min(self.wake_at, host.retries[0].due)
        return None

    def _new_visit(self, host: Host, now: float, seeds_only: bool) -> Visit | None:
        admission = self._admission
        limit_is_near = admission.page_limit(host.name, len(self.in_flight), host.in_flight)
        if limit_is_near and not admission.page_limit(host.name):
            return None  # What is in flight may reach the limit.
        depth_first = self._arguments.order == "dfs"
        while entry := self._queue.pop(host.name, seeds_only=seeds_only, depth_first=depth_first):
            state = admission.check(entry)
            public_only = admission.public_only(entry)
            if state is not State.QUEUED:
                self._skip(entry, state)
            elif host.closed:
                self._skip(entry, State.FAILED, host.closed)
            elif host.private and public_only:
                self._skip(entry, State.PRIVATE)
            elif not host.rules or host.rules.expires < now:
                self._queue.release(entry)
                return self._request_robots_txt(host, entry)
            elif not (self._scope.ignores_robots(entry.url) or host.rules.allows(entry.url)):
                self._skip(entry, State.ROBOTS)
            else:
                job = self.new_job(entry.url)
                job.purpose = "sitemap" if entry.sitemap else "page"
                job.public_only = public_only
                if not route_of(entry.url):  # A route's validators would be those of the app's shell.
                    job.etag, job.modified = entry.etag, entry.modified
                return Visit(job, entry)
        if not host.retries and not seeds_only:
            self._active.discard(host.name)
        return None

    def _skip(self, entry: Entry, state: State, detail: str = "") -> None:
        self._queue.finish(entry, state, detail, None if state is State.PURGED else ())
        if self._arguments.trace:
            trace(entry.depth, state.word, entry.url)

    def _request_robots_txt(self, host: Host, entry: Entry) -> Visit:
        host.protocol = protocol_of(entry.url)
        url = resolve(entry.url, "/robots.txt") or ""
        host.robots_visit = Visit(Job(url, "robots", public_only=self._admission.public_only(entry)), entry)
        return host.robots_visit

    def take_back(self, ticket: str) -> None:
        """Queues a visit again whose lease has expired. It does not count as a failure."""
        visit = self._end(ticket)
        self.started(visit)
        self._reschedule(visit)

    def reserve_host(self, visit: Visit) -> None:
        """Blocks the host until `started`, as it is not known when a worker will make the request."""
        if visit.job.delay:
            self.host(visit.entry.host).reserved_by = visit.job.ticket

    def started(self, visit: Visit) -> None:
        """Counts the host's delay from now."""
        host = self.host(visit.entry.host)
        host.last_start = time.monotonic()
        self._asleep.pop(host.name, None)
        if host.reserved_by == visit.job.ticket:
            host.reserved_by = ""

    def receive(self, result: JobResult) -> Entry | None:
        """Ends an attempt. Returns the URL's entry, unless it was for robots.txt or will be retried."""
        visit = self._end(result.ticket)
        host = self.host(visit.entry.host)
        outcome = result.outcome
        made_several_requests = visit.job.render or (isinstance(outcome, Content) and outcome.facts.full_size)
        if made_several_requests or visit.job.purpose == "robots" or host.reserved_by == result.ticket:
            self.started(visit)
        if result.pin and result.pin != host.pin and host_of(result.url) == host.name:
            host.pin = result.pin
            self._queue.hosts.update(host.name, "pin", host.pin)
        if not (isinstance(outcome, NoPage) and outcome.state is State.FAILED):
            host.answered(visit.sent_at)
        elif self._retry(host, visit, outcome):
            return None
        if visit.job.purpose == "robots":
            self._receive_robots_txt(host, visit, result)
            return None
        return self._queue.entry(visit.entry.id)

    def _end(self, ticket: str) -> Visit:
        visit = self.in_flight.pop(ticket)
        self.host(visit.entry.host).in_flight -= 1
        self._asleep.pop(visit.entry.host, None)
        return visit

    def _reschedule(self, visit: Visit, wait: float = 0) -> None:
        visit.due = time.monotonic() + wait
        visit.worker = ""
        self._active.add(visit.entry.host)
        if visit.job.purpose != "robots":
            heapq.heappush(self.host(visit.entry.host).retries, visit)

    def _retry(self, host: Host, visit: Visit, failure: NoPage) -> bool:
        """Schedules a retry, or returns False if the visit has had its last attempt."""
        is_robots = visit.job.purpose == "robots"
        if failure.slow_down:
            host.slow_down(visit.sent_at, failure.retry_after, failure.detail)
            self._queue.hosts.update(
                host.name, "wait_until", time.time() + host.wait_until - time.monotonic()
            )
        elif not is_robots:
            host.failures_in_a_row += 1
            # Asking for robots.txt tells a host that is down from one with many broken pages.
            if host.failures_in_a_row >= FAILURES_BEFORE_PROBE and not host.robots_visit:
                self._request_robots_txt(host, visit.entry)
                self._active.add(host.name)
        wait = self.pace.first_wait * 2**visit.failures
        visit.failures += 2 if failure.timed_out else 1
        is_known_to_be_up = failure.slow_down or (is_robots and host.rules is not None)
        if host.closed or visit.failures > self.pace.retries + EXTRA_RETRIES * is_known_to_be_up:
            return False
        self._reschedule(visit, wait)
        return True

    def _receive_robots_txt(self, host: Host, visit: Visit, result: JobResult) -> None:
        """As RFC 9309 has it: a file that is not there allows all, and one that fails allows nothing."""
        outcome = result.outcome
        if isinstance(outcome, Redirect) and self._redirect_robots_txt(visit, outcome.target, result):
            return
        host.robots_visit = None
        failure = outcome if isinstance(outcome, NoPage) else None
        # The owner of a site need not repair its robots.txt, but a host that goes down is still given up.
        may_fail = self._scope.ignores_robots(visit.entry.url) and not host.rules
        if failure and failure.state is State.PRIVATE and not visit.redirects:
            host.private = True
        elif failure and failure.state in UNANSWERED and not may_fail:
            host.closed = host.closed or f"{failure.detail} (asking for robots.txt)"
        else:
            body = outcome.body if isinstance(outcome, Content) else b""
            self._load_robots_txt(host, visit.entry, body, result)

    def _redirect_robots_txt(self, visit: Visit, target: str, result: JobResult) -> bool:
        """Asks for robots.txt where a redirect leads, if that may be done."""
        if not protocol_of(target) or visit.redirects >= MAX_ROBOTS_REDIRECTS:
            return False
        visit.redirects += 1
        elsewhere = host_of(target) != host_of(result.url) and not result.private_address
        visit.job = replace(visit.job, url=target, public_only=visit.job.public_only or elsewhere)
        self._reschedule(visit)
        return True

    def _load_robots_txt(self, host: Host, waiting: Entry, body: bytes, result: JobResult) -> None:
        assert host.protocol
        host.rules = RobotsTxt(body, host.protocol)
        self._queue.hosts.save_robots_txt(host.name, body)
        if host.rules.delay > MAX_WAIT:
            host.closed = f"robots.txt asks for a Crawl-delay of {host.rules.delay:,.0f} seconds"
        if self._arguments.sitemap and self._scope.is_named(waiting.url):
            sitemaps = [resolve(result.url, url) for url in host.rules.sitemaps]
            sitemaps = sitemaps or [resolve(waiting.url, "/sitemap.xml")]
            # A sitemap counts as a seed's redirect, so that its entries are at depth 1.
            ids = self._queue.add_at(filter(None, sitemaps), one_further(0, redirect=True), sitemap=True)
            if result.private_address:
                self._queue.trust(ids)
