import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.extract.document import ContentRules
from indexer.extract.gemtext import read as read_gemtext
from tests.indexer.extract.sites import first_of_site, markdown_of, text_of
from tse_common.kinds import gemtext, kind_of
from tse_common.pages import Facts, Page
from tse_scrapy.fetch.links import outlinks

LOG = """Written at sea
# Ship's log
* wind
>quoted
=> day/2.gmi#noon \t The second day
=>/
## Code
```a drawing
=> /not-a-link
# not a heading
```
=> gemini://[broken Nowhere
"""


def page(body, meta="text/gemini"):
    return Page("gemini://boat.test/log/", body.encode() if isinstance(body, str) else body, Facts(meta))


def read(*arguments):
    return read_gemtext(page(*arguments), ContentRules())


@pytest.mark.parametrize("text", [LOG, "\ufeff" + LOG.replace("\n", "\r\n")])
def test_lines_become_a_title_sections_and_links(text):
    document = read(text)
    assert document.title == "Ship's log"
    assert [(section.level, section.heading, section.text) for section in document.sections] == [
        (0, "", "Written at sea"),
        (1, "Ship's log", "wind\nquoted\nThe second day"),
        (2, "Code", "=> /not-a-link\n# not a heading\nNowhere"),
    ]
    assert markdown_of(document).split("\n\n") == [
        "Written at sea", "# Ship's log", "- wind", "> quoted",
        "[The second day](gemini://boat.test/log/day/2.gmi)", "## Code",
        "```\n=> /not-a-link\n# not a heading\n```", "Nowhere",
    ]  # fmt: skip
    assert document.links == (
        ("gemini://boat.test/log/day/2.gmi", "The second day"),
        ("gemini://boat.test/", ""),
    )
    assert outlinks(page(text), kind_of("", "text/gemini")) == [url for url, _ in document.links]


@pytest.mark.parametrize(
    ("text", "title"),
    [("### Menu\n#Main\n# Later", "Main"), ("#\n## Only", "Only"), ("~~~\nFirst words\nMore", "First words")],
)
def test_the_title_is_the_first_of_the_highest_headings_or_the_first_line(text, title):
    assert read(text).title == title


def test_the_meta_gives_charset_and_language():
    document = read("# Crêpes".encode("latin-1"), 'text/gemini; charset=ISO-8859-1; lang="fr,en"')
    assert (document.title, document.language) == ("Crêpes", "fr")


def test_quoted_html_does_not_change_the_charset():
    assert read('<meta charset="latin-1">\n# Crêpes').title == "Crêpes"


PIECES = st.sampled_from(
    [b"=>", b"#", b"```", b"* ", b">", b"\n", b"\r", b" ", b"//", b"gemini:", b"[", b"%"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PIECES | st.binary(max_size=4), max_size=40).map(b"".join))
def test_any_bytes_are_read_and_give_only_absolute_links(body):
    urls = [url for url, _ in read(body).links]
    assert urls == outlinks(page(body), kind_of("", "text/gemini"))
    assert all(":" in url and "#" not in url and "\n" not in url for url in urls)


def test_past_the_limit_on_marked_lines_the_text_is_still_kept(monkeypatch):
    monkeypatch.setattr(gemtext, "MAX_MARKED_LINES", 1)
    assert [section[1:3] for section in read("# One\n# Two\nend").sections] == [("One", "# Two\nend")]


def test_the_lines_that_a_capsule_repeats_around_its_text_are_left_out():
    layout = "# Marigold\n=> / Home\n## Day {n}\nWalked {n} miles.\nRain.\nRested {n} hours.\n"
    layout += "=> /{next} Day {next}\n## Contact\nWritten by Marigold\n=> / Home"
    document = first_of_site(layout, origin="gemini://boat.test")
    assert text_of(document) == "Day 0 Walked 0 miles. Rain. Rested 0 hours. Day 1"
    assert (document.title, document.display_title) == ("Marigold", "Day 0")
    assert document.links == (("gemini://boat.test/1", "Day 1"),)
