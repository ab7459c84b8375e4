import pytest

from indexer.extract.languages import language_of
from tests.indexer.extract.sites import read, read_site

ENGLISH = "The harbour is open all year, and visitors may tie up at the pontoon that lies below the office. "
GERMAN = "Der Hafen ist das ganze Jahr geöffnet, und Gäste dürfen am Steg unterhalb des Büros festmachen. "
DUTCH = "De haven is het hele jaar open, en bezoekers mogen aanleggen aan de steiger onder het kantoor."
JAPANESE = "港は一年中開いていて、訪問者は事務所の下にある桟橋に船をつなぐことができます。"


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        (" PT_br, en", "", "pt-BR"),
        ("zh-hant-tw", "", "zh-Hant-TW"),
        ("nld", "", "nl"),
        ("dut-BE", "", "nl-BE"),
        ("haw", "", "haw"),
        ("en", DUTCH, "nl"),
        ("de", ENGLISH * 3, "de"),
        ("en-GB", ENGLISH * 3 + GERMAN, "en-GB"),
        ("en", GERMAN * 2, "de"),
        ("en", JAPANESE, "ja"),
        ("en", "Guten Tag", "en"),
        ("", ENGLISH, "en"),
        ("und", f"{GERMAN}\x01\ufffe", "de"),
        ("{{ lang }}", ENGLISH * 2 + GERMAN * 2, "de"),
        ("", "OK", ""),
    ],
)
def test_the_text_tells_when_nothing_or_only_english_is_declared(declared, text, language):
    assert language_of(declared, [text]) == language


@pytest.mark.parametrize(
    "markup",
    [
        "<html xml:lang=fr>",
        "<html lang=en><main lang=fr>un</main>",
        "<meta http-equiv=Content-Language content=fr>",
    ],
)
def test_the_page_is_believed_before_its_header(markup):
    assert read(markup, language="it").language == "fr"


def test_a_page_too_short_to_tell_has_the_language_of_its_site():
    assert read_site([f"<p>{GERMAN} {n}" for n in range(3)] + ["<p>Hallo"])[-1].language == "de"
