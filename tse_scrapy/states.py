"""What can become of a URL. The queue, the trace, the summary and `why` all read this one table."""

from enum import StrEnum
from typing import Self


class State(StrEnum):
    word: str  # In the trace: nine letters at most.
    label: str  # Follows a count in the summary.
    way_in: str  # What would let the URL in.

    def __new__(cls, value: str, word: str = "", label: str = "", way_in: str = "") -> Self:
        state = str.__new__(cls, value)
        state._value_, state.word, state.label, state.way_in = value, word, label, way_in
        return state

    UNLINKED = "unlinked", "IgnOrphan", "not linked from a seed", "Give it as seed={url}"
    QUEUED = "queued", "Added", "waiting in the queue"
    TAKEN = "taken", "IgnDupl", "being fetched"

    # What a request came to.
    SAVED = "saved", "Saved", "saved"
    REDIRECT = "redirect", "Redirect", "redirected"
    SITEMAP = "sitemap", "Sitemap", "read as a sitemap"
    GONE = "gone", "Gone", "not found"
    REFUSED = "refused", "Refused", "refused"
    LOGIN = "login", "Refused", "forbidden, or behind a login", "If you have an account, give login=FILE"
    FAILED = "failed", "Failed", "failed", "The next crawl will try it again"
    SIZE = "size", "IgnSize", "too large", "Give a larger -s DOWNLOAD_MAXSIZE=BYTES"
    TYPE = "type", "IgnType", "of a type that is not kept", "{also}"

    # Why there was no request.
    PRIVATE = "private", "IgnPrivat", "at a private address", "Give allow={host}"
    ROBOTS = "robots", "IgnRobots", "forbidden by robots.txt", "Only the site's owner can change that"
    PROTOCOL = "protocol", "IgnExtrn", "on another protocol"
    HOST = "host", "IgnExtrn", "out of scope, on another host", "Give allow={host}"
    PATH = "path", "IgnExtrn", "out of scope, outside the seed's folder", "Give scope=host"
    EXCLUDE = "exclude", "IgnExclud", "matched by exclude", "Change exclude, or empty it with exclude="
    INCLUDE = "include", "IgnExclud", "not matched by include", "Change include, or empty it with include="
    LENGTH = "length", "IgnLong", "over the limit on a URL's length"
    TRAP = "trap", "IgnTrap", "on a path that grows for ever", "Give it as seed={url}"
    REDIRECTS = "redirects", "IgnRedir", "behind too many redirects", "Give it as seed={url}"
    DEPTH = "depth", "IgnDepth", "past the depth limit", "Give depth={depth}"
    MAX_PAGES = "max_pages", "IgnLimit", "over the limit on pages", "Raise max_pages"
    MAX_PER_HOST = "max_pages_per_host", "IgnLimit", "over the limit for a host", "Raise max_pages_per_host"
    MAX_HOSTS = "max_hosts", "IgnLimit", "over the limit on hosts", "Raise max_hosts"
    PURGED = "purged", "IgnPurged", "purged from the queue", "The next crawl will take it"


TO_CRAWL = frozenset({State.QUEUED, State.TAKEN})
# These say nothing of the page itself, so its stored copy and links stand.
UNANSWERED = frozenset({State.REFUSED, State.LOGIN, State.FAILED, State.SIZE})
ERRORS = UNANSWERED | {State.GONE}
CRAWLED = ERRORS | {State.SAVED, State.REDIRECT, State.SITEMAP, State.TYPE}
OUT_OF_SCOPE = frozenset({State.PROTOCOL, State.HOST, State.PATH, State.EXCLUDE, State.INCLUDE})
# A stored page that ends a crawl in one of these leaves the next index.
LEAVING = OUT_OF_SCOPE | {State.GONE, State.ROBOTS, State.REDIRECT, State.TYPE}
# A shorter path, or other arguments, may let these in.
PROVISIONAL = frozenset(State) - TO_CRAWL - CRAWLED - {State.ROBOTS, State.PRIVATE, State.PURGED}


def sql(states: frozenset[State]) -> str:
    """A set of states as the right side of SQL's IN."""
    return "({})".format(", ".join(f"'{state}'" for state in sorted(states)))
