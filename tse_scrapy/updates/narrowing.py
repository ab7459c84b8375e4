"""Applies an owner's narrower options to the stored pages, with no crawl."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from tse_common.pages import read_crawl_record
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.queue.directory import claim_folder, remembered_plan
from tse_scrapy.states import State


def drop_excluded(pages: Path, given: Mapping[str, str]) -> int:
    """Drops the stored pages that `exclude` or `include` now leaves out, and counts them.

    `given` holds the options as they would be typed. The directory does not remember them: the next
    refresh is given them, and then also drops the pages that only the dropped ones led to.
    """
    arguments = Arguments.parse({name: given.get(name, "") for name in ("exclude", "include")})
    plan = remembered_plan(pages)
    if not plan or not (arguments.exclude or arguments.include):
        return 0
    record = read_crawl_record(pages)
    aliases = defaultdict(list)
    for alias, url in record.redirects.items():
        aliases[url].append(alias)

    def refusal(entry: Entry) -> State | None:
        if plan.source is None:
            return next(arguments.refusals(entry.url, entry.is_seed), None)
        return arguments.import_refusal(
            [entry.url, *aliases[entry.url] * ("folder" in plan.source)], record.folder
        )

    with CrawlQueue.open(pages) as queue:
        refused = {entry: state for entry in queue.stored() if (state := refusal(entry))}
    if refused:
        with claim_folder(pages, lambda _: plan), CrawlQueue.open(pages, create=True) as queue:
            for entry, state in refused.items():
                with queue.transaction():
                    queue.drop(entry, state)
                    queue.notes["trim"] = True
    return len(refused)
