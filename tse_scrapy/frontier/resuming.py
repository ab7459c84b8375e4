"""Where a run starts: it resumes a crawl, widens a finished one, or refreshes it."""

import time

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
    """Queues all that this run starts from."""
    plan = claim.plan
    last = claim.last_plan or plan
    queue.requeue(TO_CRAWL)
    is_finished = queue.is_empty()
    must_restart = _update_keys(queue) or plan.arguments.restart
    queue.recover()
    fetches_all = plan.arguments.full or _parse_options(last) != _parse_options(plan)
    must_restart |= fetches_all
    if _has_shrunk(queue, admission, last, plan):
        queue.notes["trim"] = True
        must_restart = True
    for row in queue.hosts.rows():
        if row.purged and (is_finished or plan.arguments.restart):
            queue.hosts.update(row.host, "purged", False)
        if host_matches(row.host, plan.arguments.trust):
            queue.hosts.update(row.host, "pin", "")

    has_changed = last.as_marker() != plan.as_marker()
    admission.start_from(queue.pages.count_by_host(), queue.hosts_with(TO_CRAWL | CRAWLED))
    for entry in queue.stored([State.REDIRECT]):
        admission.exempt(entry.detail)
    has_widened = has_changed and not must_restart and _widen(queue, admission, plan)
    if must_restart or (is_finished and not (has_widened and claim.may_widen)):
        admission.start_from(queue.pages.count_by_host(), hosts=())
        for entry in queue.pages.staged():
            queue.pages.discard_staged(entry)
        queue.forget_paths()
        _expire_validators(queue, fetches_all)
    else:
        queue.requeue(TEMPORARY | UNANSWERED | {State.PRIVATE} if has_changed else TEMPORARY)
    queue.trust(queue.add(plan.seeds))


def _update_keys(queue: CrawlQueue) -> bool:
    """Merges the URLs that older rules kept apart, such as by a session id, and says if there were any."""
    if queue.notes["url_rules"] == URL_RULES:
        return False
    queue.notes["url_rules"] = URL_RULES
    duplicates = queue.update_keys()
    for entry in duplicates:
        if entry.stored:
            queue.pages.drop(entry)
    if duplicates:
        queue.pages.forget_validators()
    return bool(duplicates)


def _expire_validators(queue: CrawlQueue, at_once: bool) -> None:
    """Counts a refresh, and has it fetch every page whole if that is due."""
    now = time.time()
    since, refreshes = queue.notes["validators"] or (now, -1)
    if at_once or refreshes >= MAX_CONDITIONAL_REFRESHES or now > since + MAX_CONDITIONAL_SECONDS:
        queue.pages.forget_validators()
        since, refreshes = now, -1
    queue.notes["validators"] = (since, refreshes + 1)


def _widen(queue: CrawlQueue, admission: Admission, plan: Plan) -> bool:
    """Filters by the new plan, and says whether it admits more URLs. It may also exclude stored pages."""
    waiting = queue.size()
    queue.trust(queue.add(plan.seeds))
    for entry in queue.in_states(PROVISIONAL):
        queue.refilter(entry)
    for entry in queue.stored():
        if admission.scope_refusal(entry):
            queue.refilter(entry)
    return queue.size() > waiting


def _parse_options(plan: Plan) -> object:
    """The arguments that change what is taken from a response. When they change, all is fetched again."""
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
    limits = [(getattr(last.arguments, name), getattr(plan.arguments, name)) for name in _LIMITS]
    is_lower = any(new is not None and (old is None or new < old) for old, new in limits)
    return is_lower or any(map(admission.scope_refusal, queue.stored()))
