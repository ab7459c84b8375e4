"""Pages whose text is not their own: lists that quote other pages, print versions and re-sorted copies.

Release notes and untranslated pages get their roles here too.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from indexer.corpus.editions.families import Editions
from indexer.corpus.sketch import SAMPLED_BYTES
from indexer.corpus.summary import PageTable
from indexer.corpus.url_hints import Hint, without_view
from tse_common.arrays import Array, run_starts
from tse_common.index.addresses import Role

MOSTLY = 0.6  # A page may be a list if this share of its sentences is quoted from other pages.
MOSTLY_WITH_HINT = 0.5  # The same, where its URL or its canonical link hints at a repeat.
MAX_FREQUENCY = 48  # A sentence that more pages have is the site's boilerplate, and no quotation.

_MANY_LINKS = 0.3  # As a share of a page's text.
_MIN_SORTED_LINES = 3
_SPREAD = np.uint32(0x9E3779B1)  # Multiplying by it spreads small numbers over all 32 bits.

AreLinked = Callable[[Array, Array], Array]  # Whether each page of one array links to that of the other.


def find_roles(
    pages: PageTable, indexed: Array, editions: Editions, canonicals: Mapping[int, int], are_linked: AreLinked
) -> Array:
    """The Role of each of the pages `indexed`. Only pages of one edition are compared."""
    hints = pages.traits["hint"].copy()
    hints[[page for page in (*canonicals, *_with_parameters(pages)) if not hints[page]]] = Hint.VIEW
    sources, sizes = _sources(pages, indexed, editions.codes, hints)
    roles = _list_roles(pages, indexed, sources, sizes, are_linked)

    # A print version takes most of its text from one page, whose URL has no such hint.
    views = np.flatnonzero(hints[indexed] == Hint.VIEW)
    plain_sources = np.where(hints[sources[views]] == Hint.VIEW, -1, sources[views])
    from_one = np.zeros(len(views), np.int64)
    for source in plain_sources.T:
        from_one = np.maximum(from_one, (plain_sources == source[:, None]).sum(axis=1) * (source >= 0))
    roles[views[from_one >= MOSTLY_WITH_HINT * sizes[views]]] = Role.REPEAT
    for view in views.tolist():  # Another page's URL, with a parameter that sorts or prints it.
        url = pages.urls[indexed[view]]
        if without_view(url) != url and without_view(url) in pages.by_url:
            roles[view] = Role.REPEAT
    roles[_are_reordered(pages, indexed, editions.codes)] = Role.REPEAT

    # Where most pages of a source list changes, that is its subject, and they are ordinary pages.
    lists_changes, directories = pages.traits["lists_changes"][indexed], pages.directories[indexed]
    is_usual = 2 * np.bincount(directories, lists_changes) > np.bincount(directories)
    roles[lists_changes & ~is_usual[directories] & (roles != Role.REPEAT)] = Role.CHANGES
    roles[editions.untranslated[indexed] & (roles != Role.REPEAT)] = Role.UNTRANSLATED
    return roles


def _with_parameters(pages: PageTable) -> list[int]:
    """The pages that have another page's title, and its URL with parameters added, whatever their names."""
    plain = (
        (page, pages.by_url.get(url.partition("?")[0])) for page, url in enumerate(pages.urls) if "?" in url
    )
    return [page for page, other in plain if other is not None and pages.titles[page] == pages.titles[other]]


def _sources(pages: PageTable, indexed: Array, editions: Array, hints: Array) -> tuple[Array, Array]:
    """For each page and sampled sentence, the page that it is taken from, or -1.

    Also gives how many sentences of each page count. Of the pages that have a sentence, its source is the
    one that looks least like a repeat.
    """
    samples = pages.sketches["sample"][indexed]
    leads = pages.sketches["lead"][indexed]
    for column in leads.T:
        column[(samples == column[:, None]).any(axis=1)] = 0  # So that a page has each sentence once.
    sentences = np.hstack([samples, leads])
    is_present = sentences > 0
    # The same sentence gets a different hash in each edition.
    sentences ^= editions[indexed].astype(np.uint32)[:, None] * _SPREAD
    distinct, frequencies = _counted(sentences[is_present])
    if not len(distinct):
        return np.full(samples.shape, -1), np.ones(len(indexed), np.int64)

    # [page, sentence] -> its index in `distinct`. A column at a time, since searching makes wide arrays.
    indexes = np.empty(sentences.shape, np.int32)
    for number, column in enumerate(sentences.T):
        indexes[:, number] = np.minimum(distinct.searchsorted(column), len(distinct) - 1)
    sampled = indexes[:, : samples.shape[1]]
    is_counted = (samples > 0) & (frequencies <= MAX_FREQUENCY)[sampled]
    sizes = np.maximum(is_counted.sum(axis=1), 1)
    shared = (is_counted & (frequencies > 1)[sampled]).sum(axis=1)

    order = _most_original_first(pages, indexed, hints[indexed], shared >= MOSTLY_WITH_HINT * sizes)
    ranks = order.argsort().astype(np.int32)
    best_ranks = np.full(len(distinct), len(indexed) - 1, np.int32)
    for column, present in zip(indexes.T, is_present.T, strict=True):
        np.minimum.at(best_ranks, column[present], ranks[present])
    sources = indexed[order].astype(np.int32)[best_ranks][sampled]
    sources[~is_counted | (sources == indexed[:, None])] = -1
    return sources, sizes


def _counted(values: Array) -> tuple[Array, Array]:
    """As `np.unique_counts` in far less memory: it sorts in place, and stops counting past MAX_FREQUENCY."""
    values.sort()
    starts = run_starts(values)
    return values[starts], np.minimum(np.diff(starts, append=len(values)), MAX_FREQUENCY + 1).astype(np.uint8)


def _most_original_first(pages: PageTable, indexed: Array, hints: Array, is_mostly_shared: Array) -> Array:
    """Indexes into `indexed`. Shared text alone does not tell a list from a short article that it quotes."""
    titles = np.sort(pages.titles[indexed])
    headings = pages.sketches["headings"][indexed]
    is_title = (titles.take(titles.searchsorted(headings), mode="clip") == headings) & (headings > 0)
    weakest_sign_first = (
        pages.traits["length"][indexed],
        hints == Hint.LIST,
        is_title.any(axis=1),
        pages.traits["link_share"][indexed] > _MANY_LINKS,
        is_mostly_shared,
        hints == Hint.VIEW,
    )
    return np.lexsort(weakest_sign_first)


def _list_roles(
    pages: PageTable, indexed: Array, sources: Array, sizes: Array, are_linked: AreLinked
) -> Array:
    """Finds the lists. Quoted text is not enough, since a class that inherits its documentation has that too.

    A list also names its sources: one by a heading that is its title, or two by *teasers*, which are
    a lead with a link. With teasers alone, of pages in its own folder, it is a table of contents.
    """
    is_hinted = pages.traits["hint"][indexed] == Hint.LIST
    is_quotation = (sources >= 0).sum(axis=1) >= np.where(is_hinted, MOSTLY_WITH_HINT, MOSTLY) * sizes
    rows, columns = np.nonzero((sources >= 0) & (is_hinted | is_quotation)[:, None])
    lists = indexed[rows]
    listed = sources[rows, columns]
    leads = pages.sketches["lead"][listed]
    is_headed = (pages.sketches["headings"][lists] == leads[:, :1]).any(axis=1) & (leads[:, 0] > 0)
    is_teaser = (leads == pages.sketches["sample"][lists, columns][:, None]).any(axis=1)
    is_teaser &= are_linked(lists, listed)

    roles = np.full(len(indexed), Role.ORIGINAL, np.uint8)
    teased = defaultdict(set)
    for row, source in zip(rows[is_teaser].tolist(), listed[is_teaser].tolist(), strict=True):
        teased[row].add(source)
    for row, own in teased.items():
        if len(own) > 1 and is_quotation[row]:
            folder = pages.urls[indexed[row]].rpartition("/")[0] + "/"
            inside = sum(pages.urls[source].startswith(folder) for source in own)
            roles[row] = Role.CONTENTS if 2 * inside >= len(own) and not is_hinted[row] else Role.REPEAT
    roles[rows[is_headed & is_quotation[rows]]] = Role.REPEAT
    # With a hint, links and teasers together need only make up most of the page.
    teaser_share = np.bincount(rows[is_teaser], minlength=len(indexed)) / sizes
    roles[is_hinted & (teaser_share + pages.traits["link_share"][indexed] >= MOSTLY_WITH_HINT)] = Role.REPEAT
    return roles


def _are_reordered(pages: PageTable, indexed: Array, editions: Array) -> Array:
    """Whether each page has the very lines of a page that is nearer to the site's start, in another order."""
    samples = pages.sketches["sample"][indexed]
    # Short texts may be anagrams by chance. Long ones are sampled only in part, so their samples differ.
    sample_keys = samples.sum(axis=1) * (pages.traits["length"][indexed] < SAMPLED_BYTES // 2)
    keys = (editions[indexed], pages.sketches["anagram"][indexed], sample_keys)
    order = np.lexsort((pages.traits["depth"][indexed], pages.traits["hint"][indexed], *keys))
    is_later = np.ones(len(indexed), bool)
    is_later[order[run_starts(*(key[order] for key in keys))]] = False
    return np.asarray(is_later & (samples[:, _MIN_SORTED_LINES - 1] > 0))
