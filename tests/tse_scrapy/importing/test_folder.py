"""Importing a built site from disk."""

import asyncio
import os
import shutil
import sys
from subprocess import run as run_process

import pytest
from whoosh.index import open_dir

import tse
from tests.commands import tse as command
from tests.corpus import PROJECT
from tests.servers import page
from tests.tse_scrapy.importing.importing import run_import, stored, write_files
from tse_common.kinds.audio import tags_of
from tse_common.pages import read_crawl_record, read_page
from tse_scrapy.report.health import health_of

URL = "https://example.org/docs/"


@pytest.fixture
def site(tmp_path):
    return write_files(tmp_path / "site", {"index.html": page("home"), "a.html": page("alder")})


@pytest.fixture
def pages(tmp_path):
    return tmp_path / "pages"


def paths(pages):
    return sorted(url.removeprefix(URL) for url in stored(pages))


@pytest.mark.parametrize("url", [URL, URL[:-1], "EXAMPLE.org/docs", URL + "index.html"])
def test_files_get_the_urls_that_a_server_would_give_them(site, pages, url):
    names = ["x y/index.html", "x y/index.htm", "Größe.HTML", "50%#?.html", "a(1)+b.htm", "bare", "old.php"]
    write_files(site, dict.fromkeys(names, page("text")) | {"LICENSE": "text", "app.js": "<html>"})
    (site / os.fsdecode(b"caf\xe9.html")).write_text(page("text"))
    run_import(site, "--url", url, "--out", pages)
    assert paths(pages) == [
        *("", "50%25%23%3F.html", "Gr%C3%B6%C3%9Fe.HTML", "a(1)+b.htm", "a.html", "bare", "caf%E9.html"),
        *("old.php", "x%20y/", "x%20y/index.htm"),
    ]


def test_each_spelling_of_a_link_to_a_folder_counts(site, pages, tmp_path):
    hrefs = {"birch": URL + "set%20up/", "cedar": "set up/index.html", "maple": "/docs/set%20up"}
    links = {f"{text}.html": page(f'<p>See <a href="{href}">{text}</a></p>') for text, href in hrefs.items()}
    write_files(site, links | {"set up/index.html": page("birch cedar maple, and other trees")})
    run_import(site, "--url", URL, "--out", pages)
    tse.build_index(pages, tmp_path / "index")

    with open_dir(tmp_path / "index").searcher() as searcher:
        linked = [searcher.document(links=text)["url"] for text in hrefs]
    assert linked == [URL + "set%20up/"] * 3


@pytest.mark.slow
def test_an_xhtml_file_may_close_a_script_in_its_own_tag(site, pages, tmp_path):
    write_files(site, {"b.xhtml": '<html><head><script src="a.js"/></head><body>walrus</body></html>'})
    run_import(site, "--url", URL, "--out", pages)
    tse.build_index(pages, tmp_path / "index")
    with tse.open_index(tmp_path / "index") as index:
        assert [hit.url for hit in index.search("walrus").hits] == [URL + "b.xhtml"]


def test_hidden_files_and_links_that_lead_outside_stay_out(site, pages, tmp_path):
    write_files(tmp_path, {"outside/secret.html": page("secret"), "site-2/secret.html": page("secret")})
    write_files(site, {".draft.html": page("secret"), ".git/x.html": page("secret"), "v2/b.html": page("b")})
    links = {
        "file.html": "../outside/secret.html",
        "folder": "../outside",
        "twin": "../site-2",
        "draft.html": ".draft.html",
        "broken.html": "nowhere",
        "loop.html": "loop.html",
        "v2/up": "..",
        "latest": "v2",
        "same.html": "a.html",
    }
    for name, target in links.items():
        (site / name).symlink_to(target)
    os.mkfifo(site / "pipe.html")
    run_import(site, "--url", URL, "--out", pages)
    assert paths(pages) == ["", "a.html", "latest/b.html", "same.html", "v2/b.html"]


def test_other_kinds_are_kept_on_request_and_the_request_is_remembered(site, pages):
    write_files(
        site, {"notes.md": "# Notes", "paper.pdf": "%PDF-", "logo.png": "png", "old/c.html": page("c")}
    )
    assert "1 of a type that --also pdf would keep" in run_import(site, "--url", URL, "--out", pages)
    run_import("--out", pages, "--also", "text", "--exclude", "/old/")
    run_import(site, "--out", pages)
    assert paths(pages) == ["", "a.html", "notes.md"]
    run_import("--url", URL, "--out", pages, "--forget", site)
    assert paths(pages) == ["", "a.html", "old/c.html"]


def test_a_large_audio_file_is_stored_as_its_head_and_tags_even_from_an_event_loop(site, pages):
    tag = b"TAG" + b"Far end".ljust(30, b"\0") + b"Someone".ljust(95, b"\0")
    write_files(site, {"z.mp3": b"\xff\xfb\x90\0" * 200_000 + tag})

    async def in_a_notebook():
        run_import(site, "--url", URL, "--out", pages, "--also", "audio")

    asyncio.run(in_a_notebook())
    track = read_page(pages, 3)
    assert len(track.body) < 200_000
    assert tags_of(track)[:2] == ("Far end", "Someone")
    assert read_crawl_record(pages).facts[3].full_size == 800_128


def test_a_file_over_the_limit_is_named_and_costs_only_itself(site, pages):
    with (site / "huge.html").open("wb") as file:
        file.truncate(2**30)
    assert f"{URL}huge.html: the body is over the limit" in run_import(site, "--url", URL, "--out", pages)
    assert paths(pages) == ["", "a.html"]


def test_a_second_import_touches_only_what_changed(site, pages):
    write_files(site, {"b.html": page("birch")})
    run_import(site, "--url", URL, "--out", pages)
    before = {path.name: path.stat().st_mtime_ns for path in pages.glob("[0-9]*")}
    (site / "a.html").unlink()
    write_files(site, {"b.html": page("beech"), "c.html": page("cedar")})
    assert "1 changed, 1 gone, 1 new, 1 unchanged" in run_import("--out", pages)
    assert paths(pages) == ["", "b.html", "c.html"]
    assert (pages / "3").stat().st_mtime_ns == before["3"]


def test_a_half_built_site_keeps_the_pages_until_that_is_confirmed(site, pages):
    write_files(site, {f"many/{n}.html": page(f"page {n}") for n in range(20)})
    run_import(site, "--url", URL, "--out", pages)
    shutil.rmtree(site / "many")
    assert "--prune" in run_import("--out", pages, status=3)
    assert len(stored(pages)) == 22
    run_import("--out", pages, "--prune")
    assert paths(pages) == ["", "a.html"]


def test_a_folder_that_is_empty_or_gone_loses_nothing(site, pages):
    run_import(site, "--url", URL, "--out", pages)
    fresh = health_of(pages)
    shutil.rmtree(site)
    assert f"There is no {site}" in run_import("--out", pages, status=1)
    failed = health_of(pages)
    assert (failed.state, failed.refreshed) == ("failed", fresh.refreshed) and "There is no" in failed.detail
    site.mkdir()
    assert "2 pages would go" in run_import("--out", pages, status=3)
    assert (health_of(pages).state, len(health_of(pages).holds[0].urls)) == ("held", 2)
    assert paths(pages) == ["", "a.html"]


def test_the_default_page_directory_is_not_given_to_another_site(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = write_files(tmp_path / "other", {"index.html": page("other")})
    run_import(site, "--url", URL)
    assert "--out" in run_import(other, "--url", "https://example.org/blog/", status=1)
    assert paths(tmp_path / "data/example.org") == ["", "a.html"]


@pytest.mark.slow
def test_a_site_does_not_import_the_pages_and_index_inside_it(site, monkeypatch):
    monkeypatch.chdir(site)
    run_import(".", "--also", "text")
    tse.build_index("data/site", "data/site.index")
    run_import(".")
    assert sorted(stored(site / "data/site")) == ["file://site/a.html", "file://site/index.html"]


def test_why_speaks_of_the_folder(site, pages):
    write_files(site, {"paper.pdf": "%PDF-"})
    run_import(site, "--url", URL, "--out", pages)
    assert "saved as page" in command("queue", pages, "why", URL + "index.html").stdout
    assert "pdf" in command("queue", pages, "why", URL + "paper.pdf").stdout
    assert str(site) in command("queue", pages, "why", URL + "absent.html").stdout


def test_scrapy_is_not_even_imported(site, pages):
    command = [sys.executable, "-X", "importtime", "-m", "tse", "import", site, "--out", pages]
    imports = run_process(command, cwd=PROJECT, capture_output=True, text=True, check=True).stderr
    modules = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "tse_scrapy.importing.folder" in modules
    assert not modules & {"scrapy", "twisted"}


def test_an_exclude_consents_to_the_loss_of_missing_files_that_it_names(site, pages):
    write_files(site, {f"old/{n}.html": page(f"minutes{n}") for n in range(12)})
    run_import(site, "--url", URL, "--out", pages)
    shutil.rmtree(site / "old")
    run_import("--out", pages, status=3)
    run_import("--out", pages, "--exclude", "/old/")
    assert paths(pages) == ["", "a.html"]
