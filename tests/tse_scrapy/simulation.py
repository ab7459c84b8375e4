"""A crawl with no network, in which the test decides what answers first."""

import random
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass

from tse_common.pages import Facts
from tse_common.urls import resolve, split
from tse_scrapy.fetch.contents import kind_to_keep, not_kept, with_links
from tse_scrapy.frontier.admission import Admission
from tse_scrapy.frontier.pacing import Pace
from tse_scrapy.frontier.run import CrawlRun
from tse_scrapy.frontier.scope import Scope
from tse_scrapy.items import Content, JobResult, NoPage, NotModified, Redirect
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.queue.directory import claim
from tse_scrapy.states import State

SITE = "http://localhost"


@dataclass(frozen=True)
class File:
    """A body that is read as a real one is. Like a plain file server, it has a date and no ETag."""

    body: str
    date: int = 0
    type: str = "text/html"


@dataclass(frozen=True)
class Ended:
    holds: list

    @property
    def held(self):
        return sum(len(hold.urls) for hold in self.holds)


class Web:
    """Each URL, or path on SITE, has a list of links, a File, a redirect's target, or a State to end in."""

    def __init__(self, folder, pages, seed=0):
        self.folder, self.pages = folder, pages
        self.fetched = []
        self._random = random.Random(seed)

    @contextmanager
    def open(self, **arguments):
        """An argument that is None is not given."""
        given = {"seed": f"{SITE}/", "out": self.folder, "delay": 0} | arguments
        with claim({name: str(value) for name, value in given.items() if value is not None}) as claimed:
            plan = claimed.plan
            scope = Scope(plan.seeds, plan.arguments)
            admission = Admission(scope, scope.host_refusal, plan.arguments.depth)
            with CrawlRun.open(claimed, admission, Pace(first_wait=0.0001)) as run:
                yield run

    def crawl(self, stop_after=None, **arguments):
        """Gives how it ended, or None if it was cut off after so many replies."""
        self.fetched = []
        with self.open(**arguments) as crawl:
            return Ended(crawl.end()) if self.run(crawl, stop_after) else None

    def run(self, crawl, stop_after=None):
        in_flight = []
        give_up = time.monotonic() + 60
        while crawl.has_work():
            assert time.monotonic() < give_up, "the crawl is stuck"
            if stop_after is not None and len(self.fetched) >= stop_after:
                return False
            in_flight += [visit.job for visit in iter(crawl.take, None)]
            if in_flight:
                self.deliver(crawl, in_flight.pop(self._random.randrange(len(in_flight))))
        return True

    def deliver(self, crawl, job):
        crawl.record(JobResult(job.ticket, job.url, self.answer(job)))

    def answer(self, job):
        name = job.url.removeprefix(SITE) if job.url.startswith(f"{SITE}/") else job.url
        if job.purpose == "robots":
            rules = self.pages.get(name, "")
            return NoPage(rules, "no answer") if isinstance(rules, State) else Content(rules.encode())
        self.fetched.append(name)
        page = self.pages.get(name, State.GONE)
        if isinstance(page, State):
            return NoPage(page, page.label)
        if isinstance(page, str):
            return Redirect(resolve(job.url, page))
        if isinstance(page, File):
            return self._serve(job, page)
        if job.etag == str(page):
            return NotModified()
        links = [resolve(job.url, link) for link in page]
        return Content(f"{split(job.url)[3]} {page}".encode(), etag=str(page), links=links)

    def _serve(self, job, file):
        facts = Facts(file.type, modified=str(file.date or ""), ignore_robots=job.ignore_robots)
        if job.modified and 0 < file.date <= int(job.modified):
            return NotModified(Facts(ignore_robots=job.ignore_robots))
        content = Content(file.body.encode(), facts)
        return with_links(job, content) if kind_to_keep(job, content) else not_kept(facts)

    def stored(self):
        with CrawlQueue.open(self.folder) as queue:
            return list(queue.stored())

    def true_depths(self, limit):
        """By breadth-first search, in which a redirect is no step."""
        found, pending = {}, deque([("/", 0)])
        while pending:
            path, depth = pending.popleft()
            if path not in found and depth <= limit:
                found[path] = depth
                page = self.pages.get(path)
                if isinstance(page, list):
                    pending.extend((link, depth + 1) for link in page)
                elif type(page) is str:
                    pending.appendleft((page, depth))
        return {path: depth for path, depth in found.items() if isinstance(self.pages.get(path), list)}


def random_pages(seed, size=40):
    """Mostly pages, with some redirects and broken links."""
    chance = random.Random(seed)
    paths = ["/", *(f"/{n}" for n in range(1, size))]
    pages = {path: chance.sample(paths, chance.randint(1, 4)) for path in paths}
    for path in chance.sample(paths[1:], size // 5):
        pages[path] = chance.choice([State.GONE, chance.choice(paths), chance.choice(paths)])
    return pages
