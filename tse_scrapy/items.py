"""Jobs and their results. All are plain data, as they may be sent to and from a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tse_common.pages import Facts, Page
from tse_scrapy.states import State


@dataclass(slots=True)
class Job:
    """One request, with all that a fetcher must know to make it and to read the response."""

    url: str
    purpose: Literal["page", "sitemap", "robots", "resource"] = "page"  # A browser asks for resources.
    ticket: str = ""  # Identifies this attempt.
    etag: str = ""  # The validators of the stored copy.
    modified: str = ""
    also: Sequence[str] = ()
    pin: str = ""  # What the protocol remembers of the host, such as its certificate.
    delay: float = 0  # To wait before each further request of the same job.
    public_only: bool = False  # Whether the host must not resolve to a private address.
    login: bool = False  # Whether it needs credentials, which each fetcher holds for itself.
    trace: bool = False  # Whether to keep a page's duplicate links, which the trace prints.
    ignore_robots: bool = False
    render: bool = False
    script_hosts: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Content:
    """A successful response: a page to store, or a robots.txt."""

    body: bytes = field(repr=False)
    facts: Facts = field(default_factory=Facts)
    etag: str = ""
    links: list[str] = field(default_factory=list, repr=False)
    remark: str = ""  # A sentence for the summary.
    is_shell: bool = False  # Whether the page is empty until its scripts run.
    blocked_hosts: list[str] = field(
        default_factory=list
    )  # The hosts whose scripts a shell was not allowed to load.

    def as_page(self, url: str) -> Page:
        return Page(url, self.body, self.facts)


@dataclass(frozen=True, slots=True)
class NotModified:
    """A 304: the stored copy is current. The facts that are not empty replace the stored ones."""

    facts: Facts = field(default_factory=Facts)
    etag: str = ""


@dataclass(frozen=True, slots=True)
class Redirect:
    target: str
    permanent: bool = False


@dataclass(frozen=True, slots=True)
class Sitemap:
    links: list[str] = field(repr=False)
    is_index: bool = False  # Whether its links are sitemaps themselves.


@dataclass(frozen=True, slots=True)
class NoPage:
    """A failure, a refusal, or a file that is not kept."""

    state: State
    detail: str = ""  # The cause, or the type of the file.
    timed_out: bool = False
    slow_down: bool = False
    retry_after: float = 0


Outcome = Content | NotModified | Redirect | Sitemap | NoPage


@dataclass(frozen=True, slots=True)
class JobResult:
    """The spider's item. Every job yields exactly one."""

    ticket: str
    url: str
    outcome: Outcome
    pin: str = ""
    private_address: bool = False  # Whether it came from a private network.


@dataclass(slots=True)
class PageItem:
    """A page that has been stored, as later pipelines and `-o` get it."""

    number: int
    url: str
    depth: int
    content_type: str
    body: bytes = field(repr=False)  # Empty if the server said that the page is unchanged.
