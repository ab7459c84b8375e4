"""The search page, in a tab that its tests share."""

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import (
    harbour_index,
    settled,
    silence,
)
from tests.querier.web.serving import served
from tests.servers import Answer, Website, page
from tests.web import tab_in


@pytest.fixture(scope="module")
def site():
    with Website({"*": page("arrived"), "/0.mp3": silence(120), "/1.mp3": Answer(status=503)}) as site:
        yield site


@pytest.fixture(scope="module")
def server(browser, site, tmp_path_factory):
    with served(harbour_index(tmp_path_factory.mktemp("page"), site), title="Harbour") as server:
        yield server


@pytest.fixture(scope="module")
def shared_tab(browser):
    with tab_in(browser) as tab:
        yield tab


@pytest.fixture
def tab(shared_tab, server):
    shared_tab.unroute_all()
    shared_tab.goto(server.url)
    # A browser applies autofocus when it first draws, which may be after the page has loaded.
    expect(shared_tab.get_by_role("searchbox")).to_be_focused()
    settled(shared_tab)
    return shared_tab
