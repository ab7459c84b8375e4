"""Words as people type them, through a real index."""

import pytest
from whoosh import index
from whoosh.qparser import QueryParser

from querier.local_engine import LocalEngine
from tests.corpus import finds, indexed
from tse_common.text.korean import without_particle

PAGES = {
    "hyphen": ("en", "A Wi\u2011Fi-ready router, part 555-1234"),
    "joined": ("en", "Send an email"),
    "apostrophe": ("en", "O’Reilly doesn't mind"),
    "camel": ("en", "Catch Disk_WriteBufferFullError"),
    "snake": ("en", "Raise max_wal_senders"),
    "code": ("en", "The SN74HC595N needs v3.11.2"),
    "number": ("en", "Room 311"),
    "operators": ("en", "<h2>&lt;=&gt;</h2><pre>row-&gt;&gt;'key' % 2</pre>"),
    "prose": ("en", "Rock &amp; roll, really?? Launch 👍🏽"),
    "persian": ("fa", "کتاب ۲۰۴۸"),
    "article": ("ar", "بالفندق"),
    "bare": ("ar", "مكتبة"),
    "korean": ("ko", "도서관은 API 문서"),
    "grave": ("vi", "Con mà"),
    "acute": ("vi", "Con má"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pages = {name: f"<html lang={tag}><meta charset=utf-8>{text}" for name, (tag, text) in PAGES.items()}
    return indexed(tmp_path_factory.mktemp("typed"), pages)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("wifi", "hyphen"), ("5551234", "hyphen"), ('"wifi"', ""), ("e-mail", "joined"),
        ("oreilly doesnt", "apostrophe"),
        ("BufferFull", "camel"), ("bufferfullerror", "camel"), ("Disk_WriteBuffer", "camel"),
        ("buffer_full", "camel"), ("WriteFull", ""), ("FullBuffer", ""), ("WalSenders", "snake"),
        ("595", "code"), ("74HC595", "code"), ("3.11", "code"), ("311", "number"),
        ("<=>", "operators"), ("->>", "operators"), ("%", "operators"), ("??", ""),
        ('"rock roll"', "prose"), ("rock / roll", "prose"), ("👍", "prose"),
        ("2048", "persian"), ("٢٠٤٨ كتاب", "persian"), ("فندق", "article"), ("المكتبه", "bare"),
        ("도서관에서", "korean"), ("도서관", "korean"), ("API를", "korean"),
        ("má", "acute grave"), ("mà", "grave acute"),
    ],
)  # fmt: skip
def test_what_a_typed_word_finds(folder, query, expected):
    assert finds(LocalEngine(folder), query) == expected.split()


@pytest.mark.parametrize(
    ("query", "page"), [("Wi-Fi", "hyphen"), ("کتاب ۲۰۴۸", "persian"), ("مكتبة", "bare")]
)
def test_stock_whoosh_folds_a_query_as_the_index_does(folder, query, page):
    stock = index.open_dir(folder)
    with stock.searcher() as searcher:
        (hit,) = searcher.search(QueryParser("body", stock.schema).parse(query))
        assert hit["url"].endswith(page)


@pytest.mark.parametrize(
    ("word", "noun"),
    [("책을", "책"), ("학생들이", "학생"), ("서울로", "서울"), ("마을", "마을"), ("회의", "회의")],
)
def test_a_korean_particle_must_fit_its_noun(word, noun):
    assert without_particle(word) == noun
