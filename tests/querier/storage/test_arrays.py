"""The array shortcuts agree with their plain definitions."""

import numpy as np
import pytest

from querier.storage.places import Places
from querier.storage.sets import contains
from tse_common.arrays import bounds
from tse_common.index.format import SECTION, Field


@pytest.mark.parametrize("spread", [50, 5000], ids=["by a table", "by binary search"])
def test_contains(spread):
    chance = np.random.default_rng(0)
    for size in range(30):
        members = np.unique(chance.integers(0, spread, size))
        values = np.concatenate([chance.integers(-5, spread + 5, 20), members[::2], members - 1, members + 1])
        assert contains(members, values).tolist() == [value in members for value in values]


def ancestors(levels, first, section):
    level = levels[section]
    for earlier in reversed(range(first, section)):
        if 0 < levels[earlier] < level:
            level = levels[earlier]
            yield earlier


@pytest.mark.parametrize("seed", range(5))
def test_a_section_has_the_words_of_the_headings_above_it_in_its_own_document(seed):
    chance = np.random.default_rng(seed)
    counts = chance.integers(0, 12, 6)
    sections = np.zeros(counts.sum(), SECTION)
    levels = sections["level"] = chance.integers(0, 5, len(sections))
    first_spans = bounds([*counts, *[0] * len(counts) * (len(Field) - 1)])
    places = Places(first_spans, np.arange(len(sections) + 1), sections)
    headed = np.flatnonzero(chance.random(len(sections)) < 0.7)
    in_heading = chance.random((3, len(headed))) < 0.4

    above = [
        list(ancestors(levels, first, section))
        for section, first in enumerate(first_spans[: len(counts)].repeat(counts))
    ]
    assert places.parents.tolist() == [next(iter(own), -1) for own in above]
    assert places.in_ancestors(np.arange(len(sections)), headed, in_heading).tolist() == [
        [not set(headed[has_word]).isdisjoint(own) for own in above] for has_word in in_heading
    ]
