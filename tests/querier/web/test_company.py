"""Runs the blocks of docs/company.md with real proxies and a browser. Only hosts, ports and paths change."""

import os
import re
import shutil
import subprocess
import sys
from base64 import b64encode
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.corpus import PROJECT
from tests.querier.web.oidc import provider
from tests.servers import Answer, Website, accepts, eventually, page, unused_port
from tests.tse.running import code_blocks, service
from tests.web import nginx, tab_in

pytestmark = pytest.mark.slow

GROUPS = {"ada": ["hr", "staff"], "bob": ["staff"], "cy": [], "dee": []}
FINDS = {
    "ada": {"Canteen", "Roadmap", "Salaries"},
    "bob": {"Canteen", "Roadmap"},
    "cy": {"Canteen", "Roadmap"},
    "dee": {"Canteen"},
}
FORGED = {"X-Forwarded-User": "cy", "X-Forwarded-Groups": "hr"}


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """A wiki behind a login, and `tse up` on the page's tse.toml."""
    folder = tmp_path_factory.mktemp("company")
    port, front = unused_port(), unused_port()
    url = f"http://127.0.0.1:{front}"
    pages = {
        "/": page("Welcome", "/canteen", "/plans/roadmap", "/hr/salaries", title="Wiki"),
        "/canteen": page("The harbour canteen opens at noon.", title="Canteen"),
        "/plans/roadmap": page("The harbour gets a second crane.", title="Roadmap"),
        "/hr/salaries": page("The harbour pilot earns doubloons.", title="Salaries"),
    }
    login = f"Basic {b64encode(b'bot:secret').decode()}"

    def guarded(request):
        is_let_in = request.headers["Authorization"] == login and request.path in pages
        return pages[request.path] if is_let_in else Answer(status=404)

    def block(language):
        (text,) = code_blocks("company.md", language)
        text = text.replace("https://search.example.org", url).replace("https://wiki.example.org", wiki.url)
        return text.replace("8080", str(port)).replace("/etc/nginx", str(folder))

    with Website({"*": guarded, "/box": page(f'<script src="{url}/embed.js" defer></script>')}) as wiki:
        (folder / "tse.toml").write_text(block("toml"))
        command = [
            "env",
            f"TSE_LOGIN={wiki.url} basic bot:secret",
            sys.executable,
            "-m",
            "tse",
            "up",
            folder / "tse.toml",
        ]
        with service(command, folder / "log"):
            link = eventually(lambda: re.search(r"\S+token=\S+", (folder / "log").read_text()), 180)[0]
            eventually(lambda: accepts(port))
            yield SimpleNamespace(
                folder=folder, url=url, port=front, wiki=wiki, block=block, owners_link=link
            )


@contextmanager
def behind_nginx(company):
    (company.folder / "htpasswd").write_text("".join(f"{user}:{{PLAIN}}{user}-password\n" for user in GROUPS))
    maps, inside = re.fullmatch(r"(.*)server {\s*listen 80;(.*)}\s*", company.block("nginx"), re.S).groups()

    def sign_in(tab, user):
        tab.goto(company.url.replace("//", f"//{user}:{user}-password@") + "/health")

    with nginx(company.folder, company.port, inside, maps):
        yield sign_in


@contextmanager
def behind_oauth2_proxy(company):
    program = shutil.which("oauth2-proxy") or shutil.which("oauth2-proxy", path=PROJECT / ".oauth2-proxy/bin")
    if not program:
        pytest.skip("oauth2-proxy is not installed")

    def sign_in(tab, user):
        tab.goto(company.url)
        tab.get_by_role("link", name=user).click()
        tab.wait_for_url(f"{company.url}/")

    with provider(GROUPS, "tse") as issuer:
        settings = company.block("ini").replace("https://login.example.org", issuer)
        (company.folder / "oauth2.cfg").write_text(settings.replace("4180", str(company.port)))
        secrets = {"OAUTH2_PROXY_CLIENT_SECRET": "secret", "OAUTH2_PROXY_COOKIE_SECRET": "c" * 32}
        command = [program, "--config", company.folder / "oauth2.cfg"]
        with subprocess.Popen(command, env=os.environ | secrets) as proxy:
            try:
                eventually(lambda: accepts(company.port))
                yield sign_in
            finally:
                proxy.terminate()


@pytest.fixture(scope="module", params=[behind_nginx, behind_oauth2_proxy])
def sign_in(request, company):
    with request.param(company) as sign_in:
        yield sign_in


def expect_titles(tab, titles):
    expect(tab.locator(".hit")).to_have_count(len(titles))
    assert set(map(str.strip, tab.locator(".hit .title").all_inner_texts())) == titles


@pytest.mark.parametrize("user", FINDS)
def test_each_visitor_finds_their_own_pages_whatever_headers_they_send(browser, company, sign_in, user):
    with tab_in(browser) as tab:
        sign_in(tab, user)
        tab.goto(f"{company.wiki.url}/box")
        tab.keyboard.press("/")
        tab.keyboard.type("harbour")
        expect_titles(tab, FINDS[user])
        tab.set_extra_http_headers(FORGED)
        tab.goto(f"{company.url}/?q=harbour")
        expect_titles(tab, FINDS[user])
        salaries = tab.goto(f"{company.url}/api/page?url={company.wiki.url}/hr/salaries")
        assert salaries.status == (200 if user == "ada" else 404)
        assert tab.goto(f"{company.url}/stats").status in (401, 403)
        assert tab.goto(f"{company.url}/health").ok


def test_a_stranger_who_sends_the_headers_does_not_get_in(browser, company, sign_in):
    with tab_in(browser, extra_http_headers=FORGED) as tab:
        reply = tab.request.get(f"{company.url}/api/search?q=harbour", max_redirects=0)
        assert reply.status in (302, 401)


def test_the_printed_link_makes_a_visitor_the_owner(browser, company, sign_in):
    with tab_in(browser) as tab:
        sign_in(tab, "dee")
        tab.goto(company.owners_link)
        expect(tab).to_have_url(f"{company.url}/")
        tab.goto(f"{company.url}/?q=harbour")
        expect_titles(tab, FINDS["ada"])
        assert tab.goto(f"{company.url}/stats").ok
