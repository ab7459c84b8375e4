"""Figures about a crawl, running or stopped, as plain data."""

import time
from collections import Counter, defaultdict
from typing import Any

from tse_common.kinds import kind_of
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.queue.directory import is_being_crawled
from tse_scrapy.states import CRAWLED, ERRORS, TO_CRAWL, State

RATE_SECONDS = 5
_NOT_SKIPPED = TO_CRAWL | ERRORS | {State.SAVED, State.REDIRECT, State.UNLINKED}
_NO_PACE = {"wait_reason": "", "delay": None, "concurrency": None, "crawl_delay": None}


def status(queue: CrawlQueue, window: float = 60) -> dict[str, Any]:
    """All the figures of a crawl. A host's `seen` and `processed` are for the last `window` seconds."""
    running = is_being_crawled(queue.folder)
    live = (queue.note("live") if running else None) or {}
    now = time.time()
    states, hosts = _tally(queue, now - window, live.get("hosts", {}))
    downloads = live.get("downloads", [])
    ending = None if running else queue.note("ending")
    return {
        "running": running,
        "paused": bool(queue.note("paused")),
        "ending": ending,
        "held": ending["held"] if ending else 0,
        **_totals(states),
        "pages": queue.pages.count(),
        "tracks": _tracks(queue),
        "bytes": queue.figures.stored_bytes(),
        "rate": rate(queue) if running else 0,
        "skipped": {state.value: count for state, count in skipped(states).items()},
        "hosts": hosts,
        "stages": {
            "queue": states[State.QUEUED] + (0 if running else states[State.TAKEN]),
            "download": len(downloads),
            "parse": live.get("parse", 0),
            "write": live.get("write", 0),
        },
        "downloads": [
            {"url": download["url"], "age": round(now - download["since"], 1), "worker": download["worker"]}
            for download in downloads
        ],
        "workers": live.get("workers", []),
        "delay": live.get("delay"),
        "concurrency": live.get("concurrency"),
    }


def ending_of(crawl: dict[str, Any]) -> str | None:
    """How the last run ended: finished, held, failed or stopped. None while a crawler is at work."""
    if crawl["running"]:
        return None
    if crawl["ending"]:
        return str(crawl["ending"]["state"])
    # A crawler that was killed, or one of the first release, recorded no ending.
    if crawl["to_crawl"]:
        return "stopped"
    return "finished" if crawl["pages"] else "failed"


def skipped(states: Counter[State]) -> dict[State, int]:
    return {state: count for state, count in states.most_common() if state not in _NOT_SKIPPED}


def _totals(states: Counter[State]) -> dict[str, int]:
    groups = {"to_crawl": TO_CRAWL, "crawled": CRAWLED, "errors": ERRORS}
    return {name: sum(states[state] for state in group) for name, group in groups.items()}


def _tally(
    queue: CrawlQueue, since: float, paces: dict[str, Any]
) -> tuple[Counter[State], list[dict[str, Any]]]:
    """The URLs in each state, and the figures of each host that URLs were queued for."""
    states: defaultdict[str, Counter[State]] = defaultdict(Counter)
    seen: Counter[str] = Counter()
    processed: Counter[str] = Counter()
    for count in queue.figures.count_by_host(since):
        states[count.host][count.state] = count.urls
        seen[count.host] += count.seen
        processed[count.host] += count.processed
    hosts: list[dict[str, Any]] = [
        {
            "host": row.host,
            **_totals(states[row.host]),
            "seen": seen[row.host],
            "processed": processed[row.host],
            "priority": row.priority,
            "purged": bool(row.purged),
            "wait": max(round(row.wait_until - time.time(), 1), 0),
            **_NO_PACE,
            **paces.get(row.host, {}),
        }
        for row in queue.hosts.rows()
    ]
    hosts.sort(key=lambda host: (-host["to_crawl"], -host["crawled"]))
    return sum(states.values(), Counter()), hosts


def _tracks(queue: CrawlQueue) -> int:
    """The audio files that are stored."""
    kinds = (kind_of(url, content_type) for url, content_type in queue.figures.types_other_than_html())
    return sum(kind.name == "audio" for kind in kinds if kind)


def rate(queue: CrawlQueue) -> float:
    """Downloads a second, lately."""
    now = time.time()
    count, first = queue.figures.downloads_since(now - RATE_SECONDS)
    return round(count / max(now - first, 1), 1) if count else 0


def history(queue: CrawlQueue, seconds: int) -> list[int]:
    """The downloads in each of the last whole seconds, oldest first. For a stopped crawl, its own last."""
    latest = 0 if is_being_crawled(queue.folder) else queue.figures.last_download()
    end = int(latest) + 1 if latest else int(time.time())
    counts = queue.figures.downloads_by_second(end - seconds)
    return [counts.get(second, 0) for second in range(end - seconds, end)]


def failures(queue: CrawlQueue, limit: int | None = None) -> list[dict[str, str]]:
    """The URLs that failed, the latest first."""
    rows = queue.figures.failures(limit)
    return [{"url": url, "reason": reason, "linked_from": parent} for url, reason, parent in rows]
