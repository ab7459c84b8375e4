import pytest

from tests.indexer.extract.sites import markdown_of, read_file, text_of
from tse_common.kinds.markdown import MAX_MARKDOWN_BYTES


def read(source, name="note.md", **rules):
    return read_file(name, source, **rules)


def test_markdown_comes_back_as_it_was_with_absolute_links():
    source = "# Install\n\nUse **pip**, as [the guide]({}) says.\n\n```sh\n# not a heading\n\n  indented\n```"
    document = read(source.format("../guide.md#top") + "\n<!-- hidden -->")
    assert markdown_of(document) == source.format("http://docs.test/guide.md#top")
    assert (document.title, document.links) == ("Install", (("http://docs.test/guide.md", "the guide"),))


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: 'Tides: 1.10'\ndate: 2024-06-02\ntags: [sea, moon]\nauthor: Ada\n---",
        "\ufeff\r\n--- \r\n# A comment\r\nTitle: >-\r\n  Tides:\r\n  1.10\r\ndate: June 2, 2024\r\n"
        "tags:\r\n- sea\r\n- '#moon'\r\nauthors:\r\n  - name: Ada\r\n...",
        "---\ntitle: Tides: 1.10\ndate: 2024-06-02 10:00 +0100\ntags:\n\t- sea\n\t- moon\nauthor: Ada\n---",
        "---\ntitle: 'Tides: 1.10'\ncreated: 2024-06-02\ntags: sea moon\nauthor: {name: Ada}\n---",
        '+++\ntitle = "Tides: 1.10"\ndate = 2024-06-02\n[taxonomies]\ntags = ["sea", "moon"]\n'
        '[extra]\nauthor = "Ada"\n+++',
        '{\n "title": "Tides: 1.10", "date": "2024-06-02", "tags": "sea, moon", "author": "Ada"\n}',
        '<!-- A licence -->\n---toml\ntitle = "Tides: 1.10"\ndate = 2024-06-02\ntags = ["sea", "[[moon]]"]\n'
        'author = {name = "Ada", title = "Pilot"}\n---',
    ],
    ids=["yaml", "yaml-as-saved", "yaml-with-faults", "jekyll", "toml", "json", "eleventy"],
)
def test_front_matter_in_any_form(front_matter):
    document = read(f"{front_matter}\nThey turn.")
    assert (document.title, document.date, text_of(document)) == ("Tides: 1.10", "2024-06-02", "They turn.")
    assert document.fields == {"tag": ("sea", "moon"), "author": ("Ada",)}


def test_keys_without_a_fence_count_and_stay_in_the_text():
    document = read("Title: Tides\nStatus: draft\n\nThey turn.")
    assert (document.title, document.withheld) == ("Tides", "marked as a draft")
    assert text_of(document).startswith("Title: Tides")


def test_a_paragraph_between_two_rules_is_no_front_matter():
    assert text_of(read("---\n\nThey turn.\n\n---\nTwice.")) == "They turn. Twice."


def test_front_matter_gives_keywords_and_the_owners_fields():
    document = read(
        "---\nkeywords: [ebb]\naliases: [Flood, /old/]\ncourse: Main\n---", fields={"course": ".c"}
    )
    assert (document.keywords, document.fields) == (("ebb", "Flood"), {"course": ("Main",)})


@pytest.mark.parametrize(
    ("front_matter", "withheld", "noindex"),
    [
        ("draft: true", "marked as a draft", False),
        ("title: Not: valid\nDraft: Yes # for now", "marked as a draft", False),
        ("draft:\xa0true", "marked as a draft", False),
        ("published: false", "marked as a draft", False),
        ("isDraft: true", "marked as a draft", False),
        ("draft:true", "marked as a draft", False),
        ("title: Tides\n  draft: true", "marked as a draft", False),
        ("params:\n  Private: true", "marked private", False),
        ("seo: {no-index: true}", "", True),
        ("robots: {index: false}", "", True),
        ("meta:\n- {name: ROBOTS, content: noindex}", "", True),
        ("private: 'true'", "marked private", False),
        ("publish: false", "marked private", False),
        ("noindex: true", "", True),
        ("hidden: true", "", True),
        ("robots: noindex, nofollow", "", True),
        ("search:\n  exclude: true", "", True),
        ("head:\n- - meta\n  - {name: robots, content: noindex}", "", True),
        ("hidden: false\ndraft: false\nprivate: no\npublished: 2024-06-02\nsearch: {boost: 2}", "", False),
    ],
)
@pytest.mark.parametrize("size", [1, MAX_MARKDOWN_BYTES], ids=["small", "too large to parse"])
def test_a_note_may_keep_itself_out(front_matter, withheld, noindex, size):
    document = read(f"---\n{front_matter}\n---\n{'x' * size}")
    assert (document.withheld, document.noindex) == (withheld, noindex)


def test_headings_get_the_anchors_of_common_hosts():
    source = "## Café & `bar`\n## Set up {#own}\n## Set up\n## Set up\n## Next { #b .c }\n## Use `{#x}`"
    sections = read(source).sections
    assert [(section.anchor, section.heading) for section in sections] == [
        ("café--bar", "Café & bar"), ("own", "Set up"), ("set-up", "Set up"), ("set-up-1", "Set up"),
        ("b", "Next"), ("use-x", "Use {#x}"),
    ]  # fmt: skip
    assert "cafe-bar" in sections[0].ids


@pytest.mark.parametrize(
    "source",
    [
        "::: tip Mind out\nIt is deep.\n:::",
        ":::tip[Mind out]{icon=x}\nIt is deep.\n:::",
        '!!! tip "Mind out"\n\n    It is deep.',
        ':::tip{title="Mind out"}\nIt is deep.\n:::',
        "/// tip | Mind out\nIt is deep.\n///",
        "> [!tip]- Mind out\n> It is deep.",
        '<Aside type="tip" title="Mind out">\nIt is deep.\n</Aside>',
    ],
)
def test_an_admonition_in_any_dialect(source):
    assert markdown_of(read(f"{source}\n\nAfter.")) == "> **Mind out**\n>\n> It is deep.\n\nAfter."


@pytest.mark.parametrize(
    "source",
    [
        "one %%secret%% two\n\n%%\nsecret\n\n```\nsecret\n```\n%%",
        "one {/* secret */} {% comment %}secret{% endcomment %} {# secret #} two",
        '{{% note %}}\none\n{{% /note %}}\n\n{{< figure src="a.png" caption="two" >}}',
        '{% quote(by="x") %}one{% end %} {{ video(id="x") }} [two]({{< ref "a.md" >}})',
        "[[toc]]\n\n[one](a){ target=_blank } ==two== ^block1 \n{: .lead }\n\n<<< @/a.js",
        "[[Some note|one]] ![[a.png|300]] [[two]]",
        '<Tab label="one">two</Tab>',
        "<Tabs.Tab>one</Tabs.Tab><Tab>two</Tab> {{ site.url }}",
        "> ::: tip\n> one two\n> :::",
        '=== "one"\n\n    ::: code-group\n    two\n    :::',
        "<script setup>\nimport a from 'a'\n\nlet b\n</script>\n\none <Badge text='two' />",
    ],
)
def test_comments_and_directives_are_not_text(source):
    assert text_of(read(source)) == "one two"


def test_mdx_has_no_expressions():
    source = (
        "import a from 'a' // b\n\n<div>\n## One {props.x} [#own]\n</div>\n\n{ /* c */ }A{' '}b {d.map(e)}"
    )
    assert [section[:3] for section in read(source, "a.mdx").sections] == [("own", "One", "A b")]


def test_the_underscores_of_an_id_are_kept():
    assert read("## Start {#__init__}").sections[0].anchor == "__init__"


def test_mdx_has_the_text_of_its_components():
    source = """import { Tabs,
  Tab } from 'tabs';

export const meta = {
  a: 1,

};

import duties are high.

<Tabs items={[{a: '>'}]}>
    <Tab label="npm">
        Run *this*:

        ```sh
        npm i
          -g
        ```
    </Tab>
</Tabs>

<iframe src="x" style={{border: 0}} />

Done."""
    expected = "import duties are high.\n\nnpm\n\nRun *this*:\n\n```sh\nnpm i\n  -g\n```\n\nDone."
    assert markdown_of(read(source, "a.mdx")) == expected


@pytest.mark.parametrize("form", ["```\n{}\n```", "Say:\n\n    {}", "- ~~~\n  {}\n  ~~~", "`{}`"])
def test_code_is_never_taken_for_a_dialect(form):
    code = "::: %%a%% [[b]] {{< c >}} <Dd /> #e"
    document = read(form.format(code), "a.md")
    assert (document.sections[0].text.removeprefix("Say:\n"), document.fields) == (code, {})


def test_a_tag_that_a_sentence_names_does_not_swallow_the_rest():
    assert text_of(read("Add a <script> tag.\n\nThen reload.")) == "Add a <script> tag. Then reload."


def test_a_note_has_its_hashtags_and_is_titled_by_its_file():
    document = read("Sailed #trip/2024, colour #fff, issue #12.\n\n## Crew\n\n[a](#b)", "Boat%20log.md")
    assert (document.title, document.fields) == ("Boat log", {"tag": ("trip/2024",)})


def test_very_large_markdown_is_read_as_plain_text():
    text = "# Big\n" + "[x " * MAX_MARKDOWN_BYTES
    assert [section.text for section in read(f"---\ntitle: T\n---\n<!-- c -->{text}").sections] == [
        f"\n{text}"
    ]
