"""How surely a page's own words say that there is no such page, or that it may not be read."""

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
# Spares most pages the slower patterns below. It is quick, as it is given lower case.
_CLUE = re.compile(f"404 | no\\ such | find | found | {NOT_FOUND}", re.VERBOSE)
# A title or heading that says nothing else.
_HEADLINE = re.compile(
    rf"""{_FILLER} (?: 404 | no\ such\ page | nothing\ found | (?:(?:{_PAGE}|file)\ ?)? (?:{NOT_FOUND}) )
         {_FILLER}""",
    re.VERBOSE | re.IGNORECASE,
)
_DENIAL = re.compile(f"{_FILLER} (?: {DENIED} ) {_FILLER}", re.VERBOSE | re.IGNORECASE)
_SENTENCE = re.compile(
    rf"""(?:{_PAGE}) [^\n]{{0,80}}? (?:{NOT_FOUND})
       | (?: n\W?t | not | unable\ to ) \ find\ (?:\w+\ ){{1,2}} page""",
    re.VERBOSE | re.IGNORECASE,
)
# A text that opens by speaking of the very page that was asked for.
_APOLOGY = re.compile(
    rf"""{_FILLER} (?: (?:requested\ )? (?:{_PAGE}) \ (?: you\W[^\n.]{{0,40}}? | /\S*\ )?
                       (?:was\ )? (?:{NOT_FOUND})
                     | we\ (?:can|could)\ ?n?\W?o?t\ find\ (?:\w+\ ){{1,2}} page )""",
    re.VERBOSE | re.IGNORECASE,
)
_NAMES_THE_ERROR = re.compile(r"://[^/]+/.*(?:[^/]/.*|[a-z]\W?)404|not[-_]?found", re.IGNORECASE)
_NAMES_THE_DENIAL = re.compile(r"denied|forbidden|authori[sz]ed|\b40[13]\b", re.IGNORECASE)


class Missing(IntEnum):
    """How surely a page says that it does not exist."""

    NO = 0
    PERHAPS = 1
    SURELY = 2
    DENIED = 3  # It only says that access is denied.


def sign_of_missing(url: str, document: Document) -> Missing:
    sections = [section for section in document.sections if section.quotable]
    length = sum(len(section.text) for section in sections)
    if length > _LONGEST_PAGE or document.kind not in ("html", "gemtext", "text"):
        return Missing.NO
    heading = next((section.heading for section in sections if section.heading), "")
    text = "\n".join(section.text for section in sections).strip()[:_LONGEST_NOTICE]
    labels = [label[:_LONGEST_NOTICE] for label in (*title_parts(document.title), heading)]
    if (
        length <= _LONGEST_NOTICE
        and any(map(_DENIAL.fullmatch, labels))
        and not _NAMES_THE_DENIAL.search(url)
    ):
        return Missing.DENIED
    if not _CLUE.search(f"{document.title} {heading} {text}".lower()):
        return Missing.NO
    if any(map(_HEADLINE.fullmatch, labels)) or _APOLOGY.match(text):
        # A list of status codes has a short page called "404 Not Found", and its URL says so.
        is_sure = length <= _LONGEST_NOTICE and not _NAMES_THE_ERROR.search(url)
        return Missing.SURELY if is_sure else Missing.PERHAPS
    return Missing.PERHAPS if _SENTENCE.search(text) else Missing.NO
