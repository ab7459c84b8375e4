"""The numbered page files, and the staged copies beside them. It knows nothing of the queue."""

import os
from pathlib import Path

from tse_common.pages import DamagedPageError, Page, page_numbers, read_page
from tse_scrapy.queue.directory import write_whole

_STAGED = ".{}.new"


class NumberedFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def numbers(self) -> list[int]:
        return page_numbers(self.folder)

    def read(self, number: int) -> Page | None:
        """None if the file is missing or damaged."""
        try:
            return read_page(self.folder, number)
        except DamagedPageError:
            return None

    def body(self, number: int) -> bytes:
        page = self.read(number)
        return page.body if page else b""

    def write(self, number: int, url: str, depth: int, body: bytes) -> None:
        write_whole(self.folder, str(number), _header(url, depth), body)

    def is_whole(self, number: int, url: str, depth: int, body_size: int) -> bool:
        """Whether the file is there, with the size that it was written with."""
        return has_size(f"{self.folder}/{number}", len(_header(url, depth)) + body_size)

    def staged(self, number: int | None) -> Path:
        """The file that holds the body of a page's new copy."""
        return self.folder / _STAGED.format(number)

    def stage(self, number: int | None, body: bytes) -> None:
        write_whole(self.folder, _STAGED.format(number), body)

    def all_staged(self) -> set[Path]:
        return set(self.folder.glob(_STAGED.format("[0-9]*")))


def has_size(file: Path | str, size: int) -> bool:
    try:
        return os.stat(file).st_size == size  # noqa: PTH116 (it is quicker)
    except FileNotFoundError:
        return False


def _header(url: str, depth: int) -> bytes:
    return f"{url}\n{depth}\n".encode()
