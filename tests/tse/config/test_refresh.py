"""`tse build`."""

import re
import shutil
from pathlib import Path

import pytest

from tests.corpus import run
from tests.querier.bundle import node
from tests.servers import Website, page
from tests.tse_scrapy.importing.importing import write_files
from tse import open_index

DOCS = '[[site]]\nurl = "https://docs.test/"\nfolder = "site"\n'


@pytest.fixture
def build(tmp_path):
    """Writes tse.toml beside a built site, and builds it from another folder."""
    write_files(tmp_path / "site", {f"{n}.html": page(f"manual part{n} <i>aside</i>") for n in range(20)})

    def build(text, *options, status=0):
        (tmp_path / "tse.toml").write_text('index = "all.index"\n' + text)
        return run("tse", "build", tmp_path / "tse.toml", *options, status=status).stderr

    return build


def totals(tmp_path, *queries):
    with open_index(tmp_path / "all.index") as index:
        return [index.search(query, match="all").total for query in queries]


def test_what_is_taken_out_of_the_file_leaves_the_index(build, tmp_path):
    routes = {f"/{n}": page(f"wiki topic{n} <i>aside</i>") for n in range(20)}
    with Website({"/": page("wiki", *routes)} | routes) as site:
        wiki = f'[[site]]\nurl = "{site.url}"\n'
        build(wiki + 'ignore = "i"\nexclude = "/19"\n' + DOCS)
        assert totals(tmp_path, "wiki", "manual", "aside") == [20, 20, 20]
        build(wiki)
        assert totals(tmp_path, "wiki", "manual", "aside") == [21, 0, 20]
        build(wiki + "depth = 0")
        assert totals(tmp_path, "wiki") == [1]


def test_advice_gives_the_files_keys_and_no_command_that_the_next_build_would_undo(build, tmp_path):
    advice = f"{tmp_path / 'tse.toml'}, under this site's [[site]]:\n  depth = 1"
    with Website({"/": page("wiki", "/deep"), "/deep": page("cellar")}) as site:
        built = build(f'[[site]]\nurl = "{site.url}"\nout = "wiki"\ndepth = 0')
        why = run("tse", "queue", tmp_path / "wiki", "why", f"{site.url}/deep").stdout
        assert [(advice in each, "--depth" in each) for each in (built, why)] == [(True, False)] * 2
        alone = run("tse", "crawl", site.url, "--out", tmp_path / "wiki", "--depth", 0, "--forget", 1).stderr
        assert (advice in alone, "--depth 1" in alone) == (False, True)


def test_synonyms_pins_and_boosts_change_without_a_crawl(build, tmp_path):
    build(DOCS)
    shutil.rmtree(tmp_path / "site")
    curation = (
        'synonyms = [["handbook", "manual"]]\n'
        '[pins]\nhandbook = ["https://docs.test/7.html", "https://docs.test/absent"]\n'
        "[boosts]\n'/13\\.' = 3\n"
    )
    assert "https://docs.test/absent is not in the index" in build(curation + DOCS, "--no-crawl")
    with open_index(tmp_path / "all.index") as index:
        hits = index.search("handbook", limit=2).hits
        assert [(hit.url, hit.pinned) for hit in hits] == [
            ("https://docs.test/7.html", True),
            ("https://docs.test/13.html", False),
        ]
        build(DOCS, "--no-crawl")
        assert index.search("handbook").total == 0


def test_a_pin_is_reported_if_the_site_links_to_its_page_without_html(build, tmp_path):
    write_files(tmp_path / "site", {"index.html": page("home", *(f"/{n}" for n in range(20)))})
    built = build('[pins]\nold = "https://docs.test/7.html"\nnew = "https://docs.test/7#part"\n' + DOCS)
    assert re.findall(r"The pin for '(\w+)' has no effect", built) == ["old"]


def test_a_site_that_fails_keeps_its_pages_and_stops_no_other(build, tmp_path):
    with Website({"/": page("wiki")}) as site:
        sites = (
            f'[[site]]\nurl = "{site.url}"\nsettings = {{ RETRY_TIMES = 0 }}\n[[site]]\nfolder = "unbuilt"\n'
            + DOCS
        )
        assert "unbuilt" in build(sites, status=1).splitlines()[-1]
    write_files(tmp_path / "site", {"new.html": page("manual")})
    assert site.url in build(sites, status=1).splitlines()[-1]
    assert totals(tmp_path, "wiki", "manual") == [1, 21]


def test_two_drives_with_one_name_keep_their_files_apart(build, tmp_path):
    write_files(tmp_path, {"hr/Files/a.html": page("salaries"), "it/files/a.html": page("routers")})
    build('[[site]]\nfolder = "hr/Files"\n[[site]]\nfolder = "it/files"\n')
    assert totals(tmp_path, "salaries", "routers") == [1, 1]


def test_only_refreshes_one_site_and_a_new_exclude_needs_no_crawl(build, tmp_path):
    wiki = '[[site]]\nname = "Wiki"\nurl = "https://wiki.test/"\nfolder = "wiki"\n'
    write_files(tmp_path, {"wiki/a.html": page("winter")})
    build(wiki + DOCS)
    write_files(tmp_path, {"wiki/a.html": page("summer"), "site/0.html": page("autumn")})
    build(wiki + DOCS + "exclude = '/19'", "--only", "Wiki")
    assert totals(tmp_path, "summer", "autumn", "manual") == [1, 0, 19]
    assert "Did you mean Wiki?" in build(wiki + DOCS, "--only", "Wik", status=1)


def test_a_bundle_inside_the_site_is_written_at_each_build_and_never_indexed(build, tmp_path):
    for _ in range(2):
        assert "Indexed 20 pages" in build('bundle = "site/tse"\n' + DOCS + 'also = ["text"]')
        assert (tmp_path / "site/tse/search.js").is_file()


def test_a_held_site_does_not_hide_the_failure_of_another_with_its_name(build, tmp_path):
    build(DOCS)
    remove_most(tmp_path / "site")
    sites = '[[site]]\nname = "Docs"\nfolder = "unbuilt"\n' + DOCS + 'name = "Docs"\n'
    assert "Could not refresh Docs" in build(sites, status=1)


def test_a_large_loss_exits_with_3_until_it_is_confirmed(build, tmp_path):
    build(DOCS)
    remove_most(tmp_path / "site")
    assert "--prune" in build(DOCS, status=3)
    assert totals(tmp_path, "manual") == [20]
    build(DOCS, "--prune")
    assert totals(tmp_path, "manual") == [5]


def test_a_page_withdrawn_or_made_private_leaves_the_bundle_while_the_index_is_held(build, tmp_path):
    def bundled():
        hits = node.search(tmp_path / "out", "manual", limit=30)[0]["hits"]
        return {int(Path(hit["url"]).stem) for hit in hits}

    build('bundle = "out"\n' + DOCS + 'out = "pages"')
    assert bundled() == set(range(20))
    for file in (tmp_path / "pages").glob("[0-9]*"):
        if re.match(rb"https://docs.test/(1\d|[5-9])", file.read_bytes()):
            file.write_bytes(b"")
    changed = 'bundle = "out"\n[readers]\n"/3.html" = ["hr"]\n' + DOCS + 'out = "pages"\nexclude = "/4.html"'
    assert "The old index stays live" in build(changed, "--no-crawl", status=3)
    assert bundled() == set(range(20)) - {3, 4}


WIKI = '[[site]]\nurl = "https://wiki.test/"\nfolder = "wiki"\nout = "wiki-pages"\n'


def remove_most(folder):
    for number in range(15):
        (folder / f"{number}.html").unlink()


@pytest.mark.parametrize(("is_held", "status", "left"), [(True, 3, [5, 20]), (False, 0, [5, 5])])
def test_prune_accepts_a_loss_that_was_not_shown_only_if_no_site_is_held(
    build, tmp_path, is_held, status, left
):
    write_files(tmp_path / "wiki", {f"{n}.html": page(f"wiki topic{n}") for n in range(20)})
    build(DOCS + WIKI)
    remove_most(tmp_path / "site")
    if is_held:
        build(DOCS + WIKI, status=3)
    remove_most(tmp_path / "wiki")
    build(DOCS + WIKI, "--prune", status=status)
    assert totals(tmp_path, "manual", "wiki") == left


def test_confirming_what_the_index_holds_accepts_no_loss_of_a_site(build, tmp_path):
    write_files(tmp_path / "wiki", {f"{n}.html": page(f"wiki topic{n}") for n in range(20)})
    build(DOCS + WIKI)
    for number in range(1, 16):
        (tmp_path / f"wiki-pages/{number}").write_bytes(b"")
    assert "The old index stays live" in build(DOCS + WIKI, "--no-crawl", status=3)
    remove_most(tmp_path / "site")
    build(DOCS + WIKI, "--prune", status=3)
    assert totals(tmp_path, "manual") == [20]


def test_a_site_may_set_prune_in_the_file(build, tmp_path):
    build(DOCS + "prune = true")
    remove_most(tmp_path / "site")
    build(DOCS + "prune = true")
    assert totals(tmp_path, "manual") == [5]


def test_a_new_exclude_applies_while_the_drive_is_not_mounted(build, tmp_path):
    build(DOCS)
    shutil.rmtree(tmp_path / "site")
    build(DOCS + "exclude = '/19'", status=1)
    assert totals(tmp_path, "manual", "part19") == [19, 0]


def test_a_folder_may_begin_with_a_tilde_that_names_no_user(build, tmp_path):
    (tmp_path / "site").rename(tmp_path / "~shared files")
    assert "Indexed 20 pages" in build('[[site]]\nfolder = "~shared files"')
