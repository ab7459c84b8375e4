import re
import tomllib
from pathlib import Path

import pytest
from babel import Locale

import querier.messages
from querier.messages import Catalogue
from tse_common.errors import TseError

FILES = sorted(Path(querier.messages.__file__).parent.glob("*.toml"))
CATALOGUE = Catalogue()


def placeholders(message):
    return set(re.findall(r"\{(\w+)\}", str(message)))


def changed(folder, text):
    (folder / "messages.toml").write_bytes(text.encode())
    return Catalogue(folder / "messages.toml")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_each_language_has_every_message_with_its_placeholders_and_plural_forms(file):
    english, own = CATALOGUE.languages["en"], tomllib.loads(file.read_text())
    assert {key: placeholders(own[key]) for key in own} == {
        key: placeholders(english[key]) for key in english
    }
    needed = {Locale.parse(file.stem, sep="-").plural_form(count) for count in range(200)}
    for key, message in own.items():
        assert isinstance(message, str) or needed | {"other"} <= message.keys(), key


@pytest.mark.parametrize(
    ("language", "count", "text"),
    [
        ("en", 1, "1 result"),
        ("de-at", 1, "1 Ergebnis"),
        ("de", 12345, "12.345 Ergebnisse"),
        ("ru", 21, "21 результат"),
        ("ru", 22, "22 результата"),
        ("pl", 25, "25 wyników"),
        ("ar", 2, "نتيجتان"),
        ("zh-tw", 2, "2 筆結果"),
        ("zh-hans-cn", 2, "2 条结果"),
        ("en-zzzzz-1", 2, "2 results"),
    ],
)
def test_plurals_and_numbers(language, count, text):
    assert CATALOGUE.messages([language]).text("results", n=count) == text


def test_the_first_known_language_is_taken_and_formats_follow_its_region():
    assert CATALOGUE.messages(["xx", "fr-ca", "de"]).language == "fr-ca"
    assert CATALOGUE.messages(["xx"]).language == "en"
    assert CATALOGUE.messages(["de" + "-a" * 30_000]).language == "de-a-a"
    days = [CATALOGUE.messages([tag]).date("2024-06-02") for tag in ("en-gb", "de", "ja")]
    assert days == ["2 Jun 2024", "02.06.2024", "2024/06/02"]
    german = CATALOGUE.messages(["de"])
    assert [german.language_name(tag) for tag in ("en", "zz", "../x", "")] == ["Englisch", "zz", "../x", ""]
    assert (german.direction, CATALOGUE.messages(["ar-eg"]).direction) == ("ltr", "rtl")


def test_an_owner_changes_a_message_and_adds_languages_and_labels(tmp_path):
    catalogue = changed(
        tmp_path,
        '\ufeff[de]\r\nclose = "Zu <b>"\r\nfield_diet = "Kost"\r\n[he]\r\nclose = "סגירה"\r\n'
        '[pt_PT]\r\ndownload = "Transferir"\r\n[tlh]\r\nresults = { other = "{n} Qapla" }',
    )
    german, hebrew, portuguese, klingon = (catalogue.messages([tag]) for tag in ("de", "he", "pt-pt", "tlh"))
    assert (german.text("close"), german.text("next")) == ("Zu &lt;b&gt;", "Weiter")
    assert (german.field("diet"), german.field("course")) == ("Kost", "Course")
    assert (hebrew.text("close"), hebrew.text("next"), hebrew.direction) == ("סגירה", "Next", "rtl")
    assert (portuguese.text("download"), portuguese.text("close")) == ("Transferir", "Fechar")
    assert klingon.text("results", n=1) == "1 Qapla"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[de", "cannot be read"),
        ('close = "Zu"', "not a language's table"),
        ('[de]\nclsoe = "Zu"', "Did you mean close"),
        ("[de]\nclose = 3", "must be text"),
        ('[de]\nclose = { other = "Zu" }', "no plural forms"),
        ('[de]\nresults = { one = "Eins" }', "needs the form `other`"),
        ('[de]\nresults = "{count} Treffer"', "has no {count}. It has: n"),
    ],
)
def test_a_mistake_in_the_owners_file_is_named(tmp_path, text, cause):
    with pytest.raises(TseError, match=re.escape(cause)):
        changed(tmp_path, text)
