"""Our segments against those of Whoosh's own writer, term by term."""

import random

import pytest
from whoosh import analysis, fields, index
from whoosh.qparser import QueryParser

from indexer.write import whoosh_writer
from tests.corpus import SITE, indexed


def word(number):
    """Letters alone, since a number in a word is a term of its own."""
    return f"{number:05}".translate(str.maketrans("0123456789", "abcdefghij"))


def contents(reader, field):
    found = {}
    for term, info in reader.iter_field(field):
        postings, matcher = [], reader.postings(field, term)
        while matcher.is_active():
            postings.append((matcher.id(), matcher.weight(), matcher.value_as("positions")))
            matcher.next()
        statistics = (
            info.weight(),
            info.doc_frequency(),
            info.min_length(),
            info.max_length(),
            info.max_weight(),
        )
        assert reader.term_info(field, term).weight() == info.weight()
        found[term] = statistics, postings
    lengths = [reader.doc_field_length(number, field) or 0 for number in reader.all_doc_ids()]
    return found, lengths, reader.field_length(field)


@pytest.mark.parametrize("segment_bytes", [10**7, 50_000])
def test_terms_postings_positions_and_lengths_equal_the_stock_writers(tmp_path, monkeypatch, segment_bytes):
    monkeypatch.setattr(whoosh_writer, "ENCODED_AT_ONCE", 5000)
    chance = random.Random(7)
    vocabulary = [*map(word, range(300)), "ж", "ω"]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    sizes = [70_000, 0, *(chance.randrange(1, 120) for _ in range(200))]
    texts = [" ".join(chance.choices(vocabulary, weights, k=size)) for size in sizes]
    ours = index.open_dir(
        indexed(
            tmp_path,
            {str(n): f"<title>t{word(n)} {word(1)}</title>{text}" for n, text in enumerate(texts)},
            segment_bytes,
        )
    )

    text = fields.TEXT(analysis.SpaceSeparatedTokenizer())
    (tmp_path / "stock").mkdir()
    stock = index.create_in(tmp_path / "stock", fields.Schema(title=text, body=text))
    with ours.reader() as reader:  # Segments are listed in the order in which they were finished.
        numbers = [int(stored["url"].removeprefix(SITE)) for stored in reader.all_stored_fields()]
    assert sorted(numbers) == list(range(len(texts)))
    with stock.writer() as writer:
        for number in numbers:
            writer.add_document(title=f"t{word(number)} {word(1)}", body=texts[number])

    with ours.reader() as our_reader, stock.reader() as stock_reader:
        assert len(our_reader.leaf_readers()) >= (2 if segment_bytes > 10**6 else 4)
        for field in ("title", "body"):
            assert contents(our_reader, field) == contents(stock_reader, field)


def test_a_vocabulary_too_large_for_one_sort_key_keeps_its_terms_apart(tmp_path):
    words = list(map(word, range(70_000)))
    with index.open_dir(indexed(tmp_path, {"a": " ".join(words * 2)})).reader() as reader:
        for number in (0, 7, 2**16, 2**16 + 7, 69_999):
            assert reader.postings("body", words[number]).value_as("positions") == [number, number + 70_000]


def test_stock_whoosh_searches_the_index_with_its_own_parser(tmp_path):
    pages = {"a": "<title>First</title>The Café on max_size 検索する", "b": "size of the max"}
    stock = index.open_dir(indexed(tmp_path, pages))
    with stock.searcher() as searcher:
        for query in ("CAFÉ", "cafe", '"the cafe"', "max_size", "検索", "caf*", "title:first"):
            hits = searcher.search(QueryParser("body", stock.schema).parse(query))
            assert [(hit["url"], hit["title"]) for hit in hits] == [(SITE + "a", "First")], query
    contents = (tmp_path / "index/_MAIN_1.toc").read_bytes()
    assert b"tse_common" not in contents and b"indexer" not in contents
