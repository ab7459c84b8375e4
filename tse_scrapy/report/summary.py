"""What the user reads when a crawl ends."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from tse_common.errors import KeptOldError, TseError
from tse_common.guard import Hold
from tse_common.terminal import command_line, counted, is_stage
from tse_scrapy.fetch.links import has_directive
from tse_scrapy.frontier.run import CrawlRun
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.report.advice import Adviser
from tse_scrapy.report.commands import held_advice, login_advice
from tse_scrapy.report.parameters import find_duplicate_parameters
from tse_scrapy.report.status import count_states, failures, skipped, totals
from tse_scrapy.report.why import describe
from tse_scrapy.states import ERRORS, OUT_OF_SCOPE, State

EXAMPLES = 5
DEAD_ENDS_READ = 50  # Of the pages without links, how many are checked for nofollow.


class Summary(NamedTuple):
    lines: list[str]
    error: Sequence[str] = ()  # Its message, then the commands that would mend it.
    exit_status: int = 0


def summary(run: CrawlRun, holds: list[Hold], seconds: float) -> Summary:
    queue, plan = run.queue, run.plan
    adviser = Adviser(queue, plan)
    problems = [_seed_problem(adviser, hops) for hops in run.failed_seeds[:EXAMPLES]]
    has_failed = len(run.failed_seeds) == len(plan.seeds)
    pages = queue.pages.count()
    if has_failed and not holds:
        (cause, *commands), *others = problems
        error = f"No seed could be fetched. {f'Stored pages kept: {pages:,}. ' if pages else ''}{cause}"
        return Summary([*chain(*others)], [error, *commands], TseError.exit_status)
    changes = queue.pages.describe_changes()
    lines = [f"Saved {counted(pages, 'page')} in {queue.folder} in {seconds:.1f} s{changes}."]
    if has_failed and _has_moved(run.failed_seeds[0]) and not holds[0].needs_a_login:
        # --prune would be the wrong advice: it is the new seed that brings the pages back.
        advice = [*(hold.message for hold in holds), *problems[0]]
        return Summary(lines, _as_error(advice), KeptOldError.exit_status)
    lines += chain(*problems, _left_out(queue))
    if holds:
        return Summary(lines, _as_error(held_advice(plan, queue.folder, holds)), KeptOldError.exit_status)
    for hint in (_depth_hint, _nofollow_hint, _shell_hint, _parameter_hint):
        lines += hint(adviser)
    if not is_stage():
        lines.append(f"Next: {command_line('index', queue.folder)}")
    return Summary(lines)


def _as_error(lines: list[str]) -> list[str]:
    """The sentences on one line, then the commands."""
    commands = [line for line in lines if line.startswith(" ")]
    return [" ".join(line for line in lines if line not in commands), *commands]


def _has_moved(hops: list[Entry]) -> bool:
    """Whether a seed redirects to a place that a new seed would bring into scope."""
    return len(hops) > 1 and hops[-1].state in OUT_OF_SCOPE - {State.PROTOCOL, State.EXCLUDE}


def _seed_problem(adviser: Adviser, hops: list[Entry]) -> list[str]:
    """One line, and perhaps a command after it."""
    last = hops[-1]
    if _has_moved(hops):
        moved = f"{hops[0].url} redirects to {last.url}, which is out of scope. If the site has moved there:"
        remedy = adviser.remedy(last._replace(state=State.UNLINKED))
        return [moved, *adviser.command(remedy.options, remedy.settings)]
    lines = [describe(hop) for hop in hops]
    if last.state is State.LOGIN:
        lines.append(login_advice(adviser.plan))
    elif last.state is State.SIZE or last.state not in ERRORS | {State.HELD}:
        lines += adviser.advice(last)
    return _as_error(lines)


def _left_out(queue: CrawlQueue) -> Iterator[str]:
    unread = queue.select("sitemap AND state NOT IN ('sitemap', 'redirect', 'unlinked')")
    for sitemap in islice(unread, EXAMPLES):
        yield f"The sitemap {describe(sitemap)}"
    yield from map(describe, islice(queue.select("state = 'saved' AND detail != ''"), EXAMPLES))
    states = count_states(queue)
    if reasons := skipped(states):
        yield "Skipped:"
        yield from (f"{count:>8,} {state.label}" for state, count in reasons.items())
    if errors := totals(states)["errors"]:
        yield f"Failed: {counted(errors, 'page')}"
        yield from map("  {url}: {reason}".format_map, failures(queue, EXAMPLES))
        if errors > EXAMPLES:
            yield f"  For them all: {command_line('queue', queue.folder, 'failed')}"


def _depth_hint(adviser: Adviser) -> Iterator[str]:
    if any(adviser.queue.in_states([State.DEPTH])):
        depth = adviser.arguments.depth
        yield f"The depth limit of {depth} left links unfollowed. To go on:"
        yield from adviser.command({"depth": depth + 1})


def _nofollow_hint(adviser: Adviser) -> Iterator[str]:
    """A page that also says noindex, such as a wiki's form, is meant to lead nowhere, unless it is a seed."""
    dead_ends = adviser.queue.select(
        "stored AND state = 'saved' AND id IN (SELECT source FROM links WHERE length(targets) = 0)"
    )
    for entry in sorted(dead_ends, key=lambda entry: entry.distance)[:DEAD_ENDS_READ]:
        page = adviser.queue.pages.read(entry)
        if has_directive(page, "nofollow") and (entry.is_seed or not has_directive(page, "noindex")):
            ended = f"The crawl went no further than {entry.url}, which says nofollow."
            if adviser.scope.any_host or not adviser.scope.is_on_a_seeds_host(entry.url):
                yield ended
            else:
                yield f"{ended} If the site is yours, this ignores that:"
                yield from adviser.command({"robots": 0})
            return


def _shell_hint(adviser: Adviser) -> Iterator[str]:
    """A page that says noindex, such as a wiki's file manager, would gain nothing from a browser."""
    queue = adviser.queue
    rows = queue.db.run(
        "SELECT id, blocked_hosts FROM page_details JOIN pages USING (number)"
        " WHERE shell AND NOT gone ORDER BY number"
    )
    shells = {entry.url: hosts for id, hosts in rows if not adviser.says_noindex(entry := queue.entry(id))}
    if not shells:
        return
    pages = counted(len(shells), "page")
    example = next(iter(shells))
    if not adviser.arguments.render:
        yield f"{pages} had no content without scripts, such as {example}. To load such pages in a browser:"
        yield from adviser.command({"render": 1})
    elif blocked := sorted(set(" ".join(shells.values()).split())):
        yield (
            f"{pages} stayed empty, such as {example}, and scripts from {', '.join(blocked)} were blocked. "
            "To let them in without crawling there:"
        )
        yield from adviser.command({"script_hosts": ",".join([*adviser.arguments.script_hosts, *blocked])})


def _parameter_hint(adviser: Adviser) -> Iterator[str]:
    parameters = find_duplicate_parameters(adviser.queue)
    if not parameters:
        return
    for parameter, urls, _ in parameters:
        yield f"{len(urls):,} URLs with {parameter} gave copies or noindex pages, such as {urls[0]}"
    lost = sum(found.originals for found in parameters)
    loss = f", with the {counted(lost, 'page')} found at no other address" if lost else ""
    yield f"To leave them out{loss}:"
    patterns = [each.pattern for each in (adviser.arguments.exclude, *parameters) if each]
    yield from adviser.command({"exclude": "|".join(patterns)})
