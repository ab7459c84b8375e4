"""Whole crawls of real servers: what is asked for, and what is kept."""

import gzip
import itertools
import json
import ssl
import subprocess
import time
import zlib

import pytest

from tests.servers import Answer, Website, in_turn, linking, moved, page, unused_port
from tests.tse_scrapy.crawling import attempt, crawl, depths, explanation, refusal, stored
from tse_common.pages import read_crawl_record


def test_pages_are_stored_byte_for_byte_and_asked_for_as_written(tmp_path):
    latin = "<meta charset=latin1>\r\n<a href='caf\xe9'>caf\xe9</a>".encode("latin-1")
    odd = ["/q?a&b=%2C,", "/a|b[1]", "/%7Euser"]
    routes = {"/": linking("/latin", "/packed", *odd, "/~user"), "/latin": latin}
    routes["/packed"] = Answer(gzip.compress(b"<p>unpacked"), headers={"Content-Encoding": "gzip"})
    with Website({**routes, "*": page("any")}) as site:
        done = crawl("-o", tmp_path / "items.jsonl", seed=site.url, out=tmp_path / "p")
    assert sorted(site.paths) == sorted(["/", "/latin", "/packed", "/caf%C3%A9", *odd])
    pages = stored(tmp_path / "p")
    assert (pages["/latin"].body, pages["/packed"].body) == (latin, b"<p>unpacked")
    assert (done.stdout, done.stderr.splitlines()[-1]) == ("", f"Next: python -m indexer {tmp_path / 'p'}")
    items = map(json.loads, (tmp_path / "items.jsonl").read_text().splitlines())
    assert {item["url"] for item in items} == {saved.url for saved in pages.values()}


def test_every_page_that_is_left_out_has_its_reason(tmp_path):
    with Website() as other, Website() as site:
        reasons = {
            "/private": "robots.txt",
            "/away": f"--allow {other.host}",
            "/to-file": "another protocol",
            "/missing": "404",
            "/locked": "--login FILE",
            "/broken": "500",
            "/short": "cut short",
            "/paper": "--also pdf",
            "/film": "video/mp4",
            "/old/a": "exclude",
            "/far": "--depth 2",
        }
        site.routes |= {
            "/robots.txt": "\ufeffUser-agent: *\r\nDisallow: /\r\n\r\nUser-agent: TSE\r\nDisallow: /private",
            "/": linking(*list(reasons)[:-1], "/near", "/meta", "/header"),
            "/near": linking("/far"),
            "/meta": page("", "/hidden", head='<meta name="ROBOTS" content="index, nofollow">'),
            "/header": Answer(linking("/hidden"), headers={"X-Robots-Tag": "nofollow"}),
            "/away": moved(other.url),
            "/to-file": moved("file:///etc/hostname"),
            "/locked": Answer(status=401),
            "/broken": Answer(status=500),
            "/short": Answer([b"<p>half"], headers={"Content-Length": 100}),
            "/paper": Answer("%PDF", type="application/pdf"),
            "/film": Answer(itertools.repeat(bytes(2**16)), type="video/mp4"),
        }
        summary = crawl(seed=site.url, depth=1, exclude="/old/", out=tmp_path).stderr
    assert (set(depths(tmp_path)), other.requests) == ({"/", "/near", "/meta", "/header"}, [])
    for path, reason in reasons.items():
        assert reason in explanation(tmp_path, site.url + path)
    assert f"linked from {site.url}/near" in explanation(tmp_path, f"{site.host}/far")
    assert "No crawled page links" in explanation(tmp_path, f"{site.url}/hidden")
    assert (site.paths.count("/broken"), site.paths.count("/missing")) == (4, 1)
    for line in ("Saved 4 pages", "1 forbidden by robots.txt", "Failed: 4 pages", "left links unfollowed"):
        assert line in summary


def test_the_trace_has_a_line_for_each_step(tmp_path):
    with Website({"/": linking("/a", "/a#top", "http://other.test/"), "/a": linking("/b")}) as site:
        trace = crawl(seed=site.url, depth=1, trace=1, out=tmp_path).stdout
    assert trace.replace(site.url, "").splitlines() == [
        " 0   Fetched: /",
        " 0     Saved: /",
        " 0  Scanning: /",
        " 0     Found: /a",
        " 0     Added: /a",
        " 0     Found: /a",
        " 0   IgnDupl: /a",
        " 0     Found: http://other.test/",
        " 0  IgnExtrn: http://other.test/",
        " 1    Fetched: /a",
        " 1      Saved: /a",
        " 1   Scanning: /a",
        " 1      Found: /b",
        " 1   IgnDepth: /b",
    ]


def test_a_crawl_fails_when_no_seed_can_be_fetched(tmp_path):
    with Website({"/robots.txt": Answer(status=503)}) as down, Website({"/": moved(down.url)}) as site:
        (tmp_path / "seeds").write_text(f"{site.url}\n{site.url}/x\nlocalhost:{unused_port()}\n")
        message = refusal(seeds=tmp_path / "seeds", out=tmp_path / "a")
        assert "which is out of scope. If the site has moved there:\n  python -m tse crawl --out " in message
        assert f" {down.url}/ " in message and "404" in message and "was refused" in message
        assert down.requests == []
        assert "robots.txt" in refusal(seed=down.url, out=tmp_path / "b")
    assert down.paths == []


def test_a_refresh_asks_conditionally_and_notes_when(tmp_path):
    def tagged(name, value, condition):
        whole = Answer(page("same", "/dated"), headers={name: value})
        return lambda request: Answer(status=304) if request.headers[condition] == value else whole

    routes = {
        "/": tagged("ETag", 'W/"caf\xe9"', "If-None-Match"),
        "/dated": tagged("Last-Modified", "Tue, 01 Jan 2030 00:00:00 GMT", "If-Modified-Since"),
    }
    with Website(routes) as site:
        crawl(seed=site.url, out=tmp_path)
        pages, between = stored(tmp_path), time.time()
        done = crawl(out=tmp_path, trace=1)
    assert done.stdout.count("Unchanged") == 2 and "(2 unchanged)" in done.stderr
    assert stored(tmp_path) == pages
    assert all(facts.checked_at > between for facts in read_crawl_record(tmp_path).facts.values())


def test_redirects_that_set_a_cookie_or_mend_a_spelling_arrive(tmp_path):
    def behind(cookie, otherwise, *links):
        return lambda request: linking(*links) if cookie in request.headers.get("Cookie", "") else otherwise

    routes = {
        "/": behind("a=1", moved("/", **{"Set-Cookie": "a=1"}), "/inner", "/%7Eme", "/old"),
        "/inner": behind("b=1", moved("/gate")),
        "/gate": moved("/inner", **{"Set-Cookie": "b=1"}),
        "/%7Eme": moved("/~me", 301),
        "/~me": page(),
        "/old": moved("/né".encode().decode("latin-1"), 308),
        "/n%C3%A9": page(),
    }
    with Website(routes) as site:
        crawl(seed=site.url, depth=1, out=tmp_path)
    assert depths(tmp_path) == {"/": 0, "/inner": 1, "/~me": 1, "/n%C3%A9": 1}
    assert read_crawl_record(tmp_path).redirects[f"{site.url}/old"] == f"{site.url}/n%C3%A9"


def test_sitemaps_with_an_index_gzip_and_plain_text(tmp_path):
    def sitemap(root, tag, *urls):
        return f"\n<{root}>{''.join(f'<{tag}><loc> {url} </loc></{tag}>' for url in urls)}</{root}>".encode()

    with Website({"*": page()}) as site, Website({"*": page()}) as bare:
        maps = [f"{site.url}/{name}" for name in ("a.xml.gz", "b.txt", "index.xml", "junk")]
        entries = sitemap("urlset", "url", f"{site.url}/zipped", "http://other.test/")
        site.routes |= {
            "/robots.txt": moved("/rules.txt"),
            "/rules.txt": "Sitemap: /index.xml",
            "/index.xml": Answer(sitemap("sitemapindex", "sitemap", *maps), type="text/xml"),
            "/a.xml.gz": Answer(gzip.compress(entries), type="application/gzip"),
            "/b.txt": Answer(f"{site.url}/plain\r\n", type="text/plain"),
            "/junk": b"<\x00\xff",
            "/plain": linking("/child"),
        }
        bare.routes["/sitemap.xml"] = sitemap("urlset", "url", f"{bare.url}/default")
        (tmp_path / "seeds").write_text(f"{site.url}/one\n{bare.url}/two")
        crawl(seeds=tmp_path / "seeds", sitemap=1, out=tmp_path / "p")
    assert depths(tmp_path / "p") == {
        "/one": 0,
        "/two": 0,
        "/zipped": 1,
        "/plain": 1,
        "/default": 1,
        "/child": 2,
    }


@pytest.mark.slow
def test_a_sitemap_that_unpacks_past_its_limit_costs_only_itself(tmp_path):
    bomb = Answer(gzip.compress(b" " * 65 * 2**20, 1), type="application/gzip")
    with Website({"/": page(), "/sitemap.xml": bomb}) as site:
        done = crawl(seed=site.url, sitemap=1, out=tmp_path)
    assert depths(tmp_path) == {"/": 0}
    assert f"The sitemap {site.url}/sitemap.xml" in done.stderr
    assert "unpacks to over 64 MB" in done.stderr


def test_credentials_go_to_their_origin_and_nowhere_else(tmp_path):
    with Website({"/other": page()}) as other, Website({"/a": moved(f"{other.url}/other")}) as site:
        site.routes["/"] = Answer(linking("/a"), headers={"Set-Cookie": "theirs=1"})
        lines = (f"{site.url} {form}" for form in ("basic a:b", "cookie id=s3cret", "header X-Key: s3cret"))
        login = {"TSE_LOGIN": "\n".join(lines)}
        done = crawl("-LDEBUG", seed=site.url, allow=other.host, out=tmp_path, env=login)
    sent = site.requests[-1].headers
    assert (sent["Authorization"], sent["Cookie"], sent["X-Key"]) == (
        "Basic YTpi",
        "id=s3cret; theirs=1",
        "s3cret",
    )
    assert other.paths == ["/other"] and "DEBUG" in done.stderr
    traces = [done.stderr, *(str(asked.headers) for asked in other.requests)]
    traces += [path.read_text("latin-1") for path in tmp_path.iterdir()]
    assert not any("s3cret" in text or "YTpi" in text for text in traces)


@pytest.mark.parametrize(("subject", "problem"), [("IP:127.0.0.1", None), ("DNS:other.test", "another host")])
@pytest.mark.slow
def test_certificates_are_verified_against_the_users_own_authority(tmp_path, subject, problem):
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -keyout key -out ca"
    )
    subprocess.run([*make.split(), "-addext", f"subjectAltName={subject}"], cwd=tmp_path, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca", tmp_path / "key")
    with Website({"/": page()}, tls) as site:
        if problem:
            assert problem in refusal(seed=site.url, ca=tmp_path / "ca", out=tmp_path / "p")
        else:
            assert "--ca FILE" in refusal(seed=site.url, out=tmp_path / "p")
            crawl(seed=site.url, ca=tmp_path / "ca", out=tmp_path / "p")
    assert site.paths == ([] if problem else ["/"])


def test_a_passing_failure_is_tried_again(tmp_path):
    flaky = in_turn(Answer(status=502), Answer(status=429), page())
    with Website({"/robots.txt": in_turn(Answer(status=500), Answer(status=403)), "/": flaky}) as site:
        crawl(seed=site.url, out=tmp_path)
    assert depths(tmp_path) == {"/": 0}


@pytest.mark.slow
def test_bodies_without_end_each_cost_one_page(tmp_path):
    def expanding():
        packer = zlib.compressobj(wbits=31)
        while True:
            yield packer.compress(bytes(2**20)) + packer.flush(zlib.Z_SYNC_FLUSH)

    def dripping():
        while True:
            yield b"."
            time.sleep(0.05)

    hard = {
        "/endless": (lambda _: Answer(itertools.repeat(b"x" * 2**16)), "over the limit of 1 MB"),
        "/announced": (Answer([b"x"], headers={"Content-Length": 2**40}), "over the limit"),
        "/expanding": (lambda _: Answer(expanding(), headers={"Content-Encoding": "gzip"}), "over the limit"),
        "/dripping": (lambda _: Answer(dripping()), "timed out"),
        "/not-gzip": (Answer("plain", headers={"Content-Encoding": "gzip"}), "its gzip data is corrupt"),
    }
    routes = {path: route for path, (route, _) in hard.items()}
    routes |= {
        "/": linking(*hard, "/binary", "/maze/"),
        "/binary": bytes(range(256)) * 99,
        "*": linking("on/"),
    }
    routes["/robots.txt"] = lambda _: Answer(itertools.repeat(b"# and so on\n" * 999))
    with Website(routes) as site:
        crawl("-sDOWNLOAD_TIMEOUT=3", f"-sDOWNLOAD_MAXSIZE={2**20}", seed=site.url, depth=99, out=tmp_path)
    assert set(depths(tmp_path)) == {"/", "/binary", *(f"/maze/{'on/' * n}" for n in range(4))}
    for path, (_, reason) in hard.items():
        assert reason in explanation(tmp_path, site.url + path)


@pytest.mark.slow
def test_a_page_of_30_megabytes_and_one_of_100_000_links_are_kept(tmp_path):
    routes = {
        "/": linking("/large", "/links"),
        "/large": page("<b>word</b>" * 2_800_000, "/last"),
        "/links": linking(*(f"/{n}" for n in range(100_000))),
    }
    with Website(routes) as site:
        assert "100,001 past the depth limit" in crawl(seed=site.url, depth=1, out=tmp_path).stderr
    assert stored(tmp_path)["/large"].body == routes["/large"].encode()


@pytest.mark.slow
def test_a_site_that_is_all_gone_keeps_its_pages_and_says_how_to_confirm(tmp_path):
    with Website({"/": linking(*(f"/{n}" for n in range(20))), "*": page()}) as site:
        crawl(seed=site.url, out=tmp_path)
        site.routes.clear()
        done = attempt(out=tmp_path)
    assert done.returncode == 3 and done.stderr.endswith(f"crawl --out {tmp_path} --prune\n")
    assert len(depths(tmp_path)) == 21


def test_headers_are_kept_obeyed_and_updated_by_a_304(tmp_path):
    def revalidated(request):
        if request.headers["If-None-Match"]:
            return Answer(status=304, headers={"Content-Language": "fr", "Refresh": "0; url=/later"})
        return Answer(page(), headers={"ETag": "1", "Content-Language": "de", "Link": "</a>; rel=canonical"})

    download = {"Content-Disposition": "attachment; filename=notes.txt"}
    routes = {
        "/": Answer(linking("/a?v=2", "/get?id=1"), headers={"Refresh": "5; url=/old"}),
        "/a?v=2": revalidated,
        "/get?id=1": Answer("notes", type="application/octet-stream", headers=download),
        "/old": moved("/", 301),
        "/later": page(),
    }
    with Website(routes) as site:
        for _ in range(2):
            crawl(seed=site.url, also="text", out=tmp_path)
    record = read_crawl_record(tmp_path)
    facts = {path: record.facts[saved.number] for path, saved in stored(tmp_path).items()}
    assert (facts["/a?v=2"].language, facts["/a?v=2"].canonical) == ("fr", f"{site.url}/a")
    assert (facts["/get?id=1"].file_name, record.permanent) == ("notes.txt", {f"{site.url}/old"})
    assert "/later" in facts
