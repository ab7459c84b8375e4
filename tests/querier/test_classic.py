import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querier.classic import RULE, read_index
from tests.commands import tse
from tests.corpus import SITE, store_pages
from tse_common.errors import TseError


@pytest.fixture
def pages(tmp_path):
    return store_pages(tmp_path / "pages", {"a": "", "b": "", "c": ""})


def test_the_output_is_the_originals(pages, tmp_path):
    (tmp_path / "index").write_bytes(b"\xef\xbb\xbfvole 3 4 1 2 \r\n\r\nox 1 9\r\nOTTER 1 5 2 1000\r\n")
    queries = "Otter  VOLE or vole\r\n\nvole or vole\nox\nor vole\nvole and\nvole or and ox\nvole 2\n"
    assert tse("query", pages, tmp_path / "index", stdin=queries).stdout.splitlines() == [
        "Query: otter vole or vole",
        "Matches 2 documents (ranked):",
        f"score   4 doc   1: {SITE}a",
        f"score   4 doc   3: {SITE}c",
        RULE,
        "Query: vole or vole",
        "Matches 2 documents (ranked):",
        f"score   8 doc   3: {SITE}c",
        f"score   4 doc   1: {SITE}a",
        RULE,
        "Query: ox",
        "No documents match.",
        RULE,
        "Query: or vole",
        "Error: 'or' cannot be first",
        "Query: vole and",
        "Error: 'and' cannot be last",
        "Query: vole or and ox",
        "Error: 'or' and 'and' cannot be adjacent",
        "Error: bad character '2' in query.",
    ]


@pytest.mark.parametrize(
    "line", ["vole 1", "vole 1 x", "vole 0 1", "vole 1 -2", "1 2 3", "vole 1 2 3", "vole"]
)
def test_a_malformed_index_is_refused_with_its_line(pages, tmp_path, line):
    (tmp_path / "index").write_text(f"otter 1 1\n\n{line}\n")
    assert "line 3" in tse("query", pages, tmp_path / "index", status=1).stderr


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([b"vole", b" 1", b" 20", b" ", b"\n", b"\r"]) | st.binary(max_size=2)).map(
        b"".join
    )
)
def test_any_bytes_are_an_index_or_are_refused(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed-index"
    path.write_bytes(content)
    try:
        index = read_index(path)
    except TseError as error:
        assert "line" in str(error)
    else:
        assert all(word.isalpha() and min(counts) > 0 for word, counts in index.items())
