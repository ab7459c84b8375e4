"""Words inside compounds, and words with something joined to them."""

import pytest

from tests.corpus import engine_for, finds


def site(folder, language, texts):
    return engine_for(folder, {name: f"<html lang={language}><p>{text}" for name, text in texts.items()})


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    texts = {
        "compound": "Die Kühlwasserpumpen prüft die Wartungsfirma.",
        "plain": "Eine Pumpe steht im Keller.",
        "houses": "Zwei Krankenhäuser und folgende Legende.",
        "apart": "Der Schlüssel für das Boot.",
    }
    return site(tmp_path_factory.mktemp("de"), "de", texts)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Pumpe", ["plain", "compound"]),
        ("wasser", ["compound"]),
        ("Kuhlwasser", ["compound"]),
        ("Wartung", ["compound"]),
        ("Haus", ["houses"]),
        ("Bootsschlüssel", ["apart"]),
        ("Ende", []),
        ("asse", []),
        ('"Pumpe"', ["plain"]),
    ],
)
@pytest.mark.parametrize("typing", [False, True])
def test_a_part_finds_its_german_compounds(german, line, expected, typing):
    assert finds(german, line, match="best", typing=typing) == expected


@pytest.mark.parametrize(
    ("language", "line", "text"),
    [
        ("nl", "verzekering", "Uw reisverzekering is geldig."),
        ("sv", "pump", "Byt kylvattenpumpen varje år."),
        ("fi", "pumppu", "Vesipumppu on uusi."),
        ("he", "ספר", "זה כתוב בספר"),
        ("he", "והספר", "יש ספר חדש"),
        ("ar", "قلم", "كتب بقلم أحمر"),
        ("fr", "l'école", "Une école ouvre."),
        ("it", "dell'arte", "Questa arte antica."),
        ("tr", "Ankara'nın", "Ankara büyük."),
        ("tr", "öğretmek", "Öğretmenlerimizden biri geldi."),
    ],
)
def test_what_a_language_joins_to_a_word_does_not_hide_it(tmp_path, language, line, text):
    engine = site(tmp_path, language, {"right": text, "other": "123"})
    assert finds(engine, line, match="best", correct=False) == ["right"]


def test_english_words_are_no_compounds_on_a_site_with_german_pages(tmp_path):
    pages = {"en": "<html lang=en>Your passport and the transport.", "de": "<html lang=de>Der Transport."}
    assert finds(engine_for(tmp_path, pages), "port", match="best") == []
