"""The querier of the original Tiny Search Engine, on its text index."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import groupby, pairwise
from operator import and_
from pathlib import Path

from tse_common.errors import TseError
from tse_common.pages import DamagedPageError, page_numbers, read_page
from tse_common.terminal import printable

PROMPT = "Query? "
RULE = "-" * 47
SHORTEST_WORD = 3
_OPERATORS = ("and", "or")
_LINE = re.compile(r"([A-Za-z]+)((?:\s++0*+[1-9]\d{0,17}+\s++\d{1,18}+(?!\d))++)", re.ASCII)

ClassicIndex = dict[str, Counter[int]]


def read_index(path: Path) -> ClassicIndex:
    index: ClassicIndex = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if not line:
                continue
            if not (entry := _LINE.fullmatch(line)):
                raise TseError(
                    f"{path}, line {number}, is not 'word docID count ...'. Mend it or build it again."
                )
            values = list(map(int, entry[2].split()))
            counts = index.setdefault(entry[1].lower(), Counter())
            for document, count in zip(values[::2], values[1::2], strict=True):
                counts[document] += count
    return index


class ClassicQuerier:
    def __init__(self, pages: Path, index: Path) -> None:
        page_numbers(pages)  # Refuses what is not a page directory.
        self._pages = pages
        self._index = read_index(index)

    def answer(self, line: str) -> Iterator[str]:
        """The lines that the original prints."""
        if bad := re.search(r"[^A-Za-z\s]", line, re.ASCII):
            yield f"Error: bad character '{printable(bad[0])}' in query."
            return
        if not (words := line.lower().split()):
            return
        yield f"Query: {' '.join(words)}"
        if error := _misplaced_operator(words):
            yield f"Error: {error}"
            return
        scores = self._scores(words)
        yield f"Matches {len(scores)} documents (ranked):" if scores else "No documents match."
        for document, score in sorted(scores.items(), key=lambda pair: (-pair[1], pair[0])):
            yield f"score {score:3d} doc {document:3d}: {self._url(document)}"
        yield RULE

    def _scores(self, words: list[str]) -> Counter[int]:
        """For Counters, & is the minimum and + the sum."""
        total: Counter[int] = Counter()
        for is_or, group in groupby(words, "or".__eq__):
            if not is_or:
                total += reduce(and_, (self._counts(word) for word in group if word != "and"))
        return total

    def _counts(self, word: str) -> Counter[int]:
        return self._index.get(word, Counter()) if len(word) >= SHORTEST_WORD else Counter()

    def _url(self, document: int) -> str:
        try:
            return read_page(self._pages, document).url
        except DamagedPageError as error:
            return f"({self._pages / str(document)} cannot be read: {error})"


def _misplaced_operator(words: list[str]) -> str | None:
    if words[0] in _OPERATORS:
        return f"'{words[0]}' cannot be first"
    if words[-1] in _OPERATORS:
        return f"'{words[-1]}' cannot be last"
    for left, right in pairwise(words):
        if left in _OPERATORS and right in _OPERATORS:
            return f"'{left}' and '{right}' cannot be adjacent"
    return None
