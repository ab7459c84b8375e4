"""One run of a crawl, without the network: what to fetch, what each response changes, and how it ends."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Self

from tse_common.guard import Hold
from tse_common.urls import identity
from tse_scrapy.fetch.contents import with_links
from tse_scrapy.frontier.admission import Admission
from tse_scrapy.frontier.dispatch import Frontier
from tse_scrapy.frontier.pacing import Pace, Visit
from tse_scrapy.frontier.resuming import begin
from tse_scrapy.frontier.trace import tracing
from tse_scrapy.items import (
    Content,
    JobResult,
    NoPage,
    NotModified,
    Outcome,
    PageItem,
    Redirect,
    Sitemap,
)
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.directory import Claim, remember
from tse_scrapy.queue.entry import ORPHAN
from tse_scrapy.replies import updated_facts
from tse_scrapy.states import FAILURES, PROVISIONAL, TO_CRAWL, State
from tse_scrapy.updates.applying import ONLY_A_LOGIN_FORM, apply_changes, has_unwanted_kind
from tse_scrapy.updates.notices import is_account_page, is_login_page
from tse_scrapy.updates.page_text import is_binary

MAX_LOOPS = 3
_BINARY_DATA = NoPage(State.INCOMPLETE, "binary data came in place of the page")


class CrawlRun:
    """Visits come out of `take`, and their results go into `record`, until `has_work` is false."""

    def __init__(self, claim: Claim, queue: CrawlQueue, admission: Admission, pace: Pace) -> None:
        self.plan = claim.plan
        self.queue = queue
        self.scope = admission.scope
        self.frontier = Frontier(queue, admission, pace)
        self.failed_seeds: list[list[Entry]] = []  # Set by `end`: each such seed, with its redirects.
        self._arguments = claim.plan.arguments
        self._admission = admission
        self._loops: Counter[int] = Counter()  # By id, how often redirects have led back to a URL.
        for seed in self._seeds():
            self.scope.note_redirect(seed.url, seed.detail)
        with queue.transaction():
            begin(queue, admission, claim)
            queue.reset_pace()
            queue.notes["live"] = queue.notes["ending"] = None
        remember(queue.folder, self.plan)
        # A page limit may have been raised for a new seed, so those are fetched before all else.
        self._new_seeds: list[Entry] = []
        if (self._arguments.max_pages or self._arguments.max_pages_per_host) and queue.pages.count():
            self._new_seeds = [seed for seed in self._seeds() if not seed.stored]
        self.frontier.load_controls()

    @classmethod
    @contextmanager
    def open(cls, claim: Claim, admission: Admission, pace: Pace) -> Iterator[Self]:
        with CrawlQueue.open(claim.folder, create=True, url_filter=admission.check) as queue:
            yield cls(claim, queue, admission, pace)

    def _seeds(self) -> list[Entry]:
        return list(filter(None, map(self.queue.find, self.plan.seeds)))

    # What to fetch.

    def has_work(self) -> bool:
        if not self.frontier.has_work():
            self.queue.pages.link_orphans()
        return self.frontier.has_work()

    def take(self) -> Visit | None:
        with self.queue.transaction():
            visit = self.frontier.take(seeds_only=self._is_waiting_for_seeds())
        if visit:
            visit.local |= visit.entry.id in self._loops  # It needs the cookies of its last attempt.
        return visit

    def _is_waiting_for_seeds(self) -> bool:
        while self._new_seeds:
            last_hop = self.queue.redirect_chain(self.queue.entry(self._new_seeds[-1].id))[-1]
            if last_hop.state in TO_CRAWL and last_hop.is_seed:
                return True
            self._new_seeds.pop()
        return False

    # What a response changes.

    def record(self, result: JobResult) -> PageItem | None:
        """Stores a job's page and queues its links, in one transaction. Returns the page, if there is one."""
        queue = self.queue
        with queue.transaction():
            entry = self.frontier.receive(result)
            outcome = entry and self._review(entry, result.outcome)
            if not entry or not outcome:
                return None
            with tracing(queue, entry, outcome) if self._arguments.trace else nullcontext():
                number = self._store(entry, outcome)
                linked = self._finish(entry, outcome)
            if result.private_address and self.scope.any_host:
                queue.trust(linked)
            if not isinstance(outcome, Content | NotModified):
                return None
            body = outcome.body if isinstance(outcome, Content) else b""
            return PageItem(number, entry.url, queue.pages.depth(entry), outcome.facts.content_type, body)

    def _review(self, entry: Entry, outcome: Outcome) -> Outcome | None:
        """Corrects a fetcher's outcome with what only the queue knows. None: the URL is fetched again."""
        match outcome:
            case NoPage(state=State.PRIVATE) if not self._admission.public_only(entry):
                self.queue.release(entry)  # A private page linked to it while it was in flight.
                return None
            case Content() if not self._admission.is_exempt(entry):
                if limit := self._admission.page_limit(entry.host):
                    return NoPage(limit)
            case Content() if entry.stored and is_binary(outcome.as_page(entry.url)):
                if not is_binary(self.queue.pages.read(entry)):
                    return _BINARY_DATA
            case NoPage(state=State.TYPE, detail="application/octet-stream") if entry.stored:
                # A server that has lost its table of types says this of every page.
                if not (self._arguments.prune or has_unwanted_kind(self.queue, entry, self._arguments)):
                    return _BINARY_DATA
            case NotModified():
                return self._revalidate(entry, outcome)
            case Redirect() if not entry.sitemap:
                self.scope.note_redirect(entry.url, outcome.target)
                return self._break_loop(entry, outcome)
        return outcome

    def _revalidate(self, entry: Entry, reply: NotModified) -> Outcome | None:
        """Merges a 304's headers into the stored ones. A new X-Robots-Tag or Refresh makes it a new copy."""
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
        return with_links(self.frontier.new_job(entry.url), content)

    def _break_loop(self, entry: Entry, redirect: Redirect) -> Outcome | None:
        """Retries a redirect loop a few times, as it may have set a cookie or corrected a URL's spelling."""
        target = self.queue.find(redirect.target)
        if not target or entry.id not in (hop.id for hop in self.queue.redirect_chain(target)):
            return redirect
        self._loops.update({entry.id, target.id})
        if self._loops[target.id] > MAX_LOOPS:
            return NoPage(State.REFUSED, "it redirects in a loop")
        self.queue.set_url(target.id, redirect.target)
        self.queue.release(target)
        return None if identity(entry.url) == identity(redirect.target) else redirect

    def _store(self, entry: Entry, outcome: Outcome) -> int:
        """Saves or confirms the URL's page, if the outcome is one, and returns its number."""
        if isinstance(outcome, Content):
            if not entry.stored:
                self._admission.count_page(entry.host)
            return self.queue.pages.save(entry, outcome)
        if isinstance(outcome, NotModified):
            self.queue.pages.confirm(entry, outcome.facts, outcome.etag)
        return entry.number

    def _finish(self, entry: Entry, outcome: Outcome) -> list[int]:
        """Tells the queue what became of a URL, and returns the ids of the URLs that it leads to."""
        queue = self.queue
        match outcome:
            case Content():
                return queue.finish(entry, State.SAVED, outcome.remark, outcome.links)
            case NotModified():
                return queue.finish(entry, links=None)
            case Redirect(target):
                if self._admission.is_exempt(entry):  # A page that has moved gets in, whatever the limits.
                    self._admission.exempt(target)
                    if (known := queue.find(target)) and known.state in PROVISIONAL:
                        queue.refilter(known)
                return queue.finish_redirect(entry, target, outcome.permanent)
            case Sitemap():
                # An index of sitemaps counts as a redirect to each of them.
                state = State.REDIRECT if outcome.is_index else State.SITEMAP
                return queue.finish(entry, state, links=outcome.links)
            case NoPage():
                return queue.finish(entry, outcome.state, outcome.detail)

    # How it ends.

    def end(self) -> list[Hold]:
        """Brings the page files up to date, once nothing is left to fetch, and returns what is held."""
        queue = self.queue
        with queue.transaction():
            self._drop_lone_login_form()
            self.failed_seeds = [chain for chain in self._seed_chains() if chain[-1].state is not State.SAVED]
            has_failed = len(self.failed_seeds) == len(self._seeds())
            # With no seed the crawl fails anyway, and with scope=any some hosts always do.
            failures = frozenset({State.INCOMPLETE}) if has_failed or self.scope.any_host else FAILURES
            holds = apply_changes(queue, self._arguments, failures)
            if has_failed and not holds:
                last = self.failed_seeds[0][-1]
                cause = f"{last.url}: {last.reason.rstrip('.')}"
                queue.notes.record_ending("failed", f"No seed could be fetched. {cause}.")
            else:
                queue.note_holds(holds)
            if queue.notes["trim"] and not (has_failed or holds):
                self._trim()
            queue.steer(paused=False)
        return holds

    def _seed_chains(self) -> list[list[Entry]]:
        return [self.queue.redirect_chain(seed) for seed in self._seeds()]

    def _drop_lone_login_form(self) -> None:
        """Makes a first crawl fail if it got only a login form, as with a wrong password."""
        pages = self.queue.pages
        if pages.count_old():
            return
        seeds = [chain[-1] for chain in self._seed_chains() if chain[-1].stored]
        is_closed = seeds and all(is_login_page(pages.read(seed)) for seed in seeds)
        # With no credential, the form may just be the front page of a site that has open pages too.
        was_refused = all(pages.facts(seed).private for seed in seeds)
        stored = map(pages.read, self.queue.stored())
        if is_closed and (was_refused or all(map(is_account_page, stored))):
            for entry in self.queue.stored():
                self.queue.drop(entry, State.LOGIN, ONLY_A_LOGIN_FORM)

    def _trim(self) -> None:
        """After seeds were taken away or limits lowered, drops the pages that a new crawl would not have."""
        admission = self._admission
        admission.start_from(Counter(), hosts=())
        for entry in sorted(self.queue.stored(), key=lambda entry: entry.distance):
            as_new = entry._replace(stored=False, redirected=False)
            state = State.UNLINKED if entry.distance >= ORPHAN else admission.check(as_new)
            if state in PROVISIONAL:
                self.queue.drop(entry, state)
            else:
                admission.count_page(entry.host)
        self.queue.notes["trim"] = None
