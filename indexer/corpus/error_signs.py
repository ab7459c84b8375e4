"""Recognises a soft 404, or a notice that access is denied, by the words of the page."""

import re
from enum import IntEnum

from indexer.extract.document import Document
from tse_common.index.titles import title_parts
from tse_common.notices import DENIED, NOT_FOUND

_LONGEST_NOTICE = 400  # Characters. A longer text may be an article about the error.
_LONGEST_PAGE = 3000  # Of a notice with all that a site may put around it.

_PAGE = r"""
    page | url | document | article | topic | post | product
    | seite | página | pagina | sidan | sayfa | страница | ページ[がは]? | 页面 | 頁面 | 페이지를 | الصفحة
"""
_FILLER = r"(?: \W | 40[134] | error | fehler | erreur | oops | sorry | the | this | that | die | la )*"
# These patterns are slow to compile and most builds need few of them, so `re` compiles each at its first use.
# A title or heading that says nothing else.
_HEADLINE = rf"""(?xi) {_FILLER}
    (?: 404 | no\ such\ page | nothing\ found | (?:(?:{_PAGE}|file)\ ?)? (?:{NOT_FOUND}) ) {_FILLER}"""
_DENIAL = f"(?xi) {_FILLER} (?: {DENIED} ) {_FILLER}"
_SENTENCE = rf"""(?xi) (?:{_PAGE}) [^\n]{{0,80}}? (?:{NOT_FOUND})
                     | (?: n\W?t | not | unable\ to ) \ find\ (?:\w+\ ){{1,2}} page"""
# A text that opens by speaking of the very page that was asked for.
_APOLOGY = rf"""(?xi) {_FILLER}
    (?: (?:requested\ )? (?:{_PAGE}) \ (?: you\W[^\n.]{{0,40}}? | /\S*\ )? (?:was\ )? (?:{NOT_FOUND})
      | we\ (?:can|could)\ ?n?\W?o?t\ find\ (?:\w+\ ){{1,2}} page )"""
_PREFILTER = rf"(?x) 404 | no\ such | find | found | {NOT_FOUND}"  # For lower case, which is quicker.
_URL_NAMES_THE_ERROR = r"(?i)://[^/]+/.*(?:[^/]/.*|[a-z]\W?)404|not[-_]?found"
_URL_NAMES_THE_DENIAL = r"(?i)denied|forbidden|authori[sz]ed|\b40[13]\b"


class ErrorSign(IntEnum):
    NONE = 0
    WEAK = 1  # It may be a soft 404, or an article about one.
    NOT_FOUND = 2
    DENIED = 3


def error_sign(url: str, document: Document) -> ErrorSign:
    sections = [section for section in document.sections if section.quotable]
    length = sum(len(section.text) for section in sections)
    if length > _LONGEST_PAGE or document.kind not in ("html", "gemtext", "text"):
        return ErrorSign.NONE
    heading = next((section.heading for section in sections if section.heading), "")
    text = "\n".join(section.text for section in sections).strip()[:_LONGEST_NOTICE]
    labels = [label[:_LONGEST_NOTICE] for label in (*title_parts(document.title), heading)]
    is_short = length <= _LONGEST_NOTICE
    is_denial = is_short and any(re.fullmatch(_DENIAL, label) for label in labels)
    if is_denial and not re.search(_URL_NAMES_THE_DENIAL, url):
        return ErrorSign.DENIED
    if not re.search(_PREFILTER, f"{document.title} {heading} {text}".lower()):
        return ErrorSign.NONE
    if any(re.fullmatch(_HEADLINE, label) for label in labels) or re.match(_APOLOGY, text):
        # A list of status codes has a short page called "404 Not Found", and its URL says so.
        return (
            ErrorSign.NOT_FOUND if is_short and not re.search(_URL_NAMES_THE_ERROR, url) else ErrorSign.WEAK
        )
    return ErrorSign.WEAK if re.search(_SENTENCE, text) else ErrorSign.NONE
