"""Figures about a crawl, running or stopped, as plain data. Sitemaps are left out of every count."""

import time
from collections import Counter, defaultdict
from typing import Any

from tse_common.kinds import kind_of
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.states import CRAWLED, ERRORS, TO_CRAWL, State, sql

RATE_SECONDS = 5
_NOT_SKIPPED = TO_CRAWL | ERRORS | {State.SAVED, State.REDIRECT, State.UNLINKED}
_NO_PACE = {"wait_reason": "", "delay": None, "concurrency": None, "crawl_delay": None}
_COUNT_BY_HOST = """
    SELECT host, state, count(*), sum(found_at >= ?1), count(CASE WHEN crawled_at >= ?1 THEN 1 END)
    FROM urls WHERE NOT sitemap GROUP BY host, state
"""


def status(queue: CrawlQueue, window: float = 60) -> dict[str, Any]:
    """All the figures of a crawl. A host's `seen` and `processed` are for the last `window` seconds."""
    running = queue.is_running()
    live = (running and queue.notes["live"]) or {}
    ending = None if running else queue.notes["ending"]
    now = time.time()
    states: Counter[State] = Counter()
    by_host: defaultdict[str, Counter[Any]] = defaultdict(Counter)
    for host, state, urls, seen, processed in queue.db.run(_COUNT_BY_HOST, now - window):
        states[State(state)] += urls
        by_host[host].update({state: urls}, seen=seen, processed=processed)
    hosts: list[dict[str, Any]] = [
        {
            "host": row.host,
            **totals(by_host[row.host]),
            "seen": by_host[row.host]["seen"],
            "processed": by_host[row.host]["processed"],
            "priority": row.priority,
            "purged": bool(row.purged),
            "wait": max(round(row.wait_until - now, 1), 0),
            **_NO_PACE,
            **live.get("hosts", {}).get(row.host, {}),
        }
        for row in queue.hosts.rows()
    ]
    downloads = [
        {"url": download["url"], "age": round(now - download["since"], 1), "worker": download["worker"]}
        for download in live.get("downloads", ())
    ]
    return {
        "running": running,
        "paused": bool(queue.notes["paused"]),
        "ending": ending,
        "held": ending["held"] if ending else 0,
        **totals(states),
        "pages": queue.pages.count(),
        "tracks": _count_tracks(queue),
        "bytes": int(queue.db.value("SELECT total(size) FROM pages WHERE NOT gone")),
        "rate": rate(queue) if running else 0,
        "skipped": skipped(states),
        "hosts": sorted(hosts, key=lambda host: (-host["to_crawl"], -host["crawled"])),
        "stages": {
            "queue": states[State.QUEUED] + (0 if running else states[State.TAKEN]),
            "download": len(downloads),
            "parse": live.get("parse", 0),
            "write": live.get("write", 0),
        },
        "downloads": downloads,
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


def count_states(queue: CrawlQueue) -> Counter[State]:
    query = 'SELECT state AS "state [State]", count(*) FROM urls WHERE NOT sitemap GROUP BY 1'
    return Counter(dict(queue.db.run(query)))


def skipped(states: Counter[State]) -> dict[State, int]:
    return {state: count for state, count in states.most_common() if state not in _NOT_SKIPPED}


def totals(states: Counter[State]) -> dict[str, int]:
    groups = {"to_crawl": TO_CRAWL, "crawled": CRAWLED, "errors": ERRORS}
    return {name: sum(states[state] for state in group) for name, group in groups.items()}


def _count_tracks(queue: CrawlQueue) -> int:
    rows = queue.db.run(
        "SELECT url, content_type FROM pages JOIN urls USING (id)"
        " WHERE NOT gone AND content_type NOT LIKE 'text/html%'"
    )
    return sum(kind.name == "audio" for row in rows if (kind := kind_of(*row)))


def rate(queue: CrawlQueue) -> float:
    """Downloads a second, lately."""
    now = time.time()
    query = "SELECT count(*), min(crawled_at) FROM urls WHERE crawled_at > ?"
    count, first = queue.db.run(query, now - RATE_SECONDS).fetchone()
    return round(count / max(now - first, 1), 1) if count else 0


def history(queue: CrawlQueue, seconds: int) -> list[int]:
    """The downloads in each of the last whole seconds, oldest first. For a stopped crawl, its own last."""
    latest = queue.db.value("SELECT max(crawled_at) FROM urls WHERE crawled_at IS NOT NULL")
    end = int(latest + 1 if latest and not queue.is_running() else time.time())
    query = "SELECT CAST(crawled_at AS INTEGER), count(*) FROM urls WHERE crawled_at >= ? GROUP BY 1"
    counts = dict(queue.db.run(query, end - seconds))
    return [counts.get(second, 0) for second in range(end - seconds, end)]


def failures(queue: CrawlQueue, limit: int = -1) -> list[dict[str, str]]:
    """The URLs that failed, the latest first. By default, all of them."""
    query = f"SELECT url, detail, parent FROM urls WHERE state IN {sql(ERRORS)} AND NOT sitemap"
    return [
        {"url": url, "reason": reason, "linked_from": _linking_page(queue, parent)}
        for url, reason, parent in queue.db.run(f"{query} ORDER BY crawled_at DESC LIMIT ?", limit).fetchall()
    ]


def _linking_page(queue: CrawlQueue, id: int | None) -> str:
    """The URL with this id or, if that is a redirect, the page that links to it."""
    while id:
        entry = queue.entry(id)
        if entry.state is not State.REDIRECT:
            return entry.url
        id = entry.parent
    return ""
