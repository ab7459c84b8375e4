"""Reads a PDF with PDFium. Each of its pages is a section."""

import ctypes
import re
from collections.abc import Callable, Iterator, Set
from contextlib import closing, suppress
from functools import partial

import pypdfium2
from pypdfium2 import raw

from indexer.extract.dates import day_in
from indexer.extract.document import Section
from indexer.extract.files.contents import Contents, LockedFileError, Properties, UnreadableFileError
from tse_common.markup.marks import unwrapped

# PDFium puts one of these marks in place of a hyphen at the end of a line.
_LINE_END_HYPHEN = "[\ufffe\x02]"
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w++){_LINE_END_HYPHEN}(\w++)")
_WHOLE_WORD = re.compile(rf"(?<![\w\ufffe\x02])\w++(?:-\w++)?(?!{_LINE_END_HYPHEN})")
_SYMBOL = re.compile("[\ue000-\uf8ff] ?")  # Bullets in a font of their own.
_FILLED_IN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FIELD = 1 << 13


def read(body: bytes) -> Contents:
    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise LockedFileError from error
        raise
    with closing(pdf):
        pdf.init_forms()
        pages = [_text(pdf, number) for number in range(len(pdf))]
        title, author, tags, subject, changed, created = (
            _property(pdf, name)
            for name in ("Title", "Author", "Keywords", "Subject", "ModDate", "CreationDate")
        )
    if all(text is None for text in pages):
        raise UnreadableFileError("is damaged")
    return Contents(
        _sections(pages), Properties(title, "", day_in(changed or created), author.split(";"), tags, subject)
    )


def _sections(pages: list[str | None]) -> list[Section]:
    words = {word.lower() for text in pages for word in _WHOLE_WORD.findall(text or "")}
    sections = []
    other_readings = []
    for number, text in enumerate(pages, 1):
        if text:
            anchor = f"page={number}"
            sections.append(Section(anchor, "", _mended(text, words)))
            if doubtful := _doubtful_compounds(text, words):
                other_readings.append(Section(anchor, "", doubtful, quotable=False))
    return sections + other_readings


def _property(pdf: pypdfium2.PdfDocument, name: str) -> str:
    with suppress(UnicodeError):
        return str(pdf.get_metadata_value(name))
    return ""


def _text(pdf: pypdfium2.PdfDocument, number: int) -> str | None:
    """The text of one page, or None if that page is damaged."""
    with suppress(pypdfium2.PdfiumError), closing(pdf[number]) as page:
        text = "\n".join([page.get_textpage().get_text_range(), *_typed_in(pdf, page)])
        text = _SYMBOL.sub("", text).replace("\r\n", "\n").replace("\r", "\n").replace("\u2011", "-")
        return unwrapped(text.strip())
    return None


def _typed_in(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    """The values of a page's form fields, and the text in its text boxes. Other annotations are comments."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        field = (pdf.formenv, annotation)
        if raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW):
            pass
        elif raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
            yield _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        elif (
            pdf.formenv
            and raw.FPDFAnnot_GetFormFieldType(*field) in _FILLED_IN
            and not raw.FPDFAnnot_GetFormFieldFlags(*field) & _PASSWORD_FIELD
        ):
            yield _string(partial(raw.FPDFAnnot_GetFormFieldValue, *field))
        raw.FPDFPage_CloseAnnot(annotation)


def _string(get: Callable[[object, int], int]) -> str:
    """Calls a function that fills a buffer with UTF-16, and returns the bytes that it needs."""
    buffer = (ctypes.c_ushort * (get(None, 0) // 2))()
    get(buffer, ctypes.sizeof(buffer))
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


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
