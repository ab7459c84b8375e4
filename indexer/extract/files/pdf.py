"""Reads a PDF with PDFium. Each of its pages is a section."""

import ctypes
import re
from collections.abc import Callable, Iterator, Set
from contextlib import closing, suppress
from functools import partial

import pypdfium2
from pypdfium2 import raw

from indexer.extract.dates import day_in
from indexer.extract.document import Document, Section
from indexer.extract.files.contents import LockedFileError, UnreadableFileError, file_document
from tse_common.markup.marks import unwrapped

# PDFium puts one of these marks in place of a hyphen at the end of a line.
_LINE_END_HYPHEN = "[\ufffe\x02]"
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w++){_LINE_END_HYPHEN}(\w++)")
_WHOLE_WORD = re.compile(rf"(?<![\w\ufffe\x02])\w++(?:-\w++)?(?!{_LINE_END_HYPHEN})")
_SYMBOL = re.compile("[\ue000-\uf8ff] ?")  # Bullets in a font of their own.
_FILLED_IN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FIELD = 1 << 13
_PROPERTIES = ("Title", "Author", "Keywords", "Subject", "ModDate", "CreationDate")


def read_pdf(body: bytes) -> Document:
    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise LockedFileError from error
        raise
    with closing(pdf):
        pdf.init_forms()
        pages = [_text(pdf, number) for number in range(len(pdf))]
        title, authors, tags, subject, changed, created = (_property(pdf, name) for name in _PROPERTIES)
    if all(text is None for text in pages):
        raise UnreadableFileError("is damaged")
    words = {word.lower() for text in pages for word in _WHOLE_WORD.findall(text or "")}
    sections = [
        section
        for number, text in enumerate(pages, 1)
        for section in _dehyphenated(f"page={number}", text or "", words)
        if section.text
    ]
    sections.sort(key=lambda section: not section.quotable)
    return file_document(sections, title, authors, tags, subject, day_in(changed or created))


def _property(pdf: pypdfium2.PdfDocument, name: str) -> str:
    with suppress(UnicodeError):
        return str(pdf.get_metadata_value(name))
    return ""


def _text(pdf: pypdfium2.PdfDocument, number: int) -> str | None:
    """The text of one page, or None if that page is damaged."""
    with suppress(pypdfium2.PdfiumError), closing(pdf[number]) as page:
        text = "\n".join([page.get_textpage().get_text_range(), *_annotation_texts(pdf, page)])
        text = _SYMBOL.sub("", text).replace("\r\n", "\n").replace("\r", "\n").replace("\u2011", "-")
        return unwrapped(text.strip())
    return None


def _annotation_texts(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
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


def _dehyphenated(anchor: str, text: str, words: Set[str]) -> tuple[Section, Section]:
    """Joins the words that are broken across lines. The file's other `words` show where a hyphen stays.

    Without such evidence, the hyphenated form goes into a second, hidden section, so that both are found.
    """
    guesses = []

    def join(broken: re.Match[str]) -> str:
        first, second = broken.groups()
        joined, hyphenated = first + second, f"{first}-{second}"
        if joined.lower() in words:
            return joined
        has_both_words = first.lower() in words and second.lower() in words and len(first) > 2
        if has_both_words or hyphenated.lower() in words or (first.islower() and second.istitle()):
            return hyphenated
        guesses.append(hyphenated)
        return joined

    text = re.sub(_LINE_END_HYPHEN, "", _BROKEN_WORD.sub(join, text))
    return Section(anchor, "", text), Section(anchor, "", " ".join(guesses), quotable=False)
