import pytest

from indexer.extract.document import ContentRules, Section
from indexer.extract.plain_text import read as text
from indexer.extract.plain_text import read_csv
from tests.indexer.extract.sites import markdown_of
from tse_common.pages import DamagedPageError, Page


def read(reader, body):
    return reader(Page("http://h/docs/my%20notes", body), ContentRules())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_text_is_one_section_under_its_first_line(encoding):
    body = "\r\n=====\r\n  Café  rules\r\n<b>stay</b> # as written"
    document = read(text, body.encode(encoding))
    assert (document.title, document.sections) == ("Café rules", (Section("", "", body.replace("\r", "")),))


def test_a_long_first_line_leaves_the_title_to_the_file_name():
    assert read(text, b"word " * 100).title == "my notes"


def test_binary_data_is_reported():
    with pytest.raises(DamagedPageError, match="binary"):
        read(text, b"\x7fELF\0\0")


@pytest.mark.parametrize(
    "body", ['Boat,Note\r\nKetch,"two\nmasts"\r\n\r\n', '\ufeffBoat;Note\nKetch;"two masts"']
)
def test_each_row_of_a_csv_file_is_a_line(body):
    document = read(read_csv, body.encode())
    assert (document.title, document.sections[0].text) == ("my notes", "Boat Note\nKetch two masts")
    assert markdown_of(document) == "| Boat | Note |\n| --- | --- |\n| Ketch | two masts |"
