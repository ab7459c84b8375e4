"""Filters, facets and one hit for one page, through a real index."""

import pytest

from querier.filters.conditions import Condition, FilterError, parse_filter
from querier.query.options import Options
from tests.corpus import SITE, engine_for, finds, names
from tse_common.index.fields import BUILT_IN_FIELDS

WIKI = "http://wiki.docs.test:81/Caf%C3%A9/menu"


def page(title, text, language="en", date=""):
    published = f'<meta property="article:published_time" content="{date}">' if date else ""
    return f"<html lang={language}><meta charset=utf-8><title>{title}</title>{published}<main>{text}</main>"


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    nests = {bird: f"The {bird} builds its nest in the reeds by the weir." for bird in ("coot", "grebe")}
    teasers = "".join(
        f"<h2><a href=/{bird}>About the {bird}</a></h2><p>{text}" for bird, text in nests.items()
    )
    pages = {
        "en/v1/backup": page("Backup", "Take a snapshot on tape."),
        "en/v2/backup": page("Backup", "Take a snapshot on disk."),
        "de/v2/backup": page("Sicherung", "Einen snapshot erstellen.", "de-DE"),
        "de/v2/keys": page("Keys", "Noch offen. Rotate the secrets."),
        "en/v2/keys": page("Keys", "Rotate the secrets."),
        "en/v1/vpn": page("VPN", "Install the tunnel."),
        "en/v2/vpn": page("VPN", "Install the tunnel."),
        "en/v1/fax": page("Fax", "Plug in the modem."),
        "spring": page("Spring", "regatta regatta", date="2021-05-01"),
        "results": page("Results", "regatta winners"),
        "summer": page("Summer", "The regatta is on again.", date="2024-06-02"),
        WIKI: page("Menu", "regatta lunch"),
        "tag/reeds": page("Reeds", teasers),
        "tag/weir": page("Birds of the weir", teasers + "<p>More"),
    }
    for bird, text in nests.items():
        pages[bird] = page(f"About the {bird}", f"<p>{text}<p>{f'We watched the {bird} for hours. ' * 30}")
    return engine_for(tmp_path_factory.mktemp("filters"), pages)


@pytest.mark.parametrize(
    ("query", "filters", "expected"),
    [
        ("tunnel", [], {"en/v2/vpn"}),
        ("tunnel", ["version=1"], {"en/v1/vpn"}),
        ("tunnel url:/v1/", [], {"en/v1/vpn"}),
        ("tunnel -url:/v2/", [], {"en/v1/vpn"}),
        ("tunnel url:/v1/ url:/v2/", [], set()),
        ("snapshot", ["LANG=de"], {"de/v2/backup"}),
        ("snapshot", ["lang=de", "lang=en", "version=v2"], {"de/v2/backup", "en/v2/backup"}),
        ("snapshot", ["lang=de-AT"], set()),
        ("snapshot", ["type=pdf"], set()),
        ("regatta", ["after=2024-06-02"], {"summer"}),
        ("regatta", ["before=2024-06-02"], {"spring"}),
        ("regatta", ["after=2021", "after=2022"], {"summer"}),
        ("lunch", ["site=docs.test"], {WIKI}),
        ("regatta", ["site=http://wiki.docs.test:81/caf"], {WIKI}),
        ("regatta site:ocs.test", [], set()),
        ("regatta site:docs.test/s", [], {"spring", "summer"}),
        ("regatta url:CAFÉ/", [], {WIKI}),
    ],
)
def test_what_a_filter_finds(engine, query, filters, expected):
    assert set(finds(engine, query, filters=filters)) == expected


@pytest.mark.parametrize(
    ("query", "languages", "expected"),
    [
        ("snapshot", [], "en/v2/backup"),
        ("snapshot", ["fr", "de-AT", "en"], "de/v2/backup"),
        ("snapshot erstellen", ["en"], "de/v2/backup"),
        ("wo ist der snapshot", ["en"], "de/v2/backup"),
        ("where is the snapshot", ["de"], "en/v2/backup"),
        ("where is the snapshot to erstellen", [], "en/v2/backup"),
        ("snapshot lang:de", [], "de/v2/backup"),
        ("snapshot tape", [], "en/v1/backup"),
        ("modem", [], "en/v1/fax"),
        ("secrets", [], "en/v2/keys"),
    ],
)
def test_a_page_is_one_hit(engine, query, languages, expected):
    assert finds(engine, query, match="best", languages=languages) == [expected]


@pytest.mark.parametrize(
    ("query", "others"),
    [("snapshot", ["en/v1/backup", "de/v2/backup"]), ("tunnel", ["en/v1/vpn"]), ("modem", [])],
)
def test_a_hit_offers_its_other_versions_and_translations(engine, query, others):
    (hit,) = engine.search(query, 10, 0, Options(match="best")).hits
    assert names(hit.others) == others


def test_an_old_version_ranks_below_the_current_one(engine):
    assert finds(engine, "take snapshot") == ["en/v2/backup", "en/v1/backup"]


@pytest.mark.parametrize("match", ["all", "best"])
@pytest.mark.parametrize("filters", [[], ["version=v1"], ["lang=de"]])
def test_a_facet_counts_what_choosing_its_value_finds(engine, match, filters):
    query = "snapshot or tunnel or regatta"
    facets = engine.search(query, 0, 0, Options(match=match, filters=filters, facets=True)).facets
    assert facets["lang"] and facets["version"]
    for name, counts in facets.items():
        kept = [each for each in filters if not each.startswith(name)]
        for value, count in counts.items():
            assert count == len(finds(engine, query, match=match, filters=[*kept, f"{name}={value}"]))


def test_dates_sort_newest_first_and_undated_last(engine):
    assert finds(engine, "regatta", sort="date")[:2] == ["summer", "spring"]


def test_a_list_goes_below_what_it_quotes_unless_it_is_named(engine):
    assert finds(engine, "reeds", match="best")[2:] == ["tag/reeds", "tag/weir"]
    assert finds(engine, "reeds", match="all")[0] == "tag/reeds"
    assert finds(engine, "birds of the weir", match="best")[0] == "tag/weir"
    assert {"Reeds", "Birds of the weir"}.isdisjoint(engine.best_titles(20))


def test_a_print_version_follows_the_page_whose_title_it_shares(tmp_path):
    text = " ".join(f"Step {n} of the recipe takes a minute." for n in range(9))
    pages = {"print/soup": page("Leek soup", f"{text} Leek soup."), "soup": page("Leek soup", text)}
    assert finds(engine_for(tmp_path, pages), "leek soup") == ["soup", "print/soup"]


def test_the_version_of_a_url_that_is_not_indexed(engine):
    versions = [
        engine.facets_of(SITE + path).get("version", "") for path in ("en/v1/search?q=v2", "v1", "v9/a")
    ]
    assert versions == ["v1", "v1", ""]


def test_a_filter_is_read_as_people_type_it():
    assert parse_filter(" After = 2024/6 ", BUILT_IN_FIELDS) == Condition("after", "2024-06-01")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lang", "no '='"),
        ("colour=red", "no filter"),
        ("lang= ", "no value"),
        ("after=2024-02-30", "not a date"),
    ],
)
def test_a_wrong_filter_is_refused_with_its_cause(text, cause):
    with pytest.raises(FilterError, match=cause):
        parse_filter(text, BUILT_IN_FIELDS)


def test_another_language_keeps_the_version_and_another_version_the_language(tmp_path):
    editions = ["en/2.0", "en/2.2", "en/2.4", "de/2.2", "de/2.4", "fr/2.2"]
    pages = {f"{each}/a": page("Backup", f"Snapshot {each}", each[:2]) for each in editions}
    options = Options(match="best", filters=["lang=de"])
    (hit,) = engine_for(tmp_path, pages).search("snapshot", options=options).hits
    assert names([hit, *hit.others]) == ["de/2.4/a", "de/2.2/a", "en/2.4/a", "fr/2.2/a"]


def test_places_to_start_are_in_the_readers_language(engine):
    assert engine.best_titles(9, ["fr", "de-AT"]) == ["Sicherung"]
    assert engine.best_titles(9, ["fr"]) == engine.best_titles(9)


def test_an_answer_says_whether_any_hit_has_a_date(engine):
    assert [engine.search(query, 0).dated for query in ("regatta", "tunnel")] == [True, False]


def test_a_page_is_known_under_each_url_that_a_host_gives_it(engine):
    for ending in ("", ".html", "/", "/index.html", "?from=menu#top"):
        assert engine.facets_of(f"{SITE}de/v2/backup{ending}") == {"lang": "de-DE", "version": "v2"}
