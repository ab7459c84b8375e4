"""The statistics, imported files and downloads, in a browser."""

import pytest
from playwright.sync_api import expect

from tests import media
from tests.querier.web.serving import served
from tests.querier.web.test_files import TRACK, imported
from tests.servers import Answer, Website, page
from tests.web import accessibility_faults, index_pages, scrolls_sideways, tab_in

pytestmark = pytest.mark.slow

PHONE = {"width": 340, "height": 700}
BROKEN_WORDS = """cells => cells.flatMap((cell) => {
    const text = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [];
    while (text.nextNode()) for (const word of text.currentNode.data.matchAll(/\\p{L}+/gu)) {
        const range = new Range();
        range.setStart(text.currentNode, word.index);
        range.setEnd(text.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) broken.push(word[0]);
    }
    return broken;
})"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(imported(tmp_path_factory.mktemp("browser"))) as server:
        for query in ("internationalization reimbursement", "ebb authentication", "lantren", "ebb"):
            server.post("/searched", q=query, filter=["source=drive"])
        yield server


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_statistics_fit_a_phone_with_whole_words(server, browser, scheme):
    with tab_in(browser, viewport=PHONE, color_scheme=scheme) as tab:
        tab.goto(f"{server.url}/stats?token=owner")
        expect(tab.get_by_role("link", name="internationalization reimbursement")).to_be_visible()
        assert tab.locator("td, tbody th").evaluate_all(BROKEN_WORDS) == []
        assert not scrolls_sideways(tab)
        assert accessibility_faults(tab) == []


def test_a_hit_opens_its_file_at_the_section_and_links_lead_to_other_files(server, browser):
    with tab_in(browser, viewport=PHONE) as tab:
        tab.goto(f"{server.url}/?q=ebb")
        tab.locator(".hit .title a").click()
        expect(tab.locator(":target")).to_have_text("Spring tides")
        assert accessibility_faults(tab) == []
        tab.get_by_role("link", name="the rota").click()
        expect(tab.locator("pre")).to_contain_text("Monday <script>")
        with tab.expect_download() as saved:
            tab.get_by_role("link", name="Download").click()
        assert saved.value.suggested_filename == "rota.txt"


@pytest.mark.parametrize("has_scripts", [True, False])
def test_a_track_from_another_origin_is_saved(browser, tmp_path, has_scripts):
    with Website({"/shanty.mp3": Answer(TRACK, type="audio/mpeg")}) as site:
        pages = {
            f"{site.url}/": page("home"),
            f"{site.url}/shanty.mp3": media.mp3(("Shanty", "Crew", "Shore")),
        }
        with (
            served(index_pages(tmp_path, pages)) as server,
            tab_in(browser, java_script_enabled=has_scripts) as tab,
        ):
            tab.goto(f"{server.url}/?q=shanty")
            with tab.expect_download() as saved:
                tab.get_by_role("link", name="Download").click()
            assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == ("shanty.mp3", TRACK)
