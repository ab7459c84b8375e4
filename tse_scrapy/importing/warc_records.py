"""The records of a WARC file, plain or gzipped, or of a WACZ package, in order.

warcio parses each record. Its own iterator ends at the first damaged one, so the records are found here:
after damage, reading goes on from the next bytes that begin a gzip member or a record.
"""

import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from warcio.digestverifyingreader import DigestChecker, DigestVerifyingReader
from warcio.limitreader import LimitReader
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeadersParserException

_GZIP_START = b"\x1f\x8b\x08"
_ZIP_START = b"PK\x03\x04"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_RECORD_START = b"WARC/"
_RECORD_END = b"\r\n\r\n"
_BLOCK_BYTES = 2**14
_MAX_HEADER_BYTES = 2**16
_IN_MEMORY_BYTES = 2**24  # A gzip member that expands past this goes to a temporary file.
_VERSION_LINE = re.compile(rb"WARC/[0-9]\.[0-9]+\r?\n")
_PARSER = ArcWarcRecordLoader().warc_parser


class Record(NamedTuple):
    headers: Any  # warcio's StatusAndHeaders.
    block: LimitReader | None  # Its content, which lasts until the next record. None if it is damaged.


def read_records(path: Path) -> Iterator[Record | None]:
    """Each record, and None for each part of the file in which not even a record's headers can be read."""
    for file in _warc_files(path):
        damaged = False
        for part in _members(file) if _is_gzipped(file) else [file]:
            for record in _records(part) if part else [None]:
                if record or not damaged:
                    yield record
                damaged = not (record and record.block)


def _warc_files(path: Path) -> Iterator[IO[bytes]]:
    """The file itself, or each that a WACZ holds. That is a zip file, whose members are slow to seek in."""
    with path.open("rb") as file:
        is_wacz = file.read(len(_ZIP_START)) == _ZIP_START and zipfile.is_zipfile(file)
        file.seek(0)
        if not is_wacz:
            yield file
            return
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as package:
            for name in sorted(package.namelist()):
                if name.lower().endswith((".warc", ".warc.gz")):
                    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as copy:
                        with suppress(*_ZIP_ERRORS), package.open(name) as member:
                            shutil.copyfileobj(member, copy)  # Damage shows in the records.
                        copy.seek(0)
                        yield copy


def _is_gzipped(file: IO[bytes]) -> bool:
    """Whether a gzip member starts before any plain record does. The first bytes alone may be damaged."""
    head = file.read(_MAX_HEADER_BYTES)
    file.seek(0)
    return _GZIP_START in head.partition(_RECORD_START)[0]


def _members(file: IO[bytes]) -> Iterator[IO[bytes] | None]:
    """What each gzip member expands to: usually one record, but all of them if the file was gzipped whole."""
    start: int | None = 0
    while start is not None:
        file.seek(start)
        with SpooledTemporaryFile(_IN_MEMORY_BYTES) as plain:
            is_whole = _expand_member(file, plain)
            if not is_whole:
                # The last record failed gzip's checksum, so cut its end off: it then counts as damaged.
                plain.truncate(max(plain.tell() - 2 * len(_RECORD_END), 0))
            yield plain
        if not is_whole:
            yield None
        start = _find(file, _GZIP_START, file.tell() if is_whole else start + 1)


def _expand_member(file: IO[bytes], plain: IO[bytes]) -> bool:
    """Expands one member, and leaves the file at its end. False if it is damaged or cut short."""
    stream = zlib.decompressobj(wbits=31)
    try:
        while not stream.eof and (data := file.read(_BLOCK_BYTES)):
            plain.write(stream.decompress(data))
    except zlib.error:
        return False
    file.seek(-len(stream.unused_data), io.SEEK_CUR)
    return stream.eof


def _records(plain: IO[bytes]) -> Iterator[Record | None]:
    size = plain.seek(0, io.SEEK_END)
    position = 0
    while position < size:
        start = _find(plain, _RECORD_START, position)
        plain.seek(position)
        if plain.read(min((size if start is None else start) - position, _BLOCK_BYTES)).strip():
            yield None
        if start is None:
            return
        plain.seek(start)
        headers = _read_headers(plain)
        if not headers:
            yield None
            position = start + 1
            continue
        length = int(headers["Content-Length"])
        block_start = plain.tell()
        if length <= size - block_start and _is_intact(plain, headers, length):
            plain.seek(block_start)
            yield Record(headers, LimitReader(plain, length))
            position = block_start + length
        else:
            yield Record(headers, None)
            position = start + 1


def _read_headers(plain: IO[bytes]) -> Any:
    """The WARC headers that start here, or None if they are damaged. Leaves the file at their end."""
    start = plain.tell()
    try:
        headers = _PARSER.parse(LimitReader(plain, _MAX_HEADER_BYTES))
    except StatusAndHeadersParserException:
        return None
    size = plain.tell() - start
    plain.seek(start)
    # Headers that are cut short run on into those of the next record.
    is_one_record = len(_VERSION_LINE.findall(plain.read(size))) == 1 and not headers.statusline
    has_length = re.fullmatch(r"[0-9]{1,18}", headers.get("Content-Length", ""))
    return headers if is_one_record and has_length else None


def _is_intact(plain: IO[bytes], headers: Any, length: int) -> bool:
    """Whether the block that starts here ends where its length says, and matches its digest."""
    start = plain.tell()
    plain.seek(start + length)
    if not _RECORD_END.startswith(plain.read(len(_RECORD_END))):
        return False
    plain.seek(start)
    checker = DigestChecker()
    # Only the block's digest: writers disagree on what the payload's covers.
    digest = headers.get("WARC-Block-Digest")
    try:
        reader = DigestVerifyingReader(plain, length, checker, headers.get("WARC-Type"), block_digest=digest)
        while reader.block_digester and reader.read(_BLOCK_BYTES):
            pass
    except (ValueError, TypeError):
        return True  # The digest is in a form that warcio does not know.
    return not reader.block_digester or checker.passed is not False


def _find(file: IO[bytes], wanted: bytes, position: int) -> int | None:
    """Where some bytes next occur in a file, from a position on."""
    while True:
        file.seek(position)
        data = file.read(_BLOCK_BYTES)
        if wanted in data:
            return position + data.index(wanted)
        if len(data) < _BLOCK_BYTES:
            return None
        position += len(data) - len(wanted)
