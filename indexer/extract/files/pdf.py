"""Reads a PDF with PDFium. Each of its pages is a section."""

import re
from collections.abc import Set
from contextlib import closing, suppress

import pypdfium2

from indexer.extract.document import Section
from indexer.extract.files.extracted import DAMAGED, LOCKED, Extracted, UnreadableFileError
from tse_common.markup.marks import unwrapped

# PDFium puts one of these marks in place of a hyphen at the end of a line.
_LINE_END_HYPHEN = "[\ufffe\x02]"
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w++){_LINE_END_HYPHEN}(\w++)")
_WHOLE_WORD = re.compile(rf"(?<![\w\ufffe\x02])\w++(?:-\w++)?(?!{_LINE_END_HYPHEN})")
_SYMBOL = re.compile("[\ue000-\uf8ff] ?")  # Bullets in a font of their own.


def read(kind: str, body: bytes) -> Extracted:
    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise UnreadableFileError(LOCKED if locked else DAMAGED) from error
    pages = [_text(pdf, number) for number in range(len(pdf))]
    if all(text is None for text in pages):
        raise UnreadableFileError(DAMAGED)
    words = {word.lower() for text in pages for word in _WHOLE_WORD.findall(text or "")}
    sections = []
    other_readings = []
    for number, text in enumerate(pages, 1):
        if text:
            anchor = f"page={number}"
            sections.append(Section(anchor, "", _mended(text, words)))
            if doubtful := _doubtful_compounds(text, words):
                other_readings.append(Section(anchor, "", doubtful, quotable=False))
    date = _property(pdf, "ModDate") or _property(pdf, "CreationDate")
    return Extracted(sections + other_readings, _property(pdf, "Title"), date=date)


def _property(pdf: pypdfium2.PdfDocument, name: str) -> str:
    with suppress(UnicodeError):
        return str(pdf.get_metadata_value(name))
    return ""


def _text(pdf: pypdfium2.PdfDocument, number: int) -> str | None:
    """The text of one page, or None if that page is damaged."""
    with suppress(pypdfium2.PdfiumError), closing(pdf[number]) as page:
        text: str = page.get_textpage().get_text_range()
        return unwrapped(_SYMBOL.sub("", text).replace("\r\n", "\n").strip())
    return None


def _mended(text: str, words: Set[str]) -> str:
    """Joins the words that are broken across lines. The file's other `words` tell where a hyphen stays."""

    def mend(broken: re.Match[str]) -> str:
        hyphen = "-" if _is_compound(broken[1], broken[2], words) else ""
        return broken[1] + hyphen + broken[2]

    return re.sub(_LINE_END_HYPHEN, "", _BROKEN_WORD.sub(mend, text))


def _is_compound(first: str, second: str, words: Set[str]) -> bool:
    if (first + second).lower() in words:
        return False
    has_both_words = first.lower() in words and second.lower() in words and len(first) > 2
    return has_both_words or f"{first}-{second}".lower() in words or (first.islower() and second.istitle())


def _doubtful_compounds(text: str, words: Set[str]) -> str:
    """The hyphenated form of each word that was joined without evidence, so that its halves are found."""
    return " ".join(
        f"{first}-{second}"
        for first, second in _BROKEN_WORD.findall(text)
        if (first + second).lower() not in words and not _is_compound(first, second, words)
    )
