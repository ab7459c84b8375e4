"""What the user reads when a crawl ends."""

import os
from collections.abc import Iterator

from tse_common.errors import TseError
from tse_common.terminal import command_line
from tse_scrapy.crawl import Crawl, Ending
from tse_scrapy.queue import Entry
from tse_scrapy.queue.status import count_states, failures, skipped
from tse_scrapy.queue.why import outcome, way_in
from tse_scrapy.states import ERRORS, OUT_OF_SCOPE, State

EXAMPLES = 5
STAGE_VARIABLE = "TSE_STAGE"  # Set by a command that runs the next stage itself.


def summary(crawl: Crawl, ending: Ending, seconds: float) -> Iterator[str]:
    """Raises TseError if no seed could be fetched."""
    folder, store = crawl.queue.folder, crawl.store
    problems = [_seed_problem(chain) for chain in ending.failed_seeds[:EXAMPLES]]
    if len(ending.failed_seeds) == len(crawl.plan.seeds):
        kept = [f"Stored pages kept: {store.count:,}."] if store.count else []
        raise TseError(" ".join(["No seed could be fetched.", *problems, *kept]))
    changes = ""
    if store.changes["new"] != store.count or store.changes["gone"]:
        changes = ", ".join(f"{count:,} {change}" for change, count in sorted(store.changes.items()))
    yield f"Saved {pages(store.count)} in {folder} in {seconds:.1f} s{f' ({changes})' if changes else ''}."
    yield from problems
    states = count_states(crawl.queue)
    if reasons := skipped(states):
        yield "Skipped:"
        yield from (f"{count:>8,} {state.label}" for state, count in reasons.items())
    if errors := sum(states[state] for state in ERRORS):
        yield f"Failed: {pages(errors)}"
        yield from (f"  {failed['url']}: {failed['reason']}" for failed in failures(crawl.queue, EXAMPLES))
        if errors > EXAMPLES:
            yield f"  For them all: {command_line('queue', folder, 'failed')}"
    if states[State.DEPTH]:
        deeper = command_line("crawl", "--out", folder, "--depth", crawl.arguments.depth + 1)
        yield f"The depth limit of {crawl.arguments.depth} left links unfollowed. To go on: {deeper}"
    if ending.held:
        yield (
            f"{pages(ending.held)} would go at once, so they are kept: that is often an outage or an expired "
            f"login. To confirm that they have gone: {command_line('crawl', '--out', folder, '--prune')}"
        )
    if not os.environ.get(STAGE_VARIABLE):
        yield f"Next: {command_line('index', folder)}"


def _seed_problem(chain: list[Entry]) -> str:
    seed, last = chain[0], chain[-1]
    if last is not seed and last.state in OUT_OF_SCOPE - {State.PROTOCOL, State.EXCLUDE}:
        return (
            f"{seed.url} redirects to {last.url}, which is out of scope. To crawl that, give seed={last.url}"
        )
    return " ".join([*map(outcome, chain), way_in(last) if last.state != State.FAILED else ""]).strip()


def pages(count: int) -> str:
    return f"{count:,} page{'s' * (count != 1)}"
