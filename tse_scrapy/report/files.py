"""Why is this file missing from an import?"""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from tse_common.kinds import kind_of
from tse_common.pages import base_url_of
from tse_common.urls import escape_path, folders_above
from tse_scrapy.config.arguments import Arguments
from tse_scrapy.config.plan import Plan
from tse_scrapy.queue import CrawlQueue, Entry
from tse_scrapy.report.advice import excluding_all_but
from tse_scrapy.report.commands import change_lines, refresh_command
from tse_scrapy.states import IGNORE_FILE, UNANSWERED, Ignored, State


class ImportAdviser:
    def __init__(self, queue: CrawlQueue, plan: Plan) -> None:
        source = plan.source or {}
        self._queue = queue
        self._plan = plan
        self._arguments = Arguments.parse(source["arguments"])
        self._folder = Path(source.get("folder", ""))
        self._base = base_url_of(source)  # What the folder's URLs begin with. Empty for archives.
        self._read_again = ["To read the source again:", f"  {refresh_command(plan, queue.folder)}"]

    def url_of_file(self, typed: str) -> str | None:
        """The URL that the import gives a file, named by its path on disk or within the folder."""
        typed = typed.strip()
        if not self._base or ("://" in typed and not typed.startswith("file:///")):
            return None
        path = Path(unquote(typed.removeprefix("file://")) if "://" in typed else typed)
        root = self._folder.resolve()
        file = path.parent.resolve() / path.name
        if not (path.is_absolute() or (file.is_relative_to(root) and os.path.lexists(file))):
            is_within = self._base.startswith("file:") or (
                path.parts and os.path.lexists(root / path.parts[0])
            )
            file = root / path if is_within else Path()
        if not file.is_relative_to(root):
            return None
        return self._base + escape_path(f"{file.relative_to(root)}{'/' * file.is_dir()}")

    def advice(self, entry: Entry) -> list[str]:
        """What would let a URL that has a row in the queue into the import."""
        if entry.state is State.IGNORED:
            return self._unignore(entry)
        arguments = self._arguments
        options = {}
        if entry.state is State.EXCLUDE and arguments.exclude:
            ending = r"(?:\.html|index\.\w+)?"
            options["exclude"] = excluding_all_but(arguments.exclude.pattern, entry.url, ending)
        if arguments.include and not arguments.include.search(entry.url) and not entry.stored:
            options["include"] = f"{arguments.include.pattern}|^{re.escape(entry.url)}$"
        kind = kind_of(entry.url, entry.detail if entry.state is State.TYPE else "")
        if kind and not arguments.keeps(kind) and not entry.stored:
            options["also"] = ",".join([*arguments.also, kind.also])
        if options:
            return ["To let it in:", *change_lines(self._plan, self._queue.folder, options)]
        return self._read_again if entry.state in UNANSWERED - {State.SIZE} else []

    def explain_absence(self, url: str) -> list[str]:
        """Why the queue has no row for a URL, and what would let it in."""
        for above in filter(None, map(self._queue.find, folders_above(url))):
            if above.state in (State.IGNORED, *UNANSWERED):
                return [
                    f"{url} was left out with its folder {above.url}: {above.detail}.",
                    *self.advice(above),
                ]
        path = self._path_of(url)
        has_kind = re.search(r"(?:/|\.x?html?)$", url, re.I) or kind_of(url, "application/octet-stream")
        if path and os.path.lexists(self._folder / path) and not has_kind:
            return [f"{url} was left out: TSE cannot read files of that type. Save it as one that it can."]
        source = self._folder if self._base else "The source of these pages"
        return [f"{source} had no page for {url} when it was imported.", *self._read_again]

    def _unignore(self, entry: Entry) -> list[str]:
        if entry.detail == Ignored.LINK:
            return ["To let it in, put a copy in place of the link."]
        path = self._path_of(entry.url)
        if entry.detail == Ignored.OUTPUT or path is None:
            return []
        pattern = re.sub(r"[][*?\\]", r"\\\g<0>", path)
        lead_in = f"To let it in, end {self._folder / IGNORE_FILE} with this line:"
        return [lead_in, f"  !/{pattern}", *self._read_again]

    def _path_of(self, url: str) -> str | None:
        """A URL's path within the folder, or None if it lies elsewhere."""
        return unquote(url.removeprefix(self._base)) if self._base and url.startswith(self._base) else None
