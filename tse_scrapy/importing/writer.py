"""Fills a page directory with pages that were read from elsewhere, such as a folder or a web archive."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tse_common.errors import TseError
from tse_common.guard import Hold
from tse_common.urls import folders_above
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.plan import CONFIG_VARIABLE, Plan
from tse_scrapy.importing.write_behind import writing_behind
from tse_scrapy.items import Content, NoPage, NotModified, Outcome, Redirect
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.directory import claim_folder, remember
from tse_scrapy.states import FAILURES, State
from tse_scrapy.updates.applying import apply_changes

NO_KIND = NoPage(State.TYPE)  # A file such as an image. There may be many, so they get no row in the queue.
_FOLDER_STATES = (State.IGNORED, State.LOGIN, State.FAILED)
_ABSENT = NoPage(State.GONE, "the source does not have it")


class PageWriter:
    """Takes each URL that the source has now, and writes only what differs from the last import."""

    def __init__(self, queue: CrawlQueue, plan: Plan) -> None:
        self.queue = queue
        self.plan = plan
        self.adding = ExitStack()  # Is closed when the last page has been added.
        self.adding.enter_context(writing_behind(queue.pages))
        self._unseen = {entry.url: entry for entry in queue.in_states(State)}
        self._written: set[int] = set()
        self._folders: dict[str, NoPage] = {}  # Those that were left out whole, by URL.
        # The validator of each stored page. If it still holds, the source may answer NotModified.
        self.etags = {url: entry.etag for url, entry in self._unseen.items() if entry.state == State.SAVED}

    def add(self, url: str, outcome: Outcome) -> None:
        """Records what the source has at a resolved URL. If a URL comes twice, the later outcome counts."""
        queue = self.queue
        known = self._unseen.pop(url, None)
        if isinstance(outcome, NoPage) and outcome.state in _FOLDER_STATES and url.endswith("/"):
            self._folders[url] = outcome
        if isinstance(outcome, NotModified):
            queue.pages.changes["unchanged"] += 1
            return
        if (outcome is NO_KIND and not known) or (known and _is_recorded(known, outcome)):
            return
        (id,) = queue.add([url], depth=1)
        self._written.add(id)
        entry = queue.entry(id)
        match outcome:
            case Content():
                queue.pages.save(entry, outcome)
                # An imported page has no links in the queue, but a former redirect must lose its target.
                finish = queue.finish if entry.redirected else queue.record_visit
                finish(entry, State.SAVED, outcome.remark)
            case Redirect():
                queue.finish_redirect(entry, outcome.target, outcome.permanent)
            case NoPage():
                queue.finish(entry, outcome.state, outcome.detail)

    def finish(self, arguments: Arguments, replaces_source: bool = False) -> list[Hold]:
        """Drops the stored pages that the source lacks, under the same guard as a crawl's.

        With `replaces_source` the owner has named another source, which explains why they are missing.
        """
        self.adding.close()
        queue = self.queue
        missing = NoPage(State.IGNORED, "from an earlier source") if replaces_source else _ABSENT
        for entry in [*self._unseen.values(), *queue.to_crawl()]:
            if entry.id not in self._written:
                outcome = self._left_out_with_folder(entry.url) or missing
                if State.EXCLUDE in arguments.refusals(entry.url):
                    outcome = NoPage(State.EXCLUDE)
                queue.set_state(entry, outcome.state if entry.stored else State.UNLINKED, outcome.detail)
        queue.pages.confirm_saved()
        holds = apply_changes(queue, arguments, FAILURES)
        queue.note_holds(holds)
        remember(queue.folder, self.plan)
        return holds

    def _left_out_with_folder(self, url: str) -> NoPage | None:
        return next(filter(None, map(self._folders.get, folders_above(url))), None)


def _is_recorded(entry: Entry, outcome: Outcome) -> bool:
    if isinstance(outcome, Redirect):
        return (entry.state, entry.detail) == (State.REDIRECT, outcome.target)
    return isinstance(outcome, NoPage) and (entry.state, entry.detail) == (outcome.state, outcome.detail)


@contextmanager
def open_writer(folder: Path, source: dict[str, Any]) -> Iterator[PageWriter]:
    """Makes or reopens an imported page directory, which remembers `source`: any JSON."""

    def plan_after(last: Plan | None) -> Plan:
        if last and last.source is None:
            raise TseError(f"{folder} holds a crawl from {last.seeds[0]}. Give --out another folder.")
        config = os.environ.get(CONFIG_VARIABLE, last.config if last else "")
        return Plan([], Arguments(), source=source, config=config)

    # One transaction: after a crash, the next import takes in the files that this one wrote.
    with (
        claim_folder(folder, plan_after) as claim,
        CrawlQueue.open(folder, create=True) as queue,
        queue.transaction(),
    ):
        queue.recover()
        writer = PageWriter(queue, claim.plan)
        with writer.adding:
            yield writer
