"""A bundle on a plain static host, in real browsers."""

import mimetypes

import pytest
from playwright.sync_api import Error as BrowserError

from querier.bundle.writer import write_bundle
from tests.corpus import SITE, indexed
from tests.querier.box.firefox import firefox
from tests.querier.bundle import sites
from tests.servers import Answer, Website
from tests.web import chromium, tab_in

pytestmark = pytest.mark.slow

STRICT = "default-src 'none'; script-src 'self'; connect-src 'self'"
TITLES = """async (query) => {
    window.index ??= await (await import("/docs/tse/search.js")).open();
    return (await index.search(query)).hits.map((hit) => hit.title);
}"""


class Host(Website):
    """Serves a folder under /docs/. `answers` replaces what it sends for pieces and for missing files."""

    def __init__(self, folder, policy=STRICT):
        super().__init__(
            {"/docs/": Answer("<title>Home</title>", headers={"Content-Security-Policy": policy})}
        )
        self.routes["*"] = self._file
        self.folder, self.piece, self.missing = folder, None, Answer(status=404)

    def _file(self, request):
        path = self.folder / request.path.removeprefix("/docs/")
        if not path.is_file():
            return self.missing
        if self.piece and path.suffix == ".bin":
            return self.piece(path.read_bytes())
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        headers = {"Cache-Control": "max-age=31536000", "Content-Security-Policy": STRICT}
        return Answer(path.read_bytes(), headers=headers, type=kind)


def publish(folder, pages):
    write_bundle(indexed(folder / f"work{len(list(folder.iterdir()))}", pages), folder / "tse", base=SITE)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    pages = {name: body for name, body in sites.CLUB.items() if "://" not in name}
    return publish(tmp_path_factory.mktemp("club"), pages | sites.SCRIPTS)


def test_it_answers_in_a_worker_under_a_strict_policy(browser, club):
    with Host(club) as host, tab_in(browser) as tab:
        tab.goto(f"{host.url}/docs/")
        assert tab.evaluate(TITLES, "maintenence") == ["Wildlife"]
        assert len(tab.workers) == 1
        hit = tab.evaluate("async () => (await index.search('renew permit')).hits[0]")
        assert hit["link"] == f"{host.url}/docs/mooring#fees"
        assert (
            tab.evaluate("index.search('a', {filters: ['x']}).catch((error) => error.name)") == "QueryError"
        )
        assert len(host.paths) == len(set(host.paths))


@pytest.mark.parametrize("rule", ["worker-src 'none'", "require-trusted-types-for 'script'"])
def test_it_answers_where_workers_are_forbidden(browser, club, rule):
    with Host(club, f"{STRICT}; {rule}") as host, browser.new_context() as context:
        tab = context.new_page()
        tab.goto(f"{host.url}/docs/")
        assert tab.evaluate(TITLES, "bowline") == ["Guide"]


@pytest.mark.parametrize(
    "fault",
    [
        lambda _: Answer(status=503),
        lambda content: Answer(content[:-3], headers={"Cache-Control": "max-age=31536000"}),
        lambda _: Answer(
            "<title>Sign in to the Wi-Fi</title>", headers={"Cache-Control": "max-age=31536000"}
        ),
    ],
)
def test_a_piece_that_fails_is_an_error_until_it_loads(browser, club, fault):
    with Host(club) as host, tab_in(browser) as tab:
        tab.goto(f"{host.url}/docs/")
        assert tab.evaluate(TITLES, "") == []
        host.piece = fault
        with pytest.raises(BrowserError, match="Cannot load"):
            tab.evaluate(TITLES, "bowline")
        host.piece = None
        assert tab.evaluate(TITLES, "bowline") == ["Guide"]


@pytest.mark.parametrize("missing", [Answer(status=404), Answer("<title>The app's own page</title>")])
def test_a_tab_that_was_open_during_a_deployment_recovers(browser, tmp_path, missing):
    publish(tmp_path, {"a": sites.page("Anchors", "<p>Drop the anchor.")})
    with Host(tmp_path) as host, tab_in(browser) as tab:
        host.missing = missing
        tab.goto(f"{host.url}/docs/")
        assert tab.evaluate(TITLES, "") == []
        publish(tmp_path, {"b": sites.page("Buoys", "<p>Pick up a buoy, and lift the anchor.")})
        totals = (
            "Promise.all(['anchor', 'buoy', 'lift'].map(async (each) => (await index.search(each)).total))"
        )
        assert tab.evaluate(totals) == [1, 1, 1]
        assert tab.evaluate(TITLES, "anchor") == ["Buoys"]


def test_firefox_answers_too(club):
    with Host(club) as host, firefox() as tab:
        tab.goto(f"{host.url}/docs/")
        found = [
            tab.evaluate(TITLES, query) for query in ("maintenence", '"red fox jumps"', "图书馆", "bowlines")
        ]
        assert found == [["Wildlife"], ["Wildlife"], ["港口"], ["Guide"]]
