"""What an update does to stored pages that are withdrawn, move, or are confirmed as lost."""

import random

import pytest

from tests.servers import page
from tests.tse_scrapy.crawling import explanation
from tests.tse_scrapy.simulation import SITE, File, Web
from tests.tse_scrapy.updates.sites import (
    AT_ONCE,
    FORM,
    LOGIN,
    NOINDEX,
    OUTAGES,
    STAND_INS,
    THEME,
    as_stored,
    bodies,
    broken,
    newer,
    prose,
    site,
)
from tse_common.pages import read_crawl_record
from tse_scrapy.states import State
from tse_scrapy.updates.narrowing import drop_excluded

WITHDRAWALS = {
    "/p0": State.LOGIN,
    "/p1": State.GONE,
    "/p2": "/login?next=/p2",
    "/p3": newer(page(f"{THEME} <h1>Permission denied</h1>", title="Permission denied")),
    "/p4": newer(page(f"{THEME} This page has been removed.", title="Removed")),
    "/p5": newer(""),
    "/robots.txt": "User-agent: *\nDisallow: /p6$",
}


def test_a_few_withdrawals_leave_the_files_while_an_outage_is_held(tmp_path):
    web = Web(tmp_path, site(50))
    web.crawl()
    web.pages = broken(site(50), "request id", [f"/p{n}" for n in range(20, 50)])
    assert web.crawl().held == 30
    web.pages |= WITHDRAWALS
    assert web.crawl().held == 30
    left = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert [n for n in range(50) if prose(n).encode() not in left] == list(range(7))


@pytest.mark.parametrize("gone", [State.GONE, newer(page(f"{THEME} Page not found", title="Not found"))])
def test_a_large_removal_leaves_when_it_lasts_and_the_indexer_does_not_hold_it_again(tmp_path, gone):
    web = Web(tmp_path, site())
    web.crawl(hold=AT_ONCE)
    web.pages |= {f"/p{n}": gone for n in range(15)}
    assert [web.crawl().held for _ in range(2)] == [15, 0]
    assert len(read_crawl_record(tmp_path).withdrawn) == 15


def test_a_closed_page_leaves_though_its_forms_close_with_it(tmp_path):
    forms = {f"/p0?do={n}": File(page(f"{THEME} {prose(-n)}", head=NOINDEX)) for n in range(1, 15)}
    web = Web(tmp_path, site(12) | forms | {"/p0": File(page(f"{THEME} {prose(0)}", *forms))})
    web.crawl()
    web.pages |= dict.fromkeys(["/p0", *forms], WITHDRAWALS["/p3"])
    assert web.crawl().held == 0 and prose(0).encode() not in bodies(tmp_path)["/p0"]


def test_a_site_whose_pages_all_fail_is_held_with_nothing_to_confirm(tmp_path):
    web = Web(tmp_path, site(12))
    web.crawl()
    web.pages |= {f"/p{n}": State.REFUSED for n in range(12)}
    assert web.crawl(prune=1).held == 12 and "--prune" not in explanation(tmp_path, f"{SITE}/p1")


def test_prune_gives_pages_up_and_stores_no_login_form_in_their_place(tmp_path):
    web = Web(tmp_path, site())
    web.crawl()
    web.pages = broken(site(), "login form", [f"/p{n}" for n in range(20)])
    web.crawl()
    advice = explanation(tmp_path, f"{SITE}/p1")
    assert advice.index("--login") < advice.index("--prune")
    web.crawl(prune=1)
    assert LOGIN.body.encode() not in [bodies(tmp_path).get(f"/p{n}") for n in range(20)]


@pytest.mark.parametrize("wall", [FORM, "/login"], ids=["in place", "by redirect"])
def test_a_login_form_stays_out_after_prune_until_the_pages_are_back(tmp_path, wall):
    web = Web(tmp_path, site(6))
    web.crawl()
    web.pages |= {f"/p{n}": wall for n in range(5)} | {"/login": FORM}
    for options in ({"prune": 1}, {}):
        assert not web.crawl(**options).held and sorted(bodies(tmp_path)) == ["/", "/p5"]
    web.pages = site(6)
    web.crawl()
    assert bodies(tmp_path) == as_stored(site(6))


@pytest.mark.parametrize("theme", [THEME, f"{THEME} Docs"])
def test_the_same_text_at_a_new_address_is_a_move(tmp_path, theme):
    web = Web(tmp_path, site())
    web.crawl()
    web.pages = {f"/docs{path}": file for path, file in site(theme=theme).items()}
    web.pages["/"] = newer(page(f"{THEME} <p>{prose(999)}", *web.pages, title="Home"))
    assert web.crawl().held == 0 and not any(path.startswith("/p") for path in bodies(tmp_path))


def test_an_unrelated_change_confirms_nothing_and_drops_no_unlinked_page(tmp_path):
    web = Web(tmp_path, site())
    web.crawl()
    web.pages["/"] = newer(page(f"{THEME} <p>{prose(999)}", title="Home"))
    assert web.crawl(forget=1, exclude="/drafts/").held == 0 and len(bodies(tmp_path)) == 31
    web.pages |= {f"/p{n}": State.GONE for n in range(20)}
    assert web.crawl(forget=1, exclude="/p29").held == 20 and len(bodies(tmp_path)) == 30


def test_a_new_exclude_needs_no_crawl(tmp_path):
    Web(tmp_path, site()).crawl()
    assert drop_excluded(tmp_path, {"exclude": "/p[12]"}) == 22 and len(bodies(tmp_path)) == 9


@pytest.mark.parametrize(("options", "refreshes"), [({"full": 1}, 1), ({}, 7)])
def test_an_edit_is_fetched_though_the_date_never_changes(tmp_path, options, refreshes):
    web = Web(tmp_path, site(2))
    web.crawl()
    web.pages = site(2, theme="Edited")
    for _ in range(refreshes):
        assert bodies(tmp_path) == as_stored(site(2))
        web.crawl(**options)
    assert bodies(tmp_path) == as_stored(web.pages)


@pytest.mark.parametrize("file", [File("%PDF-1.4 obj", 200), File("data", 200, "application/octet-stream")])
def test_binary_data_does_not_replace_even_one_page(tmp_path, file):
    web = Web(tmp_path, site())
    web.crawl()
    web.pages["/p1"] = file
    web.crawl()
    assert bodies(tmp_path) == as_stored(site())
    assert "binary data came" in explanation(tmp_path, f"{SITE}/p1")


def test_prune_confirms_and_tells_the_indexer(tmp_path):
    web = Web(tmp_path, site())
    web.crawl()
    web.pages = site(head=NOINDEX, date=200)
    assert web.crawl().held and not read_crawl_record(tmp_path).pruned_at
    assert "discards 31 stored pages" in explanation(tmp_path, f"{SITE}/p1")
    assert not web.crawl(prune=1).held and read_crawl_record(tmp_path).pruned_at
    assert bodies(tmp_path) == as_stored(web.pages)


def test_prune_accepts_only_the_losses_that_were_shown(tmp_path):
    web = Web(tmp_path, site(60))
    web.crawl()
    web.pages |= {f"/p{n}": State.GONE for n in range(15)}
    assert web.crawl().held == 15
    web.pages |= {f"/p{n}": State.GONE for n in range(15, 35)}
    assert web.crawl(prune=1).held == 20
    assert bodies(tmp_path).keys() == {"/", *(f"/p{n}" for n in range(15, 60))}
    assert web.crawl(prune=1).held == 0 and len(bodies(tmp_path)) == 26


def test_prune_accepts_no_removal_where_only_failures_were_shown(tmp_path):
    web = Web(tmp_path, site(20))
    web.crawl()
    web.pages |= {f"/p{n}": State.REFUSED for n in range(15)}
    assert web.crawl().held == 15
    web.pages |= {f"/p{n}": State.GONE for n in range(15)}
    assert web.crawl(prune=1).held == 15 and len(bodies(tmp_path)) == 21


def test_prune_keeps_the_few_other_pages_of_a_site_that_has_since_gone_down(tmp_path):
    web = Web(tmp_path, site(20))
    web.crawl()
    web.pages |= {f"/p{n}": State.GONE for n in range(15)}
    web.crawl()
    web.pages = {}
    assert web.crawl(prune=1).held == 6 and len(bodies(tmp_path)) == 6


def test_a_page_that_turns_noindex_keeps_only_the_text_that_the_site_still_serves(tmp_path):
    web = Web(tmp_path, site(5))
    web.crawl()
    web.pages["/p1"] = newer(page(f"{THEME} <p>{prose('other')}", head=NOINDEX))
    assert web.crawl().held == 0 and bodies(tmp_path) == as_stored(web.pages)
    assert not any(prose(1).encode() in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize("narrower", [{"exclude": "/p"}, {"also": ""}, {"forget": 1, "depth": 0}])
def test_what_the_owner_asks_for_needs_no_confirming(tmp_path, narrower):
    texts = {f"/p{n}": File(prose(n), type="text/plain") for n in range(30)}
    web = Web(tmp_path, site() | texts)
    web.crawl(also="text")
    assert web.crawl(**narrower).held == 0
    assert list(bodies(tmp_path)) == ["/"] and len(read_crawl_record(tmp_path).withdrawn) == 30


@pytest.mark.parametrize("limits", [{}, {"max_pages": 31}, {"depth": 1}])
def test_a_site_that_has_moved_is_stored_under_its_new_addresses(tmp_path, limits):
    web = Web(tmp_path, site())
    web.crawl(**limits)
    moved = {f"https://localhost{path}": file for path, file in site().items()}
    web.pages = {path: f"https://localhost{path}" for path in site()} | moved
    assert web.crawl().held == 0
    assert {entry.url for entry in web.stored()} == set(moved)


def test_pages_that_leave_a_stub_behind_have_moved(tmp_path):
    web = Web(tmp_path, site())
    web.crawl()
    for n in range(30):
        web.pages[f"/new{n}"] = web.pages[f"/p{n}"]
        web.pages[f"/p{n}"] = newer(f'<meta http-equiv="refresh" content="0; url=/new{n}">Redirecting')
    assert web.crawl().held == 0
    assert bodies(tmp_path) == as_stored(web.pages)


def test_a_staged_copy_that_a_power_cut_took_is_fetched_again(tmp_path):
    web = Web(tmp_path, site())
    web.crawl()
    web.pages = site(theme="Edited", date=200)
    web.crawl(stop_after=10)
    assert bodies(tmp_path) == as_stored(site())
    lost, cut, *_ = tmp_path.glob(".*.new")
    lost.unlink()
    cut.write_bytes(b"<!doc")
    web.crawl()
    assert bodies(tmp_path) == as_stored(web.pages) and not list(tmp_path.glob(".*.new"))


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 12))])
def test_a_site_that_breaks_withdraws_and_moves_pages_ends_as_a_clean_crawl_does(tmp_path, seed):
    """Its owner never confirms anything."""
    chance = random.Random(seed)
    texts = {f"/p{n}": prose(n) for n in range(50)}
    dates = dict.fromkeys([*texts, "/"], 1)
    closed = {}

    def healthy():
        files = {path: page(f"{THEME} <p>{text}", title=text[:7]) for path, text in texts.items()}
        files["/"] = page(f"{THEME} <p>{prose('home')}", *texts)
        return closed | {path: File(body, dates[path]) for path, body in files.items()}

    def update():
        """Perhaps killed a few times. Returns the URLs that it held."""
        while not (ending := web.crawl(stop_after=chance.choice([None, None, chance.randint(1, 40)]))):
            pass
        return {url.removeprefix(SITE) for hold in ending.holds for url in hold.urls}

    web = Web(tmp_path / "updated", healthy(), seed)
    web.crawl(hold=AT_ONCE)
    served = set(as_stored(healthy()).values())
    for night in range(2, 9):
        for path in chance.sample(list(texts), chance.choice([0, 3, len(texts)])):
            texts[path] = prose(chance.random())
            dates[path] = night
        withdrawn = chance.sample(list(texts), chance.choice([1, 2, len(texts) // 3]))
        for path in withdrawn:
            del texts[path]
            closed[path] = chance.choice([State.GONE, State.GONE, State.LOGIN])
        moving = chance.sample(list(texts), chance.choice([0, 0, 2, len(texts) // 2]))
        for path in moving:
            texts[f"/m{night}{path}"] = texts.pop(path)
        texts |= {f"/new{night}-{n}": prose(chance.random()) for n in range(len(withdrawn))}
        dates = dict.fromkeys(texts, night) | dates | {"/": night}
        web.pages = healthy()
        served |= set(as_stored(healthy()).values())
        before = bodies(web.folder)
        if chance.random() < 0.6:
            outage = chance.choice(list(OUTAGES))
            paths = chance.sample([*texts, "/"], chance.choice([1, 5, 25, len(texts) + 1]))
            web.pages = broken(web.pages, outage, paths)
            held = update()
            assert all(bodies(web.folder)[path] == before[path] for path in held)
            if outage in STAND_INS[:-1]:
                real = {path: before[path] for path in paths if before.get(path) in served}
                assert real.items() <= bodies(web.folder).items()
        else:
            update()
            if len(withdrawn) + len(moving) <= 4:
                assert bodies(web.folder).keys().isdisjoint(withdrawn)
    web.pages = healthy()
    update()
    assert not update()
    web.crawl(full=1)  # As happens within a week. A stand-in for a new URL may have had a later date.
    Web(tmp_path / "clean", healthy()).crawl()
    assert bodies(web.folder) == bodies(tmp_path / "clean")
