"""Writes the text index of the original Tiny Search Engine: `word docID count docID count ...`."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from indexer.write.publishing import replace_file
from tse_common.errors import TseError
from tse_common.pages import DamagedPageError, page_numbers, read_crawl_record, read_page
from tse_common.terminal import say

_TAG_OR_WORD = re.compile(rb"<[^>]*>?|([a-z]{3,})")
_INDEX_LINE = re.compile(rb"\s*|(?:\xef\xbb\xbf)?\s*[A-Za-z]+(?:\s+\d+)+\s*")


def write_classic_index(pages: Path, index: Path) -> int:
    """Writes the index, and returns how many pages it holds."""
    numbers = page_numbers(pages)
    _check_target(index)
    postings: dict[bytes, bytearray] = defaultdict(bytearray)
    indexed = 0
    for number in numbers:
        try:
            body = read_page(pages, number).body
        except DamagedPageError as error:
            say(f"Skipped {pages / str(number)}: {error}.")
            continue
        indexed += 1
        for word, count in Counter(filter(None, _TAG_OR_WORD.findall(body.lower()))).items():
            postings[word] += b" %d %d" % (number, count)
    index.parent.mkdir(parents=True, exist_ok=True)
    lines = b"".join(word + postings[word] + b"\n" for word in sorted(postings))
    replace_file(index, lines, 0o600 if read_crawl_record(pages).has_private_pages else 0o666)
    return indexed


def _check_target(index: Path) -> None:
    if index.is_file():
        with index.open("rb") as file:
            if _INDEX_LINE.fullmatch(file.readline(2**16)):
                return
    if index.exists():
        raise TseError(f"{index} is not a classic index file, so it was left as it is. Name a new file.")
