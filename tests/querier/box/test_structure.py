"""Trails, further sections, fields, near misses and private pages, on the page and in the box."""

import pytest
from playwright.sync_api import expect

from tests.commands import tse
from tests.querier.box.harbour import settled, type_query
from tests.querier.web.serving import served
from tests.servers import Website, page
from tests.web import accessibility_faults, index_pages, tab_in

pytestmark = pytest.mark.slow

KNOTS = """<h1>Knots</h1><p>All about them.
<h2 id="hitches">Hitches</h2><p>They hold to a post.
<h3 id="clove">Clove hitch</h3><p>Pass the rope twice round the post, and pull the rope tight.
<h2 id="bends">Bends</h2><p>A bend joins one rope to another rope.
<h2 id="loops">Loops</h2><p>A loop in the rope does not slip, if the rope is dry."""


@pytest.fixture(scope="module")
def server(site, tmp_path_factory):
    pages = {
        "/knots": page(KNOTS, title="Knots"),
        "/shop": page("We sell rope, paint and oars.", title="Shop"),
    }
    for number in range(60):
        fields = "".join(f'<p data-tse-filter="{name}:{name}{number % 2}">' for name in ("a", "b", "c", "d"))
        text = f'Stew number n{number}. {fields}<p data-tse-filter="cook:cook{number}">'
        pages[f"/stew{number}"] = page(text, title=f"Stew {number}")
    index = index_pages(
        tmp_path_factory.mktemp("structure"), {site.url + path: pages[path] for path in pages}
    )
    with served(index) as server:
        site.routes["*"] = (
            f'<!doctype html><html lang="en"><script src="{server.url}/embed.js" defer></script>'
        )
        yield server


@pytest.fixture(params=["page", "box"])
def tab(request, browser, server, site):
    with tab_in(browser) as tab:
        tab.goto(server.url if request.param == "page" else site.url)
        tab.keyboard.press("Control+k")
        settled(tab)
        yield tab


def test_a_hit_shows_its_trail(tab):
    type_query(tab, "clove twice")
    expect(tab.locator(".title .section")).to_have_text(["Hitches", "Clove hitch"])


def test_down_goes_from_hit_to_hit_and_right_into_the_sections(tab):
    type_query(tab, "rope")
    titles, sections = tab.locator(".title a"), tab.locator(".sections a")
    expect(sections).to_have_count(2)
    assert accessibility_faults(tab, "main, tse-search") == []
    at = ["Knots" in text for text in titles.all_inner_texts()].index(True)
    for _ in range(at + 1):
        tab.keyboard.press("ArrowDown")
    for key, reached in [
        ("ArrowRight", sections.first),
        ("ArrowLeft", titles.nth(at)),
        ("Tab", sections.first),
    ]:
        tab.keyboard.press(key)
        expect(reached).to_be_focused()
    tab.keyboard.press("ArrowDown")
    link = sections.last.get_attribute("href")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(link)


def test_many_fields_and_values_do_not_flood_the_results(tab):
    type_query(tab, "stew")
    assert 0 < tab.locator(".facet a:visible").count() <= 15
    tab.get_by_text("More filters").click()
    tab.get_by_role("list", name="D", exact=True).get_by_role("link", name="d1 30").click()
    expect(tab.locator(".summary")).to_have_text("30 results for stew")
    expect(tab.get_by_role("link", name="Remove this filter")).to_be_visible()


def test_near_misses_and_unknown_words_are_shown(tab):
    type_query(tab, "paint and loop ")
    expect(tab.get_by_role("list", name="Closest pages").locator(".title")).to_have_count(2)
    tab.get_by_role("searchbox").fill("paint curfew ")
    expect(tab.locator(".note")).to_contain_text("No page has curfew.")
    expect(tab.get_by_role("status")).to_contain_text("No page has curfew.")


def test_a_stranger_is_told_to_sign_in_and_only_a_named_origin_sends_credentials(browser, tmp_path):
    with Website() as named, Website() as other, tab_in(browser) as tab:
        index = index_pages(
            tmp_path, {f"{named.url}/pay": page("salaries", title="Pay")}, readers={".": ["hr"]}
        )
        with served(index, origins=[named.url, "*"]) as server:
            named.routes["*"] = other.routes["*"] = f'<script src="{server.url}/embed.js" defer></script>'

            def results_on(url):
                tab.goto(url)
                tab.keyboard.press("Control+k")
                type_query(tab, "salaries")
                return tab.locator("#results").inner_text()

            assert "Sign in to search." in server.get("/", q="salaries").text
            assert results_on(server.url) == results_on(named.url) == "Sign in to search."
            tab.goto(server.greeting)
            assert "Pay" in results_on(named.url)
            assert results_on(other.url) == "Sign in to search."


def test_a_file_shows_its_path_within_its_source_and_opens_at_its_section(browser, tmp_path):
    (tmp_path / "drive/Legal").mkdir(parents=True)
    (tmp_path / "drive/Legal/terms 1.md").write_text("# Terms\n\nRead on.\n\n## Notice\n\nGive thirty days.")
    tse("import", tmp_path / "drive", "--out", tmp_path / "pages", "--also=text", "--readers=everyone")
    tse("index", tmp_path / "pages", tmp_path / "index")
    with served(tmp_path / "index") as server:
        for has_scripts in (True, False):
            with tab_in(browser, java_script_enabled=has_scripts) as tab:
                tab.goto(f"{server.url}/?q=thirty")
                expect(tab.locator(".address")).to_have_text("Legal/terms 1.md")
                assert str(tmp_path) not in tab.content()
                tab.locator(".title a").click()
                expect(tab.locator(":target")).to_have_text("Notice")
