"""Says why a saved page is not in its index."""

from pathlib import Path

import numpy as np

from tse_common.index.format import DIRECTORY_STRIDE, NAME_ONLY, DamagedIndexError, Generation, built_from
from tse_common.index.location import cluster_of, index_of
from tse_common.index.refusal import refused_build
from tse_common.index.tables import read_tables
from tse_common.terminal import command_line

# By how a reason starts.
_REMEDIES = {
    "marked ": "To let it in, remove that mark from it.",
    "without data-pagefind-body": "To let it in, give its content that attribute, or name it with keep.",
}


def why_not_indexed(pages: Path, number: int) -> str | None:
    """A sentence, or None if the page is in the index."""
    if cluster := cluster_of(pages):
        return f"Its index is {cluster}, on OpenSearch, which does not record why a page is left out."
    index = index_of(pages)
    rebuild = command_line("index", pages, index)
    live = Generation.live(index)
    if not live:
        return f"The pages have no index yet. To build it: {rebuild}"
    folders = built_from(index)
    first = DIRECTORY_STRIDE * (folders.index(pages.resolve()) if pages.resolve() in folders else 0)
    try:
        skip = live.read_skipped().get(first + number)
        indexed = read_tables(live, live.read_manifest()).documents["page"]
    except DamagedIndexError as error:
        return str(error)
    if skip and skip.reason == NAME_ONLY:
        return f"Only its name is in the index {index}: {skip.detail}."
    if skip:
        advice = (remedy for start, remedy in _REMEDIES.items() if skip.reason.startswith(start))
        return " ".join([f"It is not in the index {index}: {skip}.", *advice])
    if np.any((indexed >= first + number) & (indexed < first + DIRECTORY_STRIDE)):
        return None
    if refusal := refused_build(index):
        return f"It was saved after the index was built. {refusal.message}"
    return f"It was saved after the index was built. To add it: {rebuild}"
