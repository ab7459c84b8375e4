"""A page's tree of sections: in a hit's trail, and in the page's text."""

import pytest

from querier.query.options import Options
from tests.corpus import SITE, engine_for

PAGES = {
    "pumps": """<title>Bilge gear | Yard</title><h1 id=all>All about pumps</h1><p>They move water out.
        <section id=fitting><span id=id1></span><h2>Fitting</h2><p>Mount it low.
          <h3 id=hoses>Hoses</h3><p id=note>Clamp each hose twice.
          <h3>Wiring</h3><p>Fuse the circuit.
          <dl><dt id=prime>prime()<dt id=fill>fill()<dd>Floods the chamber.<dt id=stop>stop()<dd>Halts.</dl>
        </section>
        <h2 id=winter>Winter</h2><p>Take off the hose before a frost, and loosen its clamp.""",
    "rig/": "<title>Rig</title><h2 id=mast>Mast</h2><p>Step it.",
    "flat": "<title>Notes</title><h1 id=a>Oars</h1><p>Varnish them."
    "<h1 id=b>Sails</h1><h2 id=c>Jib</h2><p>Furl it.",
}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return engine_for(tmp_path_factory.mktemp("structure"), PAGES)


@pytest.mark.parametrize(
    ("query", "trail"),
    [
        ("twice", ["Fitting", "Hoses"]),
        ("water", []),
        ("halts", ["Fitting", "Wiring", "stop()"]),
        ("furl", ["Sails", "Jib"]),
        ("varnish", ["Oars"]),
        ("bilge gear", []),
    ],
)
def test_a_trail_starts_below_the_title(engine, query, trail):
    assert engine.search(query).hits[0].trail == trail


def test_further_sections_come_only_under_best(engine):
    (further,) = engine.search("clamp hose", options=Options(match="best")).hits[0].sections
    assert (further.link, further.trail) == (SITE + "pumps#winter", ["Winter"])
    assert [further.snippet[start:end] for start, end in further.snippet_marks] == ["hose", "clamp"]
    assert "sections" not in engine.search("clamp hose").as_json()["hits"][0]


@pytest.mark.parametrize(
    ("fragment", "headings"),
    [
        ("fitting", "Fitting Hoses Wiring prime() fill() stop()"),
        ("id1", "Fitting Hoses Wiring prime() fill() stop()"),
        ("note", "Hoses"),
        ("prime", "prime() fill()"),
        ("%77inter", "Winter"),
    ],
)
def test_any_id_gives_its_section_with_its_children(engine, fragment, headings):
    assert [each.heading for each in engine.page(f"{SITE}pumps#{fragment}").outline] == headings.split()


def test_each_entry_of_the_outline_can_be_asked_for(engine):
    outline = engine.page(SITE + "pumps").outline
    assert [each.level for each in outline if each.level < 7] == [1, 2, 3, 3, 2]
    assert [engine.page(each.link).outline[0] for each in outline] == outline
    assert engine.page(SITE + "pumps#winter").markdown.startswith("## Winter\n\nTake off the hose")


@pytest.mark.parametrize(
    ("link", "read"),
    [
        ("rig/index.html#mast", "rig/#mast"),
        ("rig", "rig/"),
        ("pumps.html#winter", "pumps#winter"),
        ("pumps#winter:~:text=frost", "pumps#winter"),
        ("pumps#:~:text=frost", "pumps"),
        ("pumps?page=2", None),
        ("pumps#/route", None),
    ],
)
def test_a_link_is_read_as_a_browser_and_its_host_would_take_it(engine, link, read):
    page = engine.page(SITE + link)
    assert (page and page.url.removeprefix(SITE)) == read


def test_a_description_is_found_but_is_no_part_of_the_markdown(tmp_path):
    head = '<title>Oars</title><meta name=description content="Advice for rowers">'
    engine = engine_for(tmp_path, {"oars": f"{head}<h1>Oars</h1><p>Varnish them."})
    assert engine.search("rowers").hits[0].snippet == "Advice for rowers"
    assert engine.page(SITE + "oars").markdown == "# Oars\n\nVarnish them."
