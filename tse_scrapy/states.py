"""The states of a URL in the crawl queue. The trace, the summary and `why` take their words from here."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self


class State(StrEnum):
    word: str  # In the trace: nine letters at most.
    label: str  # Follows a count in the summary.

    def __new__(cls, value: str, word: str = "", label: str = "") -> Self:
        state = str.__new__(cls, value)
        state._value_ = value
        state.word = word
        state.label = label
        return state

    UNLINKED = "unlinked", "IgnOrphan", "not linked from a seed"
    QUEUED = "queued", "Added", "waiting in the queue"
    TAKEN = "taken", "IgnDupl", "being fetched"

    # The outcome of a request.
    SAVED = "saved", "Saved", "saved"
    REDIRECT = "redirect", "Redirect", "redirected"
    SITEMAP = "sitemap", "Sitemap", "read as a sitemap"
    GONE = "gone", "Gone", "not found"
    REFUSED = "refused", "Refused", "refused"
    LOGIN = "login", "Refused", "forbidden, or behind a login"
    FAILED = "failed", "Failed", "failed"
    INCOMPLETE = "incomplete", "Failed", "not the whole page"
    SIZE = "size", "IgnSize", "too large"
    TYPE = "type", "IgnType", "of a type that is not kept"
    HELD = "held", "Saved", "held back as part of an outage"  # Decided when the crawl ends.

    # Why there was no request.
    PRIVATE = "private", "IgnPrivat", "at a private address"
    ROBOTS = "robots", "IgnRobots", "forbidden by robots.txt"
    PROTOCOL = "protocol", "IgnExtrn", "on another protocol"
    HOST = "host", "IgnExtrn", "out of scope, on another host"
    PATH = "path", "IgnExtrn", "out of scope, outside the seed's folder"
    EXCLUDE = "exclude", "IgnExclud", "matched by exclude"
    INCLUDE = "include", "IgnExclud", "not matched by include"
    IGNORED = "ignored", "IgnExclud", "not meant to be published"  # By an import, which gives the reason.
    LENGTH = "length", "IgnLong", "over the limit on a URL's length"
    TRAP = "trap", "IgnTrap", "on a path that grows for ever"
    REDIRECTS = "redirects", "IgnRedir", "behind too many redirects"
    DEPTH = "depth", "IgnDepth", "past the depth limit"
    MAX_PAGES = "max_pages", "IgnLimit", "over the limit on pages"
    MAX_PER_HOST = "max_pages_per_host", "IgnLimit", "over the limit for a host"
    MAX_HOSTS = "max_hosts", "IgnLimit", "over the limit on hosts"
    PURGED = "purged", "IgnPurged", "purged from the queue"


TO_CRAWL = frozenset({State.QUEUED, State.TAKEN})
# The server gave no content for the page, so its stored links are kept.
UNANSWERED = frozenset({State.REFUSED, State.LOGIN, State.FAILED, State.INCOMPLETE, State.SIZE})
FAILURES = UNANSWERED - {State.LOGIN}  # The stored copy is kept too.
ERRORS = UNANSWERED | {State.GONE}
CRAWLED = ERRORS | {State.SAVED, State.REDIRECT, State.SITEMAP, State.TYPE, State.HELD}
# A resumed crawl tries these again.
TEMPORARY = frozenset({State.FAILED, State.LOGIN, State.INCOMPLETE, State.HELD})
OUT_OF_SCOPE = frozenset(
    {State.PROTOCOL, State.HOST, State.PATH, State.EXCLUDE, State.INCLUDE, State.IGNORED}
)
# A stored page that ends a crawl in one of these leaves the next index, unless the guard holds it.
LEAVING = OUT_OF_SCOPE | {State.GONE, State.LOGIN, State.ROBOTS, State.REDIRECT, State.TYPE}
# The URL filter gave these, and may decide otherwise for a shorter path or for other arguments.
PROVISIONAL = frozenset(State) - TO_CRAWL - CRAWLED - {State.ROBOTS, State.PRIVATE, State.PURGED}


def sql(states: Iterable[State]) -> str:
    """A set of states as the right side of SQL's IN."""
    return "({})".format(", ".join(f"'{state}'" for state in states))


IGNORE_FILE = ".tseignore"


class Ignored(StrEnum):
    """Why an import leaves a file or a folder out. It is the detail of the state IGNORED."""

    NAMED = "named by an ignore file"
    HIDDEN = "hidden"
    TRASH = "in a recycle bin or a system folder"
    DEPENDENCY = "among a program's dependencies"
    LOCK = "used as a lock"
    BACKUP = "kept as a backup"
    DRAFT = "kept as a draft"
    ERROR_PAGE = "served as an error page"
    # No ignore file lets these in.
    LINK = "linked to outside the folder, or to something hidden"
    OUTPUT = "written by TSE"
