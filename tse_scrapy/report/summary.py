"""What the user reads when a crawl ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from tse_common.errors import KeptOldError, TseError
from tse_common.terminal import command_line, counted, is_stage
from tse_scrapy.config.plan import Plan
from tse_scrapy.fetch.links import says
from tse_scrapy.frontier.run import Ending
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.report.advice import Adviser, excluding_also
from tse_scrapy.report.commands import change_lines, held_advice, login_advice
from tse_scrapy.report.parameters import find_duplicate_parameters
from tse_scrapy.report.status import failures, skipped
from tse_scrapy.report.why import advice_for, describe
from tse_scrapy.states import ERRORS, OUT_OF_SCOPE, State

EXAMPLES = 5
DEAD_ENDS_READ = 50  # Of the pages without links, how many are checked for nofollow.


@dataclass(frozen=True)
class CrawlSummary:
    lines: list[str]
    error: Sequence[str] = ()  # Its message, then the commands that would mend it.
    exit_status: int = 0


def summary(queue: CrawlQueue, plan: Plan, ending: Ending, seconds: float) -> CrawlSummary:
    problems = [_seed_problem(queue, plan, hops) for hops in ending.failed_seeds[:EXAMPLES]]
    has_failed = len(ending.failed_seeds) == len(plan.seeds)
    pages = queue.pages.count()
    if has_failed and not ending.holds:
        (cause, *commands), *others = problems
        error = f"No seed could be fetched. {f'Stored pages kept: {pages:,}. ' if pages else ''}{cause}"
        return CrawlSummary([*chain.from_iterable(others)], [error, *commands], TseError.exit_status)
    changes = queue.pages.describe_changes()
    lines = [f"Saved {counted(pages, 'page')} in {queue.folder} in {seconds:.1f} s{changes}."]
    if has_failed and _has_moved(ending.failed_seeds[0]) and not ending.holds[0].needs_a_login:
        # To confirm the loss would be the wrong advice: it is the new seed that brings the pages back.
        advice = [*(hold.message for hold in ending.holds), *problems[0]]
        return CrawlSummary(lines, _as_error(advice), KeptOldError.exit_status)
    lines += chain.from_iterable(problems)
    lines += _left_out(queue)
    if ending.holds:
        advice = held_advice(plan, queue.folder, ending.holds)
        return CrawlSummary(lines, _as_error(advice), KeptOldError.exit_status)
    hints = (_depth_hint, _nofollow_hint, _shell_hint, _parameter_hint)
    lines += [line for hint in hints for line in hint(queue, plan)]
    if not is_stage():
        lines.append(f"Next: {command_line('index', queue.folder)}")
    return CrawlSummary(lines)


def _as_error(lines: list[str]) -> list[str]:
    """The sentences on one line, then the commands."""
    commands = [line for line in lines if line.startswith(" ")]
    return [" ".join(line for line in lines if line not in commands), *commands]


def _has_moved(hops: list[Entry]) -> bool:
    """Whether a seed redirects to a place that a new seed would bring into scope."""
    return len(hops) > 1 and hops[-1].state in OUT_OF_SCOPE - {State.PROTOCOL, State.EXCLUDE}


def _seed_problem(queue: CrawlQueue, plan: Plan, hops: list[Entry]) -> list[str]:
    """One line, and perhaps a command after it."""
    adviser = Adviser(queue, plan)
    seed = hops[0]
    last = hops[-1]
    if _has_moved(hops):
        moved = f"{seed.url} redirects to {last.url}, which is out of scope. If the site has moved there:"
        remedy = adviser.remedy(last._replace(state=State.UNLINKED))
        return [moved, *change_lines(plan, queue.folder, remedy.options, remedy.settings)]
    lines = [describe(hop) for hop in hops]
    if last.state == State.LOGIN:
        lines.append(login_advice(plan))
    elif last.state == State.SIZE or last.state not in ERRORS | {State.HELD}:
        lines += advice_for(queue, adviser, last)
    return _as_error(lines)


def _left_out(queue: CrawlQueue) -> Iterator[str]:
    for sitemap in islice(queue.figures.unread_sitemaps(), EXAMPLES):
        yield f"The sitemap {describe(sitemap)}"
    yield from map(describe, islice(queue.figures.pages_with_a_remark(), EXAMPLES))
    states = queue.figures.count_states()
    if reasons := skipped(states):
        yield "Skipped:"
        yield from (f"{count:>8,} {state.label}" for state, count in reasons.items())
    if errors := sum(states[state] for state in ERRORS):
        yield f"Failed: {counted(errors, 'page')}"
        yield from (f"  {failed['url']}: {failed['reason']}" for failed in failures(queue, EXAMPLES))
        if errors > EXAMPLES:
            yield f"  For them all: {command_line('queue', queue.folder, 'failed')}"


def _depth_hint(queue: CrawlQueue, plan: Plan) -> Iterator[str]:
    if next(queue.in_states(frozenset({State.DEPTH})), None):
        depth = plan.arguments.depth
        yield f"The depth limit of {depth} left links unfollowed. To go on:"
        yield from change_lines(plan, queue.folder, {"depth": depth + 1})


def _nofollow_hint(queue: CrawlQueue, plan: Plan) -> Iterator[str]:
    """A page that also says noindex, such as a wiki's form, is meant to lead nowhere, unless it is a seed."""
    dead_ends = sorted(queue.figures.pages_without_links(), key=lambda entry: entry.distance)
    for entry in dead_ends[:DEAD_ENDS_READ]:
        page = queue.pages.read(entry)
        if not says(page, "nofollow"):
            continue
        if entry.is_seed or not says(page, "noindex"):
            ended = f"The crawl went no further than {entry.url}, which says nofollow."
            scope = Scope(plan.seeds, plan.arguments)
            if scope.any_host or not scope.is_on_a_seeds_host(entry.url):
                yield ended
            else:
                yield f"{ended} If the site is yours, this ignores that:"
                yield from change_lines(plan, queue.folder, {"robots": 0})
            return


def _shell_hint(queue: CrawlQueue, plan: Plan) -> Iterator[str]:
    """A page that says noindex, such as a wiki's file manager, would gain nothing from a browser."""
    shells = [(entry.url, hosts) for entry, hosts in queue.figures.shells() if not _is_left_out(queue, entry)]
    if not shells:
        return
    pages = counted(len(shells), "page")
    example = shells[0][0]
    blocked = sorted({host for _, hosts in shells for host in hosts})
    if not plan.arguments.render:
        yield f"{pages} had no content without scripts, such as {example}. To load such pages in a browser:"
        yield from change_lines(plan, queue.folder, {"render": 1})
    elif blocked:
        yield (
            f"{pages} stayed empty, such as {example}, and scripts from {', '.join(blocked)} were blocked. "
            "To let them in without crawling there:"
        )
        yield from change_lines(
            plan, queue.folder, {"script_hosts": ",".join([*plan.arguments.script_hosts, *blocked])}
        )


def _is_left_out(queue: CrawlQueue, entry: Entry) -> bool:
    return says(queue.pages.read(entry), "noindex")


def _parameter_hint(queue: CrawlQueue, plan: Plan) -> Iterator[str]:
    parameters = find_duplicate_parameters(queue)
    if not parameters:
        return
    for found in parameters:
        yield (
            f"{len(found.urls):,} URLs with {found.parameter} gave copies or noindex pages, "
            f"such as {found.urls[0]}"
        )
    lost = sum(found.originals for found in parameters)
    loss = f", with the {counted(lost, 'page')} found at no other address" if lost else ""
    yield f"To leave them out{loss}:"
    pattern = "|".join(found.pattern for found in parameters)
    yield from change_lines(plan, queue.folder, {"exclude": excluding_also(plan.arguments.exclude, pattern)})
