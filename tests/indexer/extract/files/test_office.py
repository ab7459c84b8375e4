"""LibreOffice 7.4 wrote the files in samples/. In the surveys, each hidden word starts with "secret"."""

import gzip
import io
import re
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from indexer.extract.files import package
from tests.indexer.extract.sites import markdown_of, read_file, text_of
from tse_common.errors import TseError
from tse_common.pages import DamagedPageError

for library in ("anydoc", "office_oxide", "olefile"):
    pytest.importorskip(library, reason="needs the extra 'office'")

FOLDER = Path(__file__).with_name("samples")
SURVEYS = {path.suffix[1:]: path.read_bytes() for path in FOLDER.glob("survey.*") if path.suffix != ".gz"}
SURVEYS["ppt"] = gzip.decompress((FOLDER / "survey.ppt.gz").read_bytes())
BOOK = (FOLDER / "rules.epub").read_bytes()
TABLE = "| Berth | Low | High |\n| --- | --- | --- |\n| North |  | deep |"


def survey(kind):
    return read_file(f"survey.{kind}", SURVEYS[kind])


def edited(body, **changes):
    """A file in which each part whose name has a keyword is changed. A value of bytes adds a part."""
    file = io.BytesIO()
    with ZipFile(io.BytesIO(body)) as source, ZipFile(file, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            change = next((each for key, each in changes.items() if key in name and callable(each)), str)
            data = source.read(name)
            target.writestr(name, data if change is str else change(data.decode()))
        for name, data in changes.items():
            if not callable(data):
                target.writestr(name, data)
    return file.getvalue()


def with_body(kind, markup, **parts):
    part, around = {"docx": ("document.xml", "w:body"), "odt": ("content.xml", "office:text")}[kind]
    change = {
        part: lambda xml: re.sub(f"(<{around}[^>]*>).*(</{around}>)", rf"\1{markup}\2", xml, flags=re.S)
    }
    return read_file(f"a.{kind}", edited(SURVEYS[kind], **change, **parts))


@pytest.mark.parametrize("kind", SURVEYS)
def test_every_format_gives_its_properties_and_nothing_hidden(kind):
    document = survey(kind)
    assert (document.kind, document.title, document.date) == (kind, "Berth survey", "2024-06-02")
    assert document.fields["author"] == ("Harbour Office",)
    assert (document.fields["tag"], document.keywords) == (("berths", "survey"), ("Depths",))
    assert "Reviewer" not in repr(document)
    assert re.findall(r"secret\w+", repr(document)) == []


@pytest.mark.parametrize("kind", ["docx", "odt", "rtf", "doc"])
def test_a_text_gives_all_that_its_reader_sees(kind):
    document = survey(kind)
    assert [(each.level, each.heading) for each in document.sections if each.level] == [
        (1, "Berths"),
        (2, "Depths"),
    ]
    markdown = markdown_of(document)
    for seen in ("The budget is approved.", "an e-mail to the [office](https://harbour.test/office)", TABLE):
        assert seen in markdown
    assert {"Footnoted", "Marigold", "Boxed", "Dredge"} <= set(markdown.split())
    assert markdown.endswith("Letterhead\n\nSmallprint")
    assert "横浜" in repr(document)
    assert "よこはま" in text_of(document, quotable=False)


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls"])
def test_a_sheet_has_the_rows_that_a_filter_hides(kind):
    rows = "| North | e-mail |\n| Filtered | post |\n| South |  |\n| Last |  |"
    markdown = markdown_of(survey(kind))
    assert markdown.startswith(f"## Berths\n\n| Berth | Contact |\n| --- | --- |\n{rows}")
    assert "Letterhead\n\nSmallprint" in markdown
    assert "Boxed" in markdown


@pytest.mark.parametrize("kind", ["pptx", "odp", "ppt"])
def test_each_slide_that_is_shown_is_a_section_with_its_notes(kind):
    first, third, *margins = survey(kind).sections
    assert (first.heading, first.text) == ("Slide 1: Berths", "Send an e-mail\nBoxed\nSpoken")
    assert third.heading.startswith("Slide 3") and third.text.endswith("Berth Low\nNorth deep")
    assert [section.text for section in margins] == ["Smallprint"]


@pytest.mark.parametrize("kind", ["pptx", "odp", "ppt"])
def test_a_master_slide_is_read_and_the_footer_of_a_hidden_slide_is_not(kind):
    document = read_file(f"a.{kind}", gzip.decompress((FOLDER / f"masters.{kind}.gz").read_bytes()))
    assert [section.heading for section in document.sections] == ["Slide 1", "Slide 3", ""]
    assert sorted(document.sections[-1].text.split()) == ["seenfooter", "seenmaster"]


def test_a_hidden_shape_in_ppt_is_left_out():
    document = read_file("a.ppt", gzip.decompress((FOLDER / "hidden.ppt.gz").read_bytes()))
    assert text_of(document).split() == ["Slide", "1", "seenbox", "seenlast"]


@pytest.mark.parametrize(
    "text",
    [
        r"a {\cs3 secret}b",
        r"a \cs3 secret\plain b",
        r"a\par\pard\s1\plain secret\par\pard b",
        r"a\par{\s2 secret\par}b",
        r"{\s4 a }{\s1\v0 b}",
    ],
)
def test_rtf_text_that_only_its_style_hides_is_left_out(text):
    styles = r"{Normal;}{\s1\v Key;}{\s2\sbasedon1 Child;}{\*\cs3\v Quiet;}{\s4\sbasedon1\v0 Shown;}"
    document = read_file("a.rtf", rf"{{\rtf1\ansi{{\stylesheet{styles}}}{text}}}")
    assert text_of(document).split() == ["a", "b"]


def test_a_hidden_title_on_a_slide_is_left_out():
    body = edited(
        SURVEYS["pptx"], **{"slide1.xml": lambda xml: xml.replace(" name=", ' hidden="1" name=', 2)}
    )
    assert read_file("a.pptx", body).sections[0][1:3] == ("Slide 1", "Send an e-mail\nBoxed\nSpoken")


def test_cells_are_formatted_and_a_sheet_without_a_title_is_shown_by_its_name():
    body = edited((FOLDER / "dues.xlsx").read_bytes(), core=lambda xml: xml.replace("Harbour dues", ""))
    document = read_file("dues.xlsx", body)
    assert document.title == "dues.xlsx"
    assert [section[1:3] for section in document.sections] == [
        ("Summer", "Boat Fee Due\nKetch 42 2024-07-01"),
        ("Winter", "Sloop laid up"),
    ]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<w:r><w:rPr><w:vanish w:val='0'/></w:rPr><w:t>shown</w:t></w:r>", "shown"),
        ("<w:ins><w:r><w:t>new</w:t></w:r></w:ins><w:moveFrom><w:r><w:t>old</w:t></w:r></w:moveFrom>", "new"),
        ("<w:sdt><w:sdtContent><w:r><w:t>typed</w:t></w:r></w:sdtContent></w:sdt>", "typed"),
        (
            "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:t>Click</w:t></w:sdtContent></w:sdt>",
            "",
        ),
        (
            "<w:r><w:fldChar><w:ffData><w:ddList><w:result w:val='1'/><w:listEntry w:val='yawl'/>"
            "<w:listEntry w:val='ketch'/></w:ddList></w:ffData></w:fldChar>"
            "<w:instrText>FORM</w:instrText></w:r>",
            "ketch",
        ),
        ("<oMath><f><num><r><t>mass</t></r></num><den><r><t>volume</t></r></den></f></oMath>", "mass volume"),
    ],
)
def test_fields_changes_and_equations_in_word(markup, text):
    assert text_of(with_body("docx", f"<w:p>{markup}</w:p>")) == text


def test_a_doc_file_has_no_hidden_or_deleted_text_in_any_part():
    document = read_file("a.doc", gzip.decompress((FOLDER / "hidden.doc.gz").read_bytes()))
    assert not re.findall(r"secret\w+|Секрет|OLE", repr(document))
    assert {"co-op", "東京へ", "seenbox", "seenfoot", "seenheader", "seendrop"} <= set(
        text_of(document).split()
    )


@pytest.mark.parametrize(
    ("kind", "markup"),
    [
        (
            "docx",
            "<w:r><w:t>a</w:t><w:txbxContent><w:p><w:t>c</w:t></w:p></w:txbxContent><w:t> b</w:t></w:r>",
        ),
        ("docx", "<w:t>a b c</w:t><shape style='visibility: hidden'><w:t>secret</w:t></shape>"),
        ("odt", "a<draw:text-box><text:p>c</text:p></draw:text-box> \xadb"),
        ("odt", "a b c<text:hidden-text text:condition='1'>secret</text:hidden-text>"),
    ],
)
def test_a_text_box_follows_its_paragraph_unless_it_is_hidden(kind, markup):
    tag = {"docx": "w:p", "odt": "text:p"}[kind]
    assert with_body(kind, f"<{tag}>{markup}</{tag}>").sections[0].text.split() == ["a", "b", "c"]


def test_the_header_of_a_hidden_sheet_is_hidden():
    master = "<style:master-page style:name='M'><style:header><text:p>secret</text:p></style:header>"
    body = edited(
        SURVEYS["ods"],
        styles=lambda xml: xml.replace("</office:master-s", f"{master}</style:master-page></office:master-s"),
        content=lambda xml: re.sub(r'(page-name=)"\w+"(?=><[^>]*display="false")', r'\1"M"', xml),
    )
    assert b'"M"' in package.Package(body).read("content.xml")
    assert "secret" not in repr(read_file("a.ods", body))


def test_rtf_has_its_shapes_choices_and_the_fonts_of_its_margins():
    body = (
        b"\xef\xbb\xbf"
        rb"{\rtf1\ansi{\fonttbl{\f0\fcharset204 Arial;}}{\header\f0 \'cf\'f0\'e8}text"
        rb"{\shp{\*\shpinst{\sp{\sn gtextUNICODE}{\sv shape}}}}"
        rb"{\field{\*\fldinst{\*\formfield{\fftype2\ffres1{\*\ffl yawl}{\*\ffl ketch}}}}{\fldrslt }}}"
    )
    assert text_of(read_file("a.rtf", body)).split() == ["text", "shape", "При", "ketch"]


def test_hidden_sections_and_equations_in_open_document():
    hidden = "<text:section text:display='none'><text:p>secret</text:p></text:section>"
    formula = "<text:p>So <draw:frame><draw:object xlink:href='./F'/></draw:frame></text:p>"
    math = (
        b"<math><semantics><mi>mass</mi><mo>=</mo><mn>2</mn><annotation>src</annotation></semantics></math>"
    )
    assert with_body("odt", hidden + formula, **{"F/content.xml": math}).sections[0].text == "So  mass=2"


@pytest.mark.parametrize(
    ("name", "kind"), [("a.docm", "docx"), ("a.XLSM", "xlsx"), ("a.doc", "rtf"), ("a.ppt", "pptx")]
)
def test_the_bytes_tell_the_format(name, kind):
    assert read_file(name, SURVEYS[kind]).sections == survey(kind).sections


def test_a_table_of_html_that_is_named_xls_is_read():
    assert text_of(read_file("export.xls", "<table><tr><td>Ketch<td>42</table>")) == "Ketch 42"


def test_a_book_has_a_section_for_each_chapter():
    document = read_file("rules.epub", BOOK)
    assert (document.title, document.language, document.fields) == ("Harbour rules", "en-GB", {})
    assert [(section.heading, section.ids) for section in document.sections] == [
        ("Mooring", ("mooring",)),
        ("Dues", ("dues",)),
    ]


@pytest.mark.parametrize(
    ("written", "day"), [("1980", "1980-01-01"), ("1851-10", "1851-10-01"), ("0101", "2024-06-02")]
)
def test_a_book_may_be_dated_by_its_year(written, day):
    dated = f"<dc:date>{written}</dc:date><dc:title>"
    body = edited(BOOK, opf=lambda xml: xml.replace("<dc:title>", dated))
    assert read_file("rules.epub", body).date == day


@pytest.mark.parametrize("kind", sorted(SURVEYS.keys() - {"rtf"}))
def test_a_file_that_is_cut_short_is_damaged(kind):
    with pytest.raises(DamagedPageError, match=f"the {kind} file is damaged"):
        read_file(f"a.{kind}", SURVEYS[kind][:1500])


LOCK = "<manifest:encryption-data/>"
DRM = b'<e><CipherReference URI="OEBPS/sections/section0001.xhtml"/></e>'


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")),
        ("odp", edited(SURVEYS["odp"], **{"manifest.xml": lambda xml: xml.replace("</m", LOCK + "</m")})),
        ("epub", edited(BOOK, **{"META-INF/encryption.xml": DRM})),
    ],
    ids=["office", "open-document", "epub"],
)
def test_a_locked_file_is_a_document_that_says_so(kind, body):
    assert read_file(f"a.{kind}", body).unread.startswith(f"the {kind} file is locked")


def test_a_file_that_unpacks_to_too_much_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(DamagedPageError, match="unpacks to more than 1 MB"):
        read_file("a.docx", edited(SURVEYS["docx"], padding=bytes(2**20)))


def test_a_cell_that_is_repeated_without_end_is_refused():
    repeats = '<table:table-row table:number-rows-repeated="999999999"><table:table-cell '
    body = edited(
        SURVEYS["ods"], content=lambda xml: re.sub("<table:table-row[^>]*><table:table-cell ", repeats, xml)
    )
    with pytest.raises(DamagedPageError, match="expands too far"):
        read_file("a.ods", body)


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "anydoc", None)
    for name in ("converted", "excel"):
        monkeypatch.delitem(sys.modules, f"indexer.extract.files.{name}", raising=False)
    assert survey("docx").sections
    with pytest.raises(TseError, match=r"pip install '.+\[office\]'"):
        survey("xlsx")
