import pytest

from indexer.extract.fields import check_selector
from tests.indexer.extract.sites import first_of_site, read, read_file, read_site, text_of
from tse_common.errors import TseError

GRAPH = """{"@graph": [{"@type": "Article", "keywords": ["sea", "moon"], "author": [{"@id": "#a"}]},
    {"@id": "#a", "name": "Ada"}]}"""


@pytest.mark.parametrize(
    "markup",
    [
        "<meta name=author content=Ada><meta property=article:author content=http://a.test/>"
        "<meta property=article:tag content=sea><meta property=article:tag content=moon>",
        "<meta name=Keywords content='sea, moon'><meta name=dc.creator content=Ada>",
        f"<script type=application/ld+json>{GRAPH}</script>",
        "<nav><b data-tse-filter=tag> sea </b></nav><p data-tse-filter='tag:moon'>"
        "<i data-pagefind-filter=Author>Ada",
        "<p data-pagefind-filter='tag, tag[title], author:Ada' title=moon>sea</p>"
        "<div data-pagefind-ignore=all><p data-pagefind-filter=tag>no</div>",
    ],
)
def test_tags_and_authors_in_each_form(markup):
    assert read(markup).fields == {"tag": ("sea", "moon"), "author": ("Ada",)}


def test_a_value_in_the_attribute_may_hold_commas_and_colons():
    assert read("<p data-tse-filter='cook time:1:30, or so'>").fields == {"cook-time": ("1:30, or so",)}


def test_the_owners_selectors_take_text_or_an_attribute():
    markup = "<meta name=level content=easy><p class=course>Main</p><p class=course>Side</p>"
    fields = {"course": ".course", "level": "meta[name=level]@content", "absent": "h6"}
    assert read_file("a", markup, fields=fields).fields == {"course": ("Main", "Side"), "level": ("easy",)}


@pytest.mark.parametrize("selector", ["", "@title", "p[", "p[@title"])
def test_a_bad_selector_is_refused(selector):
    with pytest.raises(TseError, match="not a CSS selector"):
        check_selector(selector)


def test_keywords_count_only_if_they_are_the_pages_own():
    assert first_of_site("<meta name=keywords content='ebb, tide{n}'>{n}").keywords == ("ebb", "tide0")
    assert first_of_site("<meta name=keywords content='ebb, tide'>{n}").keywords == ()


def test_data_pagefind_body_marks_the_content_and_the_pages_to_index():
    marked = "<main>Outside<p data-pagefind-body>one<nav>x</nav></main><p data-pagefind-body>two"
    first, second = read_site([marked, "<p>A list of tags"])
    assert (text_of(first), first.withheld) == ("one two", "")
    assert second.withheld == "without data-pagefind-body, which other pages have"
