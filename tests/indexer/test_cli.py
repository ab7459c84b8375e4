"""The indexer as a command: what it says, and what it leaves when it fails."""

import resource
import subprocess
import sys

import pytest

from indexer.build import build_index
from indexer.write.publishing import next_generation
from querier.local_engine import LocalEngine
from tests.commands import tse
from tests.corpus import PROJECT, SITE, finds, run, store_pages, write_page
from tests.servers import eventually
from tse_common.index.recipe import Recipe, Selection


@pytest.fixture
def built(tmp_path):
    tse("index", store_pages(tmp_path / "old", {"a": "winter"}), tmp_path / "index")
    return tmp_path / "index"


def many_pages(folder):
    return store_pages(
        folder, {str(n): "summer " + " ".join(f"w{n}x{k}" for k in range(500)) for n in range(300)}
    )


def test_it_names_a_damaged_page_and_the_next_command(tmp_path):
    pages = store_pages(tmp_path / "my pages", {"a": "otter", "b": "stoat"})
    (pages / "2").write_text("no header")
    said = run("indexer", f"{pages}/").stderr
    assert f"Skipped {pages / '2'}: line 1 is not a URL." in said
    assert said.endswith(f"Next: python -m querier '{pages}.index'\n")
    assert finds(LocalEngine(tmp_path / "my pages.index"), "otter") == ["a"]


def test_a_rebuild_replaces_the_index_under_an_open_engine(tmp_path, built):
    (built / "notes.txt").write_text("mine")
    old, files = LocalEngine(built), len(list(built.iterdir()))
    assert not old.is_stale()
    tse("index", store_pages(tmp_path / "new", {"b": "summer"}), built)
    assert old.is_stale() and finds(old, "winter") == ["a"]
    assert finds(LocalEngine(built), "winter or summer") == ["b"]
    assert len(list(built.iterdir())) == files and (built / "notes.txt").exists()


@pytest.mark.slow
@pytest.mark.parametrize("moment", [".building", ".cache/pages-*/*.links", ".building/segment-*"])
def test_a_killed_build_leaves_the_old_index_and_no_lock(tmp_path, built, moment):
    pages = many_pages(tmp_path / "new")
    before = set(built.glob(moment))
    command = [sys.executable, "-m", "indexer", pages, built]
    with subprocess.Popen(command, cwd=PROJECT, stdout=subprocess.PIPE) as process:
        eventually(lambda: set(built.glob(moment)) - before or process.poll() is not None)
        process.kill()
        process.communicate()  # Its workers share the lock and this pipe, and end a moment after it.
    engine = LocalEngine(built)
    # On a busy machine the kill may come after the build has gone live.
    assert (engine.search("winter").total, engine.search("summer").total) in ((1, 0), (0, 300))
    tse("index", pages, built)
    assert LocalEngine(built).search("summer").total == 300
    assert not (built / ".building").exists()


def test_a_full_disk_leaves_the_old_index(tmp_path, built):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    failed = run("indexer", many_pages(tmp_path / "new"), built, status=1, preexec_fn=small_files)
    assert "too large" in failed.stderr
    assert finds(LocalEngine(built), "winter") == ["a"]


def test_a_second_indexer_is_refused(tmp_path, built):
    with pytest.raises(KeyError), next_generation(built):
        assert "Another indexer" in tse("index", tmp_path / "old", built, status=1).stderr
        raise KeyError


@pytest.mark.parametrize("options", [[], ["--classic"]])
def test_what_is_not_an_index_is_never_overwritten(tmp_path, options):
    pages = store_pages(tmp_path / "pages", {"a": "otter"})
    (tmp_path / "letter").write_text("Dear all,\n")
    for target in (pages, tmp_path / "letter"):
        assert "left as it is" in tse("index", pages, target, *options, status=1).stderr
    assert (tmp_path / "letter").read_text() == "Dear all,\n"
    assert sorted(path.name for path in pages.iterdir()) == [".crawler", "1"]


def test_an_index_remembers_its_selectors_until_they_are_given_again(tmp_path):
    pages = store_pages(tmp_path / "pages", {"a": "<p>otter</p><p class=ad>stoat</p>"})
    for options, found in ((["--ignore", ".ad"], []), ([], []), (["--ignore", ""], ["a"])):
        tse("index", pages, *options)
        assert finds(LocalEngine(tmp_path / "pages.index"), "stoat") == found
    assert "'p[' is not a CSS selector" in tse("index", pages, "--keep", "p[", status=1).stderr


def test_an_empty_index_says_why(tmp_path):
    shy = store_pages(tmp_path / "shy", {"a": "<meta name=robots content=noindex>otter"})
    assert f"every page was left out. For example, {SITE}a: marked noindex." in tse("index", shy).stderr
    bare = store_pages(tmp_path / "bare", {})
    assert f"empty, because {bare} has no pages." in tse("index", bare).stderr


def test_naming_one_of_an_indexs_directories_keeps_the_others(tmp_path):
    first = store_pages(tmp_path / "first", {"a": "<p>otter</p><p class=ad>advert</p>"})
    second = store_pages(tmp_path / "second", {"b": "stoat"})
    build_index({first: Selection(ignore=".ad"), second: Selection()}, tmp_path / "index", Recipe())
    write_page(second, 2, "c", "vole")
    assert "2 unchanged since" in tse("index", second, tmp_path / "index").stderr
    assert sorted(finds(LocalEngine(tmp_path / "index"), "otter or stoat or vole")) == ["a", "b", "c"]
    assert finds(LocalEngine(tmp_path / "index"), "advert") == []


def test_the_classic_index(tmp_path):
    pages = {
        "a": "<p class=skipped>Dog dog, ox; café&nbsp;<script>var</script>",
        "b": "DOG cat <unclosed rest",
    }
    tse("index", store_pages(tmp_path / "pages", pages), "--classic")
    assert (tmp_path / "pages.index.txt").read_text() == "caf 1 1\ncat 2 1\ndog 1 2 2 1\nnbsp 1 1\nvar 1 1\n"
