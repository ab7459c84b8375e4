"""What the top of the dashboard says about a crawl: its state, and what the owner should know."""

from typing import Any, Literal, NamedTuple

from tse_common.index.refusal import RefusedBuild
from tse_scrapy.report.status import ending_of

Tone = Literal["good", "busy", "neutral", "warning", "bad"]


class Alert(NamedTuple):
    title: str
    message: str
    tone: Tone = "warning"
    command: str = ""


class Headline(NamedTuple):
    state: str
    tone: Tone
    alerts: list[Alert]


def headline(crawl: dict[str, Any], held: list[str], refused: RefusedBuild | None) -> Headline:
    """From the crawl's status, the advice on what it holds, and any refused build of its index."""
    ending = ending_of(crawl)
    message = (crawl["ending"] or {}).get("message", "")
    alerts = []
    if ending == "failed":
        alerts.append(Alert("The last refresh failed", message or "No page could be fetched.", "bad"))
    if held or crawl["held"]:
        sentences = " ".join(line for line in held if not line.startswith(" ")) or message
        command = "" if crawl["running"] else "".join(line.strip() for line in held if line.startswith(" "))
        wait = " Wait for this refresh, which may lift the hold." * crawl["running"]
        alerts.append(Alert("The last update kept old pages", sentences + wait, command=command))
    if refused:
        alerts.append(Alert("The last build kept the old index", refused.message))
    return Headline(*_state(crawl, ending, bool(refused)), alerts)


def waiting_hosts(crawl: dict[str, Any]) -> list[dict[str, Any]]:
    """The hosts that have URLs left and must not be asked yet."""
    return [host for host in crawl["hosts"] if host["wait"] and host["to_crawl"]]


def _state(crawl: dict[str, Any], ending: str | None, kept_index: bool) -> tuple[str, Tone]:
    match ending:
        case "failed":
            return "Failed", "bad"
        case "held":
            return "Kept old pages", "warning"
        case "stopped":
            return "Stopped", "neutral"
        case "finished":
            return ("Kept the old index", "warning") if kept_index else ("Finished", "good")
    if crawl["paused"]:
        return "Paused", "warning"
    left_on_waiting_hosts = sum(host["to_crawl"] for host in waiting_hosts(crawl))
    if left_on_waiting_hosts and left_on_waiting_hosts >= crawl["to_crawl"] and not crawl["downloads"]:
        return "Waiting", "warning"
    return "Running", "busy"
