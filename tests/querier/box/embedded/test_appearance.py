"""How the box looks on another site's pages: styles, colours and phones."""

import re

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import (
    PHONE,
    is_on_screen,
    settled,
    type_query,
    until,
)
from tests.servers import Answer
from tests.web import accessibility_faults, scrolls_sideways, tab_in

pytestmark = pytest.mark.slow


def is_dark(tab):
    color = tab.get_by_role("dialog").evaluate("dialog => getComputedStyle(dialog).backgroundColor")
    return int(re.search(r"\d+", color)[0]) < 128


def test_the_sites_css_cannot_break_it_and_variables_theme_it(tab, visit):
    visit(tab, head='<link rel="stylesheet" href="/hostile.css">')
    tab.keyboard.press("/")
    type_query(tab, "anchor")
    expect(tab.locator(".title a")).to_be_visible()
    expect(tab.locator(".title a")).to_have_css("color", "rgb(1, 2, 130)")
    expect(tab.locator(".snippet")).to_have_css("letter-spacing", "normal")
    expect(tab.get_by_role("dialog")).to_have_css("font-size", "15px")


def test_it_is_dark_when_the_reader_or_the_sites_text_asks_for_it(tab, visit):
    cases = [
        ("light", "", False),
        ("dark", "", True),
        ("light", "/dark.css", True),
        ("light", "/framed.css", False),
    ]
    for preferred, sheet, dark in cases:
        tab.emulate_media(color_scheme=preferred)
        visit(tab, body="<p>Text.", head=f'<link rel="stylesheet" href="{sheet}">' if sheet else "")
        tab.keyboard.press("/")
        assert is_dark(tab) == dark, (preferred, sheet)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault(tab, visit, scheme):
    tab.emulate_media(color_scheme=scheme)
    visit(tab, "/v1/en/radio", root='lang="en"')
    tab.keyboard.press("/")
    tab.keyboard.type("diesel radio")
    expect(tab.get_by_role("status")).to_contain_text("for diesel radio")
    assert accessibility_faults(tab, "tse-search") == []


def test_it_fills_a_phone_and_runs_right_to_left(browser, visit):
    with tab_in(browser, **PHONE) as tab:
        visit(tab, root='lang="ar" dir="rtl"')
        tab.get_by_role("button", name="بحث").tap()
        type_query(tab, "الميناء")
        expect(tab.locator(".snippet")).to_have_css("direction", "rtl")
        assert tab.get_by_role("dialog").bounding_box() == {"x": 0, "y": 0, "width": 320, "height": 640}
        assert not scrolls_sideways(tab)
        tab.get_by_role("button", name="إغلاق").tap()
        expect(tab.get_by_role("dialog")).to_be_hidden()


def test_on_a_page_wider_than_a_phone_it_fits_the_screen_and_back_closes_it(browser, visit, site):
    with tab_in(browser, **PHONE) as tab:
        visit(tab, "/before")
        visit(
            tab,
            "/wide",
            head='<meta name="viewport" content="initial-scale=1">',
            body=f"<pre>{'wide ' * 40}</pre>",
        )
        for closing in (tab.go_back, lambda: tab.evaluate("document.querySelector('tse-search').close()")):
            assert is_on_screen(tab.get_by_role("button", name="Search"))
            tab.keyboard.press("/")
            type_query(tab, "buoy")
            assert is_on_screen(tab.get_by_role("dialog"))
            with tab.expect_navigation():
                closing()
            expect(tab.get_by_role("dialog")).to_be_hidden()
            expect(tab).to_have_url(f"{site.url}/wide")
        tab.go_back()
        expect(tab).to_have_url(f"{site.url}/before")


def test_the_page_behind_it_does_not_scroll(tab, visit):
    visit(tab, body="<p>line" * 300)
    tab.keyboard.press("/")
    settled(tab)
    tab.mouse.move(5, 5)
    tab.mouse.wheel(0, 500)
    type_query(tab, "anchor", delay=50)
    assert tab.evaluate("scrollY") == 0
    tab.keyboard.press("Escape")
    tab.mouse.wheel(0, 500)
    until(tab, lambda: tab.evaluate("scrollY") == 500)


@pytest.mark.parametrize(
    ("variables", "preferred", "dark"),
    [
        ("--tse-background: #fffdd0", "dark", False),
        ("--tse-background: #102030", "light", True),
        ("--tse-text: #222", "dark", False),
        ("--tse-background: light-dark(#fffdd0, #102030)", "dark", True),
    ],
)
def test_the_other_colours_suit_the_one_that_is_set(tab, visit, site, variables, preferred, dark):
    site.routes["/one.css"] = Answer(f":root {{ {variables} }}", type="text/css")
    tab.emulate_media(color_scheme=preferred)
    visit(tab, head='<link rel="stylesheet" href="/one.css">')
    tab.keyboard.press("/")
    type_query(tab, "anchor")
    assert is_dark(tab) == dark
    assert accessibility_faults(tab, "tse-search") == []
