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


def url_of_file(plan: Plan, typed: str) -> str | None:
    """The URL that the import gives a file, named by its path on disk or within the folder."""
    folder, base = _folder_and_base(plan)
    typed = typed.strip()
    if not base or ("://" in typed and not typed.startswith("file:///")):
        return None
    path = Path(unquote(typed.removeprefix("file://")) if "://" in typed else typed)
    root = folder.resolve()
    file = path.parent.resolve() / path.name
    if not (path.is_absolute() or (file.is_relative_to(root) and os.path.lexists(file))):
        is_within = base.startswith("file:") or (path.parts and os.path.lexists(root / path.parts[0]))
        file = root / path if is_within else Path()
    return (
        base + escape_path(f"{file.relative_to(root)}{'/' * file.is_dir()}")
        if file.is_relative_to(root)
        else None
    )


def advice_for_file(queue: CrawlQueue, plan: Plan, entry: Entry) -> list[str]:
    """What would let a URL into an import, after the reason why it is not there if the queue has no row."""
    arguments = Arguments.parse((plan.source or {})["arguments"])
    options: dict[str, object] = {}
    if entry.state == State.IGNORED:
        return _letting_in(queue, plan, entry)
    if entry.state == State.UNLINKED:
        return _absent(queue, plan, entry.url)
    if entry.state == State.EXCLUDE and arguments.exclude:
        options["exclude"] = excluding_all_but(
            arguments.exclude.pattern, entry.url, r"(?:\.html|index\.\w+)?"
        )
    if arguments.include and not arguments.include.search(entry.url) and not entry.stored:
        options["include"] = f"{arguments.include.pattern}|^{re.escape(entry.url)}$"
    kind = kind_of(entry.url, entry.detail if entry.state == State.TYPE else "")
    if kind and not arguments.keeps(kind) and not entry.stored:
        options["also"] = ",".join([*arguments.also, kind.also])
    if options:
        return ["To let it in:", *change_lines(plan, queue.folder, options)]
    return _reading_again(queue, plan) if entry.state in UNANSWERED - {State.SIZE} else []


def _absent(queue: CrawlQueue, plan: Plan, url: str) -> list[str]:
    folder, base = _folder_and_base(plan)
    for above in filter(None, map(queue.find, folders_above(url))):
        if above.state in (State.IGNORED, *UNANSWERED):
            reason = f"{url} was left out with its folder {above.url}: {above.detail}."
            return [reason, *advice_for_file(queue, plan, above)]
    is_file = base and url.startswith(base) and os.path.lexists(folder / unquote(url.removeprefix(base)))
    has_kind = (
        url.endswith("/")
        or re.search(r"\.x?html?$", url, re.IGNORECASE)
        or kind_of(url, "application/octet-stream")
    )
    if is_file and not has_kind:
        return [f"{url} was left out: TSE cannot read files of that type. Save it as one that it can."]
    source = folder if base else "The source of these pages"
    return [f"{source} had no page for {url} when it was imported.", *_reading_again(queue, plan)]


def _letting_in(queue: CrawlQueue, plan: Plan, entry: Entry) -> list[str]:
    folder, base = _folder_and_base(plan)
    if entry.detail == Ignored.LINK:
        return ["To let it in, put a copy in place of the link."]
    if entry.detail == Ignored.OUTPUT or not (base and entry.url.startswith(base)):
        return []
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", unquote(entry.url.removeprefix(base)))
    return [
        f"To let it in, end {folder / IGNORE_FILE} with this line:",
        f"  !/{pattern}",
        *_reading_again(queue, plan),
    ]


def _reading_again(queue: CrawlQueue, plan: Plan) -> list[str]:
    return ["To read the source again:", f"  {refresh_command(plan, queue.folder)}"]


def _folder_and_base(plan: Plan) -> tuple[Path, str]:
    """The imported folder, and what its pages' URLs begin with. That is empty for archives."""
    source = plan.source or {}
    return Path(source.get("folder", "")), base_url_of(source)
