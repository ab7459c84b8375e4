"""Copies, soft 404s, moved sites, dates and the link graph."""

import random

import numpy as np
import pytest

from indexer.corpus import link_graph
from indexer.corpus.catalogue import COPY, DENIED, MOVED, SOFT_404
from tests.corpus import SITE
from tests.indexer.corpus.sites import catalogue_of, page
from tse_common.index.format import Skip

STORY = " ".join(
    f"On day {n} the {word} was seen again." for n, word in enumerate(["otter", "heron", "vole"] * 4)
)


def test_a_copy_keeps_its_address_and_gives_its_links_to_the_original():
    pages = {"story?ref=1": page("Story", STORY), "story": page("Story", STORY)}
    site = catalogue_of(pages | {"": page("Home", "Hello", links=[("/story?ref=1", "a tale")])})
    assert site.addresses == ["story", "", "story?ref=1"]
    assert site.catalogue.skipped == {1: Skip(COPY, SITE + "story")}
    assert site.catalogue.link_texts[0] == ["a tale"]


def test_a_live_page_is_not_a_copy_of_one_that_may_be_dead():
    pages = dict.fromkeys(["story", "docs/story"], page("Story", STORY))
    assert catalogue_of(pages, unconfirmed={1}).documents == ["docs/story"]


def test_a_denial_stays_out_and_an_article_about_one_stays_in():
    notice = page("Permission Denied", "Sorry, you don't have enough rights.")._replace(title="hr:pay [Wiki]")
    pages = {"doku.php?id=hr:pay": notice, "faq/permission-denied": page("Permission denied", "Use chmod.")}
    site = catalogue_of(pages | {"kb/7": page("403 Forbidden", STORY * 2)})
    assert (site.catalogue.skipped[1].reason, site.documents) == (DENIED, ["faq/permission-denied", "kb/7"])


def test_the_canonical_page_stands_for_those_with_nearly_its_text():
    pages = {
        "p": page("Story", f"{STORY} Seen 7 times.", canonical="/long-name"),
        "long-name": page("Story", STORY),
    }
    pages |= {name: page("Tale", f"{STORY} Sent by {name}.", canonical="/absent") for name in "xy"}
    assert catalogue_of(pages).documents == ["long-name", "x"]


@pytest.mark.parametrize("canonical", ["/", "/absent"])
def test_a_wrong_canonical_link_folds_and_demotes_nothing(canonical):
    pages = {
        "": page("Inn", STORY, canonical=canonical),
        "menu": page("Inn", "Lentil soup and bread are served from noon.", canonical=canonical),
        "hours": page("Inn", "We are closed on Mondays, and in January.", canonical=canonical),
    }
    site = catalogue_of(pages)
    assert (site.documents, site.families(), site.roles()) == (list(pages), [], {})


def test_products_that_share_their_description_are_not_folded():
    pages = {name: page(name, STORY, canonical="/kettle") for name in ("kettle", "teapot")}
    assert catalogue_of(pages).documents == list(pages)


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("404 Not Found", "nginx"),
        ("Page not found | Acme", "Try the search."),
        ("Oops! That page can’t be found.", ""),
        ("Acme", "Sorry, the page you are looking for does not exist."),
        ("Acme", "We couldn't find that page."),
        ("Acme", "The requested URL /old was not found on this server."),
        ("Seite nicht gefunden", "Zurück zur Startseite"),
        ("ページが見つかりません", ""),
    ],
)
def test_a_soft_404_stays_out(title, text):
    site = catalogue_of({"old": page(title, text), "story": page("Story", STORY)})
    assert (site.addresses, site.catalogue.skipped) == (["story"], {1: Skip(SOFT_404, title)})


def test_a_long_or_vague_notice_stays_out_if_several_urls_give_it():
    pages = {
        name: page("Acme", f"Hm, it seems that the page /{name} could not be found. {STORY}") for name in "ab"
    }
    assert catalogue_of(pages).addresses == []
    assert catalogue_of({"a": pages["a"]}).addresses == ["a"]


@pytest.mark.parametrize("base", ["", "boats/manual/"])
@pytest.mark.parametrize("name", ["404.html", "404/", "de/404.html"])
def test_a_sites_error_file_stays_out_under_any_base_path(base, name):
    pages = {base: page("Home", "Hello"), base + name: page("Lost at sea", "Try the compass.")}
    assert catalogue_of(pages).documents == [base]


def test_a_list_of_status_codes_keeps_its_404():
    pages = {f"status/{code}": page(str(code), f"What {code} means. {STORY}") for code in (301, 404)}
    assert catalogue_of(pages).documents == list(pages)


@pytest.mark.parametrize(("link", "target"), [("/guide", "guide.html"), ("/guide.html", "guide")])
def test_a_link_counts_with_or_without_html(link, target):
    pages = {target: page("Guide"), "": page("Home", links=[(link, "start here")])}
    assert catalogue_of(pages).catalogue.link_texts[0] == ["start here"]


def test_pages_about_missing_pages_stay_in():
    pages = {
        "status/404": page("404 Not Found", "The server has nothing at this address."),
        "errors": page("Page not found", STORY * 3),
        "howto": page("Fixing a 404", "If a page is not found, check the link."),
        "tools": page("Command not found", "Install the package first."),
        "rooms/b": page("Room 404", "It is on the fourth floor."),
    }
    pages |= {
        f"{v}/errors": page("Errors", f"A page that does not exist gives an error in {v}.")
        for v in ("v1", "v2")
    }
    assert catalogue_of(pages).documents == list(pages)


@pytest.mark.parametrize("new", ["https://docs.test/", "http://a-longer-name.test/"])
def test_a_site_that_has_moved_is_indexed_at_its_new_address(new):
    pages = {
        "": page("Home", "Old news"),
        "faq": page("FAQ", "Old answers"),
        "kept": page("Kept", "Only here"),
    }
    pages[new] = page("Welcome", "New news", links=[("/faq", "questions")], canonical=SITE)
    pages[new + "faq"] = page("FAQ", "New answers")
    site = catalogue_of(pages, redirects={SITE: new}, permanent={SITE})
    assert site.addresses == ["kept", new, new + "faq"]
    assert site.catalogue.skipped == {1: Skip(MOVED, new), 2: Skip(MOVED, new + "faq")}
    assert site.catalogue.link_texts[2] == ["questions"]


def test_a_temporary_redirect_moves_nothing():
    pages = {"faq": page("FAQ", "Answers"), "login": page("Log in", "Name?")}
    assert catalogue_of(pages, redirects={SITE + "faq": SITE + "login"}).documents == list(pages)


def test_https_stands_for_a_copy_on_http():
    pages = {f"{scheme}://docs.test/": page("Home", STORY) for scheme in ("http", "https")}
    assert catalogue_of(pages).documents == ["https://docs.test/"]


def test_a_feed_dates_only_the_pages_that_give_no_date():
    pages = {"a": page("A", "One", date="2020-01-02"), "b": page("B", "Two"), "c": page("C", "Three")}
    dates = {SITE + "a": "2024-05-06", SITE + "short": "2024-05-07"}
    site = catalogue_of(pages, redirects={SITE + "short": SITE + "b"}, dates=dates)
    assert site.columns.dates.tolist() == [20200102, 20240507, 0]


@pytest.mark.parametrize(
    ("days", "expected"),
    [([9, 9, 9, 9], [0, 0, 0, 0]), ([9, 9, 9, 10], [0, 0, 0, 0]), ([1, 2, 3, 9, 9], [1, 2, 3, 0, 0])],
)
def test_last_modified_is_a_date_unless_it_tells_of_a_deployment(days, expected):
    headers = {str(n): f"Sun, {day:02} Jun 2024 10:00:0{n} GMT" for n, day in enumerate(days)}
    site = catalogue_of({path: page(f"Page {path}") for path in headers}, modified=headers)
    assert site.columns.dates.tolist() == [day and 20240600 + day for day in expected]


@pytest.mark.parametrize("at_once", [3, 1000])
def test_pagerank_equals_the_solution_of_its_equations(monkeypatch, at_once):
    monkeypatch.setattr(link_graph, "_EDGES_AT_ONCE", at_once)
    chance = random.Random(3)
    size = 12
    links = [chance.sample(range(size), chance.randrange(4)) for _ in range(size)]
    steps = np.zeros((size, size))
    for source, own in enumerate(links):
        targets = list(set(own) - {source}) or range(size)
        steps[targets, source] = 1 / len(targets)
    expected = np.linalg.solve(np.eye(size) - 0.85 * steps, np.full(size, 0.15))
    pages = {
        str(n): page(f"Page {n}", links=[(f"/{to}", "next") for to in own]) for n, own in enumerate(links)
    }
    assert catalogue_of(pages).columns.pagerank == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("at_once", [1, 1000])
def test_a_link_text_counts_once_more_each_time_that_its_links_double(monkeypatch, at_once):
    monkeypatch.setattr(link_graph, "_EDGES_AT_ONCE", at_once)
    pages = {str(n): page(f"Page {n}", links=[("/guide", "often" if n else "once")]) for n in range(8)}
    texts = catalogue_of({"guide/index.html": page("Guide")} | pages).catalogue.link_texts[0]
    assert sorted(texts) == ["often", "often", "often", "once"]
