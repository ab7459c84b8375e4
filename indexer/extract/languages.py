"""Tells a page's language, from what it declares and from its text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from textwrap import wrap
from typing import Any, NamedTuple

_SAMPLE_LENGTH = 3000  # Characters.
_TAG = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?(?![a-z\d])")
_CODE = re.compile(r"\b[A-Za-z]*+[\d_]\w*", re.ASCII)
_ENGLISH_WORDS = (" the ", " and ", " that ", " with ", " from ", " this ")
_NO_LANGUAGE = {"und", "mul", "zxx", "un", "xx", "xxx"}
_RETIRED_CODES = {"iw": "he", "in": "id", "jw": "jv"}
_PASSAGE_LENGTH = 200  # Each is detected by itself, so that a page may have several languages.
_LEAST_CONFIDENCE = 0.5
_STOP_SHARE = 0.1  # Of a sample's words: so many of one language's stop words are a sign of it.
_LOWER_CASE_WORD = re.compile(r"(?<!\S)[a-z]{2,}(?=[,.]?(?!\S))")
_OTHER_LETTER = re.compile(r"[^\W\d_A-Za-z]")


class _Threshold(NamedTuple):
    """How much of a sample must be in a language."""

    percent: int
    length: int  # Bytes.


# Code, names and untranslated passages are English, so a page in another language may be mostly English.
_TO_NAME = _Threshold(percent=15, length=40)
_TO_OVERRULE = _Threshold(percent=60, length=80)


def language_of(declared: str, texts: Iterable[str], usual: str = "") -> str:
    """A tag such as "pt-BR", or "" if the language is not known.

    Themes and editors declare English unless they are told otherwise, so the text may overrule that one.
    `usual` is the language of the site's other pages, which serves when the text is too short to tell.
    """
    tag = normalized(declared) or (usual if usual == "en" else "")
    if tag and tag.partition("-")[0] != "en":
        return tag
    sample = _sample(texts)
    is_english = any(word in sample for word in _ENGLISH_WORDS)
    if tag and is_english and len(sample.encode("ascii", "ignore")) > 0.95 * len(sample):
        return tag
    words = set(_LOWER_CASE_WORD.findall(sample))
    if not _looks_foreign(sample, words, least=4 if tag or is_english else 2):
        is_english = is_english or len(words & _stop_words()["en"]) >= max(3, 2 * _STOP_SHARE * len(words))
        return tag or ("en" if is_english else usual)
    detected = _detect(sample, _TO_OVERRULE if tag else _TO_NAME)
    return tag if tag and detected in ("", "en") else detected or usual


def release_detector() -> None:
    """Frees the detector's model, which loads again if it is needed."""
    _detector.cache_clear()


@lru_cache(256)
def normalized(declared: str) -> str:
    """The first tag of a list, in its usual spelling: "PT_br, en" gives "pt-BR"."""
    match = _TAG.match(declared.strip().lower().replace("_", "-"))
    if not match or match[1] in _NO_LANGUAGE:
        return ""
    language, script, region = match.groups("")
    if len(language) == 3:
        from babel.core import get_global  # Slow to import, and seldom needed.

        language = str(get_global("language_aliases").get(language, language)).partition("_")[0]
    return "-".join(filter(None, (_RETIRED_CODES.get(language, language), script.title(), region.upper())))


def _sample(texts: Iterable[str]) -> str:
    sample = ""
    for text in texts:
        sample += f" {text[:_SAMPLE_LENGTH]}"
        if len(sample) >= _SAMPLE_LENGTH:
            break
    return unicodedata.normalize("NFC", sample[:_SAMPLE_LENGTH])


def _looks_foreign(sample: str, words: set[str], least: int) -> bool:
    """A quick test that saves an English site from loading the detector, which takes 0.6 s and 100 MB."""
    if not sample.isascii() and len(_OTHER_LETTER.findall(sample)) > len(sample) / 200:
        return True
    others = words - _stop_words()["en"]
    return any(len(others & own) >= max(least, _STOP_SHARE * len(words)) for own in _stop_words().values())


@cache
def _stop_words() -> dict[str, set[str]]:
    import stopwordsiso

    return {code: stopwordsiso.stopwords(code) for code in stopwordsiso.langs()}


def _detect(sample: str, threshold: _Threshold) -> str:
    # Code misleads the detector, above all a name that it repeats many times.
    text = " ".join(dict.fromkeys(_CODE.sub(" ", sample).split()))
    total = len(text.encode(errors="replace"))
    if total < threshold.length:
        return ""
    lengths: Counter[str] = Counter()
    for passage in wrap(text, min(_PASSAGE_LENGTH, max(len(text) // 2, _PASSAGE_LENGTH // 2))):
        lengths[_language_of_passage(passage)] += len(passage.encode(errors="replace"))
    least = max(threshold.length, total * threshold.percent / 100)
    english = lengths.pop("en", 0)
    del lengths[""], lengths["la"]  # Latin is nearly always "lorem ipsum".
    if lengths.total() >= least:
        return lengths.most_common(1)[0][0]
    return "en" if english >= least else ""


def _language_of_passage(passage: str) -> str:
    """Codes of three letters are mostly dialects, which take votes from their language. "zxx" is none."""
    ranked = [(code, chance) for code, chance in _detector().rank(passage) if len(code) == 2 or code == "zxx"]
    code, chance = ranked[0]
    return normalized(code) if chance >= _LEAST_CONFIDENCE * sum(each for _, each in ranked) else ""


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
