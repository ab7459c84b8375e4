"""A build that reuses the last one, against a clean build of the same pages."""

import json
import os
import random
import shutil
import time
from contextlib import suppress

import pytest
from whoosh.index import open_dir
from whoosh.query import Term

from indexer import cache
from indexer.build import CACHE, build_index
from indexer.read import batch, directories
from indexer.write import terms, updating
from querier.local_engine import LocalEngine
from querier.query.options import Options
from tests.corpus import SITE, finds, store_pages, tables_of, write_page
from tse_common.index.files import decompress
from tse_common.index.format import live_manifest
from tse_common.index.recipe import Recipe, Selection
from tse_common.pages import CrawlRecord, Facts

SCORE_TOLERANCE = 0.0001  # One step of the rounding, as sums may be taken in another order.
WORDS = [
    "tide",
    "tides",
    "moon",
    "café",
    "cafe",
    "été",
    "chevaux",
    "ReadTimeoutError",
    "sea_level",
    "=>",
    "検索",
]
QUERIES = [
    *WORDS,
    '"tide moon"',
    "tid*",
    "moon -tide",
    "cheval",
    "TimeoutError",
    "caffe",
    "title:moon",
    "menu",
    "ad",
]
RECIPES = [Recipe(), Recipe(ignore=".ad"), Recipe(keep="p")]


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(updating, "SEGMENT_BYTES", 8000)
    monkeypatch.setattr(directories, "BATCH_BYTES", 50_000)
    monkeypatch.setattr(terms, "SORTED_AT_ONCE", 100)


class ChangingSite:
    """Pages with links, menus, copies, versions, languages, tracks and words of their own."""

    def __init__(self, folder, seed):
        self.folder = store_pages(folder, {})
        self.chance = random.Random(seed)
        self.size = 0
        self.recipe = Recipe()
        self.earlier = []
        for _ in range(40):
            self.add()

    def add(self):
        self.size += 1
        self.edit(self.size)

    def edit(self, number=None):
        number = number or self.any_page()
        self.earlier.append((number, self.markup()))
        self.write(*self.earlier[-1])

    def revert(self):
        self.write(*self.chance.choice(self.earlier))

    def copy(self):
        self.write(self.any_page(), self.chance.choice(self.earlier)[1])

    def empty(self):
        self.write(self.any_page(), self.chance.choice(["", "<meta name=robots content=noindex>tide"]))

    def remove(self):
        (self.folder / str(self.any_page())).unlink(missing_ok=True)

    def change_options(self):
        self.recipe = self.chance.choice(RECIPES)

    def write(self, number, body):
        write_page(self.folder, number, self.path(number), body)

    def any_page(self):
        return self.chance.randint(1, self.size)

    def path(self, number):
        return f"v{number % 2 + 1}/p{number // 2}"

    def text(self, most):
        rare = "".join(self.chance.choices("bdfgké", k=5))
        return " ".join([*self.chance.choices(WORDS, k=self.chance.randrange(most)), rare])

    def markup(self):
        chance = self.chance
        links = (
            f"<a href=/{self.path(self.any_page())}>{self.text(2)}</a> " for _ in range(chance.randrange(3))
        )
        extras = [
            f"<h2 id=more>{self.text(2)}</h2><pre>$ {self.text(4)}\n  {self.text(2)}</pre>",
            f"<div class=ad>ad {self.text(2)}</div>",
            f"<audio src=/{chance.randrange(3)}.mp3></audio>",
            "<div><a href=/>Site menu</a></div>",  # On about as many pages as make it a template.
        ]
        chosen = "".join(each for each in extras if chance.random() < 0.27)
        return (
            f"<html lang={chance.choice(['en', 'en', 'fr'])}><title>{self.text(2)}</title>"
            f"<p>{self.text(12)} {''.join(links)}</p>{chosen}"
        )


def answers(folder):
    """All that a user can see of an index, and apart from that the scores."""
    engine = LocalEngine(folder)
    seen = [list(engine.documents()), engine.artists(), engine.completions("c", 100)]
    scores = []
    for match in ("all", "best"):
        for query in QUERIES:
            answer = engine.search(query, 100, 0, Options(match=match)).as_json()
            answer.pop("took_ms")
            scores += [hit.pop("score") for hit in answer["hits"] + answer["near"]]
            seen.append(answer)
    return seen, scores


def tables(folder):
    """The tables that do not depend on how documents are spread over segments."""
    own = tables_of(folder)
    names = (
        "documents",
        "urls",
        "vocabulary",
        "spelled",
        "spelled_forms",
        "sections",
        "stem_keys",
        "stem_terms",
        "span_places",
    )
    arrays = {name: getattr(own, name) for name in names} | own.columns
    return {name: array.tobytes() for name, array in arrays.items()}, own.words["documents"].tolist()


def as_stock_whoosh_sees(folder):
    with open_dir(folder).searcher() as searcher:
        documents = sorted(
            json.dumps(fields | {"details": None}, sort_keys=True) for fields in searcher.documents()
        )
        hits = sorted(hit["url"] for hit in searcher.search(Term("body", "tide"), limit=None))
        return searcher.doc_count(), documents, hits


def assert_equals_a_clean_build(pages, index, recipe):
    clean = index.with_name("clean")
    shutil.rmtree(clean, ignore_errors=True)
    build_index(pages, clean, recipe)
    seen, scores = answers(index)
    expected, expected_scores = answers(clean)
    assert seen == expected
    assert scores == pytest.approx(expected_scores, abs=SCORE_TOLERANCE * 1.01)
    assert tables(index) == tables(clean)
    assert as_stock_whoosh_sees(index) == as_stock_whoosh_sees(clean)


@pytest.mark.parametrize(("seed", "rounds"), [(0, 2), pytest.param(1, 8, marks=pytest.mark.slow)])
def test_after_any_changes_the_index_equals_a_clean_build(tmp_path, small_parts, seed, rounds):
    site = ChangingSite(tmp_path / "pages", seed)
    changes = [site.add, site.edit, site.edit, site.revert, site.copy, site.empty, site.remove] * 2
    builds_with_deletions = 0
    for _ in range(rounds):
        for _ in range(2):
            for change in site.chance.choices([*changes, site.change_options], k=2):
                change()
            report = build_index(site.folder, tmp_path / "index", site.recipe)
        assert_equals_a_clean_build(site.folder, tmp_path / "index", site.recipe)
        held = len(tables_of(tmp_path / "index").from_whoosh)
        builds_with_deletions += held > report.pages + report.tracks
    assert builds_with_deletions


@pytest.fixture
def built(tmp_path):
    """Builds 30 pages, and gives a function that builds them again."""
    bodies = {f"p{n}": f"<title>Page {n}</title><p>otter {n}</p>" for n in range(30)}
    pages = store_pages(tmp_path / "pages", bodies)

    def build(**options):
        return build_index(pages, tmp_path / "index", Recipe(), **options)

    assert work(build()) == (30, 30)
    return build


def work(report):
    return report.pages_read, report.documents_written


def files(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir() if path.name[0] != "."}


def test_when_nothing_changed_nothing_is_read_or_written(tmp_path, built):
    before = files(tmp_path / "index")
    report = built()
    assert (report.pages, work(report)) == (30, (0, 0))
    assert files(tmp_path / "index") == before
    assert work(built(full=True)) == (30, 30)


def test_a_new_link_rewrites_its_page_and_its_target(tmp_path, built):
    write_page(tmp_path / "pages", 1, "p0", "<title>Page 0</title><p>otter, and <a href=/p7>a stoat</a></p>")
    assert work(built()) == (1, 2)


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path, built):
    path = tmp_path / "pages" / "1"
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"otter", b"stoat"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    built()
    assert finds(LocalEngine(tmp_path / "index"), "stoat") == ["p0"]


def test_a_refresh_that_changes_no_page_still_records_its_time(tmp_path, built, monkeypatch):
    for moment in (1000, 2000):
        record = CrawlRecord({1: Facts(checked_at=moment)})
        monkeypatch.setattr(directories, "read_crawl_record", lambda folder, record=record: record)
        assert work(built()) == (0, 0)
        assert LocalEngine(tmp_path / "index").look_up(SITE + "p0").checked_at == moment
    assert open_dir(tmp_path / "index").doc_count() == 30


def test_a_page_that_could_not_be_read_is_tried_again(tmp_path, built, monkeypatch):
    write_page(tmp_path / "pages", 1, "p0", "stoat " * 100)
    with monkeypatch.context() as patch:
        patch.setattr(batch, "MAX_FILE_BYTES", 200)
        assert built().pages == 29
    assert built().pages == 30


def files_with(folder, word):
    def content(path):
        with suppress(Exception):
            return decompress(path.read_bytes())
        return path.read_bytes()

    return {path.suffix for path in folder.rglob("*") if path.is_file() and word in content(path)}


@pytest.mark.parametrize("occasion", ["--prune", "a pruned crawl", "a week"])
def test_withdrawn_text_is_erased(tmp_path, built, monkeypatch, occasion):
    write_page(
        tmp_path / "pages",
        1,
        "p0",
        "<title>doubloons</title><h2 id=doubloons>doubloons</h2><a href=/p7>doubloons</a>",
    )
    built(full=True)
    write_page(tmp_path / "pages", 1, "p0", "")
    built()
    assert {".text", ".documents"} <= files_with(tmp_path / "index", b"doubloons")
    if occasion == "a week":
        monkeypatch.setattr(cache, "ERASE_EVERY", 0)
    if occasion == "a pruned crawl":
        record = CrawlRecord(pruned_at=time.time())
        monkeypatch.setattr(directories, "read_crawl_record", lambda folder: record)
    assert built(prune=occasion == "--prune").pages == 29
    assert not files_with(tmp_path / "index", b"doubloons")
    assert work(built(prune=True)) == (0, 0)


def test_new_code_reuses_nothing(tmp_path, built, monkeypatch):
    before = len(list((tmp_path / "index" / CACHE).iterdir()))
    monkeypatch.setattr(cache, "code_version", lambda: "next")
    assert work(built()) == (30, 30)
    assert len(list((tmp_path / "index" / CACHE).iterdir())) == before


@pytest.mark.slow
def test_segments_batches_and_dead_space_stay_bounded(tmp_path, built):
    most_segments = 0
    for edition in range(24):
        write_page(tmp_path / "pages", edition + 1, f"p{edition}", f"stoat {edition}")
        built()
        segments = live_manifest(tmp_path / "index").segments
        most_segments = max(most_segments, len(segments))
        assert sum(segment.documents for segment in segments) <= 30 / (1 - cache.MOST_DEAD) + 1
    assert 2 < most_segments <= cache.MOST_SMALL + 3
    assert len(list(tmp_path.glob(f"index/{CACHE}/*/*.pages"))) <= cache.MOST_SMALL + 3
    assert len(list(tmp_path.glob("index/*.pst"))) == len(segments)


@pytest.mark.parametrize(
    "pattern",
    [
        f"{CACHE}/*/*.pages",
        f"{CACHE}/*/*.documents",
        f"{CACHE}/*/*.links",
        f"{CACHE}/*/*",
        "*.pst",
        "*.toc",
        "tse_*",
    ],
)
def test_a_damaged_cache_or_index_only_costs_time(tmp_path, built, pattern):
    damaged = list((tmp_path / "index").glob(pattern))
    assert damaged
    for path in damaged:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 0xFF
        path.write_bytes(content)
    if pattern.startswith(CACHE):
        write_page(tmp_path / "pages", 1, "p0", "<p>otter, and <a href=/p7>a stoat</a></p>")
    built()
    assert LocalEngine(tmp_path / "index").search("otter").total == 30
    assert len(as_stock_whoosh_sees(tmp_path / "index")[1]) == 30


def test_several_directories_keep_their_own_options_and_page_numbers(tmp_path):
    body = "<p>{}</p><p class=ad>advert</p>"
    first = store_pages(tmp_path / "first", {"a": body.format("otter")})
    second = store_pages(
        tmp_path / "second", {"http://other.test/b": body.format("stoat"), "a": body.format("otter")}
    )
    build_index({first: Selection(ignore=".ad"), second: Selection()}, tmp_path / "index", Recipe())
    engine = LocalEngine(tmp_path / "index")
    assert [(each["doc"], each["url"]) for each in engine.documents()] == [
        (1, SITE + "a"),
        (1, "http://other.test/b"),
    ]
    assert finds(engine, "advert") == ["http://other.test/b"]
