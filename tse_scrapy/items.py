"""What goes to a fetcher and what comes back. Both are plain data, as they may cross to another machine."""

from dataclasses import dataclass, field
from typing import Literal

from tse_scrapy.states import State


@dataclass(slots=True)
class Job:
    """One request, with all that a fetcher must know to make it and to read the reply."""

    url: str
    purpose: Literal["page", "sitemap", "robots"] = "page"
    ticket: str = ""  # Names this one try.
    etag: str = ""  # The validators of the stored copy.
    modified: str = ""
    also: list[str] = field(default_factory=list)
    pin: str = ""  # What the protocol remembers of the host, such as its certificate.
    delay: float = 0  # To wait before each further request for parts of the same file.
    public_only: bool = False
    login: bool = False  # Whether it needs credentials, which each fetcher holds for itself.
    trace: bool = False  # Whether a link that the page repeats is wanted each time.


@dataclass(slots=True)
class PageItem:
    """What became of a job. Every job yields exactly one."""

    ticket: str
    url: str
    state: State
    detail: str = ""  # A failure's cause, a type that is not kept, a redirect's target, or a remark.
    links: list[str] = field(default_factory=list, repr=False)
    body: bytes = field(default=b"", repr=False)
    unchanged: bool = False
    content_type: str = ""
    robots: str = ""
    full_size: int = 0
    etag: str = ""
    modified: str = ""
    pin: str = ""
    private: bool = False  # Whether it came from a private address.
    timed_out: bool = False
    slow_down: bool = False
    retry_after: float = 0
    # The pipeline fills these in for a page that it saves.
    number: int = 0
    depth: int = 0
