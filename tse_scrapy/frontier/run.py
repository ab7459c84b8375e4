"""One run of a crawl, without the network: what to fetch, what each reply changes, and how it ends."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from tse_common.guard import Hold
from tse_common.pages import Page
from tse_common.urls import identity
from tse_scrapy.fetch.contents import with_links
from tse_scrapy.frontier.admission import Admission
from tse_scrapy.frontier.dispatch import Frontier
from tse_scrapy.frontier.pacing import Pace, Visit
from tse_scrapy.frontier.resuming import begin
from tse_scrapy.frontier.trace import Trace
from tse_scrapy.items import (
    Content,
    Job,
    JobResult,
    NoPage,
    NotModified,
    Outcome,
    PageItem,
    Redirect,
    SitemapEntries,
)
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.directory import Claim, remember
from tse_scrapy.queue.entry import ORPHAN
from tse_scrapy.replies import updated_facts
from tse_scrapy.states import FAILURES, PROVISIONAL, TO_CRAWL, State
from tse_scrapy.updates.applying import apply_changes, has_unwanted_kind
from tse_scrapy.updates.notices import is_login_page, surrounds_a_login
from tse_scrapy.updates.wording import is_binary

MAX_LOOPS = 3
_BINARY_DATA = NoPage(State.INCOMPLETE, "binary data came in place of the page")


@dataclass(frozen=True)
class Retries:
    times: int = 3
    first_wait: float = 1  # In seconds.


@dataclass(frozen=True)
class Ending:
    failed_seeds: list[list[Entry]]  # Each with the redirects that it led to.
    holds: list[Hold]


class CrawlRun:
    """Visits come out of `take`, and their results go into `record`, until `has_work` is false."""

    def __init__(self, claim: Claim, queue: CrawlQueue, admission: Admission, retries: Retries) -> None:
        self.plan = claim.plan
        self.queue = queue
        self.scope = admission.scope
        arguments = claim.plan.arguments
        self._arguments = arguments
        self._admission = admission
        self._trace = Trace(queue, arguments.trace)
        self._loops: Counter[int] = Counter()  # By id, how often redirects have led back to a URL.
        in_parts = "audio" in arguments.also or arguments.render
        pace = Pace(arguments.delay, arguments.concurrency, retries.first_wait, in_parts)
        self.frontier = Frontier(queue, admission, pace, retries.times, self._trace)
        for seed in self._seeds():
            self.scope.note_redirect(seed.url, seed.detail)
        with queue.transaction():
            begin(queue, admission, claim)
            queue.reset_pace()
            queue.write_note("live", None)
            queue.write_note("ending", None)
        remember(queue.folder, self.plan)
        # A limit may have been raised for a new seed, which must then get the room.
        self._new_seeds: list[Entry] = []
        if (arguments.max_pages or arguments.max_pages_per_host) and queue.pages.count():
            self._new_seeds = [seed for seed in self._seeds() if not seed.stored]
        self.obey_controls()

    @classmethod
    @contextmanager
    def open(cls, claim: Claim, admission: Admission, retries: Retries) -> Iterator[Self]:
        depth_first = claim.plan.arguments.order == "dfs"
        with CrawlQueue.open(claim.folder, True, judge=admission.judge, depth_first=depth_first) as queue:
            yield cls(claim, queue, admission, retries)

    def _seeds(self) -> list[Entry]:
        return [entry for entry in map(self.queue.find, self.plan.seeds) if entry]

    def obey_controls(self) -> None:
        """Takes in what other processes have asked for: a pause, a pace, priorities and purges."""
        delay = self.queue.note("delay")
        self.frontier.pace.delay = self._arguments.delay if delay is None else delay
        self.frontier.pace.concurrency = self.queue.note("concurrency") or self._arguments.concurrency
        self.frontier.paused = bool(self.queue.note("paused"))
        self.frontier.obey_host_table()

    # What to fetch.

    def has_work(self) -> bool:
        if not self.frontier.has_work():
            self.queue.adopt_orphans()
        return self.frontier.has_work()

    def take(self) -> Visit | None:
        with self.queue.transaction():
            visit = self.frontier.take(seeds_only=self._is_waiting_for_seeds())
        if visit:
            self._complete(visit.job)
            visit.local |= visit.entry.id in self._loops  # It needs the cookies of its last try.
        return visit

    def _is_waiting_for_seeds(self) -> bool:
        while self._new_seeds:
            last_hop = self.queue.redirect_chain(self.queue.entry(self._new_seeds[-1].id))[-1]
            if last_hop.state in TO_CRAWL and last_hop.is_seed:
                return True
            self._new_seeds.pop()
        return False

    def _complete(self, job: Job) -> Job:
        """Adds the arguments that a fetcher needs to read the reply."""
        arguments = self._arguments
        job.also = list(arguments.also)
        job.trace = arguments.trace
        job.ignore_robots = self.scope.ignores_robots(job.url)
        job.render = arguments.render
        job.script_hosts = list(arguments.script_hosts)
        return job

    # What a reply changes.

    def record(self, result: JobResult) -> PageItem | None:
        """Stores a job's page and queues its links, in one transaction. Returns the page, if there is one."""
        with self.queue.transaction():
            entry = self.frontier.receive(result)
            outcome = entry and self._review(entry, result.outcome)
            if not entry or not outcome:
                return None
            with self._trace.recording(entry, outcome):
                page = self._store(entry, outcome)
                linked = self._finish(entry, outcome)
            if result.private_address and self.scope.any_host:
                self.queue.allow_private_addresses(linked)
            return page

    def _review(self, entry: Entry, outcome: Outcome) -> Outcome | None:
        """Weighs a fetcher's outcome against what only the queue knows. None: the URL is fetched again."""
        match outcome:
            case NoPage(state=State.PRIVATE) if not self._admission.public_only(entry):
                self.queue.release(entry)  # A private page linked to it while it was in flight.
                return None
            case Content() if not self._admission.is_exempt_from_limits(entry):
                limit = self._admission.page_limit(entry.host)
                return NoPage(limit) if limit else outcome
            case Content() if entry.stored and is_binary(Page(entry.url, outcome.body, outcome.facts)):
                if not is_binary(self.queue.pages.read(entry)):
                    return _BINARY_DATA
            case NoPage(state=State.TYPE, detail="application/octet-stream") if entry.stored:
                # A server that has lost its table of types says this of every page.
                if not (self._arguments.prune or has_unwanted_kind(self.queue, entry, self._arguments)):
                    return _BINARY_DATA
            case NotModified():
                return self._with_stored_facts(entry, outcome)
            case Redirect() if not entry.sitemap:
                self.scope.note_redirect(entry.url, outcome.target)
                return self._break_loop(entry, outcome)
        return outcome

    def _with_stored_facts(self, entry: Entry, reply: NotModified) -> Outcome | None:
        """A 304 whose headers change the page's links, or its place in the index, counts as a new copy."""
        stored = self.queue.pages.facts(entry)
        if stored.private and not reply.facts.private:
            # The stored copy may hold more than a stranger gets, so only a new one can make the page public.
            self.queue.pages.forget_validators(entry)
            self.queue.release(entry)
            return None
        facts = updated_facts(stored, reply.facts)
        etag = reply.etag or entry.etag
        if (facts.robots, facts.refresh) == (stored.robots, stored.refresh):
            return NotModified(facts, etag)
        content = Content(self.queue.pages.read(entry).body, facts, etag)
        return with_links(self._complete(Job(entry.url)), content)

    def _break_loop(self, entry: Entry, redirect: Redirect) -> Outcome | None:
        """A redirect that leads back may have set a cookie or mended a spelling, so it gets a few tries."""
        target = self.queue.find(redirect.target)
        if not target or entry.id not in (hop.id for hop in self.queue.redirect_chain(target)):
            return redirect
        self._loops.update({entry.id, target.id})
        if self._loops[target.id] > MAX_LOOPS:
            return NoPage(State.REFUSED, "it redirects in a loop")
        self.queue.release(target, spelling=redirect.target)
        return None if identity(entry.url) == identity(redirect.target) else redirect

    def _store(self, entry: Entry, outcome: Outcome) -> PageItem | None:
        pages = self.queue.pages
        if isinstance(outcome, NotModified) and entry.number:
            pages.confirm(entry, outcome.facts, outcome.etag)
            return PageItem(entry.number, entry.url, pages.depth(entry), outcome.facts.content_type, b"")
        if isinstance(outcome, Content):
            number = pages.save(entry, outcome)
            if not entry.stored:
                self._admission.count_page(entry.host)
            return PageItem(number, entry.url, pages.depth(entry), outcome.facts.content_type, outcome.body)
        return None

    def _finish(self, entry: Entry, outcome: Outcome) -> list[int]:
        """Tells the queue what became of a URL, and returns the ids of the URLs that it leads to."""
        queue = self.queue
        match outcome:
            case Content():
                return queue.finish(entry, State.SAVED, outcome.remark, outcome.links)
            case NotModified():
                return queue.finish(entry, State.SAVED, links=None)
            case Redirect():
                self._admit_new_address(entry, outcome.target)
                return queue.finish_redirect(entry, outcome.target, outcome.permanent)
            case SitemapEntries():
                # An index of sitemaps counts as a redirect to each of them.
                state = State.REDIRECT if outcome.is_index else State.SITEMAP
                return queue.finish(entry, state, links=outcome.urls)
            case NoPage():
                return queue.finish(entry, outcome.state, outcome.detail)

    def _admit_new_address(self, entry: Entry, target: str) -> None:
        """Lets a page that has moved in at its new address, whatever the limits."""
        if self._admission.is_exempt_from_limits(entry):
            self._admission.note_move(target)
            known = self.queue.find(target)
            if known and known.state in PROVISIONAL:
                self.queue.rejudge(known)

    # How it ends.

    def end(self) -> Ending:
        """Brings the page files up to date, once nothing is left to fetch."""
        queue = self.queue
        with queue.transaction():
            self._drop_lone_login_form()
            chains = self._seed_chains()
            failed = [chain for chain in chains if chain[-1].state != State.SAVED]
            has_failed = len(failed) == len(chains)
            # With no seed the crawl fails anyway, and in a survey some hosts always do.
            failures = frozenset({State.INCOMPLETE}) if has_failed or self.scope.any_host else FAILURES
            holds = apply_changes(queue, self._arguments, failures)
            if has_failed and not holds:
                last = failed[0][-1]
                cause = last.detail or State(last.state).label
                queue.note_ending("failed", f"No seed could be fetched. {last.url}: {cause.rstrip('.')}.")
            else:
                queue.note_holds(holds)
            if not (has_failed or holds):
                self._trim()
            queue.steer(paused=False)
        return Ending(failed, holds)

    def _seed_chains(self) -> list[list[Entry]]:
        return [self.queue.redirect_chain(seed) for seed in self._seeds()]

    def _drop_lone_login_form(self) -> None:
        """Makes a first crawl fail if it got only a login form, as with a wrong password."""
        pages = self.queue.pages
        if pages.count_new() < pages.count():
            return
        seeds = [chain[-1] for chain in self._seed_chains() if chain[-1].stored]
        is_closed = seeds and all(is_login_page(pages.read(seed)) for seed in seeds)
        # With no credential, the form may just be the front page of a site that has open pages too.
        was_refused = all(pages.facts(seed).private for seed in seeds)
        stored = map(pages.read, self.queue.stored())
        if is_closed and (was_refused or all(map(surrounds_a_login, stored))):
            for entry in self.queue.stored():
                pages.drop(entry)
                self.queue.set_state(entry, State.LOGIN, "the site shows only a login form")

    def _trim(self) -> None:
        """After seeds were taken away or limits lowered, drops the pages that a new crawl would not have."""
        if not self.queue.note("trim"):
            return
        admission = self._admission
        admission.start_from(Counter(), hosts=())
        for entry in sorted(self.queue.stored(), key=lambda entry: entry.distance):
            as_new = entry._replace(stored=False, redirected=False)
            state = State.UNLINKED if entry.distance >= ORPHAN else admission.judge(as_new)
            if state in PROVISIONAL:
                self.queue.pages.drop(entry)
                self.queue.set_state(entry, state, "")
            else:
                admission.count_page(entry.host)
        self.queue.write_note("trim", None)
