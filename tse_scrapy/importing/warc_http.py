"""The HTTP response in a WARC record: its status, its headers, and its body as a browser would get it."""

import io
import re
from collections import defaultdict
from typing import NamedTuple

from warcio.bufferedreaders import ChunkedDataException, ChunkedDataReader
from warcio.statusandheaders import StatusAndHeadersParser

from tse_common.pages import MAX_BODY_BYTES, DamagedPageError
from tse_scrapy.fetch.compression import CompressionError, decompress
from tse_scrapy.importing.warc_records import Record

_READ_BYTES = MAX_BODY_BYTES + 1  # Enough to tell that a body is over the limit.
_HEAD_PARSER = StatusAndHeadersParser([], verify=False)
_INTERIM = re.compile(r"1(?!01)[0-9]{2}")
# How a body begins that is not compressed: with a byte order mark, a known file's signature, or as text.
_READABLE = re.compile(
    rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff|%PDF-|PK\x03\x04|\xd0\xcf\x11\xe0|ID3|OggS|fLaC|RIFF"
    rb"|[^\x00-\x08\x0e-\x1a\x1c-\x1f]{1,256}(?:\Z|(?<=.{256}))",
    re.DOTALL,
)


class Head(NamedTuple):
    status: int
    headers: dict[str, list[str]]  # By lower-case name.

    def get(self, name: str) -> str:
        return ", ".join(self.headers.get(name, ())).lower()


def read_head(record: Record) -> Head | None:
    """The status and headers. None for a revisit record that leaves them out."""
    assert record.block
    if record.headers.get("WARC-Type") == "resource":
        return Head(200, {"content-type": [record.headers.get("Content-Type", "")]})
    try:
        parsed = _HEAD_PARSER.parse(record.block)
        while _INTERIM.fullmatch(parsed.get_statuscode()):  # Such as 103 Early Hints.
            parsed = _HEAD_PARSER.parse(record.block)
    except EOFError:
        return None
    status = parsed.get_statuscode()
    if not (len(status) == 3 and status.isascii() and status.isdigit()):
        raise DamagedPageError("its record holds no HTTP response")
    headers = defaultdict(list)
    for name, value in parsed.headers:
        headers[name.lower()].append(value.encode().decode("latin-1"))  # As a crawl has it.
    return Head(int(status), dict(headers))


def read_body(record: Record, head: Head) -> bytes:
    """The body after the head, decoded, and cut just past the limit on size. Raises DamagedPageError."""
    assert record.block
    if record.headers.get("WARC-Truncated") or record.headers.get("WARC-Segment-Number"):
        raise DamagedPageError("the archive has only a part of it")
    body: bytes = record.block.read(_READ_BYTES)
    if len(body) == _READ_BYTES:
        return body
    length = head.get("content-length")
    try:
        if "chunked" in head.get("transfer-encoding"):
            body = _without_chunks(body)
        elif length.isdecimal() and len(length) < 20 and len(body) < int(length):
            raise DamagedPageError("its body is cut short")
        for coding in reversed(head.get("content-encoding").split(",")):
            body = body and _decompressed(body, coding.strip())
    except ChunkedDataException as error:
        raise DamagedPageError("its body is cut short") from error
    except CompressionError as error:
        raise DamagedPageError(str(error)) from error
    return body


def _decompressed(body: bytes, coding: str) -> bytes:
    """Some archivers store the body decompressed, and leave the header."""
    try:
        return decompress(body, coding, MAX_BODY_BYTES)
    except CompressionError:
        if _READABLE.match(body):
            return body
        raise


def _without_chunks(body: bytes) -> bytes:
    """Some archivers store the body without its chunks, and leave the header that announces them."""
    size = body[:64].partition(b"\r\n")[0].partition(b";")[0].strip()
    if not size or size.strip(b"0123456789abcdefABCDEF"):
        return body
    return bytes(ChunkedDataReader(io.BytesIO(body), raise_exceptions=True).read())
