"""The MCP tools. Each is a model of its arguments, with a description and a method that replies."""

from abc import ABC, abstractmethod
from typing import Annotated, ClassVar

from pydantic import BaseModel, Field

from querier.engine import Engine
from querier.query.options import Options
from querier.results.answer import Answer, Hit, PageText
from querier.results.context import best_passages, blocks_of, estimate_tokens
from tse_common.errors import TseError
from tse_common.terminal import counted

DEFAULT_HITS = 8
MAX_HITS = 20
CONTEXT_PAGES = 8
DEFAULT_TOKENS = 2_000
MAX_TOKENS = 20_000
VALUES_NAMED = 10  # Of each field, in the descriptions.
MAX_REPLY_CHARACTERS = 12_000
MAX_OUTLINE_CHARACTERS = 4_000
MAX_LABEL_CHARACTERS = 300  # Of a title, a heading or a snippet.

_Query = Annotated[str, Field(description="A question, or keywords.")]
_Filters = Annotated[
    tuple[str, ...], Field(description="Each is NAME=VALUE, as the tool's description lists them.")
]


class Tool(BaseModel, ABC):
    description: ClassVar[str]  # `describe` fills in its {pages} and {filters}.

    @abstractmethod
    def reply(self, engine: Engine) -> str: ...


class Search(Tool):
    description = """\
Searches {pages}, and lists the best with a title, a URL and a snippet.
Write a plain question or a few keywords: typos are corrected, and not every word has to match.
"Quotes" require a phrase, -word leaves out pages with that word, and title:word looks in titles.
If the hits miss, search again in the words that the site would use.
A snippet is only an excerpt, so call read with a hit's URL before you answer from it.
Filters narrow a search: {filters}."""

    query: _Query
    limit: Annotated[int, Field(ge=1, description=f"Hits to list, up to {MAX_HITS}.")] = DEFAULT_HITS
    offset: Annotated[int, Field(ge=0, description="Hits to skip, to go on from an earlier reply.")] = 0
    filters: _Filters = ()

    def reply(self, engine: Engine) -> str:
        options = Options(match="best", filters=self.filters)
        answer = engine.search(self.query, min(self.limit, MAX_HITS), self.offset, options)
        parts = [" ".join([f"{counted(answer.total, 'result')}.", *_remarks(answer)])]
        listed = self.offset
        for hit in answer.hits or answer.near:
            entry = _describe_hit(listed + 1, hit)
            if listed > self.offset and sum(map(len, parts)) + len(entry) > MAX_REPLY_CHARACTERS:
                break
            parts.append(entry)
            listed += 1
        if listed < answer.total:
            parts.append(f"For more, search again with offset={listed}.")
        return "\n\n".join(parts)


class Context(Tool):
    description = """\
Gives the passages that best answer a query, from {pages}. Start here.
Each passage is Markdown under its trail of headings and its URL, and code blocks are whole.
Write a plain question, a task or a few keywords. For more of a passage, call read with its URL.
Filters narrow it: {filters}."""

    query: _Query
    max_tokens: Annotated[int, Field(ge=50, description=f"The size of the reply, up to {MAX_TOKENS:,}.")] = (
        DEFAULT_TOKENS
    )
    filters: _Filters = ()

    def reply(self, engine: Engine) -> str:
        answer = engine.search(self.query, CONTEXT_PAGES, 0, Options(match="best", filters=self.filters))
        pages = [(hit, page) for hit in answer.hits or answer.near if (page := engine.stored_page(hit.url))]
        remarks = " ".join(_remarks(answer))[: self.max_tokens]
        budget = min(self.max_tokens, MAX_TOKENS) - estimate_tokens(remarks + "\n\n")
        passages = best_passages(answer.corrected or self.query, pages, budget)
        if not passages:
            passages = "No passage fits. Raise max_tokens, or call search." if pages else "No passages."
        return f"{remarks}\n\n{passages}".lstrip()


class Read(Tool):
    description = """\
Gives a page as Markdown, from the index and without any request to the site.
A URL with a #fragment gives that section with its subsections. Leave the fragment out to read the whole page.
Long text begins with its outline and comes in parts, and each part ends with the offset of the next."""

    url: Annotated[str, Field(description="The URL of a hit, a passage or a link.")]
    offset: Annotated[int, Field(ge=0, description="Where to go on from, as the last part said.")] = 0

    def reply(self, engine: Engine) -> str:
        page = engine.page(self.url)
        if page is None:
            raise TseError(f"The index has no page or section at {self.url}. Use the URL of a hit.")
        text = page.markdown
        if self.offset and self.offset >= len(text):
            raise TseError(f"The text has only {counted(len(text), 'character')}. Give a lower offset.")
        outline = _outline(page) if not self.offset and len(text) > MAX_REPLY_CHARACTERS else ""
        stop = _end_of_part(text, self.offset, MAX_REPLY_CHARACTERS - len(outline))
        more = f"[{len(text) - stop:,} more characters. To go on, read the same URL with offset={stop}.]"
        parts = [f"{_short(page.title)}\n{page.url}", outline, text[self.offset : stop].strip("\n")]
        return "\n\n".join(filter(None, [*parts, more if stop < len(text) else ""]))


TOOLS: dict[str, type[Tool]] = {"search": Search, "context": Context, "read": Read}


def reply(engine: Engine, tool: Tool) -> str:
    if engine.has_private_pages() and not len(engine):
        raise TseError("Nothing here is open to you. Sign in to search.")
    return tool.reply(engine)


def describe(engine: Engine) -> dict[str, str]:
    """Each tool's description, which names the reader's sources, versions and fields."""
    facets = engine.facets()
    values = {name: [_short(value) for value in counts if value] for name, counts in facets.items()}
    pages = (
        f"the {counted(len(engine), 'page')} of {_some(values.get('source') or values['site']) or 'a site'}"
    )
    if titles := engine.best_titles(3):
        pages += f" (such as {', '.join(f'“{_short(title)}”' for title in titles)})"
    if values.get("version"):
        pages += f", in the versions {_some(values['version'])}"
    narrowing = [name for name, counts in facets.items() if min(counts.values(), default=0) < len(engine)]
    filters = [f"{name} is one of {_some(values[name])}" for name in narrowing if values[name]]
    about = {"pages": pages, "filters": "; ".join([*filters, "after and before are days, as YYYY-MM-DD"])}
    return {name: tool.description.format_map(about) for name, tool in TOOLS.items()}


def _some(values: list[str]) -> str:
    return ", ".join(values[:VALUES_NAMED]) + (" and others" if values[VALUES_NAMED:] else "")


def _remarks(answer: Answer) -> list[str]:
    remarks = [f"The query was corrected to: {_short(answer.corrected)}."] if answer.corrected else []
    remarks += [f"No page has: {_short(', '.join(answer.unknown))}."] if answer.unknown else []
    if answer.suggestion:
        remarks.append(f"Try: {_short(answer.suggestion)}.")
    if not answer.total:
        remarks.append("The closest pages follow." if answer.near else "Try other words.")
    return remarks


def _describe_hit(rank: int, hit: Hit) -> str:
    name = " > ".join([hit.display_title or hit.title, *hit.trail])
    lines = [f"{rank}. {_short(name)}", hit.link, _short(hit.snippet)]
    lines += [f"Also: {_short(section.heading)} {section.link}" for section in hit.sections]
    if hit.date:
        lines.append(f"Dated {hit.date}.")
    if hit.lacks:
        lines.append(f"Lacks the words: {_short(', '.join(hit.lacks))}")
    return "\n".join(filter(None, lines))


def _outline(page: PageText) -> str:
    """The headings with their fragments, down to the deepest level that fits."""
    levels = sorted({entry.level for entry in page.outline})
    url = page.url.partition("#")[0]
    lines: list[str] = []
    for deepest in levels:
        deeper = [
            f"{'  ' * levels.index(entry.level)}- {_short(entry.heading)} {entry.link.removeprefix(url)}"
            for entry in page.outline
            if entry.level <= deepest
        ]
        if len(lines) > 1 and sum(map(len, deeper)) > MAX_OUTLINE_CHARACTERS:
            break
        lines = deeper
    text = "\n".join(lines)
    if len(text) > MAX_OUTLINE_CHARACTERS:
        text = text[:MAX_OUTLINE_CHARACTERS].rpartition("\n")[0] + "\n- …"
    return f"Outline. To read one section, put its #fragment after the page's URL.\n{text}" if text else ""


def _end_of_part(text: str, start: int, size: int) -> int:
    """Where to cut: after a block if one ends in the part's second half, or else after a line or a word."""
    stop, halfway = start + size, start + size // 2
    if stop >= len(text):
        return len(text)
    end = last = 0
    for block in blocks_of(text):
        end = text.index(block.text, end) + len(block.text)
        if end > stop:
            break
        last = end
    if last >= halfway:
        return last
    return text.rfind("\n", halfway, stop) + 1 or text.rfind(" ", halfway, stop) + 1 or stop


def _short(text: str) -> str:
    return text if len(text) <= MAX_LABEL_CHARACTERS else text[:MAX_LABEL_CHARACTERS] + "…"
