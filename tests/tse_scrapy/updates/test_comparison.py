"""Stand-ins are told from pages that have really changed."""

import random

import pytest

from tests.servers import page
from tests.tse_scrapy.crawling import explanation, figures
from tests.tse_scrapy.simulation import SITE, File, Web
from tests.tse_scrapy.updates.sites import (
    AT_ONCE,
    LOGIN,
    OUTAGES,
    STAND_INS,
    TEXTS,
    THEME,
    as_stored,
    bodies,
    broken,
    newer,
    prose,
    site,
)


@pytest.mark.parametrize(
    ("outage", "count"), [*((each, 12) for each in OUTAGES), ("token", 4), ("not found", 4)]
)
def test_an_outage_changes_nothing_and_leaves_no_trace(tmp_path, outage, count):
    web = Web(tmp_path, site(count))
    web.crawl()
    web.pages = broken(site(count), outage)
    web.crawl(hold=AT_ONCE)
    ending = web.crawl(restart=1)
    assert ending.held == count + 1 and f"such as {SITE}/" in ending.holds[0].message
    assert bodies(tmp_path) == as_stored(site(count))
    assert (figures(tmp_path)["ending"]["state"], figures(tmp_path)["held"]) == ("held", count + 1)
    web.pages = site(count) | {"/login": LOGIN, "/join": LOGIN}
    assert web.crawl().held == 0
    assert bodies(tmp_path) == as_stored(site(count))
    assert "linked from" in explanation(tmp_path, f"{SITE}/p1")


@pytest.mark.parametrize("text", ["one word", "a number"])
@pytest.mark.parametrize("outage", ["login form", "names the page", "names the file", "request id", "token"])
def test_an_outage_is_seen_on_pages_that_hardly_differ(tmp_path, outage, text):
    pages = site(text=TEXTS[text], theme="")
    web = Web(tmp_path, pages)
    web.crawl()
    web.pages = broken(pages, outage)
    assert web.crawl().held >= 30


def test_a_stand_in_may_keep_the_heading_of_a_short_page(tmp_path):
    web = Web(tmp_path, site(text=lambda n: f"<h1>Page {n}</h1> unique{n}"))
    web.crawl()
    for n in range(30):
        web.pages[f"/p{n}"] = newer(page(f"<h1>Page {n}</h1> Members only", title=f"Page {n}"))
    assert web.crawl().held == 30


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize(
    "change",
    [
        {"theme": prose("a new theme", 300)},
        {"theme": ""},
        {"text": lambda n: prose(-n - 1)},
        {"text": lambda n: prose(-n - 1, 20), "theme": prose("a new theme", 300)},
        {"text": lambda n: " ".join(random.Random(n).choices(prose("few", 60).split(), k=30))},
    ],
    ids=["new theme", "no theme", "rewritten", "both", "small vocabulary"],
)
def test_a_site_that_really_changes_goes_through(tmp_path, change, text):
    web = Web(tmp_path, site(text=TEXTS[text]))
    web.crawl()
    web.pages = site(**{"text": TEXTS[text], "date": 200} | change)
    assert web.crawl().held == 0
    assert bodies(tmp_path) == as_stored(web.pages)


def test_a_title_within_a_word_is_no_echo(tmp_path):
    def numbered(word, date):
        pages = {f"/{n}": File(page(f"{word}{n}", title=n), date) for n in range(10, 40)}
        return pages | {"/": File(page("Home", *pages))}

    web = Web(tmp_path, numbered("old", 100))
    web.crawl()
    web.pages = numbered("new", 200)
    assert web.crawl().held == 0


def test_pages_whose_figures_alone_change_go_through(tmp_path):
    web = Web(tmp_path, site(text=lambda n: f"price {1000 + n}"))
    web.crawl()
    web.pages = site(text=lambda n: f"price {5000 + 7 * n}", date=200)
    assert web.crawl().held == 0


@pytest.mark.parametrize(("replaced", "held"), [(1, 1), (11, 11)])
def test_one_part_of_a_site_is_held_while_the_rest_is_updated(tmp_path, replaced, held):
    web = Web(tmp_path, site(100))
    web.crawl()
    edited = site(100, theme=f"{THEME} Edited.", date=200)
    web.pages = broken(edited, "login form", [f"/p{n}" for n in range(replaced)])
    assert web.crawl().held == held
    assert bodies(tmp_path)["/p50"] == as_stored(edited)["/p50"]
    assert (bodies(tmp_path)["/p0"] == as_stored(site(100))["/p0"]) is bool(held)


@pytest.mark.parametrize("outage", STAND_INS)
def test_a_stand_in_that_takes_one_page_at_a_time_replaces_none(tmp_path, outage):
    web = Web(tmp_path, site(12))
    web.crawl(hold=AT_ONCE)
    for count in range(1, 5):
        web.pages = broken(site(12), outage, [f"/p{n}" for n in range(count)])
        assert web.crawl().held == count
    assert bodies(tmp_path) == as_stored(site(12))


def test_a_notice_in_unknown_words_is_known_by_the_third_page_and_does_not_outlast_the_real_ones(tmp_path):
    web = Web(tmp_path, site(12))
    web.crawl()
    held = []
    for n in range(4):
        web.pages[f"/p{n}"] = newer(page(f"{THEME} Palvelu on suljettu huoltotöiden ajaksi", title="Huolto"))
        held.append(web.crawl().held)
    assert held == [0, 0, 1, 2]
    web.pages = site(12)
    web.crawl()
    assert bodies(tmp_path) == as_stored(site(12))


@pytest.mark.parametrize(
    "teaser",
    [
        lambda n: f"{prose(n, 10)} <p>Tilaa lehti ja jatka lukemista",
        lambda n: f"{prose(n)[:42]}… <p>Tilaa lehti ja jatka lukemista",
        lambda n: f"{prose(n, 10)} <p>Subscribe to read on. {prose('offers', 100)}",
    ],
    ids=["unknown words", "cut within a word", "long"],
)
def test_a_paywall_is_known_by_its_ending(tmp_path, teaser):
    web = Web(tmp_path, site(12))
    web.crawl()
    web.pages = site(12, text=teaser, date=200)
    assert web.crawl().held == 13


@pytest.mark.parametrize(
    "text",
    [
        lambda n: prose(n, 10),
        lambda n: f"{prose(n)} <p>Subscribe to our newsletter",
        lambda n: f"Planned maintenance on Friday <p>{prose(n)}",
        lambda n: prose(n) if n else "Maintenance is planned for Friday.",
        lambda n: prose(n) if n else f"{prose(0, 8)} Log in with your password. {prose(0)[80:]}",
    ],
    ids=["shortened", "new footer", "new banner", "one status page", "one passage"],
)
def test_edits_that_resemble_a_stand_in_go_through(tmp_path, text):
    web = Web(tmp_path, site(12))
    web.crawl()
    web.pages = site(12, text=text, date=200)
    assert web.crawl().held == 0


@pytest.mark.parametrize(
    ("title", "text", "held"),
    [
        ("Bike maintenance", "Oil the chain every week.", 0),
        ("How to log in", "Open the staff portal and log in with your card.", 0),
        ("Anmeldung zum Fest", "Die Anmeldung ist bis Freitag offen.", 0),
        ("Page 1", f"{prose(1, 15)} The lift is closed for maintenance in June.", 0),
        ("Maintenance", "We are working on it.", 1),
        ("Scheduled maintenance | Example", "We are upgrading our servers.", 1),
        ("Page 1", f"{prose(1, 10)} To read more, subscribe.", 1),
        ("Sorry", "The site is down for maintenance.", 1),
        ("Page 1", "Please sign in to read this article.", 1),
        ("Page 1", f"{prose(1, 30)} Become a member for the full story.", 1),
    ],
)
def test_one_page_is_held_for_a_notice_and_not_for_its_topic(tmp_path, title, text, held):
    web = Web(tmp_path, site(5))
    web.crawl()
    web.pages["/p1"] = newer(page(f"{THEME} <p>{text}", title=title))
    assert web.crawl().held == held


def test_a_redesign_may_drop_the_foot_of_each_page_and_link_to_a_login(tmp_path):
    web = Web(tmp_path, site(5))
    web.crawl()
    web.pages = site(5, text=lambda n: prose(n, 28), theme="Home Blog Log in", date=200)
    assert web.crawl().held == 0


@pytest.mark.parametrize(("closed", "held"), [((3, 6, 9, 9), [0, 3, 6, 6]), ((3, 3, 6), [0, 0, 0])])
def test_redirects_to_a_login_are_a_wall_if_they_keep_spreading(tmp_path, closed, held):
    web = Web(tmp_path, site(12))
    web.crawl(hold=AT_ONCE)
    seen = []
    for count in closed:
        web.pages = broken(site(12), "redirect", [f"/p{n}" for n in range(count)])
        seen.append(web.crawl().held)
    assert seen == held


def test_rewritten_pages_do_not_make_a_stand_in_of_an_emptied_one(tmp_path):
    web = Web(tmp_path, site(12))
    web.crawl()
    web.pages = site(12, text=lambda n: prose(-n - 1, 5) if n < 5 else prose(n), date=200)
    web.crawl()
    web.pages["/p9"] = newer("")
    assert web.crawl().held == 0
