import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.extract.readers import evidence_of
from tests.indexer.extract.sites import first_of_site, page, read, seen, text_of
from tse_common.pages import DamagedPageError


def test_each_section_has_the_fragment_that_leads_to_it():
    markup = """intro <h2 id=own>A<a href=#own>¶</a></h2> <section id=around><div><h2>B</h2></div> b
        <h3>C#</h3></section> <a name=before></a> <h2>D</h2> <h2><a name=inside>E</a></h2>
        <dl><dt id=term>F<dd>f<dt>not a section</dl>"""
    sections = read(markup).sections
    assert [(section.anchor, section.heading) for section in sections] == [
        ("", ""), ("own", "A"), ("around", "B"), ("around", "C#"), ("before", "D"),
        ("inside", "E"), ("term", "F"),
    ]  # fmt: skip


def test_control_codes_in_a_page_start_no_section_and_lose_no_word():
    document = read("<p>one \0two &#0;three<h2 id=a>four</h2>five\x1esix")
    found = [(anchor, heading, re.findall(r"\w+", text)) for anchor, heading, text, *_ in document.sections]
    assert found == [("", "", ["one", "two", "three"]), ("a", "four", ["five", "six"])]


def test_the_head_the_links_and_the_names():
    markup = """<html lang=de><title>Tides</title><base href=/c/><link rel=Canonical href=d>
        <nav><a href=menu>Menu</a></nav><svg><title>icon</title></svg>
        <a href=e#top>Ebb</a> <a href=#top>Top</a> <a href=f><img alt=Flood></a>
        <ul><li><code>neap</code> is weak<li>see <code>spring</code></ul>
        <a id=slack-water-7></a> <b>slack</b>"""
    document = read(markup)
    assert (document.title, document.language, document.canonical) == ("Tides", "de", "http://docs.test/c/d")
    assert document.links == (("http://docs.test/c/e", "Ebb"), ("http://docs.test/c/f", "Flood"))
    assert sorted(document.names) == ["neap", "slack", "slack water"]


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("<meta charset=utf-8><title>é</title>".encode("latin-1"), "text/html; charset=ISO-8859-1"),
        ("<meta charset=windows-1252><title>é</title>".encode("cp1252"), ""),
        (("<title>é</title>" + "padding " * 200).encode("utf-16"), ""),
    ],
)
def test_charsets(body, content_type):
    assert read(body, content_type=content_type).title == "é"


def test_binary_data_is_not_taken_for_text():
    with pytest.raises(DamagedPageError, match="binary"):
        read(random.Random(1).randbytes(4000))


@pytest.mark.parametrize(
    "box", ["<h3>Note</h3>", "<h4 id=t>Tip:</h4>", "<div class=warning><h3>Achtung</h3>"]
)
def test_the_label_of_an_admonition_starts_no_section(box):
    sections = read(f"<h2 id=tides>Tides</h2>{box}<p>Take care</p>").sections
    assert [section[:2] for section in sections] == [("tides", "Tides")]
    assert sections[0].text.endswith("\nTake care")


def test_blocks_rows_and_lines_of_code_end_lines_and_wraps_do_not():
    markup = "<p>one\ntwo</p><table><tr><td>a<td>b<tr><td>c</table><pre>if x:\n\ty()</pre><p>数据\n  库"
    assert read(markup).sections[0].text == "one two\na b\nc\nif x:\n\ty()\n数据库"


@pytest.mark.parametrize(
    ("description", "quoted", "only_searched"),
    [
        ("Wintering a beehive", "Wrap it in straw. Wintering a beehive", ""),
        ("Wrap it in hay", "Wrap it in straw.", "Wrap it in hay"),
        ("Wrap it", "Wrap it in straw.", ""),
    ],
)
def test_a_description_is_indexed_if_it_adds_words(description, quoted, only_searched):
    document = read(f'<meta name=description content="{description}"><p>Wrap it in straw.')
    assert (text_of(document), text_of(document, quotable=False)) == (quoted, only_searched)


def test_a_description_or_a_picture_that_every_page_has_is_not_indexed():
    document = first_of_site('<meta name=description content="All about bees"><p>hive {n}<img alt=Logo>')
    assert [section.text for section in document.sections] == ["hive 0"]


def test_the_page_id_above_the_heading_and_the_stamp_below_the_text_are_left_out():
    markup = (
        "<title>hr:leave</title><div>hr:leave</div><h1>Leave</h1><p>Ask</p>Last modified: 2024/06/02 by ann"
    )
    assert (seen(markup), read(markup).date) == ("Leave Ask", "2024-06-02")


def test_xhtml_may_close_a_script_in_its_start_tag():
    markup = '<html><head><script src="a.js"/></head><body>one</body></html>'
    assert seen(markup, content_type="application/xhtml+xml") == "one"


@pytest.mark.parametrize(
    "head",
    [
        "<base href='file:///C:/site/'>",
        "<template><base href=/x/><meta name=robots content=noindex><link rel=canonical href=y></template>",
        "<noscript><meta http-equiv=refresh content='0;url=/plain'></noscript>",
    ],
)
def test_a_foreign_base_and_inert_markup_steer_nothing(head):
    document = read(f"<head>{head}</head><a href=c>one</a><template><a href=d>two</a></template>")
    assert document.links == (("http://docs.test/a/c", "one"),)
    assert (document.noindex, document.forwards, document.canonical) == (False, False, "")


def test_headers_give_what_the_page_does_not():
    document = read("one", language="pt-br, en", canonical="http://docs.test/c", refresh="0; url=/d")
    assert (document.language, document.canonical, document.forwards) == ("pt-BR", "http://docs.test/c", True)
    assert not read("one", refresh="30").forwards


def test_translations_are_named_by_links_in_the_head_or_the_body():
    markup = """<link rel=alternate hreflang=fr href=/fr><link rel=alternate hreflang=nl href=b.html>
        <link rel=alternate hreflang=en type=application/rss+xml href=/feed>
        <p>one <a rel=alternate hreflang=de href=/de>de</a> <a hreflang=it href=/other>a source</a>"""
    document = read(markup)
    assert (document.alternates, document.language) == (("http://docs.test/fr", "http://docs.test/de"), "nl")


def test_a_route_does_not_take_the_canonical_link_of_its_shell():
    assert read("<link rel=canonical href=/>one", "http://docs.test/#/guide").canonical == ""


_TAGS = (
    "main nav h1 h2 p pre table td a span sup math mfrac svg template slot img ruby rt iframe script time"
    " article footer noscript dl dt body html frameset select button style"
)
_ATTRIBUTES = [
    "", "hidden", "id=a", "href=#a", "class=linenos", "class=sr-only", "class=anchor", "class=toc", "style",
    "data-nosnippet", "data-pagefind-ignore", "shadowrootmode=open", "srcdoc=x", "alt=y", "role=main",
    "aria-hidden=true", "style=display:none", "rel=alternate hreflang=de href=/de", "datetime=2024-01-02",
]  # fmt: skip
_START_TAGS = st.builds("<{} {}>".format, st.sampled_from(_TAGS.split()), st.sampled_from(_ATTRIBUTES))
_END_TAGS = st.sampled_from(_TAGS.split()).map("</{}>".format)
_TEXTS = st.sampled_from(["word", "1", "\n", "¶", '$RC("a","a")', "<!--$?-->", "&#1;"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(_START_TAGS | _END_TAGS | _TEXTS, max_size=25).map("".join))
def test_any_markup_is_read_and_leaves_no_marks_in_the_text(markup):
    evidence_of(page(markup))
    sections = read(markup).sections
    assert not re.search("[\0\2\3\f]", "".join(section.heading + section.text for section in sections))
    assert list(sections) == sorted(sections, key=lambda section: not section.quotable)
