"""One hit for one page: which of its copies, versions and translations is shown, and which are offered.

A *family* is the addresses of one page in all its versions and languages.
"""

from collections.abc import Callable, Sequence

import numpy as np

from querier.storage.addresses import Addresses
from tse_common.arrays import Array, run_starts
from tse_common.index.addresses import Role


def one_per_document(addresses: Addresses, found: Array, languages: Sequence[str] = ()) -> Array:
    """Of a set of addresses, the best of each document, in order of document."""
    if not addresses.has_copies:
        return found
    return _best_of_each(
        addresses.documents, found, lambda shared: _preferences(addresses, shared, languages)
    )


def one_per_family(
    addresses: Addresses,
    found: Array,
    languages: Sequence[str] = (),
    query_language: str = "",
    lacking: Callable[[Array], Array] | None = None,
) -> Array:
    """Of a set of addresses, the best of each page, in order of document.

    That is the one in `query_language`, if it is known, then the one whose document is `lacking` the fewest
    of the query's words, then the one in the most current version, then the one in the earliest of
    `languages` or else the site's main language.
    """

    def preferences(shared: Array) -> list[Array]:
        keys = _preferences(addresses, shared, languages)
        if lacking:
            keys.append(lacking(addresses.documents[shared]))
        if query_language:
            codes = addresses.columns.fields["lang"].first[shared]
            keys.append(~np.isin(codes, addresses.codes("lang", query_language)))
        return keys

    if addresses.has_families:
        found = np.sort(_best_of_each(addresses.columns.families, found, preferences))
    # One text, such as a notice that a page has moved, may be in several families.
    return one_per_document(addresses, found, languages)


def others(addresses: Addresses, shown: int) -> list[int]:
    """A page's other versions in the shown language, the current one first, and then its translations.

    Each language is offered once: in the shown version, if the page exists there.
    """
    if not addresses.has_families or len(members := addresses.family_of(shown)) == 1:
        return []
    columns = addresses.columns
    versions, languages = columns.fields["version"].first, columns.fields["lang"].first
    # Of two members in one language and version, the one at that language's own URL comes first.
    members = members[
        np.lexsort((columns.roles[members] == Role.UNTRANSLATED, columns.version_ranks[members]))
    ]
    by_language = members[np.lexsort((versions[members] != versions[shown], languages[members]))]
    return [
        *_first_with_each(versions, members[languages[members] == languages[shown]], shown),
        *_first_with_each(languages, by_language, shown),
    ]


def _first_with_each(codes: Array, members: Array, shown: int) -> list[int]:
    """The first member with each value of a field, but for the value of the shown address."""
    firsts = {int(codes[shown]): shown}
    for code, address in zip(codes[members].tolist(), members.tolist(), strict=True):
        firsts.setdefault(code, address)
    return list(firsts.values())[1:]


def _best_of_each(groups: Array, found: Array, preferences: Callable[[Array], list[Array]]) -> Array:
    """In order of group, its address that sorts first by `preferences`, of which the last counts most.

    The sorts are stable, so where all else is equal an original comes before its copies.
    """
    ordered = found[groups[found].argsort(kind="stable")]
    starts = run_starts(groups[ordered])
    if len(starts) < len(found):
        sizes = np.diff(starts, append=len(found))
        has_rivals = (sizes > 1).repeat(sizes)
        shared = ordered[has_rivals]
        ordered[has_rivals] = shared[np.lexsort((*preferences(shared), groups[shared]))]
    return np.asarray(ordered[starts])


def _preferences(addresses: Addresses, found: Array, languages: Sequence[str]) -> list[Array]:
    columns = addresses.columns
    codes = columns.fields["lang"].first[found]
    return [
        columns.roles[found] == Role.UNTRANSLATED,
        codes,  # The site's own order of languages is the last resort.
        language_ranks(addresses, languages)[codes],
        columns.version_ranks[found],
    ]


def language_ranks(addresses: Addresses, wanted: Sequence[str]) -> Array:
    """[code of `lang`] -> 0 if it is not wanted, and lower the more it is."""
    ranks = np.zeros(len(addresses.columns.fields["lang"].values), int)
    # A reader of de-AT would rather have de or de-DE than the next language of their list.
    tags = [each for tag in wanted for each in (tag, tag.replace("_", "-").partition("-")[0])]
    for rank, tag in enumerate(reversed(tags), 1):
        ranks[addresses.codes("lang", tag)] = -rank
    return ranks
