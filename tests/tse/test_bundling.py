"""`tse bundle` on a built site."""

import os
import shutil

import pytest

from tests.commands import tse
from tests.corpus import indexed, run
from tests.querier.bundle import node
from tests.querier.bundle.sites import GERMAN, page
from tse.building import run_command
from tse_common.errors import TseError

SITE = {
    "index.html": page("Boat club", "<p>Welcome aboard."),
    "mooring/index.html": page("Mooring", "<h2 id=fees>Fees</h2><p>Renew your permit each spring."),
    "news/tides.html": page("Tides", "<p>The tide is high in spring."),
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def links(site, query):
    return [hit["link"].removeprefix(site.as_uri()) for hit in node.search(site / "tse", query)[0]["hits"]]


def test_hits_are_relative_to_the_folder_wherever_it_goes(tmp_path):
    site = write(tmp_path / "site", SITE)
    assert "Bundled 3 pages" in tse("bundle", site).stderr
    assert {name.split("/")[0] for name in files_in(site).keys() - SITE.keys()} == {"tse"}
    assert links(site.rename(tmp_path / "moved"), "permit") == ["/mooring/#fees"]


def test_a_second_run_changes_nothing_and_does_not_read_its_own_output(tmp_path):
    site = write(tmp_path / "site", SITE)
    assert "Added the search box to 3 pages" in tse("bundle", site, "--inject").stderr
    first = files_in(site)
    indexed_before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.pst")}
    assert tse("bundle", site, "--inject").stderr.startswith("Bundled 3 pages")
    assert files_in(site) == first
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.pst")} == indexed_before != {}


def test_it_says_which_pages_are_left_out_and_keeps_the_last_bundle_if_all_are(tmp_path):
    hidden = page("Draft", "<p>Not yet.", head="<meta name=robots content=noindex>")
    site = write(tmp_path / "site", SITE | {"draft.html": hidden, "style.css": ""})
    assert tse("bundle", site).stderr.startswith("1 file left out: marked noindex\nBundled 3 pages")
    for name in SITE:
        (site / name).unlink()
    assert "has no pages to search. 1 file left out" in tse("bundle", site, status=1).stderr
    assert links(site, "permit") == ["/mooring/#fees"]


def test_the_bytes_do_not_depend_on_the_history_or_the_place_of_a_folder(tmp_path):
    gone = {f"old/{number}.html": page(f"Old {number}", f"<p>Story {number}.") for number in range(30)}
    site = write(tmp_path / "site", gone | {"news/tides.html": page("Tides", "<p>Soon.")})
    tse("bundle", site)
    shutil.rmtree(site / "old")
    copies = dict.fromkeys(("a/tides.html", "z/tides.html"), SITE["news/tides.html"])
    files = SITE | {f"de/{name}.html": body for name, body in GERMAN.items()} | copies
    tse("bundle", write(site, files))
    run("tse", "bundle", write(tmp_path / "other", files), env=os.environ | {"PYTHONHASHSEED": "1"})
    assert files_in(site) == files_in(tmp_path / "other")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<head><title>a</title></HEAD><body>b", "<head><title>a</title>§</HEAD><body>b"),
        (
            "<!-- </head> --><script>'</head>'</script><body>b",
            "<!-- </head> --><script>'</head>'</script>§<body>b",
        ),
        ("<!doctype html><title>a</title>\r\n<p>b", "<!doctype html><title>a</title>\r\n<p>b§"),
        ("<!-- <base href=/> --></head>", "<!-- <base href=/> -->§</head>"),
        ("<script>'<base href=/>'</script><body>", "<script>'<base href=/>'</script>§<body>"),
        ("<head></head><code>tse/embed.js</code>", "<head>§</head><code>tse/embed.js</code>"),
        ("<head></head><script defer src='/docs/tse/embed.js'></script>", None),
        ("<li>A fragment that a script loads", None),
    ],
)
def test_inject_adds_one_line_and_changes_nothing_else(tmp_path, before, after):
    site = write(tmp_path / "site", SITE | {"a/b/page.html": before})
    tse("bundle", site, "--inject")
    line = '<script src="../../tse/embed.js" defer></script>'
    assert (site / "a/b/page.html").read_bytes().decode() == (after or before).replace("§", line)


@pytest.mark.parametrize(
    ("base", "up"),
    [
        ("/", ""),
        ("/docs/", ""),
        ("https://club.test/docs/a/b/", "../../"),
        ("../", "../"),
        ("page.html", "../../"),
    ],
)
def test_the_injected_script_is_found_from_a_pages_base(tmp_path, base, up):
    site = write(
        tmp_path / "site", SITE | {"a/b/page.html": page("A", "<p>Oars.", head=f'<base href="{base}">')}
    )
    tse("bundle", site, "--inject")
    assert f'<script src="{up}tse/embed.js" defer>' in (site / "a/b/page.html").read_text()


def test_links_count_under_the_address_that_the_home_page_gives(tmp_path):
    home = page(
        "Club", "<a href=/docs/b.html>berths</a>", head="<link rel=canonical href=https://club.test/docs/>"
    )
    alike = {f"{name}.html": page(name, f"<p>The berths of pier {name}.") for name in "ab"}
    site = write(tmp_path / "site", alike | {"index.html": home})
    tse("bundle", site)
    assert links(site, "berths")[0] == "/b.html"


def test_a_plugin_runs_it_as_a_child_and_may_exclude_pages(tmp_path):
    site = write(tmp_path / "site", SITE)
    run_command("bundle", [site], {"exclude": ["^/news/", "nothing"]})
    assert links(site, "spring") == ["/mooring/#fees"]
    with pytest.raises(TseError, match="not a regular expression"):
        run_command("bundle", [site], {"inject": True, "exclude": ["("]})
    assert "embed.js" not in (site / "index.html").read_text()


@pytest.mark.parametrize("canonical", ["https://club.test/docs/", "https://CLUB.test:443/docs/index.html"])
def test_exclude_is_searched_for_in_a_pages_path(tmp_path, canonical):
    home = page("Club", "<p>Welcome.", head=f"<link rel=canonical href={canonical}>")
    names = ("a/p", "b/p", "my drafts/p", "my notes/p", "entwürfe/p", "OLD", "docs/p", "kept/a/p")
    pages = {f"{name}.html": page(name, f"<p>The rudder of boat {n}.") for n, name in enumerate(names)}
    site = write(tmp_path / "site", pages | {"index.html": home})
    patterns = ("^/a/|^/b/", "/my drafts/", "my%20notes", "^/entwürfe/", "(?i)^/old", "/docs/")
    tse("bundle", site, *(f"--exclude={each}" for each in patterns))
    assert links(site, "rudder") == ["/kept/a/p.html"]


def test_inject_takes_the_longest_name_of_a_file(tmp_path):
    name = "n" * 250 + ".html"
    tse("bundle", write(tmp_path / "site", {name: SITE["index.html"]}), "--inject")
    assert "tse/embed.js" in (tmp_path / "site" / name).read_text()


def test_working_files_go_when_their_site_has_gone(tmp_path):
    for name in ("first", "second"):
        site = write(tmp_path / name, SITE)
        tse("bundle", site)
        shutil.rmtree(site)
    assert len(list(tmp_path.rglob("bundles/*"))) == 1


def test_an_index_says_how_many_private_pages_it_left_out(tmp_path):
    index = indexed(tmp_path, SITE, readers={"/news/": ["members"]})
    assert "Left out 1 private page" in tse("bundle", index, tmp_path / "out").stderr


def test_mistakes_are_named_and_change_nothing(tmp_path):
    index = indexed(tmp_path, SITE)
    site = write(tmp_path / "site", SITE | {"tse/mine.html": page("Mine", "<p>About TSE.")})
    empty = write(tmp_path / "empty", {"style.css": ""})
    before = files_in(site)
    for arguments, cause in [
        ([site, "--inject"], "did not write it"),
        ([index], "name the folder to write"),
        ([index, tmp_path / "out", "--inject"], "for a built site"),
        ([site, tmp_path / "out"], "no TSE index"),
        ([tmp_path / "missing"], "no folder"),
        (["https://club.test/"], "from a folder or from a local index"),
        ([empty], "has no pages"),
    ]:
        assert cause in tse("bundle", *arguments, status=1).stderr
    assert files_in(site) == before
    assert not (tmp_path / "out").exists()
