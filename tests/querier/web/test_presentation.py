import pytest
from starlette.requests import Request

from querier.web.presentation import by_initial
from querier.web.parameters import reader_languages


def test_artists_are_grouped_by_their_plain_first_letter():
    groups = by_initial({"émile": 1, "Eve": 2, "10cc": 1, "坂本": 1, "ada": 1})
    names = {letter: [artist.name for artist in group] for letter, group in groups.items()}
    assert list(names) == ["A", "E", "#"]
    assert names == {"A": ["ada"], "E": ["émile", "Eve"], "#": ["10cc", "坂本"]}


@pytest.mark.parametrize(
    ("header", "languages"),
    [("en;q=0.5, de-AT, fr ; q=0.8", ["de-at", "fr", "en"]), ("*, ja;q=0, ;;, nl;q=x", []), ("", [])],
)
def test_the_readers_languages_come_most_wanted_first(header, languages):
    request = Request({"type": "http", "headers": [(b"accept-language", header.encode())]})
    assert reader_languages(request) == languages
