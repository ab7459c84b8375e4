"""The kinds of document. The modules here hold the parsing that the crawler and the indexer share."""

from typing import NamedTuple
from urllib.parse import unquote


class Kind(NamedTuple):
    name: str
    media_types: str  # Separated by spaces, as the extensions are.
    extensions: str = ""
    also: str = ""  # The value of the crawler's `also` argument that keeps it. Empty: always kept.
    head_bytes: int = 0  # How much of a file to download. 0: all of it.


_AUDIO_TYPES = (
    "audio/mpeg audio/mp3 audio/mpeg3 audio/x-mpeg audio/x-mp3 audio/ogg application/ogg audio/vorbis"
    " audio/opus audio/flac audio/x-flac audio/mp4 audio/m4a audio/x-m4a audio/x-m4b audio/aac"
    " audio/wav audio/wave audio/x-wav"
)
_FEED_TYPES = "application/rss+xml application/x-rss+xml application/atom+xml application/xml text/xml"
_OFFICE_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"


def _office_types(plain: str, with_macros: str) -> str:
    template = f"{_OFFICE_OPEN_XML}.{plain.partition('.')[0]}.template"
    return f"{_OFFICE_OPEN_XML}.{plain} {template} application/vnd.ms-{with_macros}.macroenabled.12"


_WORD_TYPES = _office_types("wordprocessingml.document", "word.document")
_EXCEL_TYPES = _office_types("spreadsheetml.sheet", "excel.sheet")
_POWERPOINT_TYPES = _office_types("presentationml.presentation", "powerpoint.presentation")

KINDS = (
    Kind("html", "text/html application/xhtml+xml"),
    Kind("gemtext", "text/gemini", "gmi gemini"),
    Kind("text", "text/plain", "txt text", also="text"),
    Kind("markdown", "text/markdown text/x-markdown text/mdx", "md markdown mdx mdown mkd", also="text"),
    Kind("csv", "text/csv application/csv text/tab-separated-values", "csv tsv", also="text"),
    Kind("pdf", "application/pdf application/x-pdf", "pdf", also="pdf"),
    Kind("docx", _WORD_TYPES, "docx docm dotx dotm", also="office"),
    Kind("xlsx", _EXCEL_TYPES, "xlsx xlsm xltx xltm", also="office"),
    Kind("pptx", _POWERPOINT_TYPES, "pptx pptm ppsx ppsm potx potm", also="office"),
    Kind("odt", f"{_OPEN_DOCUMENT}.text", "odt ott", also="office"),
    Kind("ods", f"{_OPEN_DOCUMENT}.spreadsheet", "ods ots", also="office"),
    Kind("odp", f"{_OPEN_DOCUMENT}.presentation", "odp otp", also="office"),
    Kind("doc", "application/msword", "doc", also="office"),
    Kind("xls", "application/vnd.ms-excel", "xls", also="office"),
    Kind("ppt", "application/vnd.ms-powerpoint", "ppt pps", also="office"),
    Kind("rtf", "application/rtf text/rtf application/x-rtf", "rtf", also="office"),
    Kind("epub", "application/epub+zip", "epub", also="office"),
    Kind("audio", _AUDIO_TYPES, "mp3 ogg oga opus flac m4a m4b wav", also="audio", head_bytes=2**17),
    Kind("feed", _FEED_TYPES, "rss atom xml", also="audio"),
)

_BY_TYPE = {media_type: kind for kind in KINDS for media_type in kind.media_types.split()}
_BY_EXTENSION = {extension: kind for kind in KINDS for extension in kind.extensions.split()}
# Types that do not identify a format: servers' defaults, containers, and those used for several formats.
_VAGUE_TYPES = {
    "",
    "application/download",
    "application/force-download",
    "application/msword",
    "application/octet-stream",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/x-download",
    "application/x-zip-compressed",
    "application/zip",
    "binary/octet-stream",
    "text/plain",
    "video/mp4",
    "video/ogg",
}


def kind_of(url: str, content_type: str, body: bytes = b"", name: str = "") -> Kind | None:
    """The kind of a reply by its type. If the type is vague, the file's name or the URL's decides.

    `name` is the file name in Content-Disposition. Other crawlers' page directories store no types, and
    there the body tells a wiki's page about "Song.ogg" from the song.
    """
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in _VAGUE_TYPES:
        return _BY_TYPE.get(media_type)
    if not media_type and body[:256].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return _BY_TYPE["text/html"]
    for each in (name, file_name(url)):
        _, dot, extension = each.lower().rpartition(".")
        if dot and extension in _BY_EXTENSION:
            return _BY_EXTENSION[extension]
    return _BY_TYPE.get(media_type or ("text/gemini" if url.startswith("gemini:") else "text/html"))


def file_name(url: str) -> str:
    """The last segment of a URL's path, decoded."""
    path = url.partition("?")[0].partition("://")[2].partition("/")[2]
    return unquote(path.rpartition("/")[2])
