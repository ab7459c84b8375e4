"""Learns each site's template from a sample of its pages.

A page's template is learnt only from pages that all its readers may read, or its text would tell of others.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from heapq import nsmallest
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

from indexer import cache
from indexer.corpus.editions.families import without_edition
from indexer.extract.document import ContentRules
from indexer.extract.fields import check_selector
from indexer.extract.readers import evidence_of
from indexer.extract.template import Evidence, Template, learn_template, sample_size
from indexer.pool import Pool, batches
from indexer.read.limits import PageLimits
from indexer.read.page_files import PageFile, Site
from tse_common.arrays import key_of
from tse_common.index.recipe import Recipe, Selection
from tse_common.pages import DamagedPageError
from tse_common.readers import Access, implies

MOST_TRIED = 640  # Of each site. Some pages, such as those marked noindex, say nothing of its template.
SAMPLE_PAGE_BYTES = 2**20


class Survey:
    """The rules by which each site's pages are read. A template is learnt only when it is needed."""

    def __init__(
        self, sources: Iterable[PageFile], selections: Sequence[Selection], recipe: Recipe, pool: Pool
    ) -> None:
        self._selections = selections
        self._fields = recipe.fields
        for selector in recipe.fields.values():
            check_selector(selector)
        self._pool = pool
        self._templates: dict[Site, Template] = {}
        by_origin: dict[tuple[int, str], dict[Access, list[PageFile]]] = defaultdict(
            partial(defaultdict, list)
        )
        for source in sources:
            by_origin[source.site[:2]][source.site.access].append(source)
        self._samples = {
            Site(*origin, access): _sample(own for other, own in groups.items() if implies(access, other))
            for origin, groups in by_origin.items()
            for access in groups
        }

    def keys(self, path: Path) -> dict[Site, int]:
        """For each site, a key that changes when its rules do. `path` caches the templates' digests."""
        known = {}
        with suppress(cache.DamagedCacheError):
            known = dict(cache.load(path))
        stamps = {
            site: key_of(repr([each.stamp for each in sample])) for site, sample in self._samples.items()
        }
        changed = [site for site, stamp in stamps.items() if stamp not in known]
        for site, rules in self.rules(changed).items():
            known[stamps[site]] = rules.template.digest()
        cache.save(path, [(stamp, known[stamp]) for stamp in stamps.values()])
        return {
            site: key_of(f"{self._selections[site.directory].content} {self._fields} {known[stamp]}")
            for site, stamp in stamps.items()
        }

    def rules(self, sites: Iterable[Site]) -> dict[Site, ContentRules]:
        rules = {}
        for _, of_origin in groupby(sorted(sites), lambda site: site[:2]):
            evidence: dict[int, Evidence | None] = {}  # By page number. The samples of one origin overlap.
            for site in of_origin:
                if site not in self._templates:
                    self._templates[site] = self._learn(self._samples[site], evidence)
                selection = self._selections[site.directory]
                rules[site] = ContentRules(
                    selection.keep, selection.ignore, self._templates[site], self._fields
                )
        return rules

    def _learn(self, sample: Sequence[PageFile], evidence: dict[int, Evidence | None]) -> Template:
        """Reads the sample from its start, until enough of its pages have given evidence."""
        pages: list[Evidence] = []
        while (wanted := sample_size(pages) - len(pages)) > 0 and len(pages) + len(sample) > 1 and sample:
            tried, sample = sample[:wanted], sample[wanted:]
            unread = [source for source in tried if source.number not in evidence]
            shares = batches(unread, [source.size for source in unread], SAMPLE_PAGE_BYTES)
            jobs = [partial(_evidence, share, self._pool.scratch) for share in shares]
            for found in self._pool.run("Finding menus", jobs):
                evidence |= found
            pages += filter(None, (evidence[source.number] for source in tried))
        return learn_template(pages)


def _sample(groups: Iterable[Sequence[PageFile]]) -> list[PageFile]:
    """Choosing by a hash of the path keeps the sample as it is when other pages come and go."""
    usual = (source for source in chain.from_iterable(groups) if source.size <= SAMPLE_PAGE_BYTES)
    return nsmallest(MOST_TRIED, usual, attrgetter("path_key"))


def _evidence(sources: Sequence[PageFile], scratch: Path) -> dict[int, Evidence | None]:
    limits = PageLimits(scratch)
    found: dict[int, Evidence | None] = dict.fromkeys(source.number for source in sources)
    for source in sources:
        with suppress(DamagedPageError), limits.reading(source.number, source.size):
            if evidence := evidence_of(source.read()):
                found[source.number] = replace(evidence, url=without_edition(evidence.url))
    return found
