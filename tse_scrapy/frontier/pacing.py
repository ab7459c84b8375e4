"""Politeness: each host's delay, concurrency and back-off."""

import math
import time
from dataclasses import dataclass, field

from tse_scrapy.config.protocols import Protocol
from tse_scrapy.config.seeds import is_loopback
from tse_scrapy.frontier.robots_txt import RobotsTxt
from tse_scrapy.items import Job
from tse_scrapy.queue import Entry
from tse_scrapy.queue.host_table import HostRow
from tse_scrapy.states import State

LOOPBACK_CONCURRENCY = 16
MAX_BACKOFF_STEPS = 6
# A host that asks for more seconds, in Retry-After or Crawl-delay, is left for a later crawl.
MAX_WAIT = 3600


@dataclass(slots=True)
class Pace:
    """What the user has chosen for all hosts. None leaves each its default."""

    delay: float | None = None
    concurrency: int | None = None
    retries: int = 3
    first_wait: float = 1  # Seconds before the first retry. Each further wait is twice as long.
    multi_request: bool = False  # Whether one job may make several requests, as for an audio file's tags.


@dataclass(slots=True)
class Visit:
    """A job, and what is kept of it from one attempt to the next."""

    job: Job
    entry: Entry  # For robots.txt, the URL that is waiting for it.
    failures: int = 0
    redirects: int = 0
    due: float = 0  # When it may be retried.
    sent_at: float = 0
    local: bool = False  # Whether the owner of a shared crawl must make it itself.
    expiries: int = 0  # How often a worker's lease on it has expired.
    worker: str = ""

    def __lt__(self, other: "Visit") -> bool:
        return self.due < other.due


@dataclass
class Host:
    """One host's pace, rules and health during a run. Times are those of time.monotonic."""

    name: str
    pace: Pace
    priority: int = 0
    pin: str = ""
    wait_until: float = 0
    wait_reason: str = ""
    protocol: Protocol | None = None  # Known from its first URL.
    rules: RobotsTxt | None = None
    robots_visit: Visit | None = None  # The request for robots.txt, which all its other requests wait for.
    private: bool = False  # Whether it has resolved to a private address.
    closed: str = ""  # Why it is given up for this run.
    retries: list[Visit] = field(default_factory=list)  # A heap, by `due`.
    in_flight: int = 0
    failures_in_a_row: int = 0
    last_start: float = -math.inf
    reserved_by: str = ""  # The ticket of a job that is with a worker and may not have started.
    _backoff: float = 0
    _backoff_steps: int = 0
    _slowed_at: float = 0

    def __post_init__(self) -> None:
        self._loopback = is_loopback(self.name.rpartition(":")[0])

    def load(self, row: HostRow) -> None:
        """Applies what the queue keeps about it, from earlier runs and from the user."""
        self.priority = row.priority
        self.pin = row.pin
        self.wait_until = max(self.wait_until, time.monotonic() + row.wait_until - time.time())
        if row.purged:
            self.closed = State.PURGED.label

    @property
    def crawl_delay(self) -> float:
        return self.rules.delay if self.rules else 0

    @property
    def delay(self) -> float:
        chosen = self.pace.delay
        if chosen is None:
            chosen = self.protocol.delay if self.protocol and not self._loopback else 0
        return max(chosen, self.crawl_delay, self._backoff)

    @property
    def concurrency(self) -> int:
        if not self.protocol or (self.pace.multi_request and self.delay):
            return 1
        return self.pace.concurrency or (
            LOOPBACK_CONCURRENCY if self._loopback else self.protocol.concurrency
        )

    @property
    def is_backing_off(self) -> bool:
        return self._backoff > 0

    def ready_at(self) -> float:
        """When it may next be asked. A closed host is ready at once, to have its URLs marked as failed."""
        if self.closed:
            return 0
        if self.reserved_by or self.in_flight >= self.concurrency or (self.robots_visit and self.in_flight):
            return math.inf
        delay = self.delay
        paced = self.last_start + delay if delay else 0
        return max(paced, self.wait_until, self.robots_visit.due if self.robots_visit else 0)

    def slow_down(self, sent_at: float, retry_after: float, reply: str) -> None:
        now = time.monotonic()
        # Requests that were in flight together are throttled together, so they raise the back-off once.
        if sent_at >= self._slowed_at:
            self._backoff = self.pace.first_wait * 2**self._backoff_steps
            self._backoff_steps += 1
            self._slowed_at = now
        if retry_after > MAX_WAIT:
            self.closed = f"{reply}, and the host asks for a wait of {retry_after:,.0f} seconds"
        elif self._backoff_steps > MAX_BACKOFF_STEPS:
            self.closed = f"{reply}, again and again"
        else:
            self.wait_until = max(self.wait_until, now + max(retry_after, self._backoff))
            self.wait_reason = reply

    def answered(self, sent_at: float) -> None:
        """Eases the back-off, if the request was sent after the host last throttled one."""
        self.failures_in_a_row = 0
        if self._backoff and sent_at >= self._slowed_at:
            self._backoff_steps = 0
            self._backoff = min(self._backoff, self.pace.first_wait) * 0.75
            if self._backoff < self.pace.first_wait / 20:
                self._backoff = 0
