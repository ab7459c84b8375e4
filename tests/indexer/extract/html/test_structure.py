from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.indexer.extract.sites import markdown_of, read, text_of
from tse_common.markup import code_share, to_markdown

PARSER = MarkdownIt().enable(["table", "strikethrough"])


def markdown(markup):
    return markdown_of(read(markup))


def rendered(markup):
    return LexborHTMLParser(PARSER.render(markdown(markup)))


def test_sections_have_levels_and_every_id_leads_to_the_one_that_holds_it():
    markup = """<main id=main><h1>Pumps</h1><section id=fit><span id=id1></span>
        <h2>Fitting<a class=headerlink href=#fit>¶</a></h2><p id=p>Clamp<a id=ref href=#fn>[1]</a> it
        <dl><dt id=pump>Pump<dd><dl><dt id=prime>prime()<dd><pre><a name=line></a>x</pre></dl></dl></section>
        <section id=end><h3>Ends</h3><i id=last></i>"""
    assert [(each.level, each.anchor, sorted(each.ids)) for each in read(markup).sections] == [
        (1, "", ["main", "pumps"]), (2, "fit", ["id1", "p", "ref"]), (7, "pump", []), (8, "prime", ["line"]),
        (3, "end", ["last"]),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "<ol start=3><li>a<ul><li>b<li>c</ul><li><p>d<p>e</ol>f",
            "3. a\n\n   - b\n   - c\n\n4. d\n\n   e\n\nf",
        ),
        (
            "<dl><dt>Ebb<dd>Falls<dd>Out<dt>Flood<dd>Rises</dl>",
            "- **Ebb**\n\n  Falls\n\n  Out\n\n- **Flood**\n\n  Rises",
        ),
        ("<blockquote>a<br>b<p>c</blockquote>", "> a\\\n> b\n>\n> c"),
        ("<div class='admonition warning'><p>Mind</p><p>Deep.</div>", "> **Mind**\n>\n> Deep."),
        ("<div class=tip>It is deep.</div>", "> **Tip**\n>\n> It is deep."),
        ("<p>a <b>b </b><em>c</em>, <code>`d`</code> x<b>y</b>", "a **b** *c*, `` `d` `` xy"),
        ("<p>Wow!<a href='../c (1).html#x'>go</a>", "Wow\\![go](<http://docs.test/c%20(1).html#x>)"),
        ("<code><a href=#t>T</a> t</code>", "[`T`](http://docs.test/a/b.html#t) `t`"),
        ("<base href=/z/><a href=c#d>go</a>", "[go](http://docs.test/z/c#d)"),
        ("<a href='javascript:x()'>go</a> <a href=file:///etc/x>on</a>", "go on"),
        ("<ul><li><h2>A</h2>a<li><h2>B #</h2>b</ul>c", "## A\n\na\n\n## B\n\nb\n\nc"),
    ],
)
def test_markdown(markup, expected):
    assert markdown(markup) == expected


@pytest.mark.parametrize(
    "markup",
    [
        "<div class=highlight-js><div><pre>a()\n\n\tb()  \nc</pre></div></div>",
        "<div class=language-js><button class=copy></button><span class=lang>js</span>"
        "<pre>a()\n\n<div>\tb()  </div>\nc</pre>",
        "<div><div><span>JS</span></div><pre class='brush: js'>a()<br><br>\tb()  <br>c</pre></div>",
        "<pre data-language=js><code><div>a()</div><div>\n</div><div>\tb()  </div><div>c</div></code></pre>",
    ],
)
def test_code_has_its_language_and_every_space_and_no_label(markup):
    (section,) = read(markup).sections
    assert (section.text, markdown(markup)) == ("a()\n\n\tb()  \nc", "```js\na()\n\n\tb()  \nc\n```")
    assert code_share(section.text, section.markup) == 100


@pytest.mark.parametrize("length", [0xD7DF, 0xD7E0, 70_000])
def test_a_long_block_of_code_ends_where_it_should(length):
    assert markdown(f"<pre>{'é' * length}</pre>after") == f"```\n{'é' * length}\n```\n\nafter"


def test_a_selector_can_name_a_token_of_highlighted_code():
    markup = '<pre class=highlight><span class="gp">$ </span><span class="nb">ls</span></pre>'
    assert (text_of(read(markup)), text_of(read(markup, ignore=".gp"))) == ("$ ls", "ls")


def test_a_word_above_a_block_of_code_is_not_always_its_label():
    (section,) = read("<p>Go</p><pre>ab</pre>").sections
    assert (section.text, code_share(section.text, section.markup)) == ("Go\nab", 50)


def test_code_keeps_its_fences_and_indentation_inside_a_list_inside_a_quote():
    code = "  if x:\n\n    ```\n\ty"
    assert rendered(f"<blockquote><ol><li>Run<pre>{code}</pre>").css_first("li pre").text() == f"{code}\n"


def test_every_cell_of_a_table_is_in_its_column():
    markup = """<table><caption>Pumps</caption><tr><th><th colspan=2>Power<th>Note
        <tr><td rowspan=2>Gusher<td><td>yes<td><p><code>a|b</code><p>c<tr><td>no</table>"""
    rows = [[cell.text() for cell in row.iter()] for row in rendered(markup).css("tr")]
    assert rows == [["", "Power", "", "Note"], ["Gusher", "", "yes", "a|b c"], ["", "no", "", ""]]
    assert markdown(markup).startswith("Pumps\n\n|")


def test_a_line_of_code_beside_its_number_is_no_table():
    assert markdown("<table><tr><td class=linenos><pre>1</pre><td><pre>a()</pre></table>") == "```\na()\n```"


def test_one_block_of_code_is_not_the_label_of_another():
    blocks = "<div class=language-sh><pre>ls</pre></div><div class=language-sh><pre>pwd</pre></div>"
    assert text_of(read(f"<div>{blocks}</div>")) == "ls pwd"


def test_a_table_that_holds_lines_of_code_is_written_cell_after_cell():
    assert markdown("<table><tr><td>Old<td><pre>a\n b</pre></table>") == "Old\n\n```\na\n b\n```"


def test_without_markup_each_line_is_a_paragraph():
    assert to_markdown("A*", 0, "    b\n\n# c", "", "http://docs.test/") == "## A\\*\n\nb\n\n\\# c"


_TAGS = "p b em code a li ul ol dl dt dd table tr td th blockquote pre h2 br"
_MARKUP = st.sampled_from([f"<{end}{tag} href=x>" for tag in _TAGS.split() for end in ("", "/")])
_SYNTAX = [*"*_`[]()<>!#|\\-+=:~& \né\u2003", "a", "1.", "&amp;", "---", "<i>", "http://a"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(_MARKUP | st.sampled_from(_SYNTAX).map(escape), max_size=20).map("".join))
def test_text_stays_text(markup):
    tree = rendered(markup)
    assert "".join(tree.body.text().split()) == "".join(text_of(read(markup)).split())
    assert not tree.css("img, i, hr, s")
