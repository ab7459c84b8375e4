import pytest

from indexer.extract.document import ContentRules
from indexer.extract.readers import evidence_of
from indexer.extract.template import learn_template
from tests.indexer.extract.sites import first_of_site, page, read_document, read_site, seen, text_of

STORY = "The cooperage reopened after the flood, and barrels are being made again. " * 3


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<h2>one</h2><p>two</p>three<br>four", "one two three four"),
        ("<table><tr><td>one<td>two</table>", "one two"),
        ("<b>o</b>n<i>e</i> t<wbr>w<script>x</script>o", "one two"),
        ("one<style>p{}</style><template>x</template><!-- x --><p hidden>x</p>", "one"),
        (
            "<div hidden role=tabpanel>one</div><details><summary>two</summary>three</details>",
            "one two three",
        ),
        ("<ruby>漢<rt>かん</rt></ruby>字", "漢字"),
        ("<nav>x</nav>one<footer>x</footer>", "one"),
        ("<article>one<footer>two</footer></article>", "one two"),
        ("<div>x</div><main>one<nav>x</nav></main><aside>x</aside>", "one"),
        ("<h1>one</h1><div role=main>two</div>", "one two"),
        ("<main></main><div>one</div>", "one"),
        ("<nav><a href=x>one</a><h1>two</h1>three", "one two three"),
        ("<div id=menu><h2>one</h2><p>two</p></div><p>three</p>", "one two three"),
        ("<div class=sidebar><a href=x>x</a> <a href=y>y</a></div><p>one</p>", "one"),
    ],
)
def test_what_a_reader_sees(markup, text):
    assert seen(markup) == text


@pytest.mark.parametrize(
    "layout",
    [
        "<div><a href=/>Home</a> | <a href=/p>Prices</a></div><div>story {n}</div><div>Harbour office</div>",
        "<table><tr><td><a href=/>Home</a><br><a href=/p>Prices</a></td><td>story {n}</td></tr></table>",
        "<p>story {n}</p><hr><p>Kept by the harbour office</p>",
        "<div id=wrap><header><h1>Harbour</h1></header><p>story {n}</p><p>© Harbour</p></div>",
        "<div class=navfooter><a href=/>Up</a> <a href=/n>Next</a> <i>Tale {next}</i></div><p>story {n}</p>",
        "<div><p>Next: <a href=/n>Tale {next}</a>, Up: <a href=/>Tales</a></p></div><p>story {n}</p>",
        "<h1>Harbour</h1><div>story {n}</div><p>Kept by the office</p><div>Open daily</div>",
        "<h1>Harbour</h1><main>story {n}</main>",
    ],
)
def test_what_a_site_repeats_around_its_content_is_left_out(layout):
    assert text_of(first_of_site(layout)) == "story 0"


@pytest.mark.parametrize(
    ("layout", "kept"),
    [
        ("<h2>Synopsis</h2><p>story {n}</p><p>Handle with care</p>", "Synopsis story 0 Handle with care"),
        ("<header><h1>Tale {n}</h1></header><p>story {n}</p>", "Tale 0 story 0"),
        ("<div class=with-sidebar><p>story {n}</p></div>", "story 0"),
        ("<p>story {n}</p><div>See also <a href=/x>tale {n}</a></div>", "story 0 See also tale 0"),
        ("<div data-n={n}>Same on all</div>", "Same on all"),
    ],
)
def test_repeated_content_stays(layout, kept):
    assert text_of(first_of_site(layout)) == kept


def test_selectors_overrule_the_guesses():
    markup = "<nav class=mine>one <b class=ad>x</b></nav><main>two</main>"
    assert seen(markup, keep=".mine", ignore=".ad") == "one"
    assert seen(markup, keep=".absent") == "two"
    assert seen(markup, ignore="body") == ""
    assert seen("<div hidden><p class=mine>one</p></div>two", keep=".mine") == "one"


@pytest.mark.parametrize("tag", ["article", "div"])
def test_an_article_outside_a_small_main_is_kept(tag):
    markup = f"<nav>x</nav><main><h1>News</h1></main><{tag}>{STORY}</{tag}>"
    assert seen(markup) == f"News {STORY.strip()}"


@pytest.mark.parametrize("box", ["<div class=cookie-notice>{}</div>", "<div><a href=x>{}</a></div>"])
def test_a_long_notice_or_menu_outside_a_small_main_is_not(box):
    assert seen(box.format(STORY) + "<main>Closed</main>") == "Closed"


def test_an_article_in_a_wrapper_that_is_named_for_its_sidebar_is_kept():
    assert seen(f"<main>News</main><div class=has-sidebar><article>{STORY}</article></div>") == seen(
        f"News {STORY}"
    )


@pytest.mark.parametrize(
    "navigation",
    [
        "<div class=toc><h3>Contents</h3><a href=#a>Ebb</a> <a href=#b>Flood</a></div>",
        "<p>Also in: <a rel=alternate hreflang=de href=/de>de</a> | <a href=/en>en</a></p>",
        "<div><a href=/>Home</a> &gt; <a href=/t>Tides</a></div>",
        "<ul class=docnav><li><a href=/p>Back</a><li>The Guide<li><a href=/n>On</a></ul>",
    ],
)
def test_navigation_is_known_by_its_form_on_a_single_page(navigation):
    assert seen(f"{navigation}<p>The story</p>") == "The story"


def test_a_post_that_many_lists_quote_keeps_its_text():
    post = "<article><h1><a href=/post>Tides</a></h1><p>They turn twice a day.</p></article>"
    pages = [f"<title>Tides</title><div>{post}</div><p>Reply below</p>"]
    pages += [f"<title>Tag {n}</title><p>List {n}</p><div>{post}</div>" for n in range(5)]
    assert text_of(read_site(pages)[0]) == "Tides They turn twice a day. Reply below"


def test_the_versions_of_a_page_are_no_evidence_of_a_template():
    pages = [page(f"<div>See <a href=/t>the table</a></div><p>Release {n}</p>") for n in range(4)]
    rules = ContentRules(template=learn_template(map(evidence_of, pages)))
    assert text_of(read_document(pages[0], rules)) == "See the table Release 0"


def test_a_language_with_few_pages_has_its_own_template():
    pages = [f"<html lang=en><p>story {n}</p><div>Harbour office</div>" for n in range(20)]
    pages += [f"<html lang=de><p>Bericht {n}</p><div>Hafenamt</div>" for n in range(3)]
    assert text_of(read_site(pages)[-1]) == "Bericht 2"
