import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.servers import Answer, Website, eventually, linking, page
from tests.tse_scrapy.crawling import crawl, figures, running
from tests.web import chromium, run_tse, scrolls_sideways, serving, tab_in

HOSTILE = "text/<img src=x>"
CONTROLS = ["/pause", "/resume", "/pace", "/priority", "/purge"]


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
    run_tse("index", pages)
    return site, pages


@pytest.fixture(scope="module")
def server(finished):
    with serving("watch", finished[1]) as server:
        yield server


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
        eventually(lambda: site.paths)
        server = stack.enter_context(serving("watch", pages))
        tab = stack.enter_context(tab_in(browser))
        tab.goto(server.url)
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

        tab.get_by_role("spinbutton", name=f"Priority of {site.host}").fill("7")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text("priority 7")
        tab.get_by_role("button", name="Pause").click()
        expect(tab.locator("#state")).to_have_text("Paused")
        now = figures(pages)
        assert (now["paused"], now["hosts"][0]["priority"]) == (True, 7)
        tab.get_by_role("button", name="Resume").click()
        expect(tab.locator("#state")).to_have_text("Running")

        tab.on("dialog", lambda dialog: dialog.accept())
        tab.get_by_role("button", name=f"Purge {site.host}").click()
        expect(tab.locator("#state")).to_have_text("Finished")
        assert crawler.wait(60) == 0
        assert len(site.paths) < 2000


def test_a_finished_crawl_explains_its_missing_pages(browser, server, finished):
    site = finished[0]
    with tab_in(browser, viewport={"width": 320, "height": 640}) as tab:
        tab.goto(server.url)
        expect(tab.locator("#failures")).to_contain_text("HTTP 404")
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


def test_the_page_says_when_its_figures_are_old(browser, finished):
    with tab_in(browser) as tab:
        with serving("watch", finished[1]) as server:
            tab.goto(server.url)
        expect(tab.get_by_role("alert")).to_contain_text("does not answer")


def test_metrics(server):
    lines = server.get("/metrics").text.splitlines()
    assert {"tse_crawl_pages 2.0", "tse_crawl_errors 1.0", 'tse_crawl_backlog{stage="queue"} 0.0'} <= set(
        lines
    )


@pytest.mark.parametrize("control", CONTROLS)
def test_controls_refuse_other_sites(server, control):
    assert server.get(control).status == 405
    assert server.post(control, {"Origin": "http://evil.test"}).status == 403
    assert server.post(control, {"Host": "evil.test", "Origin": "http://evil.test"}).status == 403


def test_with_a_token_everything_needs_it(finished):
    with serving("watch", finished[1], TSE_TOKEN="sesame") as server:
        assert {server.post(control).status for control in CONTROLS} == {401}
        assert {server.get(path).status for path in ("/", "/why", "/metrics")} == {401}
        assert server.post("/resume", {"Authorization": "Bearer sesame"}).status == 200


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
    reply = server.post(control, **parameters)
    assert reply.status == 400
    assert cause in reply.json()["error"]


def test_a_folder_without_a_crawl_is_refused(tmp_path):
    done = run_tse("watch", tmp_path, "--port", 0, check=False)
    assert done.returncode == 1
    assert str(tmp_path) in done.stderr
