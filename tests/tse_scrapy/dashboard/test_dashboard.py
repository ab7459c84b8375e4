import re
import shutil
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.commands import tse
from tests.servers import Answer, Website, eventually, linking, page
from tests.tse_scrapy.crawling import attempt, crawl, figures, running
from tests.tse_scrapy.importing.importing import write_files
from tests.web import accessibility_faults, chromium, scrolls_sideways, serving, tab_in
from tse_common.errors import TseError
from tse_scrapy.dashboard.cli import wait_for_crawl
from tse_scrapy.queue import CrawlQueue
from tse_scrapy.states import State

HOSTILE = "text/<img src=x>"
CONTROLS = ["/pause", "/resume", "/pace", "/priority", "/purge"]


def signing_in(server):
    return re.search(r"http://\S+token=\S+", server.greeting)[0]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The site and the page directory of a finished crawl."""
    pages = tmp_path_factory.mktemp("finished") / "pages"
    routes = {
        "/": linking("/hidden", "/odd", f"/{'broken' * 40}"),
        "/hidden": page("shy", head='<meta name="robots" content="noindex">'),
        "/odd": Answer("?", type=HOSTILE),
    }
    with Website(routes) as site:
        crawl(seed=site.url, out=pages)
    tse("index", pages)
    return site, pages


@pytest.fixture(scope="module")
def server(finished):
    with serving("watch", finished[1]) as server:
        yield server


@pytest.mark.slow
def test_a_running_crawl_is_watched_and_steered(browser, tmp_path):
    pages, released = tmp_path / "pages", threading.Event()
    routes = {
        "/": linking("/stuck", *(f"/{number}" for number in range(2000))),
        "/stuck": lambda asked: released.wait(120) and page("at last"),
        "*": page("more"),
    }
    with ExitStack() as stack:
        site = stack.enter_context(Website(routes))
        crawler = stack.enter_context(running(seed=site.url, out=pages, delay=0.2))
        server = stack.enter_context(serving("watch", pages))
        tab = stack.enter_context(tab_in(browser))
        tab.goto(signing_in(server))
        expect(tab.locator("#state")).to_have_text("Running")
        expect(tab.locator("#downloads")).to_contain_text(f"{site.url}/stuck")
        released.set()

        # A value that is half typed outlives the refreshes.
        delay, stored = tab.get_by_label("Delay"), tab.locator("#totals dd").first
        delay.fill("0.3")
        expect(stored).not_to_have_text(stored.inner_text())
        expect(delay).to_be_focused()
        tab.get_by_label("Concurrency").fill("3")
        tab.get_by_role("button", name="Set pace").click()
        eventually(lambda: [figures(pages)[name] for name in ("delay", "concurrency")] == [0.3, 3])
        expect(tab.locator("#hosts")).to_contain_text("0.3 s, 3 at once")
        tab.get_by_role("button", name="Default").click()
        expect(tab.locator("#hosts")).to_contain_text("0.2 s, 16 at once")
        expect(delay).to_have_value("0.2")

        tab.get_by_role("spinbutton", name=f"Priority of {site.host}").fill("7")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text("priority 7")
        tab.get_by_role("button", name="Pause").click()
        expect(tab.locator("#state")).to_have_text("Paused")
        now = figures(pages)
        assert (now["paused"], now["hosts"][0]["priority"]) == (True, 7)
        tab.get_by_role("button", name="Resume").click()
        expect(tab.locator("#state")).to_have_text("Running")

        # A crawl that ends while it is paused has finished.
        tab.get_by_role("button", name="Pause").click()
        expect(tab.locator("#state")).to_have_text("Paused")
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.get_by_role("button", name=f"Purge {site.host}").click()
        expect(tab.locator("#state")).to_have_text("Finished")
        expect(tab.locator("#hosts")).to_contain_text(f"{site.host} purged")
        assert crawler.wait(60) == 0
        assert len(site.paths) < 2000


@pytest.mark.slow
def test_a_finished_crawl_explains_its_missing_pages(browser, server, finished):
    site = finished[0]
    with tab_in(browser, viewport={"width": 320, "height": 640}) as tab:
        tab.goto(signing_in(server))
        expect(tab.locator("#failures")).to_contain_text(f"HTTP 404 Not Found Linked from {site.url}/")
        tab.get_by_role("button", name="Why is").click()
        explanation = tab.locator("#explanation")
        expect(explanation).to_contain_text("HTTP 404")
        assert not scrolls_sideways(tab)
        for path, reason in (("/hidden", "noindex"), ("/odd", HOSTILE)):
            tab.get_by_role("textbox").fill(site.url + path)
            tab.keyboard.press("Enter")
            expect(explanation).to_contain_text(reason)
        tab.get_by_role("combobox").select_option("hour")
        expect(tab).to_have_url(f"{server.url}/?window=3600")
        expect(explanation).to_contain_text(HOSTILE)


def hold_back(tab, pattern):
    """Keeps the next request that matches from being answered. Gives a function that lets its reply in."""
    held = []
    tab.route(pattern, lambda route: held.append((route, route.fetch())), times=1)

    def release():
        route, response = held[0]
        with tab.expect_request_finished(lambda request: request is route.request):
            route.fulfill(response=response)
        tab.wait_for_timeout(200)  # For the page to act on it, which it must not.

    return held, release


@pytest.mark.slow
def test_a_late_reply_does_not_undo_a_newer_one(browser, server, finished):
    site = finished[0]
    with tab_in(browser) as tab:
        tab.goto(signing_in(server))
        held, release = hold_back(tab, "**/?window=60")
        eventually(lambda: tab.title() and held)
        tab.get_by_role("combobox").select_option("hour")
        expect(tab).to_have_url(f"{server.url}/?window=3600")
        release()
        assert (tab.url, tab.get_by_role("combobox").input_value()) == (f"{server.url}/?window=3600", "3600")

        held, release = hold_back(tab, "**/why?*")
        tab.get_by_role("button", name="Why is").click()
        eventually(lambda: tab.title() and held)
        tab.get_by_role("textbox").fill(f"{site.url}/odd")
        tab.keyboard.press("Enter")
        expect(tab.locator("#explanation")).to_contain_text(HOSTILE)
        release()
        assert HOSTILE in tab.locator("#explanation").inner_text()


@pytest.mark.slow
def test_rows_stay_under_the_pointer(browser, tmp_path):
    def fail(url):
        queue.push(url)
        queue.finish(queue.find(url), State.GONE, "HTTP 404")

    def row_under_pointer(button, change, sign_of_change):
        button.scroll_into_view_if_needed()
        box = button.bounding_box()
        point = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
        tab.mouse.move(*point)
        change()
        expect(tab.locator("#totals")).to_contain_text(sign_of_change)
        return tab.evaluate("([x, y]) => document.elementFromPoint(x, y).ariaLabel", point)

    with CrawlQueue.open(tmp_path, create=True) as queue:
        for url in ("http://a.test/1", "http://a.test/2", "http://b.test/1"):
            queue.push(url)
        fail("http://a.test/gone")
        with serving("watch", tmp_path) as server, tab_in(browser) as tab:
            tab.goto(signing_in(server))
            purge = tab.get_by_role("button", name="Purge a.test")
            overtake = [f"http://{host}.test/{number}" for host in "bc" for number in range(10, 20)]
            label = row_under_pointer(purge, lambda: list(map(queue.push, overtake)), "of 24 known")
            assert label == "Purge a.test:80"

            why = tab.get_by_role("button", name="Why is http://a.test/gone")
            crowd_out = [f"http://d{number % 3}.test/{number}" for number in range(150)]
            label = row_under_pointer(why, lambda: list(map(fail, crowd_out)), "of 174 known")
            assert label == "Why is http://a.test/gone missing?"
            tab.mouse.move(0, 0)
            expect(tab.locator("#failures tr")).to_have_count(100)


@pytest.mark.slow
def test_a_host_that_sets_its_own_pace_is_shown_and_a_dead_crawler_is_not_resumed(browser, tmp_path):
    busy = Answer(status=429, headers={"Retry-After": "600"})
    routes = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.5", "*": page()}
    routes["/"] = linking(*(f"/{number}" for number in range(500)))
    with ExitStack() as stack:
        site = stack.enter_context(Website(routes))
        crawler = stack.enter_context(running(seed=site.url, out=tmp_path))
        server = stack.enter_context(serving("watch", tmp_path))
        tab = stack.enter_context(tab_in(browser))
        tab.goto(signing_in(server))
        expect(tab.locator("#hosts")).to_contain_text("0.5 s (Crawl-delay)")
        assert (
            "Crawl-delay of 0.5 s, which comes first"
            in server.post("/pace", server.as_owner, delay=0.1).json()
        )
        assert "holds until" in server.post("/pace", server.as_owner, delay=0.6).json()

        routes["*"] = busy
        expect(tab.locator("#state")).to_have_text("Waiting")
        expect(tab.locator("#totals")).to_contain_text(f"{site.host} will be asked again in 10 min")
        expect(tab.locator("#hosts")).to_contain_text("429")
        assert "tse_crawl_waiting_hosts 1.0" in server.get("/metrics", server.as_owner).text

        tab.get_by_role("button", name="Pause").click()
        expect(tab.locator("#state")).to_have_text("Paused")
        crawler.kill()
        expect(tab.locator("#state")).to_have_text("Stopped")
        tab.get_by_role("button", name="Resume").click()
        expect(tab.get_by_role("alert")).to_contain_text("no crawler is at work")
        assert "No crawler" in server.post("/pace", server.as_owner, delay=1).json()


@pytest.mark.slow
def test_a_failed_crawl_kept_pages_and_a_kept_index_are_shown(browser, tmp_path):
    pages = tmp_path / "pages"
    with Website() as site, tab_in(browser) as tab:
        attempt(seed=site.url, out=pages)
        with serving("watch", pages) as server:

            def expect_state(state, message, *gauges):
                expect(tab.locator("#state")).to_have_text(state)
                expect(tab.locator("main")).to_contain_text(message)
                lines = server.get("/metrics", server.as_owner).text.splitlines()
                alarms = ("tse_crawl_failed", "tse_crawl_kept")
                assert [line for line in lines if line.startswith(alarms) and " 0.0" not in line] == [*gauges]

            tab.goto(signing_in(server))
            expect_state("Failed", "HTTP 404 Not Found", "tse_crawl_failed 1.0")

            articles = {f"/{number}": page(f"article number{number}") for number in range(20)}
            site.routes |= {"/": linking(*articles), **articles}
            crawl(out=pages)
            tse("index", pages)
            expect_state("Finished", "21 of 21")

            shutil.copytree(pages, tmp_path / "saved")
            for number in range(2, 22):
                (pages / str(number)).write_bytes(b"")
            tse("index", pages, status=3)
            expect_state("Kept the old index", "--prune", "tse_crawl_kept_index 1.0")

            shutil.copytree(
                tmp_path / "saved", pages, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*")
            )
            site.routes = {"/": site.routes["/"]}
            attempt(out=pages)
            confirmation = f"crawl --out {pages} --prune"
            expect_state(
                "Kept old pages", confirmation, "tse_crawl_kept_pages 20.0", "tse_crawl_kept_index 1.0"
            )


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
@pytest.mark.slow
def test_axe_finds_no_fault(browser, server, scheme, width):
    with tab_in(browser, color_scheme=scheme, viewport={"width": width, "height": 800}) as tab:
        tab.goto(signing_in(server))
        assert accessibility_faults(tab) == []


@pytest.mark.slow
def test_the_page_says_when_its_figures_are_old(browser, finished):
    with tab_in(browser) as tab:
        with serving("watch", finished[1]) as server:
            tab.goto(signing_in(server))
        expect(tab.get_by_role("alert")).to_contain_text("does not answer")


def test_metrics(server):
    lines = server.get("/metrics", server.as_owner).text.splitlines()
    assert {"tse_crawl_pages 2.0", "tse_crawl_errors 1.0", 'tse_crawl_backlog{stage="queue"} 0.0'} <= set(
        lines
    )


@pytest.mark.parametrize("control", CONTROLS)
def test_controls_refuse_other_sites(server, control):
    assert server.get(control, server.as_owner).status == 405
    assert server.post(control, server.as_owner | {"Origin": "http://evil.test"}).status == 403


def test_everything_needs_the_token_on_loopback_too(server):
    assert {server.post(control).status for control in CONTROLS} == {401}
    assert {server.get(path).status for path in ("/", "/why", "/metrics")} == {401}
    assert server.post("/resume", server.as_owner).status == 200


def test_a_folder_whose_refresh_failed_is_shown_so_with_the_cause(tmp_path):
    site = write_files(tmp_path / "site", {"a.html": page("alder")})
    tse("import", site, "--out", tmp_path / "pages")
    shutil.rmtree(site)
    tse("import", "--out", tmp_path / "pages", status=1)
    with serving("watch", tmp_path / "pages") as server:
        shown = server.get("/", server.as_owner).text
    assert 'class="state bad"' in shown and f"There is no {site}" in shown


@pytest.mark.parametrize(
    ("control", "parameters", "cause"),
    [
        ("/pace", {"delay": "nan"}, "delay"),
        ("/pace", {"concurrency": 0}, "concurrency"),
        ("/pace", {}, "delay"),
        ("/priority", {"host": "absent.test", "priority": 1}, "absent.test"),
        ("/priority", {"host": "127.0.0.1", "priority": 10**30}, "priority"),
        ("/purge", {"host": ""}, "host"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(server, control, parameters, cause):
    reply = server.post(control, server.as_owner, **parameters)
    assert reply.status == 400
    assert cause in reply.json()["error"]


def test_a_crawl_that_is_starting_is_waited_for(tmp_path, capsys):
    def start():
        pages.mkdir()
        with CrawlQueue.open(pages, create=True):
            pass

    pages = tmp_path / "pages"
    with pytest.raises(TseError, match="pages"):
        wait_for_crawl(pages, 0.2)
    assert "Waiting for a crawl" in capsys.readouterr().err
    threading.Timer(0.3, start).start()
    wait_for_crawl(pages, 60)


@pytest.mark.slow
def test_a_folder_without_a_crawl_is_refused(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert str(tmp_path) in tse("watch", tmp_path, "--port", 0, status=1).stderr
