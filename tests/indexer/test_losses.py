"""A build that would lose much of the live index."""

import shlex
import shutil

import pytest

from indexer.build import build_index
from indexer.cli import build_and_report
from indexer.read import directories
from querier.local_engine import LocalEngine
from tests.corpus import PROJECT, SITE, run, store_pages, write_page
from tse_common.errors import KeptOldError
from tse_common.index.recipe import Recipe, Selection
from tse_common.index.refusal import refused_build
from tse_common.pages import CrawlRecord


def page(number):
    return f"<title>Page {number}</title><p>otter {number}</p>"


class Built:
    def __init__(self, folder, size):
        self.pages = store_pages(folder / "pages", {f"p{n}": page(n) for n in range(1, size + 1)})
        self.index = folder / "index"
        self.build()

    def build(self, recipe=None, **options):
        return build_index(self.pages, self.index, recipe or Recipe(), **options)

    def replace(self, count, body=""):
        for number in range(1, count + 1):
            write_page(self.pages, number, f"p{number}", body)

    def live(self):
        return len(LocalEngine(self.index))


def crawl_says(monkeypatch, **record):
    monkeypatch.setattr(directories, "read_crawl_record", lambda folder: CrawlRecord(**record))


@pytest.mark.parametrize(("size", "allowed"), [(20, 10), (60, 12), (3, 2)])
def test_more_than_ten_and_a_fifth_or_the_last_ones_must_be_confirmed(tmp_path, size, allowed):
    site = Built(tmp_path, size)
    site.replace(allowed + 1)
    with pytest.raises(KeptOldError, match=f"{allowed + 1} pages would go"):
        site.build()
    assert site.live() == size
    assert refused_build(site.index)[2:4] == (allowed + 1, size)
    write_page(site.pages, 1, "p1", page(1))
    site.build()
    assert (site.live(), refused_build(site.index)) == (size - allowed, None)


@pytest.mark.slow
def test_the_command_exits_with_3_and_its_advice_confirms(tmp_path):
    site = Built(tmp_path / "my site", 20)
    site.replace(15, "<meta name=robots content=noindex>Please log in")
    said = run("indexer", site.pages, site.index, "--full", status=3).stderr
    assert "(marked noindex)" in said
    assert site.live() == 20
    run(*shlex.split(said.partition("python -m ")[2]))
    assert (site.live(), refused_build(site.index)) == (5, None)


def test_pages_that_become_copies_of_one_are_lost_though_others_arrive(tmp_path):
    site = Built(tmp_path, 20)
    site.replace(15, "Down for maintenance")
    for number in range(21, 41):
        write_page(site.pages, number, f"p{number}", page(number))
    with pytest.raises(KeptOldError, match=r"14 pages would go.*a copy of another page"):
        site.build()


def test_pages_that_all_redirect_to_one_are_lost(tmp_path, monkeypatch):
    site = Built(tmp_path, 20)
    site.replace(20)
    write_page(site.pages, 21, "login", "Sign in")
    crawl_says(monkeypatch, redirects={f"{SITE}p{n}": SITE + "login" for n in range(1, 21)})
    with pytest.raises(KeptOldError, match="19 pages would go"):
        site.build()


@pytest.mark.parametrize("evidence", ["title", "redirect"])
def test_pages_that_move_are_not_lost(tmp_path, monkeypatch, evidence):
    site = Built(tmp_path, 20)
    site.replace(20)
    moves = {f"{SITE}p{n}": f"https://new.test/{n}" for n in range(1, 21)}
    for number, url in enumerate(moves.values(), 1):
        write_page(site.pages, 20 + number, url, page(number if evidence == "title" else 100 + number))
    crawl_says(monkeypatch, redirects=moves if evidence == "redirect" else {})
    assert site.build().pages == 20


def test_a_pruned_crawl_confirms_one_build(tmp_path, monkeypatch):
    site = Built(tmp_path, 30)
    site.replace(12)
    crawl_says(monkeypatch, pruned_at=1000)
    assert site.build().pages == 18
    site.replace(25)
    with pytest.raises(KeptOldError):
        site.build()


def test_a_loss_that_lasts_is_accepted_but_damage_is_not(tmp_path):
    site = Built(tmp_path, 40)
    site.replace(15)
    with pytest.raises(KeptOldError):
        site.build(hold=1e-6)
    assert site.build(hold=1e-6).pages == 25
    for number in range(20, 35):
        (site.pages / str(number)).write_bytes(b"junk")
    for _ in range(2):
        with pytest.raises(KeptOldError, match="could not be read"):
            site.build(hold=1e-6)


def test_withdrawals_and_new_readers_do_not_wait_for_a_held_build(tmp_path):
    site = Built(tmp_path, 40)
    site.replace(1)
    for number in range(20, 35):
        (site.pages / str(number)).write_bytes(b"junk")
    with pytest.raises(KeptOldError):
        site.build(Recipe(readers={"/p(2|20)$": ["hr"]}))
    assert sorted(refused_build(site.index).withdrawn) == [f"{SITE}p{n}" for n in (1, 2, 20)]
    assert site.live() == 37


def test_a_held_build_does_not_hide_a_page_that_only_gains_readers(tmp_path):
    site = Built(tmp_path, 40)
    site.build(Recipe(readers={"/p2$": ["hr"]}))
    for number in range(20, 35):
        (site.pages / str(number)).write_bytes(b"junk")
    with pytest.raises(KeptOldError):
        site.build(Recipe(readers={"/p2$": ["hr", "staff"]}))
    assert not refused_build(site.index).withdrawn


@pytest.mark.parametrize("change", ["selector", "place"])
def test_an_unrelated_change_confirms_nothing(tmp_path, change):
    site = Built(tmp_path, 20)
    site.replace(15)
    if change == "place":
        site.pages = site.pages.rename(tmp_path / "elsewhere")
    with pytest.raises(KeptOldError):
        site.build(Recipe(ignore=".advert" if change == "selector" else ""))


def test_new_selectors_or_other_directories_need_no_confirming(tmp_path):
    site = Built(tmp_path, 20)
    other = store_pages(tmp_path / "other", {f"q{n}": f"<p>stoat {n}</p>" for n in range(20)})
    assert build_index({other: Selection(), site.pages: Selection()}, site.index, Recipe()).pages == 40
    assert build_index(other, site.index, Recipe()).pages == 20
    assert build_index(other, site.index, Recipe(ignore="p")).pages == 0


def test_a_directory_that_stays_is_guarded_when_another_is_added(tmp_path):
    site = Built(tmp_path, 20)
    site.replace(15)
    other = store_pages(tmp_path / "other", {"q": "stoat"})
    with pytest.raises(KeptOldError, match=f"empty.* {site.pages} "):
        build_index({other: Selection(), site.pages: Selection()}, site.index, Recipe())


def test_pages_and_index_that_move_together_are_still_guarded(tmp_path):
    Built(tmp_path / "here", 20).replace(15)
    there = (tmp_path / "here").rename(tmp_path / "there")
    with pytest.raises(KeptOldError):
        build_index(there / "pages", there / "index", Recipe())


def test_a_directory_that_is_renamed_during_the_build_changes_nothing(tmp_path, monkeypatch):
    site = Built(tmp_path, 20)
    site.replace(3, "stoat")
    list_page_files = directories.list_page_files

    def list_then_rename(*arguments):
        yield from list_page_files(*arguments)
        site.pages.rename(tmp_path / "renamed")

    with monkeypatch.context() as patch, pytest.raises(KeptOldError, match="was moved or removed"):
        patch.setattr(directories, "list_page_files", list_then_rename)
        site.build(prune=True)
    assert site.live() == 20
    (tmp_path / "renamed").rename(site.pages)
    assert site.build().pages == 18


def test_a_version_1_index_is_guarded_too(tmp_path):
    released = shutil.copytree(PROJECT / "tests/released/552cb26", tmp_path / "released")
    for path in released.glob("finished/[0-9]*"):
        path.write_bytes(b"")
    with pytest.raises(KeptOldError, match="cannot be read"):
        build_and_report(released / "finished", released / "finished.index")
    other = store_pages(tmp_path / "other", {})
    assert build_index(other, released / "finished.index", Recipe()).pages == 0
