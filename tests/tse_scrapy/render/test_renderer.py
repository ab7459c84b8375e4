"""Whole crawls with a real Chromium. Each crawl covers many pages, since starting one is slow."""

import itertools
import os
import shutil
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.servers import Answer, Redis, Website, eventually, linking, moved, page
from tests.tse_scrapy.crawling import crawl, depths, explanation, figures, refusal, running, stored
from tse_common.pages import page_numbers, read_crawl_record, read_page

pytest.importorskip("playwright", reason="the extra render is not installed")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed"),
]

SHOW = "const show = (html) => { document.getElementById('app').innerHTML = html; };"
LOAD = "const load = (url, options) => fetch(url, options).then((reply) => reply.text());"


def shell(script="", head=""):
    return page(f"<div id=app></div><script>{SHOW}{LOAD}{script}</script>", head=head)


def js(source):
    return Answer(source, type="text/javascript")


def body(folder, path):
    return stored(folder)[path].body.decode()


def by_url(folder):
    pages = (read_page(folder, number) for number in page_numbers(folder))
    return {page.url: page.body.decode() for page in pages if page.body}


@pytest.fixture(scope="module")
def apps(tmp_path_factory):
    """A site of small apps behind a login, a site out of scope, their page directory and the summary."""
    folder = tmp_path_factory.mktemp("apps")
    with Website({"*": js("")}) as outside, Website() as site, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        away = outside.url
        reaching_out = f"""
            show('Stayed in. <img src=/photo><video src=/film></video><iframe src={away}/frame></iframe>');
            new FontFace('f', 'url(/font)').load();
            for (const url of ['{away}/data', '/to-outside', '/secret', '/logout']) fetch(url);
            fetch('/item', {{method: 'DELETE'}});
            navigator.sendBeacon('/beacon');
            new WebSocket('ws://{outside.host}/socket');
            new EventSource('{away}/events');
            new Worker('/outward.js');
            new SharedWorker('/outward.js');
            navigator.serviceWorker.register('/outward.js');
            open('{away}/window');
            const call = new RTCPeerConnection({{iceServers: [
                {{urls: 'stun:127.0.0.1:{udp.getsockname()[1]}'}},
                {{urls: 'turn:{outside.host}?transport=tcp', username: 'a', credential: 'b'}}]}});
            call.createDataChannel('x');
            call.setLocalDescription();"""
        pages = {
            "/data": shell("load('/old-api', {method: 'GET'}).then(show)", "<script src=/lib.js></script>"),
            "/late": shell("setTimeout(() => show('Late ' + 'text'), 1200)", "<script src=/lib.js></script>"),
            "/worker": shell("new Worker('/worker.js').onmessage = (event) => show(event.data)"),
            "/shadow": shell(
                "show('<b>Slotted</b>'); app.attachShadow({mode: 'open'}).innerHTML = 'In <slot></slot>'"
            ),
            "/polling": shell("setInterval(() => load('/api?' + Date.now()).then(show), 50)"),
            "/module": shell(
                head="<script type=module src=/latest.js></script><link rel=prefetch href=/next.js>"
            ),
            "/preload": shell(
                "load('/preloaded').then(show)", "<link rel=preload as=fetch crossorigin href=/preloaded>"
            ),
            "/imports": shell("new Worker('/old-worker.js').onmessage = (event) => show(event.data)"),
            "/module-worker": shell(
                "new Worker('/importer.js', {type: 'module'}).onmessage = (event) => show(event.data)"
            ),
            "/moving": shell("location = '/target'"),
            "/outward": shell(reaching_out, f"<link rel=preconnect href={away}>"),
            "/cdn": shell(head=f"<script src={away}/app.js></script>"),
            "/down": shell("fetch('/broken').then(() => show('Something went wrong'))"),
            "/plain": page("Plain text, with a script. <script src=/counter.js></script>"),
        }
        site.routes |= {
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "/": linking(*pages),
            **pages,
            "/lib.js": js(""),
            "/latest.js": moved("/v2/main.js"),
            "/v2/main.js": js(
                "import text from './text.js'; self.app ? app.append(text) : postMessage(text)"
            ),
            "/v2/text.js": js("export default 'Imported'"),
            "/importer.js": js("import '/latest.js'"),
            "/old-worker.js": moved("/v2/worker.js"),
            "/v2/worker.js": js("importScripts('old-part.js')"),
            "/v2/old-part.js": moved("/v2/part.js"),
            "/v2/part.js": js("postMessage('From a part')"),
            "/old-api": moved("/api"),
            "/worker.js": js("fetch('/api').then((reply) => reply.text()).then(postMessage)"),
            "/outward.js": js(f"fetch('{away}/worker'); new WebSocket('ws://{outside.host}/worker-socket')"),
            "/to-outside": moved(f"{away}/redirected"),
            "/broken": Answer(status=500),
            "/target": page("Arrived"),
            "/found": page("Found"),
            "*": "Glaze recipes <a href=/found>more</a>",
        }
        login = {"TSE_LOGIN": f"{site.url} cookie id=1"}
        done = crawl("-sRETRY_TIMES=0", seed=site.url, out=folder, render=1, exclude="logout", env=login)
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    return site, outside, folder, done.stderr


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/data", "Glaze recipes"),
        ("/module", "Imported"),
        ("/module-worker", "Imported"),
        ("/preload", "Glaze recipes"),
        ("/imports", "From a part"),
        ("/late", "Late text"),
        ("/worker", "Glaze recipes"),
        ("/shadow", "In <slot><b>Slotted</b></slot>"),
        ("/polling", "Glaze recipes"),
    ],
)
def test_what_the_browser_shows_is_stored(apps, path, shown):
    assert f'<div id="app">{shown}' in body(apps[2], path)


def test_rendered_links_and_moves_are_followed(apps):
    found = depths(apps[2])
    assert (found["/found"], found["/target"]) == (2, 1)
    assert "/moving" not in found


def test_a_plain_page_is_not_rendered_and_a_script_is_fetched_once(apps):
    site, _, folder, _ = apps
    assert body(folder, "/plain") == site.routes["/plain"]
    assert "/counter.js" not in site.paths
    assert site.paths.count("/data") == 1
    assert site.paths.count("/lib.js") <= 2  # Two tabs may ask at the same moment.


def test_the_browser_keeps_to_the_rules_of_the_crawl(apps):
    site, outside, folder, _ = apps
    assert "Stayed in." in body(folder, "/outward")
    assert {"/to-outside", "/outward.js"} <= set(site.paths)
    assert outside.requests == []
    assert not {"/photo", "/film", "/font", "/secret", "/logout", "/item", "/beacon", "/next.js"} & set(
        site.paths
    )
    sent = {(asked.headers["Cookie"], asked.headers["User-Agent"]) for asked in site.requests}
    assert sent == {("id=1", "tse (Tiny Search Engine)")}


def test_a_page_whose_data_fails_is_not_stored(apps):
    site, _, folder, _ = apps
    assert "/down" not in depths(folder)
    assert f"{site.url}/broken (HTTP 500)" in explanation(folder, f"{site.url}/down")


def test_the_summary_names_the_host_of_a_blocked_script(apps):
    _, outside, _, summary = apps
    assert f"--script-hosts {outside.host}" in summary


def test_routes_are_pages_at_the_crawls_pace_and_an_update_renders_them_again(tmp_path):
    router = """
        if (!location.hash) location.replace('#/');
        load('/text' + location.hash.slice(1)).then(show);"""

    def index(asked):
        unchanged = asked.headers["If-None-Match"]
        whole = Answer(shell(head=f"<script src={cdn.url}/app.js defer></script>"), headers={"ETag": '"1"'})
        return Answer(status=304) if unchanged else whole

    routes = {"/": index, "/text/": "Home <a href=#/kiln>kiln</a> <a href=#top>top</a>", "/text/kiln": "Hot"}
    with Website({"/app.js": js(router), "*": page("CDN")}) as cdn, Website(routes) as site:
        routes["/text/"] += f"<a href={cdn.url}/about>about</a>"
        assert "--render" in crawl(seed=site.url, out=tmp_path).stderr
        site.requests.clear()
        crawl(out=tmp_path, render=1, script_hosts=cdn.host, delay=0.3)
        assert min(later.at - earlier.at for earlier, later in itertools.pairwise(site.requests)) > 0.25
        assert set(by_url(tmp_path)) == {f"{site.url}/#/", f"{site.url}/#/kiln"}
        routes["/text/kiln"] = "Cooled"
        crawl(out=tmp_path)
    assert "Cooled" in by_url(tmp_path)[f"{site.url}/#/kiln"]
    assert {asked.path for asked in cdn.requests} == {"/app.js"}


def test_a_public_shell_that_loads_data_with_a_login_is_private(tmp_path):
    with (
        Website({"/pay": Answer("Salaries", headers={"Access-Control-Allow-Origin": "*"})}) as api,
        Website() as site,
    ):
        site.routes |= {
            "/": shell("show('Open <a href=/a>a</a>')"),
            "/a": shell(f"load('{api.url}/pay').then(show)"),
        }
        crawl(
            seed=site.url, out=tmp_path, render=1, allow=api.host, env={"TSE_LOGIN": f"{api.url} basic a:b"}
        )
    assert "Salaries" in body(tmp_path, "/a")
    assert [facts.private for facts in read_crawl_record(tmp_path).facts.values()] == [False, True]


def test_on_a_worker_a_public_page_cannot_read_a_private_address(tmp_path):
    """The test's own proxy stands in for the public host, so its name is never looked up."""
    with Website({"*": "Secret"}) as private, Website() as proxy, Redis() as redis:
        first = "http://public.test/"
        script = f"load('{private.url}/').catch(() => load('/moved')).catch(() => 'Refused').then(show)"
        proxy.routes |= {f"{first}moved": moved(private.url), first: shell(script)}
        variables = {"http_proxy": proxy.url, "no_proxy": ""}
        arguments = {"scope": "any", "max_hosts": 5, "render": 1, "redis": redis.url, "env": variables}
        # The first request is slow, so that the worker has joined before the page is handed out.
        proxy.routes[f"{first}robots.txt"] = lambda _: eventually(lambda: figures(tmp_path)["workers"]) and ""
        with running("-sUSER_AGENT=worker", redis=redis.url, env=variables):
            crawl("-sDOWNLOAD_TIMEOUT=60", seed=first, out=tmp_path, **arguments)
    assert '"app">Refused' in body(tmp_path, "/")
    assert private.requests == []
    assert [asked.headers["User-Agent"] for asked in proxy.requests if "moved" in asked.path] == ["worker"]


def test_a_page_that_hangs_or_fills_memory_costs_only_itself(tmp_path):
    pages = {
        "/loop": shell("while (true);"),
        "/good": shell("show('Fine')"),
    }
    if sys.platform == "linux":
        pages["/memory"] = shell(
            "const all = [1, 2, 3, 4].map(() => new ArrayBuffer(2 ** 29)); show('Got it')"
        )
    with Website({"/": linking(*pages), **pages}) as site:
        crawl("-sDOWNLOAD_TIMEOUT=6", "-sRETRY_TIMES=0", seed=site.url, out=tmp_path, render=1)
    assert '"app">Fine' in body(tmp_path, "/good")
    assert "kept the browser busy" in explanation(tmp_path, f"{site.url}/loop")
    assert not any('"app">Got it' in html for html in by_url(tmp_path).values())


def command_of(pid):
    """A process's command line, which is empty once it has ended."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    return b""


def descendants(pid):
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="it finds processes in /proc")
def test_a_dead_browser_is_replaced_and_none_outlives_a_killed_crawl(tmp_path):
    with Website({"/": shell("load('/text').then(show)"), "/text": Answer(pause=60)}) as site:
        with running(seed=site.url, out=tmp_path, render=1) as crawler:
            eventually(lambda: "/text" in site.paths)
            browser = next(pid for pid in descendants(crawler.pid) if b"--headless" in command_of(pid))
            os.kill(browser, signal.SIGKILL)
            eventually(lambda: site.paths.count("/text") == 2)
            processes = descendants(crawler.pid)
            assert any(b"--type=renderer" in command_of(pid) for pid in processes)
        eventually(lambda: not any(map(command_of, processes)))
        site.routes["/text"] = "Done"
        crawl(out=tmp_path)
    assert '"app">Done' in body(tmp_path, "/")


def test_a_missing_chromium_is_named_before_anything_is_fetched(tmp_path):
    with Website({"/": shell()}) as site:
        assert "CHROMIUM" in refusal(
            f"-sCHROMIUM={tmp_path / 'none'}", seed=site.url, out=tmp_path / "p", render=1
        )
    assert site.requests == []
