"""The plugins, in the real generators and their themes."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.querier.box.harbour import HIGHLIGHTED, settled, static_host, until
from tests.servers import accepts, eventually, unused_port
from tests.web import chromium

pytestmark = pytest.mark.slow

WITHOUT_FCNTL = "import sys, runpy; sys.modules['fcntl'] = None; runpy.run_module({!r}, run_name='__main__')"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def offline_tab(browser):
    """Themes load fonts and scripts from other hosts, and some of their own scripts fail without those."""
    with browser.new_context() as context:
        context.route(lambda url: "//127.0.0.1" not in url, lambda route: route.abort())
        yield context.new_page()


def python(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def mkdocs_project(folder, theme):
    pytest.importorskip("material" if "material" in theme else "mkdocs")
    (folder / "docs/guide").mkdir(parents=True)
    (folder / "docs/index.md").write_text("# Club\n\nWelcome aboard.")
    (folder / "docs/guide/mooring.md").write_text("# Mooring\n\nBerths.\n\n## Fees\n\nRenew your permit.")
    (folder / "mkdocs.yml").write_text(f"site_name: Club\ntheme: {theme}\nplugins: [tse]")


def sphinx_project(folder, theme):
    pytest.importorskip("sphinx")
    pytest.importorskip(theme)
    (folder / "docs/guide").mkdir(parents=True)
    (folder / "docs/index.rst").write_text(
        "Club\n====\n\nWelcome aboard.\n\n.. toctree::\n\n   guide/mooring"
    )
    (folder / "docs/guide/mooring.rst").write_text(
        "Mooring\n=======\n\nBerths.\n\nFees\n----\n\nRenew your permit."
    )
    (folder / "docs/search").mkdir()
    (folder / "docs/search/rescue.rst").write_text(":orphan:\n\nRescue\n======\n\nCall the lifeboat.")
    (folder / "docs/conf.py").write_text(f"extensions = ['tse.plugins.sphinx']\nhtml_theme = '{theme}'")


def search_from(tab, field):
    """Clicks the theme's own field, and opens the one hit."""
    tab.locator(field).first.click()
    expect(tab.get_by_role("dialog").get_by_role("searchbox")).to_be_focused()
    expect(tab.locator("tse-search #opener")).to_be_hidden()
    tab.keyboard.type("renew permit")
    settled(tab)
    expect(tab.locator("tse-search .hit")).to_have_count(1)
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/guide/mooring**#fees")
    until(tab, lambda: tab.evaluate(HIGHLIGHTED) == ["Renew", "permit"])


@pytest.mark.parametrize(
    ("theme", "field"),
    [
        ("mkdocs", "[data-bs-toggle=modal]"),
        ("readthedocs", "input[name=q]"),
        ("{name: material, font: false}", ".md-search__input"),
    ],
)
def test_mkdocs(browser, tmp_path, theme, field):
    mkdocs_project(tmp_path, theme)
    python("-m", "mkdocs", "build", "--strict", folder=tmp_path)
    with static_host(tmp_path) as host, offline_tab(browser) as tab:
        tab.goto(f"{host.url}/site/")
        search_from(tab, field)
        assert not [path for path in host.paths if "search_index" in path or "/workers/" in path]
        if theme == "readthedocs":
            tab.goto(f"{host.url}/site/search.html?q=berths")
            expect(tab.locator("tse-search .title")).to_contain_text("Mooring")


def test_mkdocs_live_preview_follows_an_edit(browser, tmp_path):
    mkdocs_project(tmp_path, "{name: material, font: false, features: [navigation.instant]}")
    port = unused_port()
    command = [sys.executable, "-m", "mkdocs", "serve", "--livereload", "--dev-addr", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=tmp_path) as preview, offline_tab(browser) as tab:
        try:
            eventually(lambda: accepts(port))
            tab.goto(f"http://127.0.0.1:{port}/")
            search_from(tab, ".md-search__input")
            with tab.expect_event("load", timeout=120_000):
                (tmp_path / "docs/index.md").write_text("# Club\n\nHoist the pennant.")
            tab.keyboard.press("/")
            tab.keyboard.type("pennant")
            expect(tab.locator("tse-search .title")).to_contain_text("Club")
        finally:
            preview.terminate()


@pytest.mark.parametrize(
    ("theme", "builder", "results"),
    [
        ("alabaster", "html", "search.html"),
        ("sphinx_rtd_theme", "html", "search.html"),
        ("furo", "dirhtml", "search/"),
    ],
)
def test_sphinx(browser, tmp_path, theme, builder, results):
    sphinx_project(tmp_path, theme)
    python("-m", "sphinx", "-W", "-b", builder, "docs", "site", folder=tmp_path)
    with static_host(tmp_path) as host, offline_tab(browser) as tab:
        tab.goto(f"{host.url}/site/")
        search_from(tab, "input[name=q]")
        tab.goto(f"{host.url}/site/{results}?q=berths&check_keywords=yes")
        expect(tab.locator("tse-search .title")).to_contain_text("Mooring")
        tab.goto(f"{host.url}/site/{results}")
        expect(tab.locator("tse-search .summary")).to_contain_text("3 pages")  # Not the generated index.


@pytest.mark.parametrize(
    ("project", "theme", "command"),
    [
        (mkdocs_project, "mkdocs", ["mkdocs", "build"]),
        (sphinx_project, "alabaster", ["sphinx", "docs", "site"]),
    ],
)
def test_without_fcntl_the_site_is_built_with_a_warning(tmp_path, project, theme, command):
    project(tmp_path, theme)
    log = python("-c", WITHOUT_FCNTL.format(command[0]), *command[1:], folder=tmp_path)
    assert "The site is built without TSE's search." in log
    assert "tse/embed.js" not in (tmp_path / "site/index.html").read_text()
