import pytest

from indexer.extract.document import Section
from tests import media
from tests.indexer.extract.sites import read_file


def sections(*pages):
    return list(read_file("a.pdf", media.pdf(*pages)).sections)


def test_each_page_with_text_is_a_section():
    assert sections("Cover", "", "Harbour dues") == [
        Section("page=1", "", "Cover"),
        Section("page=3", "", "Harbour dues"),
    ]


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("a light-\nhouse, the lighthouse", "a lighthouse, the lighthouse"),
        ("a well-\nknown, well-known port", "a well-known, well-known port"),
        ("a well-\nknown port, known as well", "a well-known port, known as well"),
        ("a trans-\nAtlantic line", "a trans-Atlantic line"),
    ],
)
def test_the_rest_of_the_file_tells_whether_a_hyphen_at_the_end_of_a_line_stays(text, mended):
    assert sections(text) == [Section("page=1", "", mended)]


def test_without_evidence_a_broken_word_is_joined_and_its_halves_can_be_found():
    assert sections("a well-\nknown port") == [
        Section("page=1", "", "a wellknown port"),
        Section("page=1", "", "well-known", quotable=False),
    ]


def test_a_pdf_gives_its_properties():
    info = "/Author(Ada; Bo)/Keywords(dues, berths)"
    document = read_file(
        "a.pdf", media.pdf("Cover", title="Report", date="D:20240602233000-05'00'", info=info)
    )
    assert (document.kind, document.title, document.date) == ("pdf", "Report", "2024-06-02")
    assert document.fields == {"tag": ("dues", "berths"), "author": ("Ada", "Bo")}


@pytest.mark.parametrize("title", ["", "Microsoft Word - final2.doc"])
def test_without_a_real_title_the_first_line_serves(title):
    assert read_file("a.pdf", media.pdf("Port rules\nSecond line", title=title)).title == "Port rules"


def test_filled_fields_and_text_boxes_are_read_and_comments_are_not():
    annotations = [
        "/Subtype/Widget/FT/Tx/T(vessel)/V(Marigold)",
        "/Subtype/FreeText/Contents(Typed)",
        "/Subtype/Widget/FT/Tx/T(unseen)/V(secret)/F 2",
        "/Subtype/Widget/FT/Tx/T(password)/V(secret)/Ff 8192",
        "/Subtype/Text/Contents(secret)",
    ]
    (section,) = read_file("a.pdf", media.pdf("Vessel:", annotations=annotations)).sections
    assert section.text == "Vessel:\nMarigold\nTyped"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (media.pdf("secret", locked=True), "is locked with a password"),
        (media.pdf(""), "has no text, only images"),
    ],
    ids=["locked", "scan"],
)
def test_a_file_without_readable_text_is_a_document_that_says_why(body, reason):
    document = read_file("a.pdf", body)
    assert (document.sections, document.unread) == ((), f"the PDF {reason}")
