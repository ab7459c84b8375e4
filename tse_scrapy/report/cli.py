"""The command `tse queue`."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tse_common.terminal import Command, command_line, counted, printable, say
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.report import status as figures
from tse_scrapy.report.commands import refresh_command
from tse_scrapy.report.why import why as explain

HOSTS_SHOWN = 20


@click.group()
@click.argument("pages", type=click.Path(path_type=Path))
@click.pass_context
def queue(context: click.Context, pages: Path) -> None:
    """See and steer the crawl in PAGES, running or stopped.

    \b
    tse queue data/example.org why https://example.org/missing
    """
    context.meta["pages"] = pages


queue.command_class = Command


def _pass_queue(command: Callable[..., None]) -> Callable[..., None]:
    """Opens the queue as a command's first argument. Its help and usage errors need no queue."""

    @wraps(command)
    def with_queue(**arguments: object) -> None:
        with CrawlQueue.open(click.get_current_context().meta["pages"]) as opened:
            command(opened, **arguments)

    return with_queue


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


@queue.command()
@click.option("--json", "as_json", is_flag=True, help="Print all the figures as JSON.")
@_pass_queue
def status(opened: CrawlQueue, as_json: bool) -> None:
    """Show what is crawled and what is left, for each host and worker."""
    report = figures.status(opened)
    _print([json.dumps(report)] if as_json else _status_lines(report))


def _headline(report: dict[str, Any]) -> str:
    ending = figures.ending_of(report)
    if not ending:
        return "Running, paused." if report["paused"] else f"Running at {report['rate']:,.0f} a second."
    state = "Finished" if ending == "held" else ending.capitalize()
    message = report["ending"]["message"] if report["ending"] else ""
    return f"{state}{', paused' if report['paused'] else ''}. {message}".strip()


def _status_lines(report: dict[str, Any]) -> Iterator[str]:
    yield _headline(report)
    yield "{crawled:,} crawled, {to_crawl:,} to crawl, {errors:,} failed.".format_map(report)
    yield f"{counted(report['pages'], 'page')} stored, {report['bytes'] / 1e6:,.1f} MB."
    yield from (f"{count:>9,} {state.label}" for state, count in report["skipped"].items())
    yield ""
    yield "  Crawled  To crawl  Failed  Priority  Host"
    for host in report["hosts"][:HOSTS_SHOWN]:
        yield (
            "{crawled:9,} {to_crawl:9,} {errors:7,} {priority:9}  {host}".format_map(host)
            + " (purged)" * host["purged"]
        )
    more = len(report["hosts"]) - HOSTS_SHOWN
    if more > 0:
        yield f"and {more:,} more, which --json lists."
    if report["workers"]:
        yield from ("", "  Fetched  A second  Worker")
        yield from ("{pages:9,} {rate:9.1f}  {name}".format_map(worker) for worker in report["workers"])


@queue.command()
@click.argument("url")
@_pass_queue
def why(opened: CrawlQueue, url: str) -> None:
    """Explain what became of URL, or of an imported file, and say what would let it in."""
    hooks = click.get_current_context().obj or {}
    _print(explain(opened, url, hooks.get("not_indexed")))


@queue.command()
@_pass_queue
def failed(opened: CrawlQueue) -> None:
    """List the URLs that failed, with their reasons."""
    failures = figures.failures(opened)
    for failure in failures:
        source = f" (linked from {failure['linked_from']})" if failure["linked_from"] else ""
        _print([f"{failure['url']}  {failure['reason']}{source}"])
    if not failures:
        say("Nothing has failed.")


@queue.command()
@_pass_queue
def pause(opened: CrawlQueue) -> None:
    """Start no more downloads until `resume`."""
    opened.steer(paused=True)
    say(f"Paused. To go on: {command_line('queue', opened.folder, 'resume')}")


@queue.command()
@_pass_queue
def resume(opened: CrawlQueue) -> None:
    """Lift a pause."""
    opened.steer(paused=False)
    start = f"No crawler is running. To start one: {refresh_command(opened.plan(), opened.folder)}"
    say("Resumed." if opened.is_running() else f"No longer paused. {start}")


@queue.command(context_settings={"ignore_unknown_options": True})
@click.argument("host")
@click.argument("n", type=int)
@_pass_queue
def priority(opened: CrawlQueue, host: str, n: int) -> None:
    """Ask HOST before those with a lower priority. All start at 0."""
    opened.prioritize(host, n)
    say(f"{host} has priority {n}.")


@queue.command()
@click.argument("host")
@_pass_queue
def purge(opened: CrawlQueue, host: str) -> None:
    """Drop what is left to crawl on HOST. Its stored pages stay."""
    opened.hosts_called(host)
    say(f"Dropped {opened.purge(host):,} from the queue.")


@queue.command()
@_pass_queue
def clear(opened: CrawlQueue) -> None:
    """Drop all that is left to crawl. Stored pages stay."""
    say(f"Dropped {opened.clear():,} from the queue.")
