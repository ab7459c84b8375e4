"""What an import takes of a drive or a built folder, under which URLs, and for whom."""

import os
import shutil

import pytest

from tests.commands import tse
from tests.servers import page
from tests.tse_scrapy.importing.importing import run_import, stored, write_files
from tse_common.pages import BUNDLE_MARKER, read_crawl_record, read_page
from tse_scrapy.importing import folder
from tse_scrapy.updates.narrowing import drop_excluded

URL = "https://example.org/docs/"
JUNK = [
    *(
        "$RECYCLE.BIN/S-1/old.txt",
        "a/#recycle/b.txt",
        "node_modules/pad/README.md",
        "~$plan.docx",
        "p.html.bak",
    ),
    *("notes.md~", "#notes.md#", "site.old/a.txt", "__MACOSX/a.txt", ".env.txt", "keys.txt", "a/tmp/b.txt"),
    *("a/[x] local.md", "venv/a.txt"),
]


@pytest.fixture
def pages(tmp_path):
    return tmp_path / "pages"


@pytest.fixture
def drive(tmp_path):
    ignore_files = {
        ".gitignore": "\ufeff/keys.txt\r\ntmp/\r\n\\\r\n",
        "a/.ignore": "*.md\n!kept.md",
        "venv/.gitignore": "*",
    }
    wanted = dict.fromkeys(["a/kept.md", "a/keys.txt", "trash/days.txt", "old/plan.txt"], "wanted")
    return write_files(
        tmp_path / "My Drive", dict.fromkeys(JUNK, "junk") | ignore_files | wanted | {"a.png": ""}
    )


def paths(pages, base=URL):
    return sorted(url.removeprefix(base) for url in stored(pages))


def facts(pages):
    record = read_crawl_record(pages)
    return {read_page(pages, number).url.rpartition("/")[2]: each for number, each in record.facts.items()}


def test_junk_stays_out_and_is_counted_by_reason_and_extension(drive, pages):
    said = run_import(drive, "--also", "text,office", "--out", pages)
    assert paths(pages, "file://my-drive/") == ["a/kept.md", "a/keys.txt", "old/plan.txt", "trash/days.txt"]
    assert "1 used as a lock: 1 .docx" in said and "1 of a type that is not kept: 1 .png" in said
    assert "3 in a recycle bin or a system folder: 3 folders" in said


@pytest.mark.parametrize(
    "name", ["node_modules/pad/README.md", "keys.txt", "a/[x] local.md", "site.old/a.txt"]
)
def test_why_gives_the_line_that_lets_a_file_in(drive, pages, name):
    run_import(drive, "--also", "text", "--out", pages)
    line = next(
        each for each in tse("queue", pages, "why", drive / name).stdout.splitlines() if "  !" in each
    )
    (drive / ".tseignore").write_text(line.strip())
    run_import("--out", pages)
    assert "is saved as page" in tse("queue", pages, "why", name).stdout and len(stored(pages)) == 5


def test_why_names_the_option_for_a_kind_or_says_that_there_is_none(drive, pages):
    write_files(drive, {"a.pdf": "%PDF-"})
    run_import(drive, "--also", "text", "--out", pages)
    assert "with its folder" in tse("queue", pages, "why", "node_modules/absent.md").stdout
    assert "--also text,pdf" in tse("queue", pages, "why", "a.pdf").stdout
    assert "cannot read files of that type" in tse("queue", pages, "why", "a.png").stdout


def test_what_an_ignore_file_now_names_leaves_at_once_however_much(tmp_path, pages):
    site = write_files(
        tmp_path / "site", {"a.html": page("a"), **{f"b/{n}.html": page(n) for n in range(20)}}
    )
    run_import(site, "--url", URL, "--out", pages)
    (site / ".gitignore").write_text("b/", "utf-16")
    run_import("--out", pages)
    assert paths(pages) == ["a.html"]


@pytest.mark.parametrize(("rules", "left"), [("*\n!.gitignore", 2), ("/*", 2), ("*\n!a.html", 1)])
def test_an_ignore_file_that_names_everything_does_not_count(tmp_path, pages, rules, left):
    site = write_files(tmp_path / "site", {"a.html": page("a"), "b/c.html": page("c"), ".gitignore": rules})
    run_import(site, "--url", URL, "--out", pages)
    assert len(stored(pages)) == left


def test_a_bundle_is_never_imported(tmp_path, pages):
    files = {
        "a.html": page("a"),
        "tse/index.html": page("box"),
        f"tse/{BUNDLE_MARKER}": "{}",
        ".tseignore": "!tse/",
    }
    run_import(write_files(tmp_path / "site", files), "--url", URL, "--out", pages)
    assert paths(pages) == ["a.html"]


def test_a_page_has_the_url_by_which_its_site_names_it(tmp_path, pages):
    files = {
        "index.html": page("", "/docs/linked", "kept.html", "guide/", "guide"),
        "named.html": page(head='<link href="https://elsewhere.test/named" rel=canonical>'),
        "secret.html": page("", "secret"),
        **{
            name: page(name)
            for name in ("linked.html", "kept.html", "lone.html", "guide.html", "guide/index.html")
        },
    }
    run_import(
        write_files(tmp_path / "site", files), "--url", URL, "--out", pages, "--exclude", r"secret\.html"
    )
    assert paths(pages) == ["", "guide.html", "guide/", "kept.html", "linked", "lone", "named"]
    assert read_crawl_record(pages).redirects[f"{URL}linked.html"] == f"{URL}linked"


def test_drafts_and_what_git_excludes_stay_out(tmp_path, pages):
    files = dict.fromkeys(["a.html", "_drafts/b.html", "Recycle Bin/c.html", "mine.html"], page("text"))
    site = write_files(tmp_path / "site", files | {".git/info/exclude": "/mine.html"})
    assert "1 kept as a draft" in run_import(site, "--url", URL, "--out", pages)
    assert paths(pages) == ["a.html"]


def test_error_pages_stay_out_but_pages_about_them_do_not(tmp_path, pages):
    names = [
        "index.html",
        "404.html",
        "de/404/index.html",
        "50x.html",
        "errors/404.html",
        "fr/404.html",
        "fr/200.html",
    ]
    run_import(
        write_files(tmp_path / "site", dict.fromkeys(names, page("Oops"))), "--url", URL, "--out", pages
    )
    assert paths(pages) == ["", "errors/404.html", "fr/200.html", "fr/404.html"]


def test_names_that_look_like_session_ids_stay_apart(tmp_path, pages):
    names = ["a.html", "a.html;jsessionid=1", "a.html;jsessionid=2", f"(S({'a' * 24}))/a.html"]
    site = write_files(tmp_path / "site", {name: page(name) for name in names})
    run_import(site, "--url", URL, "--out", pages)
    assert sorted(stored(pages).values()) == sorted(page(name).encode() for name in names)


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("2025", "files-2025"),
        ("v1.2", "v1-2"),
        ("localhost", "files-localhost"),
        ("Größe", "xn--gre-6ka8i"),
        ("#", "files"),
    ],
)
def test_a_folder_with_no_address_is_private_and_its_urls_hide_its_place(tmp_path, pages, name, base):
    site = write_files(tmp_path / name, {"a b/c.html": page("text")})
    run_import(site, "--out", pages)
    record, (url,) = read_crawl_record(pages), stored(pages)
    assert (url, record.source, record.facts[1].private) == (f"file://{base}/a%20b/c.html", name, True)
    assert record.folder.path_of(url) == "a b/c.html"
    assert not [path for path in (pages, *pages.iterdir()) if path.stat().st_mode & 0o077]


def test_a_file_that_is_closed_among_open_ones_is_restricted(tmp_path, pages):
    site = write_files(
        tmp_path / "site", {name: page(name) for name in ("a.html", "b.html", "pay.html", "hr/c.html")}
    )
    run_import(site, "--url", URL, "--out", pages, "--readers", "Staff")
    assert pages.stat().st_mode & 0o007
    (site / "pay.html").chmod(0o640)
    (site / "hr").chmod(0o700)
    run_import("--out", pages)
    assert {name for name, each in facts(pages).items() if each.restricted} == {"pay.html", "c.html"}
    assert read_crawl_record(pages).readers == ("staff",) and not pages.stat().st_mode & 0o077
    for file in site.glob("*.html"):
        file.chmod(0o600)
    (site / "hr").chmod(0o755)
    run_import("--out", pages)
    assert {name for name, each in facts(pages).items() if each.private} == {"pay.html"}


def test_closed_files_stay_closed_while_the_open_part_of_the_drive_is_missing(tmp_path, pages):
    names = [*(f"open/{n}.html" for n in range(20)), "hr/pay.html", "hr/reviews.html"]
    site = write_files(tmp_path / "site", {name: page(name) for name in names})
    for file in site.glob("hr/*"):
        file.chmod(0o600)
    run_import(site, "--url", URL, "--out", pages)
    shutil.rmtree(site / "open")
    run_import("--out", pages, status=3)
    assert {name for name, each in facts(pages).items() if each.restricted} == {"pay.html", "reviews.html"}


def test_a_new_address_or_another_folder_needs_no_confirming_but_a_new_place_confirms_nothing(
    tmp_path, pages
):
    site = write_files(tmp_path / "site", {f"{n}.html": page(f"word{n}") for n in range(20)})
    run_import(site, "--out", pages)
    run_import("--out", pages, "--url", URL)
    assert len(paths(pages)) == 20 and "1.html" in paths(pages)
    run_import(
        write_files(shutil.copytree(site, tmp_path / "other"), {"new.html": page("new")}), "--out", pages
    )
    run_import(write_files(tmp_path / "copy/other", {"1.html": page("word1")}), "--out", pages, status=3)
    run_import(write_files(tmp_path / "third", {"x.html": page("x")}), "--out", pages)
    assert paths(pages) == ["x.html"]


def test_an_unchanged_file_is_not_opened_and_an_edit_that_keeps_size_and_date_is_seen(
    tmp_path, pages, monkeypatch
):
    monkeypatch.setattr(folder, "SETTLED_SECONDS", -1)
    site = write_files(tmp_path / "site", {"a.html": page("alder"), "b.html": page("birch")})
    run_import(site, "--url", URL, "--out", pages)
    before = (site / "b.html").stat()
    (site / "b.html").write_text(page("beech"))
    os.utime(site / "b.html", ns=(before.st_atime_ns, before.st_mtime_ns))
    (pages / "1").write_bytes((pages / "1").read_bytes().replace(b"alder", b"elder"))
    assert "1 changed, 1 unchanged" in run_import("--out", pages)
    assert list(stored(pages).values()) == [page("elder").encode(), page("beech").encode()]
    assert "1 changed, 1 unchanged" in run_import("--out", pages, "--full")


def test_a_folder_whose_few_files_are_all_replaced_has_not_failed(tmp_path, pages):
    site = write_files(tmp_path / "site", {"2024.html": page("alder")})
    run_import(site, "--url", URL, "--out", pages)
    (site / "2024.html").rename(site / "2025.html").write_text(page("birch"))
    run_import("--out", pages)
    assert paths(pages) == ["2025.html"]


def test_a_pattern_may_spell_the_whole_path_but_the_folders_own_path_matches_nothing(drive, pages):
    run_import(drive, "--also", "text", "--out", pages, "--exclude", f"^{drive.as_uri()}/a/")
    assert len(stored(pages)) == 2
    run_import("--out", pages, "--exclude", drive.parent.name)
    assert len(stored(pages)) == 4
    assert drop_excluded(pages, {"include": f"^{drive.as_uri()}/a/"}) == 2
