"""The sections that an index gives back, against those that it was given."""

from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.write.inversion import Inverter
from tse_common.index.format import Field
from tse_common.index.sections import Section
from tse_common.text.words import WORD_START

PIECES = [
    "tide",
    "a.b",
    " ",
    "  ",
    "\n",
    "\t",
    "\xa0",
    "\r",
    "$",
    "=>",
    "\xad",
    "Ｗ",
    "e\u0301",
    "海",
    "\x1f",
    "\u2011",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def kept_text(sections):
    inverter = Inverter([{Field.BODY: [section.span for section in sections]}])
    return [marked.decode().replace(WORD_START, "") for marked in inverter.marked_spans()]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.builds(Section, st.just("a"), TEXTS, TEXTS, st.just(True), st.just(0), markup=TEXTS),
        min_size=1,
        max_size=4,
    )
)
def test_any_section_comes_back_exactly(sections):
    for section, kept in zip(sections, kept_text(sections), strict=True):
        assert Section.restored("a", kept, True, 0, section.details(kept)) == section


def test_code_is_stored_once_with_every_space():
    section = Section("", "Loop", ">>> while n:\n...  \tn -= 1\n\n    done = True  ")
    assert kept_text([section]) == [section.span]
