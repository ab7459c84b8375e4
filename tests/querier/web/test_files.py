"""Opening an imported file that has no address on the web, and downloading a track."""

import re
import shutil
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests import media
from tests.commands import tse
from tests.querier.web.serving import OWNER, served
from tests.servers import Answer, Website, moved, page
from tests.tse_scrapy.importing.importing import write_files
from tests.web import index_pages

SCRIPT = "<script>alert(1)</script>"
NOTE = f"""---
title: Tides
secret: frontmatter
---
# Tides

See [the rota](../rota.txt), [evil](javascript:alert(1)) and ![a chart](http://sea.test/chart.png). {SCRIPT}

## Spring tides

The ebb is `<b>strong</b>`.
"""
TRACK = media.mp3(("Shanty", "Crew", "Shore")) + bytes(2**18)
FILES = {
    "notes/tides.md": NOTE,
    "rota.txt": f"Rota\n\n  Ann    Monday {SCRIPT}\n",
    "lamp.html": page(f'<p onclick="alert(1)">Trim the lantern.</p>{SCRIPT}', title="Lamp"),
    "terms.html": page("<dl><dt id=wick>wick<dd>A cord.</dl><h2 id=oil>Oil</h2><p>Paraffin.", title="Terms"),
    'fees "größe".pdf': media.pdf("Mooring fees"),
    "shanty.mp3": TRACK,
    ".env": "KEY=unindexed",
}


def imported(folder, readers="everyone"):
    write_files(folder / "drive", FILES)
    tse(
        "import",
        folder / "drive",
        "--out",
        folder / "pages",
        "--also",
        "text,pdf,audio",
        "--readers",
        readers,
    )
    tse("index", folder / "pages", folder / "index")
    return folder / "index"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def server(folder):
    with served(imported(folder)) as server:
        yield server


def link_of(server, query, headers=()):
    return server.get("/api/search", headers, q=query, match="best").json()["hits"][0]["link"]


def fetch(server, url, headers=(), **query):
    """The status, the headers and the bytes of a reply from /file."""
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", f"/file?{urlencode({'url': url, **query})}", headers=dict(headers))
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read()


def test_markdown_is_shown_as_a_page_that_opens_at_the_hits_section(server):
    location = server.get("/open", url=link_of(server, "ebb")).headers["Location"]
    assert location == "file?url=file%3A%2F%2Fdrive%2Fnotes%2Ftides.md#spring-tides"
    shown = server.get("/file", url="file://drive/notes/tides.md").text
    assert '<h2 id="spring-tides">Spring tides</h2>' in shown
    assert "<code>&lt;b&gt;strong&lt;/b&gt;</code>" in shown
    assert '<a href="file?url=file%3A%2F%2Fdrive%2Frota.txt">the rota</a>' in shown
    assert not re.search('<script|="javascript|chart.png|frontmatter', shown)


def test_defined_terms_and_the_headings_after_them_have_their_own_ids(server):
    shown = server.get("/file", url="file://drive/terms.html").text
    assert re.findall(r'<h\d id="(\w+)">(\w+)', shown)[-2:] == [("wick", "wick"), ("oil", "Oil")]


def test_text_keeps_its_spaces(server):
    assert "\n  Ann    Monday &lt;script&gt;" in server.get("/file", url=link_of(server, "monday")).text


def test_html_is_shown_without_its_code_and_saved_without_being_run(server):
    link = link_of(server, "lantern")
    shown = server.get("/file", url=link).text
    assert "Trim the lantern." in shown and "alert" not in shown
    _, headers, body = fetch(server, link, download="true")
    assert (body.decode(), headers["Content-Type"]) == (FILES["lamp.html"], "application/octet-stream")
    assert headers["Content-Disposition"].startswith("attachment")
    assert headers["Content-Security-Policy"].startswith("sandbox")


def test_a_pdf_goes_to_the_browsers_viewer_under_its_name(server):
    _, headers, body = fetch(server, link_of(server, "mooring"))
    assert (body, headers["Content-Type"]) == (FILES['fees "größe".pdf'], "application/pdf")
    assert headers["Content-Disposition"] == "inline; filename*=UTF-8''fees%20%22gr%C3%B6%C3%9Fe%22.pdf"
    assert "private" in headers["Cache-Control"]


def test_a_track_is_sent_whole_or_from_where_the_player_asks(server):
    link = link_of(server, "shanty")
    assert fetch(server, link)[::2] == (200, TRACK)
    assert fetch(server, link, {"Range": "bytes=10-19"})[::2] == (206, TRACK[10:20])


def test_only_indexed_files_are_served_and_no_reply_shows_the_servers_path(server, folder):
    real = (folder / "drive/rota.txt").as_uri()
    urls = ["file://drive/.env", "file://drive/../pages/1", "file://drive/%2e%2e/index.token", real]
    assert {server.get(path, url=url).status for url in urls for path in ("/file", "/open")} == {404}
    assert server.get("/file", OWNER, url=real).status == 200
    link = link_of(server, "ebb")
    replies = [
        server.get(path, q="ebb", url=link) for path in ("/", "/api/search", "/api/page", "/file", "/open")
    ]
    assert not [reply for reply in replies if folder.name in f"{reply.headers}{reply.text}"]


def test_a_file_is_only_for_its_readers(tmp_path):
    with served(imported(tmp_path, "crew"), groups_header="X-Groups") as server:
        link = link_of(server, "mooring", {"X-Groups": "crew"})
        assert fetch(server, link, {"X-Groups": "crew"})[0] == 200
        assert (
            fetch(server, link, {"X-Groups": "cooks"})[::2] == fetch(server, "file://drive/absent.pdf")[::2]
        )


@pytest.mark.parametrize("swap", ["link", "file", "folder"])
def test_what_has_taken_a_files_place_is_never_sent(tmp_path, swap):
    secrets = {name: b"secret".ljust(len(FILES[name])) for name in ("rota.txt", "shanty.mp3")}
    write_files(tmp_path / "secrets", secrets)
    with served(imported(tmp_path)) as server:
        assert fetch(server, "file://drive/shanty.mp3")[0] == 200
        for name in secrets:
            (tmp_path / "drive" / name).unlink()
            if swap == "link":
                (tmp_path / "drive" / name).symlink_to(tmp_path / "secrets" / name)
            elif swap == "file":
                (tmp_path / "secrets" / name).replace(tmp_path / "drive" / name)
        if swap == "folder":
            shutil.rmtree(tmp_path / "drive")
            (tmp_path / "drive").symlink_to(tmp_path / "secrets")
        assert fetch(server, "file://drive/rota.txt", download="true")[2].decode() == FILES["rota.txt"]
        status, _, body = fetch(server, "file://drive/shanty.mp3")
        assert status == 404 and tmp_path.name.encode() not in body


def test_a_file_that_a_later_import_found_closed_is_not_sent_before_the_next_build(tmp_path):
    with served(imported(tmp_path)) as server:
        (tmp_path / "drive/rota.txt").write_text("Rota\n\nDismissals")
        (tmp_path / "drive/rota.txt").chmod(0o600)
        tse("import", "--out", tmp_path / "pages")
        for download in (True, False):
            assert b"Dismissals" not in fetch(server, "file://drive/rota.txt", download=download)[2]


def test_an_index_from_before_readers_hands_its_files_to_the_owner_alone(tmp_path):
    project = shutil.copytree(Path(__file__).parents[2] / "released/264d609/project", tmp_path / "project")
    with served(project / "all.index") as server:
        link = link_of(server, "url:file:")
        assert server.get("/file", url=link).status == 200
        assert [fetch(server, link, each, download="true")[0] for each in ({}, OWNER)] == [404, 200]


def test_an_index_without_its_pages_still_shows_text(tmp_path):
    index = imported(tmp_path)
    shutil.rmtree(tmp_path / "pages")
    with served(index) as server:
        assert "Monday" in server.get("/file", url="file://drive/rota.txt").text
        assert fetch(server, link_of(server, "mooring"))[0] == 404


def test_a_track_on_the_web_is_relayed_only_if_it_is_audio_from_a_crawled_host(tmp_path):
    audio = Answer(TRACK, type="audio/mpeg")
    with Website({"/cdn": audio, "/a.mp3": moved("/cdn"), "/b.mp3": page("admin")}) as site:
        inner = f"http://localhost:{site.port}"  # Stands for a host of the server's own network.
        site.routes["/c.mp3"] = moved(f"{inner}/inner")
        tracks = [*(f"{site.url}/{name}.mp3" for name in "abc"), f"{inner}/inner.mp3"]
        pages = {f"{site.url}/": page("".join(f'<audio src="{url}"></audio>' for url in tracks))}
        with served(index_pages(tmp_path, pages)) as server:
            (status, headers, body), *others = (fetch(server, url, download="true") for url in tracks)
    assert (status, body) == (200, TRACK)
    assert headers["Content-Disposition"] == "attachment; filename*=UTF-8''a.mp3"
    assert [headers["Location"] for _, headers, _ in others] == tracks[1:]
    assert not [path for path in site.paths if "inner" in path]
