"""What an update does to stored pages when the site changes, moves or breaks."""

import random
import uuid

import pytest

from tests.servers import page
from tests.tse_scrapy.crawling import explanation, figures, stored
from tests.tse_scrapy.simulation import SITE, File, Web
from tse_common.pages import read_crawl_record
from tse_scrapy.states import State
from tse_scrapy.updates.narrowing import drop_excluded

THEME = "Example Wiki: home, recent changes, help, about us, privacy. Powered by a wiki engine."
AT_ONCE = "0.0001s"  # A hold that has passed by the next refresh.
NOINDEX = '<meta name="robots" content="noindex">'


def prose(seed, length=40):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklmnop", k=3)) for _ in range(length))


def site(count=30, text=prose, theme=THEME, head="", date=100):
    paths = [f"/p{n}" for n in range(count)]
    pages = {
        path: page(f"{theme} <p>{text(n)}", title=f"Page {n}", head=head) for n, path in enumerate(paths)
    }
    pages["/"] = page(f"{theme} <p>{text(999)}", *paths, title="Home", head=head)
    return {path: File(body, date) for path, body in pages.items()}


def bodies(folder):
    return {path: saved.body for path, saved in stored(folder).items() if saved.body}


def as_stored(pages):
    return {path: file.body.encode() for path, file in pages.items() if isinstance(file, File)}


def newer(body):
    return File(body, date=10**6)


def token(path):
    """A request id. On some pages it happens to have no digit."""
    return prose(path, 1) if path.endswith("3") else f"7{prose(path, 1)}"


LOGIN = newer(page(f"{THEME} <p>Please sign in to go on.", "/join", "/help/forgot", title="Sign in"))
FORM = newer(page("<form><input type=password></form>", title="Sign in"))
# From a path and the real page to what is served in its place.
OUTAGES = {
    "login form": lambda path, real: LOGIN,
    "names the page": lambda path, real: newer(page(f"{THEME} Sign in to see {path}", title="Sign in")),
    "keeps the title": lambda path, real: newer(real.body.partition("<p>")[0] + "<p>Members only."),
    "request id": lambda path, real: newer(page(f"Checking your browser. Ray {uuid.uuid4()} at 03:14:15")),
    "names the file": lambda path, real: newer(page(f"Please sign in to see {path[1:]}", title="Sign in")),
    "token": lambda path, real: newer(page(f"Checking your browser. Reference {token(path)}", title="")),
    "Chinese": lambda path, real: newer(page(f"系统维护中。编号{uuid.uuid4().int}")),
    "empty": lambda path, real: newer(""),
    "script alone": lambda path, real: newer(f"<script>solve('{prose(path)}')</script>"),
    "meta refresh": lambda path, real: newer('<meta http-equiv="refresh" content="0; url=/login">'),
    "paywall": lambda path, real: newer(real.body[: real.body.index("<p>") + 80] + " Subscribe to read on."),
    "denied": lambda path, real: State.LOGIN,
    "noindex": lambda path, real: newer(real.body.replace("</head>", f"{NOINDEX}</head>")),
    "redirect": lambda path, real: f"/login?next={path}",
    "binary": lambda path, real: newer("".join(map(chr, random.Random(path).choices(range(128), k=500)))),
    "incomplete": lambda path, real: State.INCOMPLETE,
    "not found": lambda path, real: State.GONE,
}
TEXTS = {"prose": prose, "one word": lambda n: f"common unique{n}", "a number": lambda n: f"this is part {n}"}


def broken(pages, outage, paths=None):
    during = {path: OUTAGES[outage](path, pages[path]) for path in paths or pages}
    extras = dict.fromkeys(["/login", *(f"/login?next={path}" for path in pages)], LOGIN)
    return pages | during | extras | {"/join": newer(page(prose("join")))}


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


STAND_INS = ["login form", "names the page", "request id", "Chinese", "paywall"]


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
def test_a_large_removal_leaves_when_it_lasts_and_the_indexer_does_not_doubt_it_again(tmp_path, gone):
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
