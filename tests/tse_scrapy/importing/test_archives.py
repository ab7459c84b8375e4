"""Importing WARC files."""

import base64
import gzip
import hashlib
import io
import itertools
import random
import shutil
import subprocess
import tracemalloc
import zipfile
import zlib

import brotli
import pytest

import tse
from tests.servers import Answer, Website, moved, page
from tests.tse_scrapy.importing.importing import run_import, stored
from tse_common.pages import read_crawl_record

SITE = "http://old.test/"
_NUMBERS = itertools.count()


def digest(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def record(path, block, year=2020, kind="response", **more):
    headers = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:test:{next(_NUMBERS)}>",
        "WARC-Date": f"{year}-01-01T00:00:00Z",
        "WARC-Target-URI": SITE + path,
        "WARC-Block-Digest": digest(block),
        "Content-Length": len(block),
    } | {name.replace("_", "-"): value for name, value in more.items()}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"WARC/1.1\r\n{lines}\r\n".encode() + block + b"\r\n\r\n"


def reply(body=b"", status=200, **more):
    headers = {"Content_Type": "text/html"} | more
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} Some Text\r\n{lines}\r\n".encode() + body


LAYOUTS = {
    "plain": b"".join,
    "gzipped by record": lambda records: b"".join(map(gzip.compress, records)),
    "gzipped whole": lambda records: gzip.compress(b"".join(records)),
}


@pytest.fixture
def imported(tmp_path):
    """Imports archives, each given as its bytes, into a new page directory. Gives the bodies by path."""

    def run(*archives, options=()):
        shutil.rmtree(tmp_path / "pages", ignore_errors=True)
        files = [tmp_path / f"{number}.warc" for number in range(len(archives))]
        for file, content in zip(files, archives, strict=True):
            file.write_bytes(content)
        run.printed = run_import(*files, "--out", tmp_path / "pages", *options)
        return {url.removeprefix(SITE): body for url, body in stored(tmp_path / "pages").items()}

    return run


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_newest_capture_that_answers_wins(imported, tmp_path, layout):
    newer = {
        "changed": reply(b"new"),
        "gone": reply(b"missing", 404),
        "moved": reply(status=301, Location="/changed"),
        "down": reply(b"sorry", 503),
        "challenged": reply(b"prove it", 202),
        "cut": reply(b"ne", Content_Length=3),
        "looping": reply(status=302, Location="/looping"),
    }
    new = LAYOUTS[layout]([record(path, block, 2024) for path, block in newer.items()])
    old = LAYOUTS[layout]([record(path, reply(b"old")) for path in newer])
    kept = dict.fromkeys(("down", "challenged", "cut", "looping"), b"old")
    assert imported(new, old) == {"changed": b"new"} | kept
    assert read_crawl_record(tmp_path / "pages").redirects == {SITE + "moved": SITE + "changed"}
    assert "damaged" not in imported.printed


def test_a_further_archive_of_an_outage_does_not_replace_the_pages(imported, tmp_path):
    before = imported(b"".join(record(f"{n}", reply(b"about topic%d" % n)) for n in range(20)))
    later = tmp_path / "later.warc"
    later.write_bytes(b"".join(record(f"{n}", reply(b"Please sign in"), 2024) for n in range(20)))
    assert "--prune" in run_import(later, "--out", tmp_path / "pages", status=3)
    assert list(stored(tmp_path / "pages").values()) == list(before.values())


def test_headers_count_as_in_a_crawl(imported, tmp_path):
    records = [
        record("a", reply(b"a", X_Robots_Tag="noindex", Content_Language="de", Link="</é>; rel=canonical")),
        record("get?id=1", reply(b"%PDF", Content_Type="", Content_Disposition="inline; filename=a.pdf")),
        record("logo", reply(b"png", Content_Type="image/png")),
        record("robots.txt", reply(b"User-agent: *", Content_Type="text/plain")),
        record("private/a", reply(b"a")),
        record("note", b"plain", kind="resource", Content_Type="text/plain"),
    ]
    bodies = imported(b"".join(records), options=("--also", "pdf,text", "--exclude", "private"))
    assert bodies == {"a": b"a", "get?id=1": b"%PDF", "note": b"plain"}
    facts = read_crawl_record(tmp_path / "pages").facts[1]
    assert (facts.robots, facts.language, facts.canonical) == ("noindex", "de", SITE + "%C3%A9")


def test_bodies_are_stored_as_a_browser_would_get_them(imported):
    body = page("words " * 100).encode()
    packed = gzip.compress(body)
    chunks = b"5\r\n%s\r\n%x\r\n%s\r\n" % (packed[:5], len(packed) - 5, packed[5:])
    whole = {
        "chunked": reply(chunks + b"0\r\n\r\n", Transfer_Encoding="Chunked", Content_Encoding="gzip"),
        "brotli": reply(brotli.compress(body), Content_Encoding="br"),
        "deflate": reply(zlib.compress(body), Content_Encoding="deflate"),
        "unpacked": reply(body, Transfer_Encoding="chunked", Content_Encoding="gzip"),
    }
    broken = {
        "short-gzip": reply(packed[:-20], Content_Encoding="gzip"),
        "short-chunks": reply(b"5\r\nfirst\r\n9\r\nsec", Transfer_Encoding="chunked"),
        "bomb": reply(gzip.compress(bytes(2**25 + 1), 1), Content_Encoding="gzip"),
        "not-http": b"no status here",
    }
    records = [record(path, block) for path, block in (whole | broken).items()]
    records.append(record("truncated", reply(body), WARC_Truncated="length"))
    assert imported(b"".join(records)) == dict.fromkeys(whole, body)
    assert "Failed: 5 pages" in imported.printed


def test_a_revisit_takes_the_body_of_the_capture_that_it_names(imported):
    def revisit(path, block, **names):
        return record(path, block, 2024, "revisit", **names)

    originals = [
        record("a", reply(b"first"), 2020, WARC_Record_ID="<urn:first>", WARC_Payload_Digest="sha1:FIRST"),
        record("a", reply(b"second"), 2022),
    ]
    revisits = [
        revisit("a", reply(), WARC_Payload_Digest="sha1:FIRST"),
        revisit("by-id", b"", WARC_Refers_To="<urn:first>"),
        revisit(
            "by-date",
            reply(status=304),
            WARC_Refers_To_Target_URI=SITE + "a",
            WARC_Refers_To_Date="2022-01-01T00:00:00Z",
        ),
        revisit("gone", reply(status=404), WARC_Payload_Digest="sha1:FIRST"),
        revisit("lost", reply(), WARC_Payload_Digest="sha1:OTHER"),
    ]
    bodies = imported(b"".join(revisits), b"".join(originals))
    assert bodies == {"a": b"first", "by-id": b"first", "by-date": b"second"}
    assert f"{SITE}lost: its record revisits" in imported.printed


def test_the_reply_to_a_post_is_not_the_page(imported):
    records = [
        record("form", reply(b"the form")),
        record("form", reply(b"thank you"), 2024, WARC_Record_ID="<urn:thanks>"),
        record("form", b"POST /form HTTP/1.1\r\n\r\n", 2024, "request", WARC_Concurrent_To="<urn:thanks>"),
    ]
    assert imported(b"".join(records)) == {"form": b"the form"}


def flip(data, place):
    return data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.slow
def test_damage_anywhere_in_a_record_costs_only_that_record(imported, pack):
    chance = random.Random(1)
    bodies = {f"{n}": chance.randbytes(chance.choice((40, 20_000))).hex().encode() for n in range(3)}
    parts = [pack(record(path, reply(body))) for path, body in bodies.items()]
    for trial in range(45):
        victim = trial % 3
        part = parts[victim]
        place = chance.randrange(min(len(part) - 8, chance.choice((12, 300, 10**6))))
        damaged = chance.choice([flip(part, place), part[:place], part[:place] + bytes(50) + part[place:]])
        found = imported(b"".join([*parts[:victim], damaged, *parts[victim + 1 :]]))
        assert all(found.get(path) == body for path, body in bodies.items() if path != str(victim)), trial
        assert set(found.values()) <= set(bodies.values()), trial


def test_a_damaged_capture_is_reported_and_the_one_before_it_is_used(imported):
    newer = record("a", reply(b"newer words"), 2024).replace(b"newer", b"NEWER")
    assert imported(record("a", reply(b"older")) + newer) == {"a": b"older"}
    assert "Skipped 1 damaged record in" in imported.printed


def test_a_file_that_is_no_archive_is_refused_and_not_remembered(imported, tmp_path):
    imported(record("a", reply(b"a")))
    (tmp_path / "notes.txt").write_text("Not an archive.")
    assert "not a web archive" in run_import(tmp_path / "notes.txt", "--out", tmp_path / "pages", status=1)
    (tmp_path / "more.warc").write_bytes(record("b", reply(b"b")))
    run_import(tmp_path / "more.warc", "--out", tmp_path / "pages")
    assert stored(tmp_path / "pages") == {SITE + "a": b"a", SITE + "b": b"b"}


def test_memory_does_not_grow_with_the_bodies(imported, tmp_path):
    imported(record("a", reply(b"a")))  # So that imports are not counted.
    archive = tmp_path / "large.warc.gz"
    archive.write_bytes(b"".join(gzip.compress(record(f"{n}", reply(b"x " * 2**18)), 1) for n in range(60)))
    tracemalloc.start()
    run_import(archive, "--out", tmp_path / "large")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(stored(tmp_path / "large")) == 60
    assert peak < 8 * 2**20


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
@pytest.mark.slow
def test_what_wget_archived_gives_the_same_search_as_a_crawl(tmp_path):
    routes = {
        "/": page("tide tables", "/sea", "/old", "/shy", "/missing", "/latin", title="Home"),
        "/sea": page("The tide turns twice a day.", "/", title="The sea"),
        "/old": moved("/new", 301),
        "/new": page("A spring tide.", "/sea", title="Springs"),
        "/shy": Answer(page("tide"), headers={"X-Robots-Tag": "noindex"}),
        "/latin": Answer(page("marée tide").encode("latin-1"), type="text/html; charset=latin-1"),
    }
    with Website(routes) as site:
        tse.crawl(site.url, tmp_path / "crawled")
        wget = ["wget", "--quiet", "--no-proxy", "--recursive", "--warc-file=site", site.url]
        subprocess.run(wget, cwd=tmp_path, check=False)
    run_import(tmp_path / "site.warc.gz", "--out", tmp_path / "archived")

    def hits(name):
        tse.build_index(tmp_path / name, tmp_path / f"{name}.index")
        with tse.open_index(tmp_path / f"{name}.index") as index:
            return {(hit.url, hit.snippet, hit.score) for hit in index.search("tide").hits}

    crawled = hits("crawled")
    assert len(crawled) == 4
    assert hits("archived") == crawled


def test_interim_replies_are_passed_over(imported):
    early = b"HTTP/1.1 100 Continue\r\n\r\n" + reply(status=103, Link="</a.css>; rel=preload")
    assert imported(record("a", early + reply(b"text"))) == {"a": b"text"}


@pytest.mark.parametrize("coding", ["gzip", "br", "deflate", "zstd"])
@pytest.mark.parametrize(
    "body", [b"\xef\xbb\xbf<p>text", "<p>text".encode("utf-16"), b"Plain words. " * 40, b"%PDF-1.7\n\0\1"]
)
def test_a_body_that_was_stored_decoded_is_taken_as_it_is(imported, coding, body):
    assert imported(record("a", reply(body, Content_Encoding=coding))) == {"a": body}


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wacz_gives_the_pages_of_all_its_archives(imported, compression):
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w", compression) as parts:
        parts.writestr("indexes/index.cdx.gz", gzip.compress(b"test,old)/a 2020 {}"))
        parts.writestr("archive/1.warc.gz", gzip.compress(record("a", reply(b"alder"))))
        parts.writestr("archive/2.warc", record("b", reply(b"birch")))
        parts.writestr("datapackage.json", "{}")
    assert imported(package.getvalue()) == {"a": b"alder", "b": b"birch"}
    assert "damaged" not in imported.printed
