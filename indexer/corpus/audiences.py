"""Which sets of pages are compared, so that no reader learns anything from a page that they may not read."""

from collections.abc import Iterable, Iterator, Sequence

from tse_common.index.addresses import Audience
from tse_common.readers import PUBLIC, Access, implies

# Each audience costs one comparison of its pages. These bound the number of audiences, and of pages in all.
MIN_AUDIENCES = 8
MAX_AUDIENCES = 64
MAX_COMPARED_PAGES = 80_000


def plan_audiences(accesses: Sequence[Access], pages: int) -> tuple[list[Audience], list[Audience]]:
    """The audiences to compare, the largest first, and each access's *home* among them.

    A home has only pages that every reader of its access may read. What is indexed with a document, such
    as anchor text, must come from its home.
    """
    most = min(max(MAX_COMPARED_PAGES // max(pages, 1), MIN_AUDIENCES), MAX_AUDIENCES)
    codes = range(len(accesses))
    widest_first = sorted(codes, key=lambda code: (accesses[code] != PUBLIC, accesses[code]))
    chosen = {frozenset(codes)}
    homes = {}
    for code in widest_first:
        home = frozenset(other for other in codes if implies(accesses[code], accesses[other]))
        homes[code] = home if len(chosen) < most or home in chosen else frozenset([code])
        chosen.add(homes[code])
    for union in _unions(homes.values()):
        if len(chosen) >= most:
            break
        chosen.add(union)
    return sorted(chosen, key=lambda each: (-len(each), sorted(each))), [homes[code] for code in codes]


def _unions(audiences: Iterable[Audience]) -> Iterator[Audience]:
    """The audience of a reader in several groups is the union of theirs."""
    found: dict[Audience, None] = {}
    for audience in audiences:
        for union in [audience, *(audience | other for other in found)]:
            found[union] = None
            yield union
