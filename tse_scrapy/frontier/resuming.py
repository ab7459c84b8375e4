"""Where a run starts: it resumes a crawl, widens a finished one, or refreshes it."""

import time
from operator import attrgetter

from tse_common.urls import host_of
from tse_scrapy.config.plan import Plan
from tse_scrapy.config.seeds import host_matches
from tse_scrapy.frontier.admission import Admission
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.queue.directory import Claim
from tse_scrapy.states import CRAWLED, PROVISIONAL, TEMPORARY, TO_CRAWL, UNANSWERED, State

URL_RULES = 2  # Raise it when `identity` changes, so that each queue's keys are made anew.
# A server may say "not modified" of a page that has changed. So every page is fetched whole after so many
# refreshes, or so many seconds.
MAX_CONDITIONAL_REFRESHES = 6
MAX_CONDITIONAL_SECONDS = 7 * 24 * 3600
_LIMITS = ("depth", "max_pages", "max_pages_per_host", "max_hosts", "sitemap")


def begin(queue: CrawlQueue, admission: Admission, claim: Claim) -> None:
    """Leaves in the queue all that this run starts from."""
    plan = claim.plan
    last = claim.last_plan or plan
    queue.requeue(TO_CRAWL)
    is_finished = queue.is_empty()
    must_restart = _update_keys(queue) or plan.arguments.restart
    queue.recover()
    fetches_all = plan.arguments.full or _what_is_read(last) != _what_is_read(plan)
    must_restart |= fetches_all
    if _has_shrunk(queue, admission, last, plan):
        queue.write_note("trim", True)
        must_restart = True
    _reset_hosts(queue, plan, lift_purges=is_finished or plan.arguments.restart)

    has_changed = last.remembered() != plan.remembered()
    admission.start_from(queue.pages.count_by_host(), queue.hosts_with(TO_CRAWL | CRAWLED))
    for entry in queue.stored(frozenset({State.REDIRECT})):
        admission.note_move(entry.detail)
    has_widened = has_changed and not must_restart and _widen(queue, admission, plan)
    if must_restart or (is_finished and not (has_widened and claim.may_widen)):
        admission.start_from(queue.pages.count_by_host(), hosts=())
        queue.restart()
        _expire_validators(queue, fetches_all)
    else:
        queue.requeue(TEMPORARY | UNANSWERED | {State.PRIVATE} if has_changed else TEMPORARY)
    _add_seeds(queue, plan)


def _update_keys(queue: CrawlQueue) -> bool:
    """Merges the URLs that older rules kept apart, such as by a session id, and says if there were any."""
    if queue.note("url_rules") == URL_RULES:
        return False
    queue.write_note("url_rules", URL_RULES)
    doubles = queue.update_keys()
    if doubles:
        for entry in doubles:
            if entry.stored:
                queue.pages.drop(entry)
        queue.pages.forget_validators()
    return bool(doubles)


def _expire_validators(queue: CrawlQueue, at_once: bool) -> None:
    """Counts a refresh, and has it fetch every page whole if that is due."""
    now = time.time()
    since, refreshes = queue.note("validators") or (now, -1)
    if at_once or refreshes >= MAX_CONDITIONAL_REFRESHES or now > since + MAX_CONDITIONAL_SECONDS:
        queue.pages.forget_validators()
        since, refreshes = now, -1
    queue.write_note("validators", (since, refreshes + 1))


def _reset_hosts(queue: CrawlQueue, plan: Plan, lift_purges: bool) -> None:
    for row in queue.hosts.rows():
        if lift_purges and row.purged:
            queue.hosts.update(row.host, purged=False)
        if host_matches(row.host, plan.arguments.trust):
            queue.hosts.update(row.host, pin="")


def _add_seeds(queue: CrawlQueue, plan: Plan) -> None:
    queue.allow_private_addresses(queue.add(plan.seeds))


def _widen(queue: CrawlQueue, admission: Admission, plan: Plan) -> bool:
    """Judges by the new plan, and says whether it lets more URLs in. It may also put stored pages out."""
    waiting = queue.size()
    _add_seeds(queue, plan)
    for entry in queue.in_states(PROVISIONAL):
        queue.rejudge(entry)
    for entry in queue.stored():
        if admission.scope_refusal(entry):
            queue.rejudge(entry)
    return queue.size() > waiting


def _what_is_read(plan: Plan) -> object:
    """The arguments that change what is taken from a reply. When they change, all is fetched again."""
    arguments = plan.arguments
    own_hosts = None if arguments.robots else {host_of(seed) for seed in plan.seeds}
    rendering = (arguments.render, arguments.script_hosts)
    return arguments.also, arguments.sitemap, arguments.scope == "any", own_hosts, rendering


def _has_shrunk(queue: CrawlQueue, admission: Admission, last: Plan, plan: Plan) -> bool:
    """Whether the owner's change may leave pages that are in scope, but that a new crawl would not have."""
    if not set(last.seeds) <= set(plan.seeds):
        return True
    if not plan.arguments.forget or last.arguments.remembered() == plan.arguments.remembered():
        return False
    before, after = (attrgetter(*_LIMITS)(each.arguments) for each in (last, plan))
    is_lower = any(
        new != old and (old is None or (new is not None and new < old))
        for old, new in zip(before, after, strict=True)
    )
    return is_lower or any(map(admission.scope_refusal, queue.stored()))
