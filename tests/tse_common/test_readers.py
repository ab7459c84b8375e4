"""Lists of readers, and whom they admit."""

from itertools import combinations, product

import pytest

from tse_common.errors import TseError
from tse_common.readers import (
    ANONYMOUS,
    OWNER,
    OWNER_ONLY,
    PUBLIC,
    Reader,
    access_of,
    implies,
    parse_readers,
    reader_as,
)


def test_a_list_is_read_as_people_type_it():
    assert parse_readers(" HR, User: Ada ,,Signed-In,hr") == ("hr", "signed-in", "user:ada")
    assert parse_readers(["Sales team", "hr"]) == ("hr", "sales team")


@pytest.mark.parametrize("names", ["user:", "a\nb"])
def test_a_name_that_could_never_admit_is_refused(names):
    with pytest.raises(TseError, match="names no reader"):
        parse_readers(names)


def test_any_name_of_a_list_admits_and_each_list_must():
    access = access_of([["hr", "user:ada"], ["signed-in"]])
    readers = [OWNER, *map(reader_as, ["user:Ada", "HR,signed-in", "hr", "signed-in"]), ANONYMOUS]
    assert [reader.may_read(access) for reader in readers] == [True, True, True, False, False, False]
    assert (access_of([["everyone", "hr"]]), access_of([[], ["hr"]])) == (PUBLIC, OWNER_ONLY)


def test_a_lookalike_is_not_admitted():
    assert not Reader(groups=frozenset(["\N{KELVIN SIGN}eys"])).may_read((("keys",),))
    assert not Reader(groups=frozenset(["user:ada", "signed-in"])).may_read((("signed-in", "user:ada"),))


def test_a_reader_is_one_user():
    with pytest.raises(TseError, match="one user"):
        reader_as("user:ada,user:bob")


def test_one_access_implies_another_just_when_all_its_readers_have_that():
    lists = [names for size in range(4) for names in combinations("abc", size)]
    accesses = {PUBLIC, *map(access_of, combinations(lists, 2)), *(access_of([each]) for each in lists)}
    readers = [Reader(groups=frozenset(groups)) for groups in lists]
    for one, other in product(accesses, repeat=2):
        assert implies(one, other) == all(each.may_read(other) for each in readers if each.may_read(one))
