"""Where a hit opens, which further sections it shows, and which kind of page comes first."""

import pytest

from querier.query.options import Options
from tests.corpus import SITE, engine_for, names


def page(title, body):
    return f"<title>{title}</title><h1 id=top>{title}</h1>{body}"


PAGES = {
    "create": page(
        "Create boat",
        "<p>To create a boat, see the examples of boat creation. Examples abound.</p>"
        "<h2 id=examples>Examples</h2><p>One dinghy.</p><h2 id=use>How to use it</h2><p>Row.</p>",
    ),
    "engines": page(
        "Engines",
        "<h2 id=petrol>Petrol</h2><h3 id=petrol-care>Care</h3><p>Clean the plug, then the filter.</p>"
        "<h2 id=diesel>Diesel</h2><h3 id=diesel-care>Care</h3><p>Drain the filter and its plug.</p>"
        "<h2 id=spares>Spares</h2><p>A plug.</p>",
    ),
    "source": page("Client", "<pre>self.sign(certificate)\nself.sign(certificate)</pre>"),
    "prose": page("Trust", "<p>A self signed certificate is not trusted by browsers.</p>"),
    "changelog": page("Changelog", "<p>Faster reefing. Reefing is logged. Fixed reefing.</p>"),
    "sails": page("Sails", "<p>Reefing makes a sail smaller in a strong wind.</p>"),
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return engine_for(tmp_path_factory.mktemp("sections"), PAGES)


def hits(engine, line):
    return engine.search(line, options=Options(match="best")).hits


@pytest.mark.parametrize(
    ("line", "link"),
    [
        ("create boat", "create"),
        ("create boat examples", "create#examples"),
        ("create boat how to use it", "create#use"),
        ("diesel care", "engines#diesel-care"),
        ("engines petrol care", "engines#petrol-care"),
        ("diesel plug", "engines#diesel-care"),
    ],
)
def test_a_query_may_name_a_page_or_a_heading_and_then_a_part_of_it(engine, line, link):
    assert hits(engine, line)[0].link == SITE + link


def test_further_sections_are_those_that_match_about_as_well(engine):
    (hit,) = hits(engine, "plug filter")
    assert sorted(each.link.partition("#")[2] for each in [hit, *hit.sections]) == [
        "diesel-care",
        "petrol-care",
    ]


def test_prose_comes_before_a_chance_match_in_code(engine):
    assert names(hits(engine, "self sign certificate")) == ["prose", "source"]


def test_the_page_that_explains_comes_before_release_notes(engine):
    assert names(hits(engine, "reefing")) == ["sails", "changelog"]
