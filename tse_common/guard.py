"""The guard against outages: which losses of pages go through, and which are held.

A refresh cannot tell a deletion from a failed deployment, so it goes by the cause, the size and the age of a
loss. The crawler asks before it changes page files, and the indexer before a build goes live.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Self

from tse_common.terminal import counted
from tse_common.urls import host_of

DEFAULT_HOLD = "24h"
FEW_PAGES = 10  # A loss is large if it takes more pages than this,
FEW_SHARE = 0.2  # and more than this share of them all.
FEW_OF_A_HOST = 2  # Or, unless they have simply gone, more than this and most of their host's pages.
WALLED_SHARE = 0.9  # A host that denies this share of its pages fails as a whole.

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Cause(StrEnum):
    """Why a page would be lost. Each value follows a count of pages in a message."""

    # Withdrawals, which the site's owner may have meant.
    GONE = "would go"
    DENIED = "began to deny access"
    NOINDEX = "began to say noindex"
    FORBIDDEN = "became forbidden by robots.txt"
    # Stand-ins: pages that are served in place of the real ones.
    LOGIN_FORM = "turned into a login form"
    STAND_IN = "turned into a notice, or into nothing"
    # Failures, which say nothing of the page.
    UNREADABLE = "could not be read"


STAND_INS = (Cause.LOGIN_FORM, Cause.STAND_IN)


class Loss(NamedTuple):
    url: str
    cause: Cause
    detail: str = ""  # What was seen in the page's place.


@dataclass(frozen=True)
class Hold:
    """Pages whose old copies are kept. Times are Unix times."""

    cause: Cause
    urls: list[str]
    example: str  # One of the URLs, with what was seen there.
    since: float
    until: float | None  # The first refresh from then on accepts the loss. None: held as long as it lasts.

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "cause": Cause[stored["cause"]]})

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"cause": self.cause.name}

    @property
    def needs_a_login(self) -> bool:
        return self.cause in (Cause.LOGIN_FORM, Cause.DENIED)

    @property
    def message(self) -> str:
        """What was seen, and the likely remedy."""
        seen = f"{counted(len(self.urls), 'page')} {self.cause}, such as {self.example}."
        if self.until is not None:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.until))
            kept = f"The old copies are kept, and leave at the first refresh after {when} if it lasts."
        else:
            kept = "The old copies are kept for as long as that lasts."
        if self.needs_a_login:
            return f"{seen} Most likely a login or a right is missing, or has expired. {kept}"
        return f"{seen} If that is an outage, wait until it is mended. {kept}"


def decide(
    losses: Sequence[Loss], pages: Counter[str], earlier: Iterable[Hold], now: float, hold_seconds: float
) -> list[Hold]:
    """The losses to hold. All the others go through.

    `pages` counts each host's pages before the losses, and `earlier` is what the last refresh held.
    Losses with one cause that began at one refresh form a batch, and each batch is judged by itself.
    """
    outage = _failing_as_a_whole(losses, pages)
    first_seen = {(url, hold.cause, hold.until is None): hold.since for hold in earlier for url in hold.urls}
    failures: defaultdict[tuple[Cause, bool], list[Loss]] = defaultdict(list)
    removals: defaultdict[tuple[Cause, float], list[Loss]] = defaultdict(list)
    for loss in losses:
        is_always_held = loss.cause in STAND_INS or loss in outage
        if is_always_held or loss.cause is Cause.UNREADABLE:
            failures[loss.cause, is_always_held].append(loss)
        else:
            removals[loss.cause, first_seen.get((loss.url, loss.cause, False), now)].append(loss)

    holds = []
    for (cause, is_always_held), batch in failures.items():  # These never expire.
        if is_always_held or _is_large(batch, pages):
            since = min(first_seen.get((loss.url, cause, True), now) for loss in batch)
            holds.append(_hold(batch, since, until=None))
    for (_, since), batch in removals.items():  # A large one must last, and two refreshes must see it.
        if _is_large(batch, pages) and (since == now or now < since + hold_seconds):
            holds.append(_hold(batch, since, until=since + hold_seconds))
    return holds


def _hold(batch: Sequence[Loss], since: float, until: float | None) -> Hold:
    url, cause, detail = batch[len(batch) // 2]
    return Hold(cause, [loss.url for loss in batch], f"{url} ({detail})" if detail else url, since, until)


def _is_large(losses: Sequence[Loss], pages: Counter[str]) -> bool:
    """Whether a batch of losses with one cause is too large to go through at once."""
    if len(losses) > max(FEW_PAGES, FEW_SHARE * pages.total()):
        return True
    by_host = Counter(host_of(loss.url) for loss in losses if loss.cause is not Cause.GONE)
    return any(count > max(FEW_OF_A_HOST, pages[host] / 2) for host, count in by_host.items())


def _failing_as_a_whole(losses: Sequence[Loss], pages: Counter[str]) -> set[Loss]:
    """The losses whose cause takes a whole site, or a whole host but for its home page."""
    left = pages - Counter(host_of(loss.url) for loss in losses)
    failing = set()
    for cause in {loss.cause for loss in losses}:
        alike = [loss for loss in losses if loss.cause is cause]
        is_most_of_the_site = not left and len(alike) >= len(losses) / 3
        if is_most_of_the_site or _is_large(alike, pages):
            share = 1 - WALLED_SHARE if cause is Cause.DENIED else 0
            failing |= {
                loss for loss in alike if left[host := host_of(loss.url)] <= max(1, share * pages[host])
            }
    return failing


def seconds_in(text: str) -> float:
    """The length of a time such as "6h". Raises ValueError, which says what is wanted."""
    match = re.fullmatch(r"([0-9]{1,4}(?:\.[0-9]+)?) ?([smhd])", text.strip().lower())
    if not match or not float(match[1]):
        raise ValueError("a number and a unit, such as 90s, 30m, 6h or 1d")
    return float(match[1]) * _SECONDS[match[2]]
