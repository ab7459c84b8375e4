"""The order in which hits, and places to start, are listed."""

from collections.abc import Sequence

import numpy as np

from querier.filters.conditions import Condition
from querier.filters.families import language_ranks, one_per_family
from querier.query.options import Options
from querier.query.rewrite import Rewrite
from querier.ranking.scores import best
from querier.storage.addresses import Addresses
from tse_common.arrays import Array
from tse_common.index.addresses import Role


def lists_an_album(rewrite: Rewrite, conditions: Sequence[Condition]) -> bool:
    """Whether a search asks for an album, perhaps of one artist, and for nothing else."""
    fields = {word.text.field for word in rewrite.words}
    is_named = "album" in fields or any(each.name == "album" for each in conditions)
    return is_named and fields <= {"album", "artist"}


def first_hits(
    addresses: Addresses, shown: Array, scores: Array, options: Options, is_album: bool, count: int
) -> Array:
    """The indexes of the first `count` hits. By date, undated hits come last and one day's go by score."""
    columns = addresses.columns
    if options.sort == "date":
        return np.lexsort((-scores, -columns.dates[shown]))[:count]
    if is_album:
        artists, albums = (columns.fields[name].first[shown] for name in ("artist", "album"))
        return np.lexsort((artists, columns.track_numbers[shown], albums))[:count]
    return best(scores, count)


def starting_points(addresses: Addresses, languages: Sequence[str], count: int) -> Array:
    """The documents with the highest PageRank, in the first of these languages that any page has.

    Repeats are left out, and so is a page that has a better version or translation.
    """
    columns = addresses.columns
    offered = addresses.all[columns.roles[addresses.all] != Role.REPEAT]
    ranks = language_ranks(addresses, languages)[columns.fields["lang"].first[offered]]
    offered = offered[ranks == ranks.min(initial=0)]
    offered = one_per_family(addresses, offered, languages)
    return np.asarray(addresses.documents[offered[best(columns.pagerank[offered], count)]])
