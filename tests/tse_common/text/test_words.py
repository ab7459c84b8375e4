import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_common.text.stems import stem_keys, stemming_language
from tse_common.text.words import (
    ACCENTED,
    MAX_TERM_LENGTH,
    WORD_START,
    analyse,
    analyse_all,
    fold,
    tokens,
    words,
)


def terms_of(chunk):
    _, _, positions, terms = analyse(chunk)
    return sorted(set(zip(positions, map(fold, terms), strict=True)))


@pytest.mark.parametrize(
    ("chunk", "expected"),
    [
        ("Tide,", [(0, "tide")]),
        ("max_size", [(0, "max"), (0, "max_size"), (1, "size")]),
        ("XMLReader", [(0, "reader"), (0, "xml"), (0, "xmlreader")]),
        ("io.read_all()", [(0, "io"), (0, "io.read_all"), (1, "read"), (1, "read_all"), (2, "all")]),
        ("std::map", [(0, "::"), (0, "std"), (0, "std::map"), (1, "map")]),
        ("C/C++", [(0, "c"), (1, "++"), (1, "c++")]),
        ("F#", [(0, "f#")]),
        ("count++", [(0, "++"), (0, "count"), (0, "count++")]),
        ("--dry-run", [(0, "--dry-run"), (0, "dry"), (1, "run")]),
        ("3.11", [(0, "3"), (0, "3.11"), (1, "11")]),
        ("l’été", [(0, "l"), (0, "l'ete"), (1, "\x01été"), (1, "ete")]),
        ("hy\xadphen", [(0, "hyphen")]),
        ("用Go写", [(0, "用"), (1, "go"), (2, "写")]),
        ("検索", [(0, "検"), (0, "検索"), (1, "索")]),
        ("हिन्दी", [(0, "हिन्दी")]),
        ("___", []),
    ],
)
def test_the_terms_of_a_chunk(chunk, expected):
    assert terms_of(chunk) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Straße", "STRASSE"),
        ("café", "cafe\u0301"),
        ("ﬁle", "file"),
        ("Ｃ＋＋", "c++"),
        ("Łódź", "lodz"),
        ("İstanbul", "istanbul"),
        ("ΟΔΟΣ", "οδός"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
    ],
)
def test_spellings_that_fold_alike(one, other):
    plain = [[term for _, term in terms_of(each) if not term.startswith(ACCENTED)] for each in (one, other)]
    assert plain[0] == plain[1]


def test_a_voiced_kana_is_another_letter():
    assert terms_of("か") != terms_of("が")


def test_a_long_word_is_cut():
    assert terms_of("x" * 10_000) == [(0, "x" * MAX_TERM_LENGTH)]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("aB1_.-:'+#中")))
def test_the_index_and_a_query_see_the_same_words(text):
    stored = []
    for chunk in text.split():
        marked, count, *columns = analyse(chunk)
        terms = list(zip(*columns, strict=True))
        assert marked.count(WORD_START) == count
        assert all(
            min(count - 1, 0) <= position < count and fold(term) and "\n" not in fold(term)
            for position, term in terms
        )
        own = [word for token in tokens(chunk) for word in words(token)]
        assert set(enumerate(own)) <= set(terms)
        stored += own
    assert [word for token in tokens(text) for word in words(token)] == stored


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.text("aabBB1_.-:'+#()[],;\"é", max_size=6)))
def test_chunks_are_analysed_together_as_they_are_alone(chunks):
    def comparable(analyses):
        return [(marked, width, list(positions), list(terms)) for marked, width, positions, terms in analyses]

    assert comparable(analyse_all(chunks)) == comparable(map(analyse, chunks))


@pytest.mark.parametrize(
    ("tag", "one", "other"),
    [
        ("", "running", "runs"),
        ("de-AT", "Häuser", "haus"),
        ("FR", "développées", "développer"),
        ("ru", "красный", "красная"),
        ("nb", "bøkene", "bøker"),
        ("no such language", "cats", "cat"),
    ],
)
def test_forms_share_a_stem(tag, one, other):
    language = stemming_language(tag)
    assert stem_keys(one, language) & stem_keys(other, language)
    assert not stem_keys(one, language) & stem_keys("zebra", language)
