import pytest

from querier.query.parser import (
    And,
    Filter,
    Not,
    Or,
    QueryError,
    Text,
    combine,
    parse_clauses,
    parse_plain,
)

A, B, C = (Text((word,)) for word in "abc")


def parse(line):
    return combine(parse_clauses(line)) or Or(())


@pytest.mark.parametrize(
    ("line", "tree"),
    [
        ("a b", And((A, B))),
        ("a AND b Or c", Or((And((A, B)), C))),
        ("a (b or c", And((A, Or((B, C))))),
        ("a) b ()", And((A, B))),
        ("a -b -(c)", And((A, Not(B), Not(C)))),
        ("a --b - c", And((A, Text(("--b",)), C))),
        ("a-b", Text(("a-b",))),
        ("“a or b", Text(("a", "or", "b"), quoted=True)),
        ("a*", Text(("a",), prefix=True)),
        ("or a and", And((Text(("or",)), A, Text(("and",))))),
        ("Title:(a or b)", Or((Text(("a",), "title"), Text(("b",), "title")))),
        ('-artist:"a b"', Not(Text(("a", "b"), "artist", quoted=True))),
        ("site:Docs.test:81", Filter("site", "docs.test:81")),
        ("url::a", Text(("url::a",))),
        ("note:a", And((Text(("note",)), A))),
        ('( "" ,', Or(())),
    ],
)
def test_a_line_and_its_tree(line, tree):
    assert parse(line) == tree


def test_with_any_there_are_no_operators():
    assert [clause.query for clause in parse_plain('a or "b*')] == [A, Text(("or",)), B]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("a" * 5001, "characters"), ("a " * 501, "words"), ("(" * 1000, "brackets"), ("a* " * 17, r"\*")],
    ids=["characters", "words", "brackets", "prefixes"],
)
def test_a_query_past_a_limit_is_refused(line, cause):
    with pytest.raises(QueryError, match=cause):
        parse(line)
