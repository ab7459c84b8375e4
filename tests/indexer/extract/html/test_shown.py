import pytest

from tests.indexer.extract.sites import first_of_site, read, seen, text_of

PAGE = "A long story. " * 50


@pytest.mark.parametrize(
    "markup",
    [
        '<main>one <!--$?--><template id="B:0"></template><p>Loading</p><!--/$--> three</main>'
        '<div hidden id="S:0">two</div><script>$RC("B:0","S:0")</script>',
        '<main>one <template id="B:0"></template></main><div hidden id="S:0">two '
        '<template id="P:1"></template></div><div hidden id="S:1">three</div>'
        '<script>$RS("S:1","P:1");$RR("B:0","S:0",[["a.css"]])</script>',
        '<main><table><tr><td>one</tr><template id="P:1"></template></table>three</main>'
        '<table hidden><tbody id="S:1"><tr><td>two</table><script>$RS("S:1","P:1")</script>',
        'one <template id="pl-7"></template>Wait<!--pl-7--> three<template id="7">two</template>'
        '<script>$df("7")</script>',
        "one <p id=late hidden>two</p><script>document.getElementById('late').hidden = false</script>three",
        "<x-card><template shadowrootmode=open>one <slot>x</slot> <slot name=end></slot></template>"
        "<b slot=end>three</b>two</x-card>",
        "<div><template shadowrootmode=open>one <div><template shadowrootmode=closed><slot>two</slot>"
        "</template></div></template></div>three",
        'one<iframe srcdoc="<p>two<script>x</script>">x</iframe>three',
        "one<noscript><p>two</p></noscript><canvas>three</canvas>",
        "one<img alt=two><noscript><img alt=two></noscript><input value=three><input type=hidden value=x>",
        'one<img alt="IMG_12.jpg"><img alt="\\frac{a}{b}"><svg><text>two</text><text>three</text></svg>',
        "one <a href=#more>two</a><div id=more style='display: none'>three</div>",
        "one <button aria-controls=p>two</button><div id=p hidden>three</div>",
        "<body hidden>one<div class=tab-pane style=display:none>two</div><p hidden=until-found>three",
        "one <span class='hidden md:inline'>two</span><dialog open>three</dialog>",
    ],
)
def test_what_a_browser_shows_is_read_in_its_place(markup):
    assert seen(markup) == "one two three"


@pytest.mark.parametrize(
    "hidden",
    [
        "<div style='color: red; DISPLAY : none !important'>x</div>",
        "<span style=visibility:hidden>x</span>",
        "<div id=unused hidden>x</div><script>$other('unused-too')</script>",
        "<dialog>x</dialog>",
        "<p data-pagefind-ignore=all>x</p>",
        "<noscript>Bitte aktivieren Sie JavaScript.</noscript>",
        "<div class=no-js-warning>This site needs JavaScript.</div>",
        "<video src=a.mp4>Sorry, no video.</video>",
        "<noframes><p>x</p></noframes>",
    ],
)
def test_what_a_browser_hides_is_not_indexed(hidden):
    assert [section.text for section in read(f"<p>one</p>{hidden}").sections] == ["one"]


def test_a_page_that_is_hidden_until_its_script_runs_is_kept():
    assert seen(f"<p>Wait</p><div style=display:none>{PAGE}</div>") == f"Wait {PAGE.strip()}"


@pytest.mark.parametrize(
    "markup",
    [
        "<p>one <span data-nosnippet>secret</span> two",
        "<p>one <span class=sr-only>secret</span> two",
        "<p>one</p><div class=d-none>secret</div>two",
        "<style>p{color:red} .later, .x:hover {display:none}</style><p>one <b class=later>secret</b> two",
        "<p>one <ruby>t<rt>secret</rt></ruby>wo",
    ],
)
def test_some_text_is_searched_but_never_quoted(markup):
    document = read(markup)
    assert (text_of(document), text_of(document, quotable=False)) == ("one two", "secret")


def test_a_style_that_hides_only_in_print_or_until_a_click_hides_nothing():
    style = "<style>@media print{.a{display:none}} .b{display:none} .b.open{display:block}</style>"
    assert seen(f"{style}<p class=a>one<p class=b>two") == "one two"


@pytest.mark.parametrize(
    ("markup", "robots"),
    [("<body data-nosnippet>one", ""), ("<meta name=robots content=nosnippet>one", ""), ("one", "nosnippet")],
)
def test_a_whole_page_may_ask_not_to_be_quoted(markup, robots):
    assert [section[2:4] for section in read(markup, robots=robots).sections] == [("one", False)]


def test_a_remark_for_screen_readers_that_every_page_has_is_not_searched():
    document = first_of_site("<p>story {n}<span class=sr-only>opens a new tab</span>")
    assert [section.text for section in document.sections] == ["story 0"]
